"""Takes a model's thoughts, and tool calls that it wrote as text, out of its reply, however they are split. No I/O.

Each family of models spells its markers differently, but names them with the same few words. So a tag is known by its
words: `<tool_call>`, `[TOOL_CALLS]` and `<｜tool▁calls▁begin｜>` all begin a call.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from voice_agent.llm.tools import bracketed, is_call

_CANDIDATE = re.compile(r"[<\[◁{`]")
_NAME = r"[A-Za-z|｜/][A-Za-z0-9_|｜▁/:=.-]{0,99}"
# In square brackets only capitals count, since [thinking] may be an emotion.
_TAG = re.compile(rf"<{_NAME}(>| name=)|\[/?[A-Z_]{{1,20}}\]|◁/?think▷")
# JSON, a Python list of calls, or a code fence. What it is shows only at its end.
_STRUCTURE = re.compile(r'(\[\s*)?\{\s*"|\[\s*[A-Za-z_][A-Za-z0-9_.]*\(|```')
_UNFINISHED = re.compile(rf"<({_NAME}( (n|na|nam|name)?)?)?|\[\s*/?[A-Za-z0-9_.]{{0,64}}|(\[\s*)?\{{\s*|◁/?[a-z]*|``?")

_THINKING = {"think", "thinking", "thought", "thoughts", "channel"}  # models mix these up, so any one closes any other
_THOUGHTS = {"think", "reasoning", "reflection", "analysis", "scratchpad", "reasoningscratchpad", "innermonologue"}
_CALLS = {"toolcall", "toolcalls", "tooluse", "toolcode", "toolrequest", "invoke"}
_CALLS |= {"function", "functioncall", "functioncalls"}
_SPECIAL_CALLS = {"action", "python", "pythontag"}  # as plain tags these may be anything
_WRAPPERS = {"answer", "response", "final", "finalanswer", "turn"}
_SYNONYMS = {"<unused94>": "<think>", "<unused95>": "</think>"}  # MedGemma
_SYNONYMS |= {"<|inner_prefix|>": "<think>", "<|inner_suffix|>": "</think>"}  # Apertus

# gpt-oss writes on channels, of which only the final one is for the user.
_HARMONY = ("<|channel|>", "<|start|>")
_HARMONY_FINAL = re.compile(r"<\|channel\|>\s*final\s*(<\|constrain\|>\w*\s*)?<\|message\|>$")
_HARMONY_CALL = re.compile(r"\bto=[^{]{1,160}?<\|message\|>.*?(?=<\|(?:call|end|start)\|>|$)", re.DOTALL)

# What is left of a marker at the start of a reply when the server drops special tokens, or the model uses none.
_HEADINGS = ("thought\n", "Thought\n", "Thought:", "Thinking Process:", "analysis", "functools[")
_HEADING = re.compile(
    r"thought\s*(\[\]|\(\))|[Tt]hought[ \r]*[:\n]|Thinking Process:|(thought|analysis)(?=[A-Z\u4e00-\u9fff])"
)
_UNFINISHED_HEADING = re.compile(r"[Tt]hought[ \r]*[\[(]?")
# Such thoughts have no closing tag, and there may be none at all. The last of these, if any, is where they end.
_BEFORE_THE_REPLY = re.compile(
    r".*(assistantfinal|Final Answer:)|.*\n\s*\n(?=\S)|.*(\b[Tt]he user\b|用户)[^\n]*", re.DOTALL
)


@dataclass(frozen=True)
class _Tag:
    kind: Literal["thought", "call", "harmony", "wrapper", "text"]
    name: str = ""
    closes: bool = False


class MarkupFilter:
    """Only what may be the start of a marker is held back.

    Some templates open the thought themselves, so the reply has only the closing tag. Text already passed on cannot be
    taken back, so that shows as `saw_bare_close`. With `preopened`, everything is held until the thought closes.
    `tools` are the names on offer. With `wants_json`, bare JSON is the reply and never a call.
    """

    def __init__(self, preopened: bool = False, tools: Collection[str] = (), wants_json: bool = False) -> None:
        self.calls: list[str] = []  # as they were written
        self.holding = preopened
        self.saw_bare_close = False
        self._tools, self._wants_json = tools, wants_json
        self._block: _Tag | None = None
        self._pending = self._hidden = self._visible = ""
        self._at_start = True
        self._headed = self._begun = False

    def feed(self, text: str) -> str:
        self._pending += text
        self._scan(ended=False)
        return "" if self.holding else self._release()

    def thoughts_come_apart(self) -> None:
        """The server has sent thoughts in a field of their own, so the text does not begin inside one."""
        self.holding &= self._headed

    def flush(self) -> str:
        """At the end: what was held back and proved to be neither thought nor call."""
        self._scan(ended=True)
        self._close_block()
        if self._headed and self.holding and (thoughts := _BEFORE_THE_REPLY.match(self._visible)):
            self._visible = self._visible[thoughts.end() :]
        return self._release()

    def _release(self) -> str:
        text, self._visible = self._visible if self._begun else self._visible.lstrip(), ""
        self._begun |= bool(text)
        return text

    def _scan(self, ended: bool) -> None:
        if self._at_start and not self._read_heading(ended):
            return
        unclosed = False  # each bracket inside an unclosed one would be followed to the end again
        while found := _CANDIDATE.search(self._pending):
            self._keep(self._take(found.start()))
            if tag := _TAG.match(self._pending):
                self._meet(self._take(tag.end()))
            elif not (self._block or unclosed) and _STRUCTURE.match(self._pending):
                end = _structure_end(self._pending)
                if end is None and not ended:
                    return
                self._judge(end)
                unclosed = end is None
            elif not ended and _UNFINISHED.fullmatch(self._pending):
                return
            else:
                self._keep(self._take(1))
        self._keep(self._take(len(self._pending)))

    def _read_heading(self, ended: bool) -> bool:
        """False while the first characters may yet become a heading, or a call with no marker at all."""
        start = self._pending = self._pending.lstrip()
        calls = ("functools[", *(f"{name}(" for name in self._tools))
        if heading := _HEADING.match(start):
            self._take(heading.end())
            self.holding = self._headed = True
        elif start.startswith(calls):
            self._block = _Tag("call")
        elif not ended and (
            _UNFINISHED_HEADING.fullmatch(start) or any(each.startswith(start) for each in (*_HEADINGS, *calls))
        ):
            return False
        self._at_start = False
        return True

    def _meet(self, written: str) -> None:
        tag, block = _read_tag(written), self._block
        if tag.kind == "thought" and tag.closes and (block is None or self.holding):
            self.saw_bare_close |= not self._headed
            if self.holding:  # a call that was only thought of is not made
                self.calls.clear()
            self._block, self._hidden, self._visible, self.holding = None, "", "", False
        elif block is None:
            if tag.kind == "text":
                self._keep(written)
            elif tag.kind != "wrapper" and not tag.closes:
                self._block, self._hidden = tag, written
                self.holding &= tag.kind == "call"
        else:
            self._hidden += written
            closed = tag.closes and tag.name in (block.name, "")
            if _HARMONY_FINAL.search(self._hidden) if block.kind == "harmony" else closed:
                self._close_block()

    def _judge(self, end: int | None) -> None:
        """Take the structure that `_pending` begins with. `end` is None if the reply stopped inside it."""
        written = self._pending[:end]
        if re.match(r"```(think|thinking|thoughts?|reasoning)\s", written):
            self._take(len(written))
        elif not self._wants_json and is_call(written, self._tools):
            self.calls.append(self._take(len(written)))
        else:
            self._keep(self._take(end or 1))

    def _close_block(self) -> None:
        if self._block and self._block.kind == "call":
            self.calls.append(self._hidden)
        elif self._block and self._block.kind == "harmony":
            self.calls += _HARMONY_CALL.findall(self._hidden)
        self._block, self._hidden = None, ""

    def _take(self, count: int) -> str:
        taken, self._pending = self._pending[:count], self._pending[count:]
        return taken

    def _keep(self, text: str) -> None:
        if self._block:
            self._hidden += text
        else:
            self._visible += text


def _read_tag(written: str) -> _Tag:
    if written in _HARMONY:
        return _Tag("harmony", "harmony")
    written = _SYNONYMS.get(written, written).replace("｜", "|")
    special = written.startswith("<|") or written.endswith("|>")
    # Without its vendor's prefix, as in <seed:think>, and without the tool's name, as in <function=clock>.
    words = re.findall("[a-z]+", re.sub(r"\w+:|dsml|( name)?=.*", "", written.lower()))
    name = "".join(word for word in words if word not in ("begin", "start", "end", "of", "section"))
    name = "think" if name in _THINKING else name
    closes = written[1] == "/" or "end" in words or (special and not written.startswith("<|")) or "|/" in written
    if name in _THOUGHTS:
        return _Tag("thought", name, closes)
    if name in _CALLS or (special and name in _SPECIAL_CALLS):
        return _Tag("call", name, closes)
    return _Tag("wrapper" if special or name in _WRAPPERS else "text", name, closes)


def _structure_end(text: str) -> int | None:
    if not text.startswith("```"):
        return bracketed(text)
    return end + 3 if (end := text.find("```", 3)) >= 0 else None
