"""Long loops in a worker thread that leave the interpreter to others."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_STRIDE = 8


def paced(values: Iterable[T]) -> Iterator[T]:
    """A busy thread otherwise makes the others wait 5 ms after every system call, and a search makes hundreds."""
    for count, value in enumerate(values):
        if not count % _STRIDE:
            time.sleep(0)
        yield value
