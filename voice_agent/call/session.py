"""A live call: sound goes in to the turn machine, and what the machine decides is carried out here.

It knows nothing of WebRTC, nor of guests.
"""

import asyncio
import time
from collections.abc import Callable, Sequence

import numpy as np

from tts import audio
from tts.errors import VoiceError
from tts.speaker import Speaker
from voice_agent import asr, locales
from voice_agent.asr.recognizer import Recognizer
from voice_agent.call import timing
from voice_agent.call.actions import Abandon, Action, AskAgain, Draft, Keep, Order, Show, Span, Transcribe
from voice_agent.call.chime import Chime
from voice_agent.call.party import Party
from voice_agent.call.read_ahead import ReadAhead
from voice_agent.call.reply import Reply
from voice_agent.call.tasks import CallTasks
from voice_agent.call.transcriber import Recognized, Transcriber
from voice_agent.call.turns import TurnMachine
from voice_agent.call.wake_gate import Mode, WakeGate
from voice_agent.dialogue import asking_again, events, pipeline
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.greeting import greet as greeting_for
from voice_agent.errors import VoiceAgentError
from voice_agent.language import join_text
from voice_agent.telemetry import Source

SpeakerFactory = Callable[[Callable[[], Sequence[str]], Callable[[VoiceError], None]], Speaker]


class Session:
    def __init__(
        self,
        conversation: Conversation,
        recognizer: Recognizer,
        make_speaker: SpeakerFactory,
        on_start: Callable[["Session"], None],
        emit: events.Listener,
    ) -> None:
        self.conversation = conversation
        self.emit = emit
        self.on_close: list[Callable[[], None]] = []
        self._make_speaker = make_speaker
        self.speaker = self.speaker_for(lambda: self.conversation.profile().voices)
        self.party = Party(lambda: self.conversation, self.speaker)
        self.wake_gate = WakeGate(
            lambda: self.party.profile(), hushed=lambda: self.hushed, ringing=lambda: self.chime.ringing
        )
        self.reply: Reply | None = None
        self.chime = Chime()  # it sounds whoever has the floor
        self.live = False  # from when the client is ready until the call begins to close
        self.resumed = False  # it takes up a call that dropped
        self.muted = False
        self._closed = False
        self._on_start = on_start
        self._tasks = CallTasks(self._report)
        self.spawn = self._tasks.spawn
        self._machine = TurnMachine()
        self._recognizer = recognizer
        self._transcriber = Transcriber(recognizer, self.wake_gate, self.spawn, self._transcribed)
        self._read_ahead = ReadAhead(lambda words: self.party.addressee(words), self.spawn)
        self._addressed = False  # words of the turn under way have been admitted
        self._spoken: str | None = None  # the words that `reply` answers, if they were said aloud
        self._cut_in: Exchange | None = None  # one whose user had not finished, and whose message the next words join
        self._marks: dict[str, float] = {}  # when the user's last sound was, and when transcription began
        self._quiet = 0  # samples since either side last had the floor
        self._ticked = asyncio.Event()
        self._state: events.State = "idle"  # this and the next are what the client was last told
        self._listening: events.ListeningChanged | None = None
        conversation.listeners.append(emit)
        self.set_mode(conversation.profile().listening)

    @property
    def clock(self) -> float:
        """Seconds of sound from the microphone so far."""
        return self._machine.now / asr.RATE

    @property
    def quiet_seconds(self) -> float:
        """How long neither side has had the floor, on the microphone's clock."""
        return self._quiet / asr.RATE

    @property
    def hushed(self) -> bool:
        """Whether the user has asked for quiet, and the time is not up."""
        return self.conversation.preferences.current.quiet

    def speaker_for(self, voices: Callable[[], Sequence[str]]) -> Speaker:
        return self._make_speaker(voices, self._report)

    def start(self, greet: bool) -> None:
        """The other end is ready to be told things."""
        if not (self.live or self._closed):
            self.live, self.resumed = True, not greet
            self._on_start(self)
        self._listening = None
        self._show_state()
        self.spawn(self.speaker.warm())
        self._read_ahead.begin(self.conversation)
        if greet and self._machine.idle and not self.hushed and (greeting := greeting_for(self.conversation)):
            self.spawn(self._drop_if_late(self._begin(greeting)))

    async def close(self) -> None:
        """Words that were already spoken are still transcribed and kept."""
        if self._closed:
            return
        self.live = False
        self.mute(True)
        self.interrupt()
        await self._transcriber.finish()
        self.interrupt()
        self._closed = True
        self._ticked.set()
        self.conversation.memory.idle.mark(self, False)
        self.conversation.listeners.remove(self.emit)
        for tidy in self.on_close:
            tidy()
        await self._tasks.close()

    # A spoken turn, in order.

    def hear(self, samples: asr.Samples) -> None:
        """Sound from the microphone, at 16 kHz. It is also the clock, so it must go on in silence."""
        self.wake_gate.passed(len(samples) / asr.RATE, self._machine.idle)
        for probability in self._transcriber.audio_input.hear(np.zeros_like(samples) if self.muted else samples):
            self._do(self._machine.frame(probability))
        if self._transcriber.audio_input.began_to_fade:
            self._do(self._machine.fading())
        self._quiet = self._quiet + len(samples) if self._machine.idle else 0
        self._ticked.set()

    def _do(self, actions: Sequence[Action]) -> None:
        if self._closed:
            return
        for action in actions:
            match action:
                case Transcribe():
                    now, profile = time.monotonic(), self.party.profile()
                    self._marks = {"last_sound": now - action.silence / asr.RATE, "transcribing": now}
                    # A pass that is begun too soon would keep a slow model from reading ahead.
                    quick = self._recognizer.quick and not self.conversation.llm.slow
                    self._machine.configure(profile.patience, self._recognizer.captions, quick)
                    just_played = self.reply.just_played if self.reply else ""
                    self._transcriber.begin(action, profile, just_played, self.party.addressee())
                    if not action.preview:
                        self._read_ahead.transcribing(action.span)
                case Abandon(span):
                    self._transcriber.abandon(span)
                    self._read_ahead.transcribed(span)
                case Show(text) if text or self._addressed or not self.wake_gate.dozing:
                    self._addressed, self._read_ahead.words = bool(text), text
                    self.emit(events.UserWords(text, final=False))
                case Draft(text):
                    self.party.interrupted()
                    self._open(self._exchange_for(text), aloud=True)
                    self._spoken = text
                case Keep(text):
                    self._cut_in = None
                    self._take_words(text)
                    self.spawn(self._keep(text, "spoken").stored())
                case AskAgain():
                    asked = self.party.addressee()
                    self.play(pipeline.say(asked, locales.line(asked.profile().usual_language, "hearing.unclear")))
                case Order():
                    self._order(action)
        self._show_state()
        if self._state == "listening" and not self.reply:
            self._read_ahead.follow()

    def _transcribed(self, span: Span, words: Recognized) -> None:
        if not words.provisional:
            self._read_ahead.transcribed(span)
        admitted = self.party.admit(self._machine.words_with(span, words.text), self.wake_gate)
        self._do(
            self._machine.transcribed(span, words.text, words.completeness, words.provisional, admitted, words.unclear)
        )

    def _exchange_for(self, text: str) -> Exchange:
        if script := self.wake_gate.script_for(text):
            return pipeline.say(self.conversation, script)
        asked = self.party.addressee(text)
        if (earlier := self._cut_in) and earlier.question and earlier.conversation is asked:
            answers = [earlier.answer] if earlier.answer else []
            whole, acted = join_text([earlier.question.text, text]), bool(earlier.moment and earlier.moment.action)
            return pipeline.revise(asked, earlier.question, whole, answers, repeat=acted)
        return pipeline.ask(asked, text)

    def _open(self, exchange: Exchange, aloud: bool) -> Reply:
        if not (exchange.moment and exchange.moment.script):  # a fixed line leaves the model free
            self._read_ahead.stop()
        exchange.on_saved = lambda: self._saved(exchange)
        self.party.opened(exchange)
        speaker = self.party.speaker(exchange.conversation) if aloud else None
        reply = self.reply = Reply(exchange, speaker, self.emit, self._reply_ready)
        self._tasks.track(reply.task).add_done_callback(lambda _: self._reply_over(reply, aloud))
        return reply

    def _saved(self, exchange: Exchange) -> None:
        self.party.saved(exchange)
        if self.reply and self.reply.exchange is exchange:
            self._read_ahead.during(exchange)

    def _reply_ready(self, reply: Reply) -> None:
        if reply is self.reply:
            self._do(self._machine.reply_ready())

    def _order(self, order: Order) -> None:
        reply = self.reply
        assert reply
        match order:
            case Order.COMMIT:
                self._cut_in = None
                if self._spoken:
                    self._take_words(self._spoken)
                    reply.exchange.trace.source = "spoken"
                reply.exchange.commit()
            case Order.HOLD:
                reply.playout.hold()
                barely_begun = bool(self._spoken) and reply.playout.played < timing.OPENING_S * audio.RATE
                self._machine.reply_held(reply.closing_question or barely_begun)
            case Order.RESUME:
                reply.playout.resume()
            case Order.STOP | Order.DISCARD:
                self.reply = None
                reply.cancel()
                too_soon = reply.playout.played < timing.FALSE_START_S * audio.RATE
                if order is Order.STOP and self._spoken and reply.playout.held and too_soon:
                    self._cut_in = reply.exchange

    def speak(self, count: int) -> audio.Samples:
        """The next samples for the loudspeaker, at 48 kHz. Whatever is read here counts as heard."""
        out = np.zeros(count, np.float32)
        if (reply := self.reply) and reply.exchange.committed.is_set():
            first = not reply.playout.played
            samples = reply.playout.read(count)
            out[: len(samples)] = samples
            if first and reply.playout.played:
                reply.report_latency(self._marks if self._spoken else {})
                self._show_state()
        if (chime := self.chime.read(count)) is not None:
            out = np.clip(out + chime * (0.25 if self._state in ("listening", "speaking") else 1), -1, 1)
        self._transcriber.audio_input.echo.played(out)
        return out

    def _reply_over(self, reply: Reply, aloud: bool) -> None:
        if self._closed:
            return
        self.spawn(reply.exchange.stored())
        if reply is self.reply:
            self.reply = None
            self._do(self._machine.reply_over())
            self._read_ahead.begin(self.party.addressee())
            self.party.answered(reply.exchange, aloud)

    # Turns that do not begin with speech.

    def write(self, text: str, aloud: bool = True) -> None:
        self.play(pipeline.ask(self.party.addressee(text), text), aloud)

    async def note(self, text: str) -> None:
        """A typed message that is kept for the next turn, and not answered."""
        await self._keep(text, "typed").stored()

    async def redo(self, text: str | None = None, id: str | None = None) -> None:
        """As `asking_again.redo`."""
        self.interrupt()
        self.play(await asking_again.redo(self.party.addressee(), text, id))

    def play(self, exchange: Exchange, aloud: bool = True) -> None:
        """Answer it in place of any reply under way."""
        if not self._closed:
            self.interrupt()
            self._begin(exchange, aloud)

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

    async def until_quiet(self, seconds: float = timing.BREATH_S) -> None:
        """Return once neither side has had the floor for this long, or the call has ended."""
        while not self._closed and not (self._machine.idle and self.quiet_seconds >= seconds):
            self._ticked.clear()
            await self._ticked.wait()

    # The client's controls.

    def interrupt(self) -> None:
        self.party.interrupted()
        self._do(self._machine.interrupt())
        self._cut_in = None

    def mute(self, muted: bool) -> None:
        self.muted = muted
        self._do(self._machine.end_turn() if muted else ())

    def set_mode(self, mode: Mode) -> None:
        self.wake_gate.set_mode(mode)
        self._do(self._machine.set_push_to_talk(mode == "push-to-talk"))

    def wake(self) -> None:
        """It does not end a quiet spell, since clients send it whenever a call is started."""
        self.wake_gate.engage()
        self._show_state()

    def hold_button(self, down: bool) -> None:
        self._do(self._machine.press() if down else self._machine.release())

    def switch(self, conversation: Conversation) -> None:
        """Go on with another persona."""
        if self._closed or conversation is self.conversation:
            return
        self.interrupt()
        self.conversation.listeners.remove(self.emit)
        self.conversation = conversation
        conversation.listeners.append(self.emit)
        self.emit(events.PersonaChanged(conversation.profile().persona.id))
        self.party.host_changed()
        self.start(greet=True)

    def voice_changed(self) -> None:
        self.spawn(self.speaker.warm())
        if self.reply:
            self.reply.follow_voice()

    def _begin(self, exchange: Exchange, aloud: bool = True) -> Reply:
        reply = self._open(exchange, aloud)
        self._spoken = None
        self.wake_gate.engage()
        self._do([Order.COMMIT, *self._machine.reply_begun()])
        return reply

    def _keep(self, text: str, source: Source) -> Exchange:
        self.party.interrupted()
        exchange = pipeline.ask(self.party.addressee(text), text)
        exchange.trace.source = source
        exchange.commit(answered=False)
        self.party.saved(exchange)
        return exchange

    def _take_words(self, text: str) -> None:
        self._addressed, self._read_ahead.words = False, ""
        if self.wake_gate.ends_quiet(text):
            self.spawn(self.conversation.preferences.end_quiet())
        self.wake_gate.committed(text)
        self._transcriber.lead_in.taken(text)
        self.emit(events.UserWords(text, final=True))

    async def _drop_if_late(self, greeting: Reply) -> None:
        await asyncio.sleep(timing.GREETING_DEADLINE_S)
        if greeting is self.reply and not greeting.playout.played:
            self.interrupt()

    def _show_state(self) -> None:
        """Talk that is overheard while dozing shows nowhere, and holds up no background work."""
        state: events.State = "idle"
        if self._machine.listening and (self._addressed or not self.wake_gate.dozing):
            state = "listening"
        elif self.reply:
            state = "speaking" if self.reply.playout.played else "thinking"
        if state != self._state:
            before, self._state = self._state, state
            self.conversation.memory.idle.mark(self, state != "idle")
            self.emit(events.StateChanged(before, state))
            if (before, state) == ("idle", "listening"):
                self._read_ahead.begin(self.party.addressee())  # the time has moved on, or a connection closed
        listening = events.ListeningChanged(self.wake_gate.mode, not self.wake_gate.dozing, self.muted)
        if self.live and listening != self._listening:
            self._listening = listening
            self.emit(listening)

    def _report(self, error: VoiceAgentError | VoiceError) -> None:
        self.conversation.telemetry.failed(error.code)
        self.emit(events.Notice(error.code, str(error)))


SessionFactory = Callable[[events.Listener], Session]
