"""Seeded damage to valid samples. For a longer run: FUZZ_SEED=7 FUZZ_SECONDS=20 pytest tests/fuzz -n 0 -s"""

import os
import random
import time
from collections import Counter
from contextlib import contextmanager

import pytest

SEED = int(os.environ.get("FUZZ_SEED", "0"))
SECONDS = float(os.environ.get("FUZZ_SECONDS", "0"))
# It stops a loop that never awaits, and a pattern that backtracks, as well.
NO_HANG = pytest.mark.timeout(120 + 20 * SECONDS)

PIECES = [
    *"*_()[]（）【】<>`~～|\\#\n\r\t .,!?。，！？…—\"'“”:;/%\0\x1b\u200b\u2028\ufeff\ufe0f\u0301İß²٣😀好\ud83d",
    *(
        "```",
        "<think>",
        "</think>",
        "**",
        "](",
        "![",
        "http://",
        "www.",
        "a.com/",
        "Dr.",
        "3.5",
        "{{",
        "}}",
        "{{user}}",
    ),
    *("{{random:a,b}}", "{{roll:d0}}", "{{char}}", "<START>", "@@depth ", "/(a+)+$/", "../", "embeded://", "data:,"),
]
VALUES = [
    None,
    True,
    False,
    0,
    -1,
    1.5,
    2**31,
    10**30,
    1e308,
    float("nan"),
    float("inf"),
    "",
    " ",
    [],
    {},
    [[]],
    [None],
]
_NUMBERS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\1\0\0\0", b"\0\0", b"\xff"]


class Cases:
    """Yields a generator of its own for each case, so that a failure can be had again from its number."""

    def __init__(self, count):
        self.outcomes = Counter()
        self.number = 0
        self._count = count

    def __iter__(self):
        began = time.process_time()
        while self.number < self._count or time.process_time() - began < SECONDS:
            self.number += 1
            yield random.Random(f"{SEED}/{self.number}")


@contextmanager
def cases(count):
    run = Cases(count)
    try:
        yield run
    finally:
        print(f"\nseed {SEED}, reached case {run.number}: {dict(run.outcomes)}")


def _splice(rng, data, pieces):
    for _ in range(rng.choice([1, 1, 2, 4, 8])):
        # Headers are short, and would seldom be hit by chance.
        at = rng.randint(0, rng.choice([len(data), len(data), min(len(data), 64)]))
        piece, end = rng.choice(pieces), at + rng.randint(1, 12)
        data = rng.choices(
            [
                data[:at] + piece + data[at:],
                data[:at] + piece + data[at + len(piece) :],
                data[:at] + data[end:],
                data[:at] + rng.choice([piece, data[at:end]]) * rng.choice([2, 5, 100]) + data[at:],
                data[:at],
            ],
            [6, 6, 3, 2, 1],
        )[0]
    return data


def mutate_bytes(rng, data):
    return _splice(rng, data, [*_NUMBERS, *(rng.randbytes(size) for size in (1, 1, 1, 2, 4))])


def mutate_text(rng, text):
    return _splice(rng, text, PIECES)


def mutate_json(rng, value):
    """A copy with one part changed, dropped, or of another type."""
    if isinstance(value, dict | list) and value and rng.random() < 0.93:
        value = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.1:
            del value[key]
        else:
            value[key] = mutate_json(rng, value[key])
        return value
    if isinstance(value, str) and rng.random() < 0.6:
        return mutate_text(rng, value)
    return rng.choice([*VALUES, [value], {"name": value}, rng.choice(PIECES), "x" * 5000])


def in_pieces(rng, data):
    cuts = sorted(rng.randint(0, len(data)) for _ in range(rng.choice([1, 5, 30])))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
