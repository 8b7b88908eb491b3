"""Chat messages, and the one order of them that every chat template accepts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from voice_agent.llm.tools import Tool

# Stands for a user who said nothing. It is in no language, so it does not sway the reply's.
SILENCE = "..."
# In a prompt that is only to be warmed, it marks where the user's next words will go.
NEXT_WORDS = "\ue000next\ue000"


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["system", "user", "assistant"]
    content: str
    tools: tuple[Tool, ...] = ()  # with the system message, since templates put them in the prompt's head
    image: str | None = field(default=None, repr=False)  # a data URL, with the last message


def tools_of(messages: Iterable[ChatMessage]) -> list[Tool]:
    return [tool for message in messages for tool in message.tools]


def alternate(messages: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    """At most one system message, then turns that alternate, beginning and ending with the user.

    A later system message joins the user's turn where it stands: moving it to the top would spoil the prefix cache.
    """
    shaped: list[dict[str, Any]] = []
    for message in messages:
        if not message.content.strip():
            continue
        last = shaped[-1]["role"] if shaped else "system"
        role = "user" if message.role == "system" and last != "system" else message.role
        content = message.content.encode(errors="replace").decode()  # a lone surrogate cannot be sent
        if shaped and role == last:
            shaped[-1]["content"] += f"\n\n{content}"
            continue
        if role == "assistant" and last == "system":
            shaped.append({"role": "user", "content": SILENCE})
        shaped.append({"role": role, "content": content})
    if not shaped or shaped[-1]["role"] != "user":
        shaped.append({"role": "user", "content": SILENCE})
    if messages and messages[-1].image:
        picture = {"type": "image_url", "image_url": {"url": messages[-1].image}}
        shaped[-1]["content"] = [picture, {"type": "text", "text": shaped[-1]["content"]}]
    return shaped
