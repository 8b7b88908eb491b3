"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence

import httpx
import numpy as np

from voice_agent.errors import VoiceAgentError
from voice_agent.llm.address import parse_address
from voice_agent.llm.connection import KEEP_ALIVE_SECONDS
from voice_agent.memory.embedders import MAX_CHARACTERS, VERSION, Floats, RefusedText

MAX_DIMENSIONS = 8192
FIRST_SECONDS = 30  # the server may have to load the model
# A model reads Chinese if, in either three, it puts the first nearer to the second than to the third by the margin.
# The catalogue's English model scores 0.17 and -0.11, and its multilingual one 0.95 and 0.62.
_TRANSLATION, _TRANSLATION_MARGIN = ("我的猫生病了", "My cat is ill.", "The train leaves at noon."), 0.35
_PARAPHRASE, _PARAPHRASE_MARGIN = ("我很喜欢这部电影", "那个片子真棒", "我很讨厌这个天气"), 0.02


class RemoteEmbedder:
    batch = 32

    def __init__(self, url: str, model: str | None, key: str | None) -> None:
        address = parse_address(url.rstrip("/").removesuffix("/embeddings"))
        self._label, self._model = address.label, model
        self._url = address.url(address.roots[0], "/embeddings")
        self._dimensions: int | None = None
        try:
            self._http = httpx.Client(
                headers={"Authorization": f"Bearer {key}"} if key else {},
                limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
                trust_env=not address.local,
            )
        except (ImportError, ValueError, OSError) as error:
            raise self._error("cannot be reached with this system's proxy or certificate settings") from error
        try:
            probe = self.embed([*_TRANSLATION, *_PARAPHRASE], FIRST_SECONDS)
        except BaseException:
            self.close()
            raise
        probe /= np.maximum(np.linalg.norm(probe, axis=1, keepdims=True), 1e-9)
        translates = probe[0] @ probe[1] - probe[0] @ probe[2] > _TRANSLATION_MARGIN
        paraphrases = probe[3] @ probe[4] - probe[3] @ probe[5] > _PARAPHRASE_MARGIN
        self.reads_chinese = bool(translates or paraphrases)
        self._dimensions = probe.shape[1]
        self.name = f"{VERSION}:{model or ''}@{address.label}/{self._dimensions}"

    def embed(self, texts: Sequence[str], seconds: float) -> Floats:
        body = {"input": [text[:MAX_CHARACTERS] for text in texts]} | ({"model": self._model} if self._model else {})
        try:
            response = self._http.post(self._url, json=body, timeout=seconds)
        except (httpx.HTTPError, RuntimeError) as error:  # the second is from a client that has just been closed
            raise self._error("does not answer; check embeddings_url") from error
        # The server's own words are left out, since they may quote the texts or the key.
        if (status := response.status_code) in (401, 403):
            raise self._error("refused the key; check embeddings_api_key")
        if status in (400, 413, 422) and self._dimensions:
            raise RefusedText(f"The embeddings server at {self._label} refused a text.", "embeddings")
        if not response.is_success:
            raise self._error(f"answered HTTP {status}; check embeddings_url, and the model's name in embeddings")
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
            count, size = vectors.shape
            if count != len(texts) or size != (self._dimensions or size) or not 0 < size <= MAX_DIMENSIONS:
                raise ValueError
            return np.asarray_chkfinite(vectors)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._error("did not answer with one vector of the expected size for each text") from error

    def close(self) -> None:
        self._http.close()

    def _error(self, what: str) -> VoiceAgentError:
        return VoiceAgentError(f"The embeddings server at {self._label} {what}.", "embeddings")
