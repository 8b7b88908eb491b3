"""The words of one reply, from a script or from the model, through the filters that they must pass."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.parroting import NoteFilter
from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.prompter import Material
from voice_agent.guard import GuardContext
from voice_agent.llm import LlmError, ToolCall
from voice_agent.memory import Recollection
from voice_agent.persona.life.tags import EmotionTags
from voice_agent.skills.claims import ClaimFilter
from voice_agent.telemetry import Trace


class Phrasing:
    def __init__(
        self, conversation: Conversation, profile: Profile, trace: Trace, on_chunk: Callable[[], None]
    ) -> None:
        """`on_chunk` is called whenever `emotion` may have changed."""
        self.recalled: Sequence[str] = ()  # the memories that the model was shown
        self._conversation = conversation
        self._profile = profile
        self._trace = trace
        self._on_chunk = on_chunk
        self._tags = EmotionTags()

    @property
    def emotion(self) -> str | None:
        return self._tags.emotion

    def deflection(self, text: str) -> str | None:
        return self._conversation.guard.before(text, self._guard_context())

    def script(self, line: str) -> str:
        """The persona's own lines are no recital, but the owner's blocked terms hold for them too."""
        guard = self._conversation.guard.after(replace(self._guard_context(), system_prompt=""))
        return guard.feed(line) + guard.finish()

    async def model(
        self,
        text: str,
        notes: Sequence[str],
        material: Material,
        claims: ClaimFilter | None = None,
        calls: list[ToolCall] | None = None,
    ) -> AsyncGenerator[str, None]:
        """With a list for `calls`, the model may call tools. A reply that is stopped calls none."""
        guard, self._tags = self._conversation.guard.after(self._guard_context()), EmotionTags()
        check = claims.feed if claims else str
        async with aclosing(self._ask(text, notes, material, calls)) as answer:
            async for chunk in answer:
                passed = guard.feed(check(self._tags.feed(chunk)))
                self._on_chunk()
                if passed:
                    yield passed
                if guard.stopped or (claims and claims.stopped):
                    break
        if calls and (guard.stopped or (claims and claims.stopped)):
            calls.clear()
        if not guard.stopped:
            rest = check(self._tags.finish()) + (claims.finish(bool(calls)) if claims else "")
            if rest := guard.feed(rest) + guard.finish():
                yield rest

    async def _ask(
        self, text: str, notes: Sequence[str], material: Material, calls: list[ToolCall] | None
    ) -> AsyncGenerator[str, None]:
        """One that only repeats its memories is asked once more, without them."""
        for each in [material, replace(material, recalled=Recollection())][: 1 + bool(material.recalled.lines)]:
            self.recalled, echoes = each.recalled.matched, NoteFilter()
            receipt = self._trace.asking(each.history, each.recalled.ids, each.recalled.matched)
            answer = self._conversation.prompter.answer(self._profile, text, notes, each, calls, receipt)
            async with aclosing(answer):
                async for chunk in answer:
                    yield echoes.feed(chunk)
                    if echoes.lost:
                        break
            yield echoes.finish()
            if echoes.spoke or not echoes.dropped or calls:
                return
        raise LlmError("The language model only repeated its notes; ask again or choose another.", "llm_empty")

    def _guard_context(self) -> GuardContext:
        profile, persona = self._profile, self._profile.persona
        goods = (f"{good.name} {good.description}" for good in persona.goods)
        return GuardContext(
            persona_name=persona.name,
            language=profile.language,
            system_prompt=self._conversation.prompter.head(profile),
            blocked_terms=profile.blocked_terms,
            deflections=persona.deflections,
            quotable=(*persona.catchphrases, *persona.examples, *persona.greetings, *goods),
        )
