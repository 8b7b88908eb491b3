"""The tensors of a model in CTranslate2's format, read in place."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# By the number that the file gives each type. The last is bfloat16, which NumPy lacks.
_TYPES = ("<f4", "i1", "<i2", "<i4", "<f2", "<u2")
_OLDEST_VERSION, _NEWEST_VERSION = 4, 6


class ModelFile:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._tensors: dict[str, NDArray[Any]] = {}
        try:
            self._index()
        except (struct.error, IndexError, KeyError, UnicodeDecodeError) as error:
            raise ValueError(f"{path.name} is damaged") from error

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def shape(self, name: str) -> tuple[int, ...]:
        return self._tensors[name].shape

    def floats(self, name: str) -> NDArray[np.float32]:
        stored = self._tensors[name]
        if stored.dtype == np.uint16:
            return (stored.astype(np.uint32) << 16).view(np.float32)
        values = stored.astype(np.float32)
        if f"{name}_scale" in self:
            values /= self.floats(f"{name}_scale").reshape(-1, *[1] * (values.ndim - 1))
        return values

    def quantized(self, name: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """A matrix in eight bits, and what each of its rows must be multiplied by."""
        if self._tensors[name].dtype == np.int8:
            return self._tensors[name], np.reciprocal(self.floats(f"{name}_scale"))
        values = self.floats(name)
        steps = np.maximum(np.abs(values).max(axis=1), 1e-9) / 127
        return np.rint(values / steps[:, None]).astype(np.int8), steps

    def _index(self) -> None:
        if not _OLDEST_VERSION <= self._number("I") <= _NEWEST_VERSION or self._string() != "WhisperSpec":
            raise ValueError("it is not Whisper in CTranslate2's format")
        self._number("I")  # the revision of that layout
        for _ in range(self._number("I")):
            name = self._string()
            shape = [self._number("I") for _ in range(self._number("B"))]
            kind, size = np.dtype(_TYPES[self._number("B")]), self._number("I")
            self._tensors[name] = np.frombuffer(self._map, kind, size // kind.itemsize, self._map.tell()).reshape(shape)
            self._map.seek(size, 1)
        for _ in range(self._number("I")):
            alias, name = self._string(), self._string()
            self._tensors[alias] = self._tensors[name]
            if f"{name}_scale" in self:
                self._tensors[f"{alias}_scale"] = self._tensors[f"{name}_scale"]

    def _number(self, code: str) -> int:
        return int(struct.unpack(f"<{code}", self._map.read(struct.calcsize(code)))[0])

    def _string(self) -> str:
        return self._map.read(self._number("H")).rstrip(b"\0").decode()
