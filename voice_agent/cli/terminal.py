"""`voice-agent chat`: the conversation in a terminal."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

import typer

from voice_agent.cli.common import FLAGS, run, stderr, tell, with_flags, write_new
from voice_agent.errors import VoiceAgentError
from voice_agent.files import decode_text

if TYPE_CHECKING:
    from voice_agent.app import App
    from voice_agent.dialogue.conversation import Conversation
    from voice_agent.dialogue.exchange import Exchange
    from voice_agent.persona.life import Status

HELP = """\
/feed /rest /play /pet   look after a persona that has vitals
/state                   its scene, emotion and vitals
/export [FILE]           write all that it remembers of you to a new file, memory.jsonl by default
/reset                   forget all of that, once you confirm
/help                    this list
/quit                    leave; so do Ctrl+C and the end of input"""
_CARE = ("/feed", "/rest", "/play", "/pet")


@with_flags(
    *("persona", "language", "timezone", "user_name", "blocked_terms", "guard"),
    *(name for name in FLAGS if name.startswith(("llm_", "turn_log", "embeddings", "summary_", "backup_"))),
)
def chat(context: typer.Context) -> None:
    """Talk in the terminal. It shares its history with the page, and can run while the server does."""
    with suppress(KeyboardInterrupt):
        if not run(context, _chat):
            raise typer.Exit(1)


async def _chat(app: "App") -> bool:
    """Whether every turn worked; that matters to a script, and not to a person who saw the message."""
    from voice_agent.dialogue.events import Notice

    app.settle_persona()
    conversation = await app.conversation()
    conversation.listeners.append(lambda event: tell(event.text) if isinstance(event, Notice) else None)
    await app.llm.start()
    await app.skills.prepare()
    for notice in (*app.notices, *app.start_notices):
        tell(notice.text)
    if sys.stdin.isatty():
        tell(f"Talking to {conversation.profile().persona.name}. /help lists the commands.")
    app.start_features()
    # A script would be gone before a download ended. What it leaves to learn is kept for the next run.
    if sys.stdin.isatty() or not app.embedder_name or app.store.installed(app.embedder_name):
        await app.start_learning()
    worked, lines, floor = True, _lines(), asyncio.Lock()

    async def remind(exchange: "Exchange") -> None:
        async with floor:
            print("\a")
            await _stream(exchange)

    # A script must not use up a reminder that nobody will read.
    features = app.features.values() if sys.stdin.isatty() else ()
    attending = [asyncio.create_task(feature.attend_terminal(conversation, remind)) for feature in features]
    try:
        async for line in lines:
            if line.lower() in ("/quit", "/exit"):
                break
            try:
                async with floor:
                    await _turn(app, conversation, line, lines)
                if (chosen := await app.conversation()) is not conversation:
                    chosen.listeners, conversation = conversation.listeners, chosen
            except VoiceAgentError as error:
                tell(str(error))
                worked &= error.code in ("conflict", "invalid")
    finally:
        for task in attending:
            task.cancel()
            await asyncio.wait([task])
    return worked or sys.stdin.isatty()


async def _turn(app: "App", conversation: "Conversation", line: str, lines: AsyncIterator[str]) -> None:
    from voice_agent.dialogue import pipeline

    command = line.lower()
    if command == "/help":
        print(HELP)
    elif command == "/state":
        print(_describe(await conversation.life.status(conversation.user, conversation.profile().persona)))
    elif command.split()[0] == "/export":
        data = await conversation.memory.export_lines(conversation.user, conversation.profile().persona.id)
        name = line[len("/export") :].strip().strip("\"'") or "memory.jsonl"
        print("Exported to", write_new(name, data, remedy="Name another file after /export."))
    elif command == "/reset":
        await _reset(app, conversation, lines)
    elif command.split()[0] == "/reset":
        raise VoiceAgentError("/reset takes nothing after it, and then asks you to confirm.", "invalid")
    elif command in _CARE:
        await _stream(await pipeline.act(conversation, command[1:]))
    elif command[0] == "/" and command[1:].isalpha():
        raise VoiceAgentError(f"There is no command {line[:40]}. /help lists them.", "invalid")
    elif len(line) > pipeline.MAX_MESSAGE_CHARACTERS:
        raise VoiceAgentError(f"A message is limited to {pipeline.MAX_MESSAGE_CHARACTERS:,} characters.", "invalid")
    else:
        await _stream(pipeline.ask(conversation, line))


async def _reset(app: "App", conversation: "Conversation", lines: AsyncIterator[str]) -> None:
    persona = conversation.profile().persona
    tell(f"{persona.name} will forget everything about you, and it cannot be undone. Type yes to go ahead.")
    if not await _says_yes(lines):
        print("Nothing was forgotten.")
        return
    await app.eraser.forget_all(conversation.user, [persona.id])
    print("Everything is forgotten.")
    if not (kept := await app.eraser.belongings(conversation.user, "en")):
        return
    # A script's next line is no answer.
    tell(f"You still have {kept}." + " Type yes to remove those too." * sys.stdin.isatty())
    if sys.stdin.isatty() and await _says_yes(lines):
        await app.eraser.remove_belongings(conversation.user)
        print("Those are removed too.")


async def _says_yes(lines: AsyncIterator[str]) -> bool:
    return (await anext(lines, "")).lower().rstrip(".。!！") in ("y", "yes", "是", "是的", "确定")


async def _stream(exchange: "Exchange") -> None:
    from voice_agent.dialogue.chat import write_reply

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
            text = decode_text(line, "What you typed").strip()
        except VoiceAgentError as error:
            tell(str(error))
            continue
        if text:
            yield text
