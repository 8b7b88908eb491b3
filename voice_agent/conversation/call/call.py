"""A live call: it feeds the turn machine, and carries out what that decides. It knows nothing of WebRTC."""

import asyncio
import time
from collections.abc import Callable, Sequence

import numpy as np

from tts import audio
from tts.errors import VoiceError
from tts.speaker import Speaker
from voice_agent import hearing
from voice_agent.conversation import pipeline
from voice_agent.conversation.call.attention import Attention, Mode
from voice_agent.conversation.call.live import LiveCalls
from voice_agent.conversation.call.reply import Reply
from voice_agent.conversation.call.signs import Signs
from voice_agent.conversation.call.tasks import CallTasks
from voice_agent.conversation.call.transcriber import Transcriber
from voice_agent.conversation.conversation import Conversation
from voice_agent.conversation.events import Latency, Listener, ListeningChanged, Notice, PersonaChanged, UserWords
from voice_agent.conversation.group.chair import Chair
from voice_agent.conversation.group.group import Group
from voice_agent.conversation.group.guests import GuestBook
from voice_agent.conversation.initiative.greeting import greet as greeting_for
from voice_agent.conversation.pipeline import Exchange
from voice_agent.conversation.turns import timing
from voice_agent.conversation.turns.actions import Abandon, Action, Draft, Keep, Order, Show, Span, Transcribe
from voice_agent.conversation.turns.machine import TurnMachine
from voice_agent.errors import VoiceAgentError
from voice_agent.hearing.recognizer import Recognizer
from voice_agent.language import join_text
from voice_agent.life import Moment
from voice_agent.observing.trace import Source

SpeakerFactory = Callable[[Callable[[], Sequence[str]], Callable[[VoiceError], None]], Speaker]


class Call:
    def __init__(
        self,
        conversation: Conversation,
        recognizer: Recognizer,
        make_speaker: SpeakerFactory,
        live: LiveCalls,
        emit: Listener,
        guest_book: GuestBook | None = None,
    ) -> None:
        self._tasks = CallTasks(self._report)
        self._spawn = self._tasks.spawn
        self.group = Group(conversation, lambda choose: make_speaker(choose, self._report), emit, self._spawn)
        self.chair = Chair(self, self.group, guest_book, self._spawn)
        self.emit = emit
        self._live = live
        self.attention = Attention(self.group.hearing_profile)
        self._transcriber = Transcriber(recognizer, self.attention, self._spawn, self._transcribed)
        self._machine = TurnMachine(lambda text: self.group.admit(text, self.attention))
        self._signs = Signs(emit, conversation.memory)
        self._addressed = False  # words of the turn under way have been admitted
        self._quiet = 0  # samples since either side last had the floor
        self._ticked = asyncio.Event()
        self._muted = False
        self._closed = False
        self._reply: Reply | None = None
        self._spoken: str | None = None  # the words that `_reply` answers, if they were said aloud
        self._cut_in: Exchange | None = None  # one whose user had not finished, and whose message the next words join
        self._marks: dict[str, float] = {}  # when the user's last sound was, and when transcription began
        conversation.listeners.append(emit)
        self.set_mode(conversation.profile().listening)

    @property
    def conversation(self) -> Conversation:
        """The host's."""
        return self.group.host.conversation

    @property
    def speaking(self) -> Conversation | None:
        return self._reply.exchange.conversation if self._reply else None

    @property
    def clock(self) -> float:
        """Seconds of sound from the microphone so far."""
        return self._machine.now / hearing.RATE

    @property
    def muted(self) -> bool:
        return self._muted

    @property
    def quiet_seconds(self) -> float:
        """How long neither side has had the floor, on the microphone's clock."""
        return self._quiet / hearing.RATE

    def start(self, greet: bool) -> None:
        """The other end is ready to be told things."""
        if self not in self._live and not self._closed:
            self._live.add(self)
            self.chair.open(resumed=not greet)
            for attend in self._live.attendants:
                self._spawn(attend(self))
        self._signs.listening = None
        self._show_state()
        self._spawn(self.group.host.speaker.warm())
        self._spawn(self.conversation.warm())
        if greet and self._machine.idle and (greeting := greeting_for(self.conversation)):
            self._spawn(self._drop_if_late(self._begin(greeting)))

    def hear(self, samples: hearing.Samples) -> None:
        """Sound from the microphone, at 16 kHz. It is also the clock, so it must go on in silence."""
        if self._muted:
            samples = np.zeros_like(samples)
        self.attention.passed(len(samples) / hearing.RATE, self._machine.idle)
        for probability in self._transcriber.ear.hear(samples):
            self._do(self._machine.frame(probability))
        self._quiet = self._quiet + len(samples) if self._machine.idle else 0
        self._ticked.set()

    def speak(self, count: int) -> audio.Samples:
        """The next samples for the loudspeaker, at 48 kHz. Whatever is read here counts as heard."""
        out = np.zeros(count, np.float32)
        if (reply := self._reply) and reply.committed:
            first = not reply.playout.played
            samples = reply.playout.read(count)
            out[: len(samples)] = samples
            if first and reply.playout.played:
                self._report_latency(reply)
                self._show_state()
        self._transcriber.ear.echo.played(out)
        return out

    def play(self, exchange: Exchange, aloud: bool = True) -> None:
        """Answer something that was not spoken, such as a typed message, in place of any reply under way."""
        if not self._closed:
            self.interrupt()
            self._begin(exchange, aloud)

    async def until_quiet(self, seconds: float = timing.BREATH_S) -> None:
        """Return once neither side has had the floor for this long, or the call has ended."""
        while not self._closed and not (self._machine.idle and self.quiet_seconds >= seconds):
            self._ticked.clear()
            await self._ticked.wait()

    async def speak_up(
        self, make: Callable[[], Exchange | None], pause: float = timing.BREATH_S, aloud: bool = True
    ) -> Exchange | None:
        """Say something unasked, once the floor is free. `make` is called only then, and may think better of it.

        It returns when the line is over. The exchange's `answer` says how much of it was heard.
        """
        await self.until_quiet(pause)
        if self._closed or (exchange := make()) is None:
            return None
        await asyncio.wait([self._begin(exchange, aloud).task])
        return exchange

    def write(self, text: str, aloud: bool = True) -> None:
        self.play(pipeline.ask(self.group.asked(text)[0], text), aloud)

    def switch(self, conversation: Conversation) -> None:
        """Go on with another persona."""
        if self._closed or conversation is self.conversation:
            return
        self.interrupt()
        self.conversation.listeners.remove(self.emit)
        self.group.change_host(conversation)
        conversation.listeners.append(self.emit)
        self.emit(PersonaChanged(conversation.profile().persona.id))
        self.group.show()
        self.chair.note_guests()
        self.start(greet=True)

    def voice_changed(self) -> None:
        self._spawn(self.group.host.speaker.warm())
        if self._reply:
            self._reply.follow_voice()

    async def note(self, text: str) -> None:
        """A typed message that is kept for the next turn, and not answered."""
        await self._keep(text, "typed").stored()

    async def redo(self, text: str | None = None) -> None:
        """Answer the user's last message again, or a correction of it."""
        self.interrupt()
        self.play(await pipeline.redo(self.group.addressed, text))

    def interrupt(self) -> None:
        self.chair.hush()
        self._do(self._machine.interrupt())
        self._cut_in = None

    def mute(self, muted: bool) -> None:
        self._muted = muted
        if muted:
            self._do(self._machine.end_turn())
        self._show_state()

    def set_mode(self, mode: Mode) -> None:
        self.attention.set_mode(mode)
        self._do(self._machine.set_push_to_talk(mode == "push-to-talk"))

    def wake(self) -> None:
        self.attention.engage()
        self._show_state()

    def hold_button(self, down: bool) -> None:
        self._do(self._machine.press() if down else self._machine.release())

    async def close(self) -> None:
        """Words that were already spoken are still transcribed and kept."""
        if self._closed:
            return
        self._live.discard(self)
        self.mute(True)
        self.interrupt()
        await self._transcriber.finish()
        self.interrupt()
        self._closed = True
        self._ticked.set()
        self._signs.close()
        self.conversation.listeners.remove(self.emit)
        self.chair.close()
        await self._tasks.close()

    def _do(self, actions: Sequence[Action]) -> None:
        if self._closed:
            return
        for action in actions:
            match action:
                case Transcribe():
                    now, profile = time.monotonic(), self.group.hearing_profile()
                    self._marks = {"last_sound": now - action.silence / hearing.RATE, "transcribing": now}
                    self._machine.patience.factor = profile.patience
                    self._machine.captions = self._transcriber.captions
                    self._transcriber.begin(action, profile, self._reply.just_played if self._reply else "")
                case Abandon(span):
                    self._transcriber.abandon(span)
                case Show(text) if text or self._addressed or not self.attention.dozing:
                    self._addressed = bool(text)
                    self.emit(UserWords(text, final=False))
                case Draft(text):
                    self.chair.hush()
                    self._open(self._exchange_for(text), aloud=True)
                    self._spoken = text
                case Keep(text):
                    self._cut_in = None
                    self._taken(text)
                    self._spawn(self._keep(text, "spoken").stored())
                case Order():
                    self._order(action)
        self._show_state()

    def _order(self, order: Order) -> None:
        reply = self._reply
        assert reply
        match order:
            case Order.COMMIT:
                self._cut_in = None
                if self._spoken:
                    self._taken(self._spoken)
                    reply.exchange.trace.source = "spoken"
                reply.commit()
            case Order.HOLD:
                reply.playout.hold()
                self._machine.answer_expected = reply.closing_question
            case Order.RESUME:
                reply.playout.resume()
            case Order.STOP | Order.DISCARD:
                self._reply = None
                reply.cancel()
                too_soon = reply.playout.played < timing.FALSE_START_S * audio.RATE
                if order is Order.STOP and self._spoken and reply.playout.held and too_soon:
                    self._cut_in = reply.exchange

    def _taken(self, text: str) -> None:
        self._addressed = False
        self.attention.committed(text)
        self.emit(UserWords(text, final=True))

    def _keep(self, text: str, source: Source) -> Exchange:
        self.chair.hush()
        exchange = pipeline.ask(self.group.asked(text)[0], text)
        exchange.trace.source = source
        exchange.commit(skills=False)
        self.group.share(exchange)
        return exchange

    def _exchange_for(self, text: str) -> Exchange:
        if script := self.attention.script_for(text):
            return Exchange(self.conversation, None, Moment(script=script))
        asked = self.group.asked(text)[0]
        if (earlier := self._cut_in) and earlier.question and earlier.conversation is asked:
            answers = [earlier.answer] if earlier.answer else []
            whole, acted = join_text([earlier.question.text, text]), bool(earlier.moment and earlier.moment.action)
            return pipeline.revise(asked, earlier.question, whole, answers, repeat=acted)
        return pipeline.ask(asked, text)

    def _begin(self, exchange: Exchange, aloud: bool = True) -> Reply:
        reply = self._open(exchange, aloud)
        self._spoken = None
        self.attention.engage()
        self._do([Order.COMMIT, *self._machine.reply_begun()])
        return reply

    def _open(self, exchange: Exchange, aloud: bool) -> Reply:
        reply = self._reply = Reply(exchange, self.group, aloud, self.emit, self._reply_ready)
        self._tasks.track(reply.task)
        reply.task.add_done_callback(lambda _: self._reply_over(reply))
        return reply

    def _reply_ready(self, reply: Reply) -> None:
        if reply is self._reply:
            self._do(self._machine.reply_ready())

    def _reply_over(self, reply: Reply) -> None:
        if self._closed:
            return
        self._spawn(reply.exchange.stored())
        if reply is self._reply:
            self._reply = None
            self._do(self._machine.reply_over())
            self._spawn(self.group.addressed.warm())
            self.chair.follow(reply.exchange, reply.aloud)

    def _transcribed(self, span: Span, text: str, completeness: float, provisional: bool) -> None:
        self._do(self._machine.transcribed(span, text, completeness, provisional))

    async def _drop_if_late(self, greeting: Reply) -> None:
        await asyncio.sleep(timing.GREETING_DEADLINE_S)
        if greeting is self._reply and not greeting.playout.played:
            self.interrupt()

    def _show_state(self) -> None:
        before = self._signs.state
        # Talk that is overheard while dozing shows nowhere, and holds up no background work.
        self._signs.show_state(self._machine.listening and (self._addressed or not self.attention.dozing), self._reply)
        if (before, self._signs.state) == ("idle", "listening"):
            self._spawn(self.group.addressed.warm())  # the time has moved on, and a connection may have closed
        if self in self._live:
            self._signs.show_listening(ListeningChanged(self.attention.mode, not self.attention.dozing, self._muted))

    def _report_latency(self, reply: Reply) -> None:
        if reply.exchange.question is None:
            return
        seconds = reply.stages(self._marks if self._spoken else {})
        reply.exchange.trace.sounded(seconds)
        self.emit(Latency(seconds))

    def _report(self, error: VoiceAgentError | VoiceError) -> None:
        self.conversation.observer.tally.failed(error.code)
        self.emit(Notice(error.code, str(error)))


CallFactory = Callable[[Listener], Call]
