"""Child processes that cannot outlive their parent.

The parent writes one line of JSON to the child's standard input and keeps the pipe open. However the parent ends,
the system closes the pipe, and the child exits. A byte on the pipe asks it to stop in good order.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any


def spawn(module: str, orders: dict[str, Any], *, stderr: int, env: dict[str, str]) -> "subprocess.Popen[bytes]":
    """Run `module` outside the terminal's process group, where Ctrl+C does not reach it."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", module],  # -P: files in the working directory must not shadow imports
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=env,
        process_group=0,  # not a session of its own: Linux compares priorities only within a session
        creationflags=flags,
    )
    assert child.stdin is not None
    with suppress(OSError):  # a child that has died already is noticed by whoever reads its output
        child.stdin.write(json.dumps(orders).encode() + b"\n")
        child.stdin.flush()
    return child


def ask_to_stop(child: "subprocess.Popen[bytes]") -> None:
    """The child gets SIGTERM. On Windows, `terminate` would kill it outright."""
    assert child.stdin is not None
    with suppress(OSError, ValueError):  # it has gone already
        child.stdin.write(b".")
        child.stdin.flush()


def kill(child: "subprocess.Popen[bytes]") -> None:
    """Closing the pipe as well reaches a child that runs behind a launcher, as in a Windows virtual environment."""
    assert child.stdin is not None
    with suppress(OSError):
        child.stdin.close()
    child.kill()


def attach() -> Any:
    """In the child: return the parent's orders, and exit as soon as the parent is gone."""
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        os._exit(1)
    # On Windows, a read that blocks on standard input also blocks the loading of some DLLs, so move the pipe away.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        with suppress(OSError):
            while os.read(pipe, 1):
                signal.raise_signal(signal.SIGTERM)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    return json.loads(line)
