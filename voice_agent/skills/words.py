"""Reading whole requests by pattern. No I/O."""

import re

from voice_agent.language import close_up

OPENING = (
    r"(?:(?:hey|hi|oh|ok|okay|um+|uh+|well|so|wait|no|sorry|actually|and|now|please|just|excuse me|can you|could you"
    r"|would you|will you|i want you to|i need you to|i'd like you to) )*"
    r"(?:(?:嗯|哦|喂|那|对了|等等|不对|请问|请|麻烦|你|能不能|能|可以|帮我|给我|还是|快) ?)*"
)
CLOSING = (
    r"(?: (?:please|now|for me|again|instead|thanks|thank you))*"
    r"(?: ?(?:吧|呀|啊|呢|啦|好吗|好不好|可以吗|行吗|吗|谢谢))*"
)


class Phrases:
    def __init__(self, *forms: str) -> None:
        self._forms = [re.compile(f"{OPENING}(?:{form}){CLOSING}") for form in forms]

    def read(self, plain: str) -> dict[str, str] | None:
        """The named groups of the first form that is all of `plain`, leaving out those that are empty."""
        text = close_up(plain)
        found = next(filter(None, (form.fullmatch(text) for form in self._forms)), None)
        return {name: value for name, value in found.groupdict().items() if value} if found else None


def as_said(words: str, text: str) -> str:
    """The stretch of `text` that these plain words came from, with its capitals and inner punctuation."""
    letters = (re.escape(each) for each in words if each.isalnum())
    found = list(re.finditer(r"[\W_]*".join(letters) + "[+#]*", text, re.IGNORECASE))
    return found[-1][0] if found and words else words
