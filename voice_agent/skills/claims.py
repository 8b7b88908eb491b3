"""Keeping a model from saying that it has done what no skill did. No I/O.

Only a reply to a request for an action is checked, so that fiction is left alone.
"""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import lru_cache

import regex

from voice_agent import locales
from voice_agent.llm import ToolCall
from voice_agent.nlu.support import mentions
from voice_agent.nlu.words import has, pattern, tokens
from voice_agent.skills.api import Request

_LONGEST_HELD = 600  # characters; a longer reply is no bare "will do"
_SHORT = 4  # words, of a sentence such as "Okay, that's done."


class Asked(IntEnum):
    """Whether the user asked for an action that no skill has taken."""

    NO = 0  # the reply passes as it is
    PERHAPS = 1  # it streams, up to words such as "I've set a timer" that are not in quotation marks
    SURELY = 2  # it is held, and passes only if it does not agree


class ClaimFilter:
    def __init__(
        self,
        request: Request,
        asked: Asked,
        topics: Collection[str],
        skills_on: bool,
        calls: Sequence[ToolCall] | None = None,
    ) -> None:
        """`topics` are what may have been asked for.

        `calls` is where the model's tool calls will be by the end, if it has tools. The result of a call is said in
        place of any promise, so then the model is heard out.
        """
        self.stopped = False
        listing = (topic for topic in sorted(topics) if "claims" in locales.section(locales.FALLBACK, topic, "words"))
        self._own = tuple(f"{topic}.claims" for topic in listing)
        self._request, self._asked, self._skills_on, self._calls = request, asked, skills_on, calls
        self._holding = asked is Asked.SURELY
        self._caught = False
        self._passed = self._held = ""

    @property
    def spoke(self) -> bool:
        return bool(self._passed.strip())

    @property
    def owes_word(self) -> bool:
        """Whether the user must be told if the model's calls come to nothing."""
        return self._asked is Asked.SURELY or self._caught or _claims(self._passed)

    def feed(self, chunk: str) -> str:
        self._held += chunk
        if self._caught or (self._holding and len(self._held) < _LONGEST_HELD):
            return ""
        self._holding = False
        text, start = self._passed + self._held, len(self._passed)
        found = _unquoted_claim(text, start, self._own, partial=True) if self._asked else None
        cut = found.start() - start if found else len(self._held)
        passed, self._held = self._held[:cut], self._held[cut:]
        self._passed += passed
        self._caught = bool(found and not found.partial)
        self.stopped = self._caught and self._calls is None
        return passed + self._correction() if self.stopped else passed

    def finish(self) -> str:
        held, self._held = self._held, ""
        if self._calls and (self._holding or self._caught):
            return ""
        if self._caught or (self._holding and self._agrees(held)):
            return self._correction()
        if self._asked and _unquoted_claim(self._passed + held + ".", len(self._passed), self._own):
            return self._correction()
        self._passed += held
        return held

    def _agrees(self, reply: str) -> bool:
        if _claims(reply):
            return True
        statements = " ".join(each for each in _sentences(reply) if not each.endswith(("?", "？")))
        # "Sure. For what time?" promises nothing yet.
        only_asks = reply.rstrip().endswith(("?", "？")) and len(tokens(statements)) <= 2
        if only_asks or has(reply, "claims.denials"):
            return False
        return has(statements, "claims.assents") or mentions(statements, self._request.words)

    def _correction(self) -> str:
        return self._request.line("claims.not_done" if self._skills_on else "claims.switched_off")


def _claims(text: str) -> bool:
    done = (each for each in _sentences(text) if len(tokens(each)) <= _SHORT and not has(each, "claims.denials"))
    return bool(_unquoted_claim(text + ".", 0)) or any(has(each, "claims.done") for each in done)


def _sentences(text: str) -> list[str]:
    return [each.strip() for each in re.findall(r"[^.!?。！？]+[.!?。！？]*", text)]


def _unquoted_claim(
    text: str, start: int, own: tuple[str, ...] = (), partial: bool = False
) -> "regex.Match[str] | None":
    for found in _claim(own).finditer(text, start, partial=partial):
        before = text[: found.start()]
        quoted = before.count('"') % 2 or any(before.count(one) > before.count(other) for one, other in ("“”", "「」"))
        if not quoted:
            return found
    return None


@lru_cache(maxsize=32)
def _claim(own: tuple[str, ...]) -> "regex.Pattern[str]":
    """`own` are the keys of the topics' own lists of claims, such as a shop's "here you go"."""
    me, deed, thing, promise, state, done, assent = (
        pattern(f"claims.{name}").pattern for name in ("me", "deeds", "things", "promises", "states", "done", "openers")
    )
    me = rf"(?<!{pattern('claims.hedges').pattern} ?我?){me}"
    forms = (
        pattern(*own).pattern,
        rf"{me} ?{deed}[^.!?。！？，]{{0,40}}?{thing}",
        rf"{me} ?{promise}",
        rf"{thing} ?{state}",
        rf"^(?:{assent}[ ,.!，。！]*)*{done}(?=[,.!，。！])",
    )
    # A word's end is known only from what follows it, which `regex` does not wait for in a lookahead.
    return regex.compile(f"(?:{'|'.join(forms)})(?s:.)", regex.IGNORECASE)
