"""Damaged WAV gives sound within range or a ValueError, and the same however it is cut up."""

import struct

import numpy as np

from tests.fuzz.mutation import NO_HANG, cases, in_pieces, mutate_bytes
from tts.wavstream import WavStream


def wav(kind, bits, channels, extension=b"", before=b"", size=None):
    block, data = channels * bits // 8, bytes(range(240)) * 2
    format = struct.pack("<HHIIHH", kind, channels, 32000, 32000 * block, block, bits) + extension
    body = b"WAVEfmt " + struct.pack("<I", len(format)) + format + before
    body += b"data" + struct.pack("<I", len(data) if size is None else size) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


SAMPLES = [
    wav(1, 16, 1, size=0),
    wav(1, 16, 2, before=b"LIST\3\0\0\0abc\0"),
    wav(1, 24, 1, size=0xFFFFFFFF),
    wav(3, 32, 2),
    wav(0xFFFE, 32, 6, extension=struct.pack("<HHIH14x", 22, 32, 63, 1)),
]


def read(pieces, sized):
    stream = WavStream(sized=sized)
    try:
        sounds = [audio for piece in pieces if (audio := stream.feed(piece))]
    except ValueError:
        return None
    assert all(8000 <= audio.rate <= 192_000 and len(audio.samples) for audio in sounds)
    return np.concatenate([np.zeros(0, np.float32), *(audio.samples for audio in sounds)])


@NO_HANG
def test_damaged_streams():
    with cases(500) as run:
        for rng in run:
            data, sized = mutate_bytes(rng, rng.choice(SAMPLES)), rng.random() < 0.5
            whole, cut = read([data], sized), read(in_pieces(rng, data), sized)
            if whole is None:
                assert cut is None
            else:
                assert whole.dtype == np.float32 and np.all(np.abs(whole) <= 1) and np.array_equal(whole, cut)
            run.outcomes["refused" if whole is None else "sound" if len(whole) else "waiting"] += 1
    assert run.outcomes["refused"] and run.outcomes["sound"]
