"""The CPU and memory of the desktop window in a silent call, beside the same window redrawn at the screen's rate.

    uv run --extra desktop python -m benchmarks.desktop

It needs what tests/desktop does. The screen is virtual, so drawing is done in software and counts as CPU.
"""

import asyncio
import tempfile
import time
from pathlib import Path

import psutil

from tests.desktop.companion import open_companion
from tests.desktop.screen import open_screen
from tests.fakes.llm_server import FakeLlm

SETTLE_S, SPAN_S = 8, 33  # two rounds of a breath and the rest after it
BREATH = "document.querySelector('#avatar').shadowRoot.querySelector('svg').getAnimations()[0]"
STEPS = {
    "in a silent call": "0",
    "the same, breathing smoothly": f"{BREATH}.play()",
    "with the call ended": f"{BREATH}.pause(), document.querySelector('#end').click()",
}


async def share_of_a_core(processes):
    def used():
        return sum(sum(each.cpu_times()[:2]) for each in processes if each.is_running())

    before, began = used(), time.monotonic()
    await asyncio.sleep(SPAN_S)
    return (used() - before) / (time.monotonic() - began)


async def main():
    with open_screen() as screen, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        async with (
            FakeLlm() as llm,
            open_companion(screen, Path(folder), "--llm-url", llm.url, "--llm-model", "fake", motion=True) as opened,
        ):
            process, tab = opened
            command = psutil.Process(process.pid)
            for name, script in STEPS.items():
                await tab.page.evaluate(script)
                await tab.in_state("idle")
                await asyncio.sleep(SETTLE_S)
                window = [command, *(each for each in command.children(recursive=True) if "QtWeb" in each.name())]
                memory = sum(each.memory_full_info().pss for each in window)
                print(f"{name}: {await share_of_a_core(window):.1%} of a core, {memory / 1e6:.0f} MB")


if __name__ == "__main__":
    asyncio.run(main())
