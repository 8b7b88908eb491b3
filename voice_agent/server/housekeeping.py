"""Giving memory back once the models have loaded, and after calls have ended."""

import asyncio
import ctypes
import gc
import sys

# Calls that end together are swept up together.
SETTLE_S = 3.0


async def keep_house(call_ended: asyncio.Event) -> None:
    """Start it once everything is loaded.

    A call's buffers and codecs hang in reference cycles. They are large but few, so the collector, which counts
    objects, would leave those of a hundred calls lying.
    """
    # A full collection would otherwise walk all that is loaded, for as long as several packets of sound.
    gc.freeze()
    while True:
        await asyncio.to_thread(_return_free_pages)
        await call_ended.wait()
        await asyncio.sleep(SETTLE_S)
        call_ended.clear()
        gc.collect()


def _return_free_pages() -> None:
    """glibc keeps what is freed in the middle of its heaps until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
