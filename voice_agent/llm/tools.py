"""Tools that a model may call, and its calls as they arrive in pieces. No I/O."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema

    def as_json(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": dict(self.parameters)}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any] | None  # None if the model wrote no JSON object


@dataclass(frozen=True)
class CallPiece:
    index: int | None
    name: str
    arguments: str


def assemble(pieces: Sequence[CallPiece]) -> list[ToolCall]:
    """Some servers split even the name. Others send each call whole, all with one index or with none."""
    calls: list[CallPiece] = []
    for piece in pieces:
        at = next((at for at in reversed(range(len(calls))) if calls[at].index == piece.index), None)
        if at is None or (piece.name and _object(calls[at].arguments) is not None):
            calls.append(piece)
        else:
            name = calls[at].name + (piece.name if piece.name != calls[at].name else "")
            calls[at] = CallPiece(piece.index, name, calls[at].arguments + piece.arguments)
    return [ToolCall(call.name, _object(call.arguments.strip() or "{}")) for call in calls]


def _object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
