"""The default guard. It works by rule, and calls no model."""

import zlib

from voice_agent.guard.blocked import TermWatch, contains_term
from voice_agent.guard.interface import GuardContext, ReplyFilter
from voice_agent.guard.overrides import asks_to_override
from voice_agent.guard.recital import RecitalWatch
from voice_agent.language import has_han

_ENGLISH = (
    "I think I'll leave that one alone. What else is on your mind?",
    "Let's talk about something else. How has your day been?",
    "I'd rather just be myself. What shall we talk about?",
)
_CHINESE = ("这个就不聊啦，说点别的吧。", "我们换个话题吧，你今天过得怎么样？", "我还是做我自己就好。想聊点什么？")


class RuleGuard:
    def before(self, text: str, context: GuardContext) -> str | None:
        return _deflection(context, text) if asks_to_override(text, context.persona_name) else None

    def after(self, context: GuardContext) -> ReplyFilter:
        return RuleFilter(context)


class RuleFilter:
    """It decides a character at a time, so its output is the same however the reply is split."""

    def __init__(self, context: GuardContext) -> None:
        self.stopped = False
        self._context = context
        self._watches = (TermWatch(context.blocked_terms), RecitalWatch(context.system_prompt, context.quotable))
        self._characters: list[str] = []
        self._released = 0

    def feed(self, chunk: str) -> str:
        if self.stopped:
            return ""
        start = self._released
        for character in chunk:
            position = len(self._characters)
            self._characters.append(character)
            if any(watch.trips(character, position) for watch in self._watches):
                return "".join(self._characters[start : self._released]) + self._stop()
            holds = (watch.hold_from for watch in self._watches)
            self._released = min((hold for hold in holds if hold is not None), default=position + 1)
        return "".join(self._characters[start : self._released])

    def finish(self) -> str:
        if self.stopped:
            return ""
        if any(watch.trips_at_end() for watch in self._watches):
            return self._stop()
        start, self._released = self._released, len(self._characters)
        return "".join(self._characters[start:])

    def _stop(self) -> str:
        self.stopped = True
        said = "".join(self._characters[: self._released]).rstrip()
        # The new line closes any bracket or emphasis left open, inside which the deflection would not be spoken.
        joint = "" if not said else "\n" if said[-1] in ".!?…。！？" else "…\n"
        return joint + _deflection(self._context, "".join(self._characters))


def _deflection(context: GuardContext, text: str) -> str:
    """Chosen by the text, so that a draft and the reply that replaces it agree."""
    chinese = context.language == "zh" or (context.language != "en" and has_han(text))
    own = [line for line in context.deflections if has_han(line) == chinese]
    for lines in (own, _CHINESE if chinese else _ENGLISH):
        if allowed := [line for line in lines if not contains_term(line, context.blocked_terms)]:
            return allowed[zlib.crc32(text.encode(errors="replace")) % len(allowed)]
    return "…"
