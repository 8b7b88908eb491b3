"""One spoken reply's life: one task and one audio queue, so that cancelling it leaves nothing that could play."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from functools import partial
from itertools import accumulate, pairwise

from tts.clause import guess_language, spoken_seconds
from tts.errors import VoiceError
from tts.pacing import Pacing
from tts.speaker import Clause, Speaker
from voice_agent.call import timing
from voice_agent.call.playout import Playout, Segment
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.events import ClauseHeard, ClauseStarted, Latency, Listener, Notice
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.speech.clauses import ClauseCutter, WrittenClause
from voice_agent.dialogue.speech.script import StoryScript
from voice_agent.dialogue.speech.text import SpeechText
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import pace_of

log = logging.getLogger(__name__)

# Synthesis stays at most this far ahead of the listener, who may interrupt.
LOOK_AHEAD_S = 8.0
# With less than this left to play, a slow model's sentence is not waited for. It covers one more token, and synthesis.
RUNNING_DRY_S = 0.5
_STAGES = ("silence", "recognition", "llm", "speech", "wait")
_WHOLE_SENTENCES = Pacing(first_seconds=60, min_seconds=0, max_seconds=60, speculate=True)


class Reply:
    """It starts at once, in private. With no speaker, it is only shown.

    `on_ready` is called when it has sound to play, or has got as far as it can without being committed.
    """

    def __init__(
        self, exchange: Exchange, speaker: Speaker | None, emit: Listener, on_ready: Callable[["Reply"], None]
    ) -> None:
        self.exchange = exchange
        self.playout = Playout(self._clause_started, self._clause_heard)
        self.marks = {"begun": time.monotonic()}  # then "first_words", "first_clause" and "first_sound"
        self._speaker = speaker
        self._emit = emit
        self._on_ready = on_ready
        self._script = StoryScript(exchange.profile.persona)
        self._text = SpeechText()
        narrator = exchange.profile.persona.narrator_voice
        self._narrator = speaker.preferring(narrator) if speaker and narrator else speaker
        self._voices = exchange.profile.voices
        self._again: list[WrittenClause] = []  # made ahead in a voice that is no longer the chosen one
        self._changed = asyncio.Event()
        self._told: set[str] = set()  # the codes of its notices
        exchange.on_waiting = lambda: on_ready(self)
        exchange.on_commit(self._changed.set)
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda task: exchange.finish("interrupted" if task.cancelled() else "heard"))

    @property
    def just_played(self) -> str:
        """Roughly the last two seconds of it."""
        heard = self.playout.heard
        return self._script.written[max(0, heard - 30) : heard + 15]

    @property
    def closing_question(self) -> bool:
        """Whether it is on the point of ending with a question."""
        text, left = self._text, len(self._text.written) - self.playout.heard
        asks = text.finished and text.text.rstrip().endswith(("?", "？"))
        return asks and spoken_seconds(text.written[-left:] if left else "") < timing.CLOSING_S

    def report_latency(self, heard: Mapping[str, float]) -> None:
        """Its first sound is playing. `heard` has the marks of a spoken message, or none."""
        if self.exchange.question is None:
            return
        marks = {"last_sound": self.marks["begun"], "transcribing": self.marks["begun"], **heard, **self.marks}
        moments = [marks[name] for name in ("last_sound", "transcribing", "begun", "first_clause", "first_sound")]
        spans = pairwise(accumulate([*moments, time.monotonic()], max))
        stages = {stage: end - start for stage, (start, end) in zip(_STAGES, spans, strict=True)}
        self.exchange.trace.sounded(stages)
        self._emit(Latency(stages))

    def cancel(self) -> None:
        """Stop, and keep what was heard up to now."""
        if not self.task.done() and not self.task.cancelling():
            self.exchange.record(self._script.written, self.playout.heard)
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
            self.exchange.record(self._script.written, self.playout.heard)
        else:
            self.exchange.record(self._script.written, len(self._script.written))

    @property
    def _played_out(self) -> bool:
        return self.exchange.committed.is_set() and not self.playout.segments

    async def _write(self) -> None:
        try:
            async with aclosing(pipeline.respond(self.exchange)) as words:
                async for chunk in words:
                    self._text.feed(self._script.feed(chunk))
                    self.marks.setdefault("first_words", time.monotonic())
                    self._changed.set()
        except VoiceAgentError as error:
            self._tell(Notice(error.code, str(error)))
        self._text.feed(self._script.finish())
        self._text.finish()
        self._changed.set()

    async def _speak(self) -> None:
        profile = self.exchange.profile
        asked = self.exchange.text if profile.language == "auto" else ""  # the reply will be in the user's language
        cutter = ClauseCutter(self._text, guess_language(asked, profile.usual_language))
        while True:
            await self._until(lambda: self.playout.buffered_seconds < LOOK_AHEAD_S)
            pacing = self._speaker.pacing if self._speaker else _WHOLE_SENTENCES
            dry = bool(self.playout.played) and self.playout.buffered_seconds < RUNNING_DRY_S
            if clause := self._again.pop(0) if self._again else cutter.next(pacing, dry):
                first = "first_clause" not in self.marks
                self.marks.setdefault("first_clause", time.monotonic())
                if not pacing.speculate:
                    self._on_ready(self)
                    await self.exchange.committed.wait()
                await self._synthesize(Segment(clause), first)
            elif pacing.opens and (opening := cutter.opening(self._writing_seconds)):
                self.marks["first_clause"] = time.monotonic()
                segment = Segment(opening, written=False)
                await self._synthesize(segment, True, partial(self._whole, segment, cutter, pacing))
            elif self._text.finished and self._played_out:
                return
            else:
                self._changed.clear()
                if self._text.finished:
                    self._on_ready(self)
                await self._changed.wait()

    @property
    def _writing_seconds(self) -> float:
        now = time.monotonic()
        return now - self.marks.get("first_words", now)

    async def _whole(self, segment: Segment, cutter: ClauseCutter, pacing: Pacing) -> str:
        """Wait for the rest of the clause that the segment opens."""
        while not segment.written:
            if clause := cutter.next(pacing):
                segment.clause, segment.written = clause, True
                if self.playout.played:
                    self._clause_started(segment)
            else:
                self._changed.clear()
                await self._changed.wait()
        return segment.clause.text

    async def _synthesize(
        self, segment: Segment, first: bool, whole: Callable[[], Awaitable[str]] | None = None
    ) -> None:
        clause = segment.clause
        self.playout.segments.append(segment)
        try:
            narrated = self._script.narrates(clause.sources)
            if speaker := self._narrator if narrated else self._speaker:
                emotion = "calm" if speaker is not self._speaker else self.exchange.emotion
                wanted = self.exchange.conversation.preferences.current
                pace = pace_of(emotion) * wanted.speech_rate
                spoken = Clause(clause.text, clause.language, first, emotion, pace, wanted.gain, whole)
                async with aclosing(speaker.speak(spoken)) as sound:
                    async for samples in sound:
                        if segment.withdrawn:
                            break
                        segment.extend(samples)
                        self.exchange.trace.spoke_in(speaker.voice)
                        self.marks.setdefault("first_sound", time.monotonic())
                        self._on_ready(self)
        except VoiceError as error:
            self._tell(Notice(error.code, str(error)))
        if whole:
            await whole()  # a voice that failed has not asked for it
        segment.complete = True
        self._on_ready(self)

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self._changed.clear()
            await self._changed.wait()

    def _tell(self, notice: Notice) -> None:
        """Once for each cause, and not while this is a draft, which may yet be thrown away."""
        if notice.code not in self._told:
            self._told.add(notice.code)
            self.exchange.trace.failed(notice.code)
            self.exchange.on_commit(lambda: self._emit(notice))

    def _clause_started(self, segment: Segment) -> None:
        if segment.written:
            spoken = len(segment.samples) > 0
            self._emit(ClauseStarted(self.exchange.answer_id, segment.clause.text, segment.seconds, spoken))

    def _clause_heard(self, segment: Segment) -> None:
        self._emit(ClauseHeard(segment.clause.text))
        heard = self.playout.heard
        # While it is still playing, the stored text ends where the listener is, so it does not read as cut off.
        self.exchange.record(self._script.written[:heard], heard)
        self.follow_voice()
        self._changed.set()
