"""The model that is shown a frame: the one that the vision settings name, else the chat model."""

import re
from collections.abc import Callable
from contextlib import aclosing, suppress

from voice_agent.app import llm_config
from voice_agent.llm import ChatMessage, LanguageModel, LlmConfig, LlmError, TakesNoImages, retrying
from voice_agent.memory.learning.chain import beside
from voice_agent.settings import Settings

SEEN_TOKENS = 300
_BASE64 = re.compile("[A-Za-z0-9+/=]{40,}")


class VisionModel:
    """It has a client of its own even for the chat model, whose speed of reading must not be judged by a picture."""

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._llm: LanguageModel | None = None

    async def is_missing(self) -> bool:
        """Whether it is known that there is none. A server that does not tell is found out by the first frame."""
        with suppress(LlmError):
            llm = await self._started()
            return llm is None or (llm.remote is not None and await llm.remote.takes_no_images())
        return False

    async def look(self, jpeg: str, question: str) -> str:
        """`jpeg` is in base64. Raises `LlmError`."""
        prompt = [ChatMessage("user", question, image=f"data:image/jpeg;base64,{jpeg}")]
        try:
            llm = await self._started()
            assert llm
            async with aclosing(retrying(lambda: llm.stream(prompt, max_tokens=SEEN_TOKENS))) as words:
                return "".join([chunk async for chunk in words]).strip()
        except TakesNoImages:
            raise
        except LlmError as error:
            # A server may quote the request that it refuses, and the error is stored.
            cause = _BASE64.sub("…", str(error))
            cause = cause.replace("(llm_", "(vision_") if self._settings().vision_url else cause
            raise LlmError(cause, error.code) from None

    async def close(self) -> None:
        if self._llm:
            await self._llm.close()

    async def _started(self) -> LanguageModel | None:
        config = self._config()
        if not config.url:  # the embedded server runs no vision model
            return None
        self._llm = self._llm or LanguageModel(config, None)
        await self._llm.reconfigure(config)
        return self._llm

    def _config(self) -> LlmConfig:
        settings, chat = self._settings(), llm_config(self._settings())
        return beside(chat, settings.vision_url, settings.vision_model, settings.vision_api_key) or chat
