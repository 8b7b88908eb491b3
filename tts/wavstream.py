"""Parsers for audio that arrives in pieces cut anywhere. They do no I/O."""

import struct

import numpy as np

from tts.audio import Audio, Samples

_MAX_HEADER_BYTES = 65_536
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_FORMATS = {(_INTEGER, 16), (_INTEGER, 24), (_INTEGER, 32), (_FLOAT, 32)}


class WavStream:
    """Raises ValueError for what is not WAV. A streamed header's sizes are made up, so they count only if `sized`."""

    def __init__(self, *, sized: bool = False) -> None:
        self._sized = sized
        self._buffer = b""
        self._rate = self._channels = self._bits = self._kind = 0
        self._in_data = False
        self._left: int | None = None

    def feed(self, data: bytes) -> Audio | None:
        self._buffer += data
        if not self._in_data and not self._read_header():
            return None
        if self._left is not None:
            self._buffer = self._buffer[: self._left]
        usable = len(self._buffer) - len(self._buffer) % (self._channels * self._bits // 8)
        whole, self._buffer = self._buffer[:usable], self._buffer[usable:]
        if self._left is not None:
            self._left -= usable
        if not whole:
            return None
        samples = self._samples(whole)
        return Audio(samples.reshape(-1, self._channels).mean(axis=1) if self._channels > 1 else samples, self._rate)

    def _read_header(self) -> bool:
        buffer, offset = self._buffer, 12
        if len(buffer) >= offset and (buffer[:4], buffer[8:12]) != (b"RIFF", b"WAVE"):
            raise ValueError("not a WAV header")
        while offset + 8 <= len(buffer):
            name, size = struct.unpack_from("<4sI", buffer, offset)
            offset += 8
            if name == b"data":
                if not self._rate:
                    raise ValueError("no format before the samples")
                self._buffer, self._in_data = buffer[offset:], True
                self._left = size if self._sized and size else None
                return True
            if offset + size > _MAX_HEADER_BYTES:
                raise ValueError("header too long")
            if name == b"fmt " and offset + size <= len(buffer):
                self._read_format(buffer[offset : offset + size].ljust(26, b"\0"))
            offset += size + size % 2
        return False

    def _read_format(self, chunk: bytes) -> None:
        kind, channels, rate, bits, subformat = struct.unpack_from("<HHI6xH8xH", chunk)
        kind = subformat if kind == _EXTENSIBLE else kind
        if (kind, bits) not in _FORMATS or not 1 <= channels <= 8 or not 8_000 <= rate <= 192_000:
            raise ValueError("unsupported sample format")
        self._kind, self._channels, self._rate, self._bits = kind, channels, rate, bits

    def _samples(self, data: bytes) -> Samples:
        if self._kind == _FLOAT:
            floats: Samples = np.clip(np.nan_to_num(np.frombuffer(data, "<f4")), -1, 1)
            return floats
        if self._bits == 24:
            data = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).tobytes()
        integers = np.frombuffer(data, "<i2" if self._bits == 16 else "<i4")
        return integers.astype(np.float32) / np.float32(2 ** (8 * integers.itemsize - 1))


class OggFiles:
    """Splits a series of whole Ogg files, which is how the legacy server streams."""

    def __init__(self) -> None:
        self.rest = b""
        self._page = 0

    def feed(self, data: bytes) -> list[bytes]:
        self.rest += data
        files = []
        while len(header := self.rest[self._page : self._page + 27]) == 27:
            if header[:4] != b"OggS":
                raise ValueError("not an Ogg page")
            table = self._page + 27
            end = table + header[26] + sum(self.rest[table : table + header[26]])
            if end > len(self.rest):
                break
            self._page = end
            # The flag of a stream's last page.
            if header[5] & 4:
                files.append(self.rest[:end])
                self.rest, self._page = self.rest[end:], 0
        return files
