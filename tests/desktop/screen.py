"""A virtual X screen with a window manager, worked with a mouse and looked at as a user would."""

import asyncio
import importlib.util
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support import unavailable

WIDTH, HEIGHT = 1024, 768


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen(list(map(str, arguments)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def open_screen():
    if importlib.util.find_spec("PySide6") is None:
        unavailable("Qt is missing: run `uv run --extra desktop pytest`")
    if sys.platform != "linux" or not all(map(shutil.which, ["Xvfb", "xdotool", "openbox"])):
        unavailable(
            "this needs Linux, with the packages that .ci/run installs: xvfb, xdotool, openbox and Qt's libraries"
        )
    with ExitStack() as stack:
        flags = ["-displayfd", 1, "-screen", 0, f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp", "-noreset"]
        server = stack.enter_context(running("Xvfb", *flags, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        screen = Screen(f":{int(server.stdout.readline())}")
        stack.enter_context(running("openbox", "--sm-disable", env=screen.env, stderr=subprocess.DEVNULL))
        yield screen


class Screen:
    def __init__(self, display):
        self.display = display
        self.env = os.environ | {"DISPLAY": display}

    async def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        done = await asyncio.to_thread(subprocess.run, command, env=self.env, capture_output=True, text=True)
        return done.stdout

    async def _values(self, *arguments):
        lines = (await self.xdotool(*arguments)).split()
        return {name.lower(): int(value) for name, value in (line.split("=") for line in lines)}

    async def companion(self):
        """Its window's x, y, width and height, or nothing if it is not shown."""
        return await self._values("search", "--onlyvisible", "--name", "^voice-agent$", "getwindowgeometry", "--shell")

    async def window_at(self, x, y):
        """The window that a click there would go to."""
        return (await self._values("mousemove", x, y, "getmouselocation", "--shell"))["window"]
