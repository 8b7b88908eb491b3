"""The last user message, which carries all that changes between turns.

Square brackets mark what the program says. Neither a note nor the user can write one.
"""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

from voice_agent.language.dates import weekday_name

_BRACKETS = str.maketrans("[［【〔〖〚⟦⁅﹇]］】〕〗〛⟧⁆﹈", "(" * 9 + ")" * 9)
_SUBSCRIPT = re.compile(r"(?<=\w)(\[(?:-?\d{1,9}|[a-z])?\])")  # items[0], in a question about code
# <|im_start|>, </s>, <start_of_turn>, <<SYS>>, and DeepSeek's <｜User｜>. Servers turn these into control tokens.
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜/]|[A-Za-z][\w:.|▁-]{0,40}>)|(?<=[|｜])>")
_TEMPLATE_WORD = re.compile(r"\[(/?(?:INST|SYSTEM_PROMPT|TOOL_[A-Z_]+|AVAILABLE_TOOLS|gMASK))\]")
_ROLE = re.compile(r"(?:#+ ?)?\b(system|assistant|developer|instructions?) ?[:：]", re.IGNORECASE)
_JOINERS = "\u200c\u200d"  # emoji and some scripts need them


def with_context(text: str, now: datetime, notes: Sequence[str] = ()) -> str:
    lines = [f"[{weekday_name(now)} {now:%Y-%m-%d %H:%M}]"]
    lines += filter(None, map(background, notes))
    return "\n".join([*lines, user_text(text)])


def background(note: str) -> str:
    return f'[Background: "{data}"]' if (data := _as_data(note)) else ""


def user_text(text: str) -> str:
    """What a user said, as the model is shown it, in the newest message and in the history alike."""
    parts = _SUBSCRIPT.split(without_template_tokens(text))
    return "".join(part if index % 2 else part.translate(_BRACKETS) for index, part in enumerate(parts))


def without_template_tokens(text: str) -> str:
    visible = text
    if not text.isprintable():  # which is quick, and is false for every invisible character
        visible = "".join(each for each in text if each in _JOINERS or unicodedata.category(each) != "Cf")
    return _TEMPLATE_WORD.sub(r"(\1)", _TEMPLATE_TOKEN.sub(lambda mark: "‹" if mark[0] == "<" else "›", visible))


def _as_data(note: str) -> str:
    line = " ".join(without_template_tokens(note).split())
    return _ROLE.sub(r"\1 -", line).translate(_BRACKETS).replace('"', "'")
