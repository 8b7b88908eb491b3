"""What the economy's skills share: whole-message patterns, and ways of putting things."""

import re
from collections.abc import Iterable, Mapping

from voice_agent.features.economy.goods import Product, in_credits
from voice_agent.features.economy.words import tight
from voice_agent.language import listed
from voice_agent.nlu.words import plain_words
from voice_agent.skills import Request

SURE = 0.9
_OPENERS = re.compile(
    r"(?:(?:ok|okay|oh|hey|hi|hello|well|so|now|then|and|um+|uh+|alright|all right|please|actually|sorry|excuse me"
    r"|good (?:morning|afternoon|evening))\b ?|你好|老板|掌柜的?|请问|麻烦你?|那么?(?![个些])|嗯|请(?!你吃))*"
)
_CLOSERS = re.compile(
    r"(?: (?:please|thanks|thank you|then|now|today|right now|for me)|谢谢|好吗|好不好|[吧啊呀呢啦了哦])+$"
)
# The start of a wish or a request, before its verb.
I_WANT = (
    r"(?:(?:i(?:'d| would) (?:like|love) to|i (?:want|need|wish) to|i wanna|(?:can|could|may) (?:i|we)|let me"
    r"|let's|i'll"
    r"|i will|i'm here to|(?:can|could|would|will) you)(?: please| just| also)? )?"
)
WO_XIANG = "(?:我们?(?:还|也)?(?:想要?|要|来|能|可以|能不能)?|帮我|给我|替我|可以|能不能|能|想|要)?"


def said(request: Request) -> str:
    """Without the courtesies at either end."""
    text = _OPENERS.sub("", tight(request.plain), count=1)
    text = _OPENERS.sub("", plain_words(text, request.persona.names), count=1)
    return _CLOSERS.sub("", text)


def whole(*forms: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{form})" for form in forms))


def captured(pattern: re.Pattern[str], text: str) -> str | None:
    """None unless all of the text fits. Then it is what the one group that took part holds, or empty."""
    found = pattern.fullmatch(text)
    return next(filter(None, found.groups()), "").strip() if found else None


def goods(amounts: Iterable[tuple[Product, int]], request: Request) -> str:
    return listed([product.counted(amount, request.language) for product, amount in amounts], request.language)


def money(amount: int, request: Request) -> str:
    return in_credits(amount, request.language)


def too_dear(cost: int, purse: int, may_check_in: bool, request: Request) -> str:
    line = request.pick(
        f"That takes {money(cost, request)}, and you have {purse}.", f"这要{money(cost, request)}，你现在有{purse}个。"
    )
    return line + (
        request.pick(' Say "check in" to collect today\'s credits.', "说“签到”就能领今天的金币。")
        if may_check_in
        else ""
    )


def filled(order: Mapping[str, int | None]) -> dict[str, int]:
    return {good: 1 if amount is None else amount for good, amount in order.items()}
