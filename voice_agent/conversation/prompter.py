"""Fitting the persona, the history and the moment's notes into the model's context, and asking it."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from voice_agent.conversation.profile import Profile
from voice_agent.conversation.window import MOST_MESSAGES, Window
from voice_agent.language import estimate_tokens
from voice_agent.llm import ChatMessage, ContextOverflow, LanguageModel
from voice_agent.persona.prompt import lore, system_prompt, user_text, with_context
from voice_agent.storage.messages import MessageLog

# Room for 150 words, or as many Chinese characters, twice over. Brevity comes from the prompt.
REPLY_TOKENS = 500
# Assumed when the server does not say. It is Ollama's default, and Ollama overflows in silence.
DEFAULT_CONTEXT_TOKENS = 4096
# The persona's share of the context, and its most.
HEAD_SHARE, HEAD_TOKENS = 0.4, 3000
# Notes are read anew at every turn, so they get what the model reads in this time, within these bounds.
NOTES_SECONDS, NOTES_TOKENS = 0.3, (150, 600)
# Kept free for the last message, so that the history's share does not move with its length.
_TAIL_SHARE = 0.15


class Prompter:
    def __init__(self, llm: LanguageModel, log: MessageLog) -> None:
        self._llm = llm
        self._log = log
        self._window = Window()
        self._overflowed: tuple[str, int] | None = None  # a model, and the prompt size that it was found to need

    def head(self, profile: Profile) -> str:
        budget = min(HEAD_TOKENS, round(self._room * HEAD_SHARE))
        return system_prompt(profile.persona, profile.language, profile.user_name, budget)

    async def warm(self, profile: Profile) -> None:
        """Have the model read what the next prompt will start with."""
        await self._llm.warm((await self._prompt(profile, "", (), ()))[:-1])

    async def answer(
        self, profile: Profile, text: str, notes: Sequence[str], without: Sequence[str]
    ) -> AsyncGenerator[str, None]:
        """The model's words, as they come. `without` names stored messages that it should not see."""
        overflowed_before, refusal, refused = self._overflowed, None, 0
        while True:
            prompt = await self._prompt(profile, text, notes, without)
            size = sum(estimate_tokens(message.content) for message in prompt)
            if refusal and size >= refused:
                # Nothing is left to trim, so this one message is to blame, and later turns get their history back.
                self._overflowed, self._window = overflowed_before, Window()
                raise refusal
            answering = False
            try:
                async with aclosing(self._llm.stream(prompt, max_tokens=REPLY_TOKENS)) as stream:
                    async for chunk in stream:
                        answering = True
                        yield chunk
                return
            except ContextOverflow as error:
                if answering:
                    raise
                refusal, refused = error, size
                self._overflowed = (self._llm.description, min(size, self._room) * 3 // 4)

    @property
    def _room(self) -> int:
        room = (self._llm.context_tokens or DEFAULT_CONTEXT_TOKENS) - REPLY_TOKENS
        if self._overflowed and self._overflowed[0] == self._llm.description:
            return min(room, self._overflowed[1])
        return room

    async def _prompt(
        self, profile: Profile, text: str, notes: Sequence[str], without: Sequence[str]
    ) -> list[ChatMessage]:
        stored = [each for each in await self._log.latest(MOST_MESSAGES + len(without)) if each.id not in without]
        head = self.head(profile)
        recent = [*(message.heard_text for message in stored), text]
        left = self._notes_budget() - sum(map(estimate_tokens, notes))
        tail = with_context(text, profile.now(), [*lore(profile.persona, recent, profile.user_name, left), *notes])
        budget = self._room - estimate_tokens(head) - max(estimate_tokens(tail), round(self._room * _TAIL_SHARE))
        history = [
            ChatMessage(each.role, user_text(each.heard_text) if each.role == "user" else each.heard_text)
            for each in self._window.select(stored, budget)
        ]
        return [ChatMessage("system", head), *history, ChatMessage("user", tail)]

    def _notes_budget(self) -> int:
        least, most = NOTES_TOKENS
        speed = self._llm.prompt_tokens_per_second
        return min(max(least, round(speed * NOTES_SECONDS)) if speed else most, most, self._room // 4)
