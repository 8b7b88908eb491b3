"""Reading plain words, whole requests, and the answer to a question. No I/O."""

import re
from collections.abc import Sequence

from voice_agent.language import close_up

_MOST_CHARACTERS = 200  # a longer message is about something else
_YES = re.compile(
    r"(?:(?:oh|um+|uh+|well) )*(?:(?:yes|yeah|yep|yup|sure|ok|okay|correct|confirm(?:ed)?|absolutely|definitely|please"
    r"|go ahead|do it|please do|i'm sure|that's right|(?:forget|delete|erase) (?:it|that|them)|thanks|thank you) ?)+"
    r"|(?:是的?|对的?|好的?|嗯|行|可以|确定|确认|没错|忘掉|忘了|删掉|删除|删|请|谢谢|[吧啊呀了它])+"
)
# Without one of these, the words are only polite, or are the idiom "forget it".
_ASSENT = re.compile(
    r"\b(?:yes|yeah|yep|yup|sure|ok|okay|correct|confirm|absolutely|definitely|ahead|do|right|delete|erase)|[是对好行删]|可以|确|没错|忘掉"
)
_NO = re.compile(
    r"(?:(?:oh|um+|uh+|well|actually|wait) )*(?:(?:no|nope|nah|don't|do not|cancel|never mind"
    r"|(?:keep|leave|forget) (?:it|that)|thanks|thank you|please) ?)+"
    r"|(?:不要|不用|不是|不|别忘|别删|别|算了|取消|留着|还是|谢谢|[吧了啦])+"
)
_CALLING_OFF = re.compile(
    r"(?:(?:oh|um+|uh+|well|actually|wait|no|sorry) )*"
    r"(?:never ?mind|(?:cancel|forget|scratch|undo|skip)(?: (?:it|that))?|cancel|don't bother|stop)(?: please| thanks)?"
    r"|(?:[哦啊嗯不 ]|等等|还是)*(?:算了|取消|撤销|不用了|不要了|没事了)[吧啦 ]*"
)


def calls_off(text: str) -> bool:
    return len(text) <= _MOST_CHARACTERS and bool(_CALLING_OFF.fullmatch(plain_words(text)))


def answer_in(text: str, names: Sequence[str] = ()) -> bool | None:
    """True for a plain yes and False for a plain no. None is anything else, "yes, but" and "yes?" among it."""
    if len(text) > _MOST_CHARACTERS or re.search("[?？]", text):
        return None
    plain = plain_words(text, names)
    forms = (plain, plain.replace(" ", ""))
    if _ASSENT.search(plain) and any(map(_YES.fullmatch, forms)):
        return True
    return False if any(map(_NO.fullmatch, forms)) else None


def plain_words(text: str, names: Sequence[str] = ()) -> str:
    """In lower case, without punctuation, and without one of `names` at either end."""
    plain = " ".join(re.sub(r"[^\w']+", " ", text.replace("’", "'").casefold()).split())
    for name in map(re.escape, map(str.casefold, names)):
        plain = re.sub(rf"^(?:hey )?{name}(?![a-z]) ?|(?<!about) {name}$", "", plain)
    return plain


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
