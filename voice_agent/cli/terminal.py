"""`voice-agent chat`: the conversation in a terminal."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

import typer

from voice_agent.cli.common import run, stderr, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App
    from voice_agent.conversation.conversation import Conversation
    from voice_agent.conversation.pipeline import Exchange
    from voice_agent.life import Status

HELP = """\
/feed /rest /play /pet   look after a persona that has vitals
/state                   its scene, emotion and vitals
/help                    this list
/quit                    leave; so do Ctrl+C and the end of input"""
_CARE = ("/feed", "/rest", "/play", "/pet")


@with_flags(
    "persona", "language", "timezone", "user_name", "llm_url", "llm_model", "llm_api_key", "blocked_terms", "guard"
)
def chat(context: typer.Context) -> None:
    """Talk in the terminal. It shares its history with the page, and can run while the server does."""
    with suppress(KeyboardInterrupt):
        if not run(context, _chat):
            raise typer.Exit(1)


async def _chat(app: "App") -> bool:
    """Whether every turn worked; that matters to a script, and not to a person who saw the message."""
    from voice_agent.conversation.events import Notice

    app.settle_persona()
    conversation = await app.conversation()
    conversation.listeners.append(lambda event: tell(event.text) if isinstance(event, Notice) else None)
    await app.llm.start()
    for notice in (*app.notices, *app.start_notices):
        tell(notice.text)
    if sys.stdin.isatty():
        tell(f"Talking to {conversation.profile().persona.name}. /help lists the commands.")
    worked = True
    async for line in _lines():
        if line.lower() in ("/quit", "/exit"):
            break
        try:
            await _turn(conversation, line)
        except VoiceAgentError as error:
            tell(str(error))
            worked &= error.code in ("conflict", "invalid")
    return worked or sys.stdin.isatty()


async def _turn(conversation: "Conversation", line: str) -> None:
    from voice_agent.conversation import pipeline

    command = line.lower()
    if command == "/help":
        print(HELP)
    elif command == "/state":
        print(_describe(await conversation.life.status(conversation.user, conversation.profile().persona)))
    elif command in _CARE:
        await _stream(await pipeline.act(conversation, command[1:]))
    elif command[0] == "/" and command[1:].isalpha():
        raise VoiceAgentError(f"There is no command {line[:40]}. /help lists them.", "invalid")
    elif len(line) > pipeline.MAX_MESSAGE_CHARACTERS:
        raise VoiceAgentError(f"A message is limited to {pipeline.MAX_MESSAGE_CHARACTERS:,} characters.", "invalid")
    else:
        await _stream(pipeline.ask(conversation, line))


async def _stream(exchange: "Exchange") -> None:
    from voice_agent.conversation.chat import write_reply

    exchange.commit()
    label = f"{exchange.conversation.profile().persona.name}: "
    try:
        async with aclosing(write_reply(exchange)) as reply:
            async for chunk in reply:
                # A model's escape codes must not drive the terminal.
                text = "".join(
                    each for each in label + chunk if each in "\n\t" or not (each < " " or "\x7f" <= each <= "\x9f")
                )
                print(text, end="", flush=True)
                label = ""
    finally:
        if not label:
            print(flush=True)


def _describe(status: "Status") -> str:
    lines = [f"scene: {status.scene.state}"] if status.scene else []
    lines.append(f"emotion: {status.emotion}" + (" (resting)" if status.activity == "resting" else ""))
    for name, level in vars(status.vitals).items() if status.vitals else ():
        lines.append(f"{name}: {level:.0f}" + (" (needs attention)" if name in status.warnings else ""))
    return "\n".join(lines)


async def _lines() -> AsyncIterator[str]:
    """Read on a daemon thread, since a blocked read would otherwise keep the program from ending."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    # Unbuffered, because the interpreter aborts at exit if a thread still holds the buffer's lock.
    raw = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)

    def read() -> None:
        line = raw.readline(1_000_000)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(lines.put_nowait, line)

    while True:
        if sys.stdin.isatty():
            stderr.print("> ", end="")
        threading.Thread(target=read, daemon=True).start()
        if not (line := await lines.get()):
            return
        try:
            text = line.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = line.decode("gb18030", "replace")  # a pipe on Chinese Windows
        if text.strip():
            yield text.strip()
