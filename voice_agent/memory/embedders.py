"""Texts as vectors, from a model on this machine or at a URL. Everything here blocks, and is safe across threads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import httpx2
import numpy as np
from numpy.typing import NDArray

from tts.address import parse_address
from tts.clause import guess_language, scripts_of
from voice_agent import openai_client
from voice_agent.errors import VoiceAgentError
from voice_agent.language import estimate_tokens
from voice_agent.model_store import ModelStore

Floats = NDArray[np.float32]
DEFAULT_MODEL = "all-minilm-l6-v2"
# Raise it when the text that is embedded for a memory, or the packing, changes: all is then embedded again.
VERSION = 1
MAX_TOKENS = 128  # as the models were trained
MAX_CHARACTERS = 2000
MAX_DIMENSIONS = 8192
FIRST_SECONDS = 30  # the server may have to load the model
# A model reads Chinese if, in either three, it puts the first nearer to the second than to the third by the margin.
# The catalogue's English model scores 0.17 and -0.11, and its multilingual one 0.95 and 0.62.
_TRANSLATION, _TRANSLATION_MARGIN = ("我的猫生病了", "My cat is ill.", "The train leaves at noon."), 0.35
_PARAPHRASE, _PARAPHRASE_MARGIN = ("我很喜欢这部电影", "那个片子真棒", "我很讨厌这个天气"), 0.02


@dataclass(frozen=True)
class MemoryConfig:
    embeddings: str = "default"  # "default", "off", an embedder in the catalogue, or the model at `embeddings_url`
    embeddings_url: str | None = None
    embeddings_api_key: str | None = field(default=None, repr=False)


class RefusedText(VoiceAgentError):
    """The server works, but not for these texts."""


class Embedder(Protocol):
    name: str  # vectors can be compared only if this is the same
    reads_chinese: bool
    batch: int  # texts that it gets through in a moment

    def embed(self, texts: Sequence[str], seconds: float) -> Floats:
        """A row for each text. Raises `VoiceAgentError` if a server fails, or takes longer than `seconds`."""

    def close(self) -> None: ...


class LocalEmbedder:
    """A sentence encoder with mean pooling, on one core."""

    batch = 8

    def __init__(self, name: str, path: Path, reads_chinese: bool) -> None:
        from tokenizers import Tokenizer

        self.name = f"{VERSION}:{name}"
        self.reads_chinese = reads_chinese
        self._tokenizer = Tokenizer.from_file(str((path if path.is_dir() else path.parent) / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._encode = _ctranslate2(path) if path.is_dir() else _onnx(path)

    def embed(self, texts: Sequence[str], seconds: float) -> Floats:
        # One by one: padding wastes time, and a quantized model's output would depend on the rest of the batch.
        tokens = (self._tokenizer.encode(text[:MAX_CHARACTERS]).ids for text in texts)
        return np.stack([self._encode(ids).mean(axis=0) for ids in tokens])

    def close(self) -> None:
        """The model's memory is freed with the last reference to it."""


class RemoteEmbedder:
    batch = 32

    def __init__(self, url: str, model: str | None, key: str | None) -> None:
        try:
            address = parse_address(url)
        except ValueError as error:
            raise VoiceAgentError(f"embeddings_url is wrong: {error}.", "embeddings") from None
        self._label, self._model = address.label, model
        self._url = address.url(address.roots[0] if address.path.removesuffix("/embeddings") else "/v1", "/embeddings")
        self._dimensions: int | None = None
        try:
            self._client = openai_client.connect(address, key, blocking=True)
        except openai_client.BAD_SYSTEM_SETTINGS as error:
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
        from openai import APIConnectionError, APIStatusError

        body = {"input": [text[:MAX_CHARACTERS] for text in texts]} | ({"model": self._model} if self._model else {})
        try:
            response = self._client.post(self._url, cast_to=httpx2.Response, body=body, options={"timeout": seconds})
        except (APIConnectionError, RuntimeError) as error:  # the second is from a client that has just been closed
            raise self._error("does not answer; check embeddings_url") from error
        except APIStatusError as refusal:
            raise self._refusal(refusal.status_code) from None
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
        self._client.close()

    def _refusal(self, status: int) -> VoiceAgentError:
        """The server's own words are left out, since they may quote the texts or the key."""
        if status == 401:
            return self._error("refused the key; check embeddings_api_key")
        if status == 403:
            return self._error("denied access; check embeddings_api_key, and whether it serves your country or network")
        if status in (400, 413, 422) and self._dimensions:
            return RefusedText(f"The embeddings server at {self._label} refused a text.", "embeddings")
        return self._error(f"answered HTTP {status}; check embeddings_url, and the model's name in embeddings")

    def _error(self, what: str) -> VoiceAgentError:
        return VoiceAgentError(f"The embeddings server at {self._label} {what}.", "embeddings")


def open_embedder(config: MemoryConfig, store: ModelStore) -> Embedder | None:
    """Fetch the model if need be, and try it."""
    name = config.embeddings.strip()
    if name.casefold() == "off":
        return None
    if config.embeddings_url:
        return RemoteEmbedder(config.embeddings_url, None if name == "default" else name, config.embeddings_api_key)
    model = store.embedder(DEFAULT_MODEL if name.casefold() == "default" else name)
    path = store.fetch(model.name)
    try:
        embedder = LocalEmbedder(model.name, path, "zh" in model.languages)
        embedder.embed(["hello"], 0)
    except Exception as error:  # neither runtime has an error class of its own
        raise VoiceAgentError(f"The embedder at {path} cannot be loaded ({error}).", "model_broken") from error
    return embedder


def can_read(embedder: Embedder, text: str) -> bool:
    """To an English model all of another language looks alike. It may read English with a Chinese word or two."""
    if embedder.reads_chinese or (language := guess_language(text)) == "en":
        return True
    if "CJK" not in scripts_of(language):
        return False
    return estimate_tokens(text) < 1.25 * estimate_tokens("x" * len(text))


def passage(speaker: str | None, text: str) -> str:
    return f"{speaker}: {text}" if speaker else text


def pack(vector: Floats) -> bytes:
    """A quarter of the size, which moves a cosine by about 0.001."""
    return bytes(np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-9))).astype(np.int8).tobytes())


def _onnx(path: Path) -> Callable[[list[int]], Floats]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def encode(ids: list[int]) -> Floats:
        row = np.array([ids], np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        return np.asarray(session.run(None, inputs)[0][0], np.float32)

    return encode


def _ctranslate2(folder: Path) -> Callable[[list[int]], Floats]:
    import ctranslate2

    # Two workers share the weights, so that a query does not wait behind indexing.
    encoder = ctranslate2.Encoder(str(folder), inter_threads=2, intra_threads=1)

    def encode(ids: list[int]) -> Floats:
        output = encoder.forward_batch([ids])
        return np.array(output.last_hidden_state, np.float32).reshape(len(ids), -1)

    return encode
