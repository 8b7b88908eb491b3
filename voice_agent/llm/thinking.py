"""Removes a model's thoughts from its reply, however the tags are split over chunks."""

OPEN, CLOSE = "<think>", "</think>"


class ThinkFilter:
    """Some templates open the block themselves, so the reply has only the closing tag.

    Text already passed on cannot be taken back, so that shows as `saw_bare_close`. With `preopened`, everything is
    held until the block closes.
    """

    def __init__(self, preopened: bool = False) -> None:
        self.holding = preopened
        self.saw_bare_close = False
        self._inside = False
        self._begun = False
        self._pending = ""

    def feed(self, text: str) -> str:
        self._pending += text
        visible = ""
        while found := [(at, tag) for tag in (OPEN, CLOSE) if (at := self._pending.find(tag)) >= 0]:
            at, tag = min(found)
            if tag == CLOSE and not self._inside:
                self.saw_bare_close, visible = True, ""
            elif not self._inside:
                visible += self._pending[:at]
            self._inside, self.holding = tag == OPEN, False
            self._pending = self._pending[at + len(tag) :]
        if not self.holding:
            start = self._pending.rfind("<")
            if start < 0 or not any(tag.startswith(self._pending[start:]) for tag in (OPEN, CLOSE)):
                start = len(self._pending)
            if not self._inside:
                visible += self._pending[:start]
            self._pending = self._pending[start:]
        return self._trimmed(visible)

    def flush(self) -> str:
        """At the end: what was held back and proved to be no thought."""
        rest, self._pending = self._pending, ""
        return "" if self._inside else self._trimmed(rest)

    def _trimmed(self, text: str) -> str:
        text = text if self._begun else text.lstrip()
        self._begun |= bool(text)
        return text
