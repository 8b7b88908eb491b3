"""Feeding a call's turn machine, and carrying out what it decides."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from tts import audio
from voice_agent import asr
from voice_agent.asr.recognizer import Recognizer
from voice_agent.call import timing
from voice_agent.call.group.group import Group
from voice_agent.call.group.moderator import Moderator
from voice_agent.call.reply import Reply
from voice_agent.call.tasks import CallTasks
from voice_agent.call.transcriber import Transcriber
from voice_agent.call.turns import Abandon, Action, Draft, Keep, Order, Show, Span, Transcribe, TurnMachine
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.events import Latency, Listener, UserWords
from voice_agent.dialogue.pipeline import Exchange
from voice_agent.language import join_text
from voice_agent.persona.life import Moment
from voice_agent.telemetry import Source


class TurnRunner:
    def __init__(
        self,
        group: Group,
        moderator: Moderator,
        wake_gate: WakeGate,
        recognizer: Recognizer,
        tasks: CallTasks,
        emit: Listener,
        on_change: Callable[[], None],
    ) -> None:
        """`on_change` is called whenever who has the floor may have changed."""
        self.machine = TurnMachine(lambda text: group.admit(text, wake_gate))
        self.reply: Reply | None = None
        self.closed = False
        self._group = group
        self._moderator = moderator
        self._wake_gate = wake_gate
        self._tasks = tasks
        self._emit = emit
        self._on_change = on_change
        self._transcriber = Transcriber(recognizer, wake_gate, tasks.spawn, self._transcribed)
        self._addressed = False  # words of the turn under way have been admitted
        self._spoken: str | None = None  # the words that `reply` answers, if they were said aloud
        self._cut_in: Exchange | None = None  # one whose user had not finished, and whose message the next words join
        self._marks: dict[str, float] = {}  # when the user's last sound was, and when transcription began

    @property
    def user_speaks(self) -> bool:
        """Talk that is overheard while dozing shows nowhere, and holds up no background work."""
        return self.machine.listening and (self._addressed or not self._wake_gate.dozing)

    def hear(self, samples: asr.Samples) -> None:
        for probability in self._transcriber.audio_input.hear(samples):
            self.do(self.machine.frame(probability))

    def speak(self, count: int) -> audio.Samples:
        out = np.zeros(count, np.float32)
        if (reply := self.reply) and reply.committed:
            first = not reply.playout.played
            samples = reply.playout.read(count)
            out[: len(samples)] = samples
            if first and reply.playout.played:
                self._report_latency(reply)
                self._on_change()
        self._transcriber.audio_input.echo.played(out)
        return out

    def interrupt(self) -> None:
        self._moderator.hush()
        self.do(self.machine.interrupt())
        self._cut_in = None

    async def close(self) -> None:
        """Words that were already spoken are still transcribed and kept."""
        self.interrupt()
        await self._transcriber.finish()
        self.interrupt()
        self.closed = True

    def do(self, actions: Sequence[Action]) -> None:
        if self.closed:
            return
        for action in actions:
            match action:
                case Transcribe():
                    now, profile = time.monotonic(), self._group.asr_profile()
                    self._marks = {"last_sound": now - action.silence / asr.RATE, "transcribing": now}
                    self.machine.patience.factor = profile.patience
                    self.machine.captions = self._transcriber.captions
                    self._transcriber.begin(action, profile, self.reply.just_played if self.reply else "")
                case Abandon(span):
                    self._transcriber.abandon(span)
                case Show(text) if text or self._addressed or not self._wake_gate.dozing:
                    self._addressed = bool(text)
                    self._emit(UserWords(text, final=False))
                case Draft(text):
                    self._moderator.hush()
                    self._open(self._exchange_for(text), aloud=True)
                    self._spoken = text
                case Keep(text):
                    self._cut_in = None
                    self._taken(text)
                    self._tasks.spawn(self.keep(text, "spoken").stored())
                case Order():
                    self._order(action)
        self._on_change()

    def _order(self, order: Order) -> None:
        reply = self.reply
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
                self.machine.answer_expected = reply.closing_question
            case Order.RESUME:
                reply.playout.resume()
            case Order.STOP | Order.DISCARD:
                self.reply = None
                reply.cancel()
                too_soon = reply.playout.played < timing.FALSE_START_S * audio.RATE
                if order is Order.STOP and self._spoken and reply.playout.held and too_soon:
                    self._cut_in = reply.exchange

    def _taken(self, text: str) -> None:
        self._addressed = False
        self._wake_gate.committed(text)
        self._emit(UserWords(text, final=True))

    def keep(self, text: str, source: Source) -> Exchange:
        self._moderator.hush()
        exchange = pipeline.ask(self._group.asked(text)[0], text)
        exchange.trace.source = source
        exchange.commit(skills=False)
        self._group.share(exchange)
        return exchange

    def _exchange_for(self, text: str) -> Exchange:
        if script := self._wake_gate.script_for(text):
            return Exchange(self._group.host.conversation, None, Moment(script=script))
        asked = self._group.asked(text)[0]
        if (earlier := self._cut_in) and earlier.question and earlier.conversation is asked:
            answers = [earlier.answer] if earlier.answer else []
            whole, acted = join_text([earlier.question.text, text]), bool(earlier.moment and earlier.moment.action)
            return pipeline.revise(asked, earlier.question, whole, answers, repeat=acted)
        return pipeline.ask(asked, text)

    def begin(self, exchange: Exchange, aloud: bool = True) -> Reply:
        reply = self._open(exchange, aloud)
        self._spoken = None
        self._wake_gate.engage()
        self.do([Order.COMMIT, *self.machine.reply_begun()])
        return reply

    def _open(self, exchange: Exchange, aloud: bool) -> Reply:
        reply = self.reply = Reply(exchange, self._group, aloud, self._emit, self._reply_ready)
        self._tasks.track(reply.task)
        reply.task.add_done_callback(lambda _: self._reply_over(reply))
        return reply

    def _reply_ready(self, reply: Reply) -> None:
        if reply is self.reply:
            self.do(self.machine.reply_ready())

    def _reply_over(self, reply: Reply) -> None:
        if self.closed:
            return
        self._tasks.spawn(reply.exchange.stored())
        if reply is self.reply:
            self.reply = None
            self.do(self.machine.reply_over())
            self._tasks.spawn(self._group.addressed.warm())
            self._moderator.follow(reply.exchange, reply.aloud)

    def _transcribed(self, span: Span, text: str, completeness: float, provisional: bool) -> None:
        self.do(self.machine.transcribed(span, text, completeness, provisional))

    def _report_latency(self, reply: Reply) -> None:
        if reply.exchange.question is None:
            return
        seconds = reply.stages(self._marks if self._spoken else {})
        reply.exchange.trace.sounded(seconds)
        self._emit(Latency(seconds))
