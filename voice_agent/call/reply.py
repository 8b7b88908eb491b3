"""One spoken reply's life: one task and one audio queue, so that cancelling it leaves nothing that could play."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing
from itertools import accumulate, pairwise

from tts.clause import spoken_seconds
from tts.errors import VoiceError
from tts.pacing import Pacing
from tts.speaker import Clause
from voice_agent.call import timing
from voice_agent.call.group.group import Group
from voice_agent.call.playout import Playout, Segment
from voice_agent.dialogue.events import ClauseHeard, ClauseStarted, Listener, Notice
from voice_agent.dialogue.pipeline import Exchange
from voice_agent.dialogue.speech.clauses import ClauseCutter, WrittenClause
from voice_agent.dialogue.speech.text import SpeechText
from voice_agent.errors import VoiceAgentError

log = logging.getLogger(__name__)

# Synthesis stays at most this far ahead of the listener, who may interrupt.
LOOK_AHEAD_S = 8.0
_STAGES = ("silence", "recognition", "llm", "speech", "wait")
_WHOLE_SENTENCES = Pacing(first_seconds=60, min_seconds=0, max_seconds=60, speculate=True)


class Reply:
    """It starts at once, in private. Unless it is `aloud`, it is only shown.

    `on_ready` is called when it has sound to play, or has got as far as it can without being committed.
    """

    def __init__(
        self, exchange: Exchange, group: Group, aloud: bool, emit: Listener, on_ready: Callable[["Reply"], None]
    ) -> None:
        self.exchange = exchange
        self.playout = Playout(self._clause_started, self._clause_heard)
        self.committed = False
        self.marks = {"begun": time.monotonic()}  # then "first_clause" and "first_sound"
        self.aloud = aloud
        self._group = group
        self._speaker = (group.participant_of(exchange.conversation) or group.host).speaker if aloud else None
        self._emit = emit
        self._on_ready = on_ready
        self._text = SpeechText()
        self._voices = exchange.conversation.profile().voices
        self._again: list[WrittenClause] = []  # made ahead in a voice that is no longer the chosen one
        self._changed = asyncio.Event()
        self._notices: dict[str, Notice] = {}
        exchange.on_waiting = lambda: on_ready(self)
        group.show(exchange.conversation)
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda task: exchange.finish("interrupted" if task.cancelled() else "heard"))

    @property
    def just_played(self) -> str:
        """Roughly the last two seconds of it."""
        heard = self.playout.heard
        return self._text.written[max(0, heard - 30) : heard + 15]

    @property
    def closing_question(self) -> bool:
        """Whether it is on the point of ending with a question."""
        text, left = self._text, len(self._text.written) - self.playout.heard
        asks = text.finished and text.text.rstrip().endswith(("?", "？"))
        return asks and spoken_seconds(text.written[-left:] if left else "") < timing.CLOSING_S

    def stages(self, heard: Mapping[str, float]) -> dict[str, float]:
        """The seconds that each stage has taken, up to now. `heard` has the marks of a spoken message, or none."""
        marks = {"last_sound": self.marks["begun"], "transcribing": self.marks["begun"], **heard, **self.marks}
        moments = [marks[name] for name in ("last_sound", "transcribing", "begun", "first_clause", "first_sound")]
        spans = pairwise(accumulate([*moments, time.monotonic()], max))
        return {stage: end - start for stage, (start, end) in zip(_STAGES, spans, strict=True)}

    def commit(self) -> None:
        self.committed = True
        self.exchange.commit()
        self._group.share(self.exchange)
        for notice in self._notices.values():
            self._emit(notice)
        self._changed.set()

    def cancel(self) -> None:
        """Stop, and keep what was heard up to now."""
        if not self.task.done() and not self.task.cancelling():
            self._record(self._text.written, self.playout.heard)
            self.task.cancel()

    def follow_voice(self) -> None:
        """If another voice has been chosen, it takes over at the next clause, even one that is already made."""
        voices = self.exchange.conversation.profile().voices
        if voices != self._voices:
            self._voices = voices
            self._again[:0] = self.playout.withdraw()
            self._changed.set()

    async def _run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._write())
                await self._speak()
        except Exception:
            log.exception("A reply failed")
            self._tell(Notice("error", "Something went wrong with that reply. The server's log has the details."))
            for segment in self.playout.segments:
                segment.complete = True
            self._on_ready(self)
            await self._until(lambda: self._played_out)
            self._record(self._text.written, self.playout.heard)
        else:
            self._record(self._text.written, len(self._text.written))

    @property
    def _played_out(self) -> bool:
        return self.committed and not self.playout.segments

    async def _write(self) -> None:
        try:
            async with aclosing(self._group.words(self.exchange)) as words:
                async for chunk in words:
                    self._text.feed(chunk)
                    self._changed.set()
        except VoiceAgentError as error:
            self._tell(Notice(error.code, str(error)))
        self._text.finish()
        self._changed.set()

    async def _speak(self) -> None:
        cutter = ClauseCutter(self._text, self.exchange.conversation.profile().usual_language)
        while True:
            await self._until(lambda: self.playout.buffered_seconds < LOOK_AHEAD_S)
            pacing = self._speaker.pacing if self._speaker else _WHOLE_SENTENCES
            if clause := self._again.pop(0) if self._again else cutter.next(pacing):
                first = "first_clause" not in self.marks
                self.marks.setdefault("first_clause", time.monotonic())
                if not pacing.speculate:
                    self._on_ready(self)
                    await self._until(lambda: self.committed)
                await self._synthesize(clause, first)
            elif self._text.finished and self._played_out:
                return
            else:
                self._changed.clear()
                if self._text.finished:
                    self._on_ready(self)
                await self._changed.wait()

    async def _synthesize(self, clause: WrittenClause, first: bool) -> None:
        segment = Segment(clause)
        self.playout.segments.append(segment)
        try:
            if self._speaker:
                spoken = Clause(clause.text, clause.language, first, self.exchange.emotion, self.exchange.pace)
                async with aclosing(self._speaker.speak(spoken)) as sound:
                    async for samples in sound:
                        if segment.withdrawn:
                            break
                        segment.extend(samples)
                        self.exchange.trace.spoke_in(self._speaker.voice)
                        self.marks.setdefault("first_sound", time.monotonic())
                        self._on_ready(self)
        except VoiceError as error:
            self._tell(Notice(error.code, str(error)))
        segment.complete = True
        self._on_ready(self)

    def _record(self, text: str, heard: int) -> None:
        self.exchange.record(text, heard)
        if self.committed:
            self._group.share(self.exchange)

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self._changed.clear()
            await self._changed.wait()

    def _tell(self, notice: Notice) -> None:
        """Once for each cause, and not while this is a draft, which may yet be thrown away."""
        if notice.code not in self._notices:
            self._notices[notice.code] = notice
            self.exchange.trace.failed(notice.code)
            if self.committed:
                self._emit(notice)

    def _clause_started(self, segment: Segment) -> None:
        spoken = len(segment.samples) > 0
        self._emit(ClauseStarted(self.exchange.answer_id, segment.clause.text, segment.seconds, spoken))

    def _clause_heard(self, segment: Segment) -> None:
        self._emit(ClauseHeard(segment.clause.text))
        heard = self.playout.heard
        # While it is still playing, the stored text ends where the listener is, so it does not read as cut off.
        self._record(self._text.written[:heard], heard)
        self.follow_voice()
        self._changed.set()
