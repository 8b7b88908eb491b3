"""Tools that a model may call, and its calls, whether they arrive in pieces or written as text. No I/O."""

import ast
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_NAME_KEYS = ("name", "tool_name", "tool", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
_ENVELOPE_KEYS = ("tool_calls", "tool_call", "function_call", "function")
_NAME_FIELD = re.compile(rf'"(?:{"|".join(_NAME_KEYS)})"\s*:\s*"([^"]*)"')
_ARGUMENTS_FIELD = re.compile(rf'"(?:{"|".join(_ARGUMENT_KEYS)})"\s*:')
_STRING = r""" "(?:[^"\\]|\\.)*"? | '(?:[^'\\]|\\.)*' """
_BRACKET = re.compile(rf"{_STRING} | [][(){{}}]", re.VERBOSE | re.DOTALL)
# Qwen's, DeepSeek's and MiniMax's XML, and GLM's.
_PARAMETER = re.compile(
    r'(?:<[^<>]*parameter(?:=| name=")|<arg_key>)([^"<>]+)(?:</arg_key>\s*<arg_value>|[^<>]*>)'
    r"(.*?)</(?:[^<>]*parameter|arg_value)>",
    re.DOTALL,
)
_GEMMA_STRING = r'(?:<\|"\|>|<escape>)(.*?)(?:<\|"\|>|<escape>)'
_VALUES = re.compile(rf'{_PARAMETER.pattern}|{_GEMMA_STRING}|(?<!name=)(?<!\w)"(?:[^"\\]|\\.)*"', re.DOTALL)
# Markers that name no tool, and then JSON, which does.
_JSON_CALLS = re.compile(r"(?:\s|<[^<>=]*>|\[[A-Z_]+\]|```\w*|functools)*(?=\[?\s*\{)")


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


def is_call(text: str, offered: Collection[str]) -> bool:
    """Whether JSON, a Python list or a code fence is a call, to any tool. It may be cut short."""
    if re.match(r"```tool_|```\w*\s*<(tool_call|function)|(```\w*\s*)?\[\s*[\w.]+\(\s*(\)|\w+\s*=)", text):
        return True
    if fenced := re.match(r"```\w*\s*([\w.-]+)\(", text):
        return fenced[1] in offered
    named = _NAME_FIELD.search(text)
    return named is not None and (named[1] in offered or bool(_ARGUMENTS_FIELD.search(text)))


def read_calls(text: str, offered: Sequence[Tool]) -> list[ToolCall]:
    """The calls to `offered` tools in one passage of any family's syntax."""
    tools = {tool.name: tool for tool in offered}
    if not tools:
        return []
    if not (marker := _JSON_CALLS.match(text)):
        return list(_named_calls(text, tools))
    calls: list[ToolCall] = []
    rest = text[marker.end() :]
    while start := re.search(r"[\[{]", rest):
        rest = rest[start.start() :]
        end = bracketed(rest) or len(rest)
        if (value := _json(rest[:end])) is not None:
            calls += _json_calls(value)
        elif named := _NAME_FIELD.search(rest[:end]):
            calls.append(ToolCall(named[1], None))
        rest = rest[end:]
    return [call for call in calls if call.name in tools]


def bracketed(text: str) -> int | None:
    """Where the bracket that `text` begins with is closed."""
    depth = 0
    for piece in _BRACKET.finditer(text):
        depth += (piece[0] in "[({") - (piece[0] in "])}")
        if not depth:
            return piece.end()
    return None


def whole_characters(text: str) -> str:
    """JSON may spell an emoji as two halves. This joins them, and drops a lone one, which cannot be stored or sent."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


def _json_calls(value: object) -> Iterator[ToolCall]:
    if isinstance(value, list):
        for each in value:
            yield from _json_calls(each)
    elif isinstance(value, dict):
        if inner := [value[key] for key in _ENVELOPE_KEYS if isinstance(value.get(key), dict | list)]:
            yield from _json_calls(inner[0])
        elif names := [value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)]:
            arguments: object = next((value[key] for key in _ARGUMENT_KEYS if value.get(key)), {})
            yield ToolCall(names[0], _object(arguments if isinstance(arguments, str) else json.dumps(arguments)))


def _named_calls(text: str, tools: Mapping[str, Tool]) -> Iterator[ToolCall]:
    """Where the tool's name stands outside its arguments."""
    masked = _VALUES.sub(lambda value: "<" + " " * (len(value[0]) - 1), text)  # an argument may hold a tool's name
    names = "|".join(map(re.escape, tools))
    heads = list(re.finditer(rf'(?<![\w-])({names})(?="?\s*(?:[(<{{\[>`]|:\d+\s*<|json|$))', masked))
    for head, end in zip(heads, [*(each.start() for each in heads[1:]), len(text)], strict=False):
        yield ToolCall(head[1], _arguments(text[head.end() : end], tools[head[1]]))


def _arguments(text: str, tool: Tool) -> dict[str, Any] | None:
    if text.startswith("("):
        return _python_arguments(text[: bracketed(text)])
    if pairs := _PARAMETER.findall(text):
        properties = tool.parameters.get("properties", {})
        return {key: _typed(value.strip(), properties.get(key)) for key, value in pairs}
    if (start := text.find("{")) < 0:
        return None if re.search("parameter|arg_key", text) else {}
    text = re.sub(_GEMMA_STRING, lambda string: json.dumps(string[1]), text[start:], flags=re.DOTALL)
    text = re.sub(r'"(?:[^"\\]|\\.)*"|\b(\w+)\s*:', lambda each: f'"{each[1]}":' if each[1] else each[0], text)
    return _object(text[: bracketed(text)])


def _typed(text: str, schema: object) -> object:
    """XML has no types, so the tool's schema says whether 5 is a number."""
    is_text = isinstance(schema, Mapping) and schema.get("type") == "string"
    return text if is_text or (value := _json(text)) is None else value


def _python_arguments(text: str) -> dict[str, Any] | None:
    def value(node: ast.expr) -> object:
        return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)  # true, false or null

    try:
        call = ast.parse(f"tool{text}", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            return None
        return _object(json.dumps({keyword.arg: value(keyword.value) for keyword in call.keywords}))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def _object(text: str) -> dict[str, Any] | None:
    return value if isinstance(value := _json(text), dict) else None


def _json(text: str) -> object:
    try:
        return json.loads(whole_characters(json.dumps(json.loads(text, strict=False), ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
