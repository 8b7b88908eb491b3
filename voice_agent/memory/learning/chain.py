"""The models that background work asks, one after another."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass

from voice_agent.errors import VoiceAgentError
from voice_agent.llm import ChatMessage, LanguageModel, LlmConfig, retrying
from voice_agent.memory.learning.digest import ANSWER_TOKENS, Question
from voice_agent.model_store import ModelStore
from voice_agent.settings import Settings, origin_of

log = logging.getLogger(__name__)

ANSWER_S, EMBEDDED_ANSWER_S = 15.0, 180.0  # on two cores, a small model takes most of a minute
_MOST_CHARACTERS = 8000  # some servers ignore the limit on tokens


@dataclass(frozen=True)
class ChainConfig:
    chat: LlmConfig
    summary: LlmConfig
    backup: LlmConfig | None = None

    @classmethod
    def of(cls, settings: Settings) -> "ChainConfig":
        chat = LlmConfig(settings.llm_url, settings.llm_model, settings.llm_api_key)
        summary = beside(chat, settings.summary_url, settings.summary_model, settings.summary_api_key)
        return cls(
            chat, summary or chat, beside(chat, settings.backup_url, settings.backup_model, settings.backup_api_key)
        )


def beside(chat: LlmConfig, url: str | None, model: str | None, key: str | None) -> LlmConfig | None:
    """Each key goes only to the server that it was given for."""
    if url:
        return LlmConfig(url, model, key or (chat.api_key if origin_of(url) == origin_of(chat.url) else None))
    return LlmConfig(chat.url, model, chat.api_key) if model else None


class ModelChain:
    """The settings are read at each question. A model other than the chat model is started at its first one."""

    def __init__(self, chat: LanguageModel, store: ModelStore, config: Callable[[], ChainConfig]) -> None:
        self.used_chat_server = False  # which may have cost the conversation its cached prefix
        self._chat = chat
        self._store = store
        self._config = config
        self._own: dict[LlmConfig, LanguageModel] = {}
        self._asking = asyncio.Lock()

    @property
    def embedded(self) -> bool:
        """Whether a question takes this machine's cores for a long while."""
        return not self._config().summary.url

    async def ask(self, question: Question) -> str | None:
        """The first answer, or None if every model fails or is too slow. Questions take turns."""
        async with self._asking:
            return await self._ask(question)

    async def _ask(self, question: Question) -> str | None:
        config = self._config()
        await self.close(keep=(config.summary, config.backup))
        for link in dict.fromkeys(filter(None, (config.summary, config.backup))):
            if link != config.chat and link not in self._own:
                self._own[link] = LanguageModel(link, self._store)
            model = self._chat if link == config.chat else self._own[link]
            self.used_chat_server |= link == config.chat or bool(link.url and link.url == config.chat.url)
            seconds = ANSWER_S if link.url else EMBEDDED_ANSWER_S
            try:
                await model.start()  # a download is not the model's slowness
                return await asyncio.wait_for(_answer(model, question), seconds)
            except (VoiceAgentError, TimeoutError) as error:
                log.warning("No answer from %s: %s", model.description, str(error) or f"over {seconds:g} s.")
        return None

    async def close(self, keep: tuple[LlmConfig | None, ...] = ()) -> None:
        for config in self._own.keys() - keep:
            await asyncio.shield(self._own.pop(config).close())


async def _answer(model: LanguageModel, question: Question) -> str:
    prompt = [ChatMessage("system", question.instruction), ChatMessage("user", question.material)]
    answer = ""
    async with aclosing(
        retrying(lambda: model.stream(prompt, max_tokens=ANSWER_TOKENS, schema=question.schema))
    ) as chunks:
        async for chunk in chunks:
            answer += chunk
            if len(answer) > _MOST_CHARACTERS:
                break
    return answer[:_MOST_CHARACTERS]
