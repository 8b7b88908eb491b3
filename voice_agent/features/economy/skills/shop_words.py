"""What a customer's words ask of a shop. Each rule takes the whole message, so talk about buying is left alone."""

import re
from collections.abc import Sequence

from voice_agent.features.economy.goods import Product
from voice_agent.features.economy.skills.phrases import I_WANT, WO_XIANG, captured, filled, whole
from voice_agent.features.economy.words import amount_in, order_in
from voice_agent.skills import Arguments

_BUY = "(?:buy|by|bye|purchase|order)"
_FROM_YOU = "(?: from you(?:r shop)?)?"
_MAI = "(?:购买|买|卖)"  # Whisper mixes up the tones
_ORDER = whole(
    rf"{I_WANT}(?:{_BUY}|(?:sell|cell) me|give me|get me|take|have|get) (.+?){_FROM_YOU}",
    r"(?:i(?:'d| would) like|i want|i need|summary) (.+)",
    f"{WO_XIANG}[再还]?(?:[跟向找]你)?(?:卖给?我|{_MAI}|来|拿|要)(.+?)吗?",
    "给我(.+)",
)
# These ask for a sale so plainly that an unknown good gets an answer.
_PLAIN_ORDER = whole(
    r"(?:(?:can|could|may) i (?:buy|purchase)|(?:(?:can|could|will|would) you )?sell me|do you sell) ("
    r"(?:\w+ ){0,2}\w+)",
    "(?:卖给我|你们?这?[里儿]?卖)(.{1,6}?)吗?",
)
_SOMETHING = whole(
    rf"{I_WANT}(?:buy|purchase)(?: (?:something|a few things|some things|some food))?{_FROM_YOU}",
    f"{WO_XIANG}买[点些]?儿?东西吗?",
)
_BROWSE = whole(
    r"what(?: else)? (?:do you (?:sell|have (?:for sale|in stock|to sell))|are you selling|can i buy(?: here)?"
    r"|have you got(?: for sale| in stock)?|do you have)",
    r"what(?:'s| is) (?:for sale|in stock|on the shelves)|show me (?:your (?:goods|wares|stock)|what you"
    r"(?:'ve got| have| sell))",
    "(?:你们?|店里)?(?:这[里儿]?|店里)?都?(?:卖些?(?:什么|啥)(?:东西)?|有(?:些?什么|啥|哪些)(?:东西卖?|商品|货"
    "|可以买的?|卖的))",
)
_ASKING = whole(
    r"how much (?:is|are|for|does|do|would|will) (.+?)(?: cost| be)?",
    r"(?:what's|what is) the price (?:of|for) (.+)|what (?:does|do) (.+) cost",
    r"how (?:many|much) (.+?) (?:do you have|have you(?: got)?|(?:are|is) (?:there|left))(?: left| in stock)?",
    r"(?:do you (?:still )?(?:have|sell|stock)|have you(?: got)?|(?:is|are) there|got) (?:any |some )?(.+?)"
    r"(?: left| in stock| for sale)?",
    r"(?:is|are) (.+?) (?:still )?(?:in stock|for sale|sold out)",
    "(.+?)(?:一[个根支块条份包])?(?:要|卖|是)?(?:多少钱|多少个?金币|怎么卖|什么价格?)(?:一[个根支块条份包])?",
    "(.+?)还?(?:有|剩下?)(?:多少|几)[个根支块条份包]?|(.+?)还?有货?吗",
    "(?:你们?|店里)?(?:这[里儿]?)?还?(?:(?:有没有|有|剩下?)(?:多少|几)?|卖)(.+?)卖?吗?",
)
_AGREEING = whole(
    r"(?:yes |yeah )?(?:(?:it's a |that's a )?deal|sold|(?:that's |sounds )(?:fine|good|fair)|fine|go on|wrap "
    r"(?:it|them) up|(?:i'll |i will )?(?:take|buy) (?:it|them))",
    "(?:好的?|行)?(?:成交|我?[就都]?[买要]|包起来|没问题)",
)
_INSTEAD = whole(
    r"(?:(?:no|yes|wait|but|actually) )*(?:make (?:it|that)|(?:i'll|i will|can i|could i) (?:take|have|buy|get)"
    r"|i meant?|i said|i want|i'd like|give me|just|only)? ?(.+?)(?: instead)?",
)
_INSTEAD_ZH = re.compile("(?:不对?|不是|等等|还是)*(?:改成|换成|我说的是|给我来?|我?[就只]?(?:要买?|买|来))?(.+)")


def read(text: str, products: Sequence[Product], please: bool) -> Arguments | None:
    """`want` is buy, ask, browse, choose or unknown. With `please`, an order needs no verb."""
    if please and (order := order_in(text, products)):
        return {"want": "buy", "order": filled(order)}
    if _SOMETHING.fullmatch(text):
        return {"want": "choose"}
    if _BROWSE.fullmatch(text):
        return {"want": "browse"}
    for want, pattern in (("buy", _ORDER), ("ask", _ASKING)):
        if (words := captured(pattern, text)) and (order := order_in(words, products)):
            # "Have some bread" offers it, and "I have a candle" is news.
            offered = want == "buy" and re.match("(?:have|take|get) ", text)
            return None if offered else {"want": want, "order": filled(order)}
    other = captured(_PLAIN_ORDER, text)
    return {"want": "unknown"} if other and not re.search(r"\b(?:you|it|that|one|on)\b", other) else None


def read_reply(text: str, agreed: bool, products: Sequence[Product], before: Arguments) -> Arguments | None:
    """What follows a price or a question: a yes, another amount, or other goods."""
    order = dict(before.get("order", {}))
    if order and (agreed or _AGREEING.fullmatch(text)):
        return {**before, "agreed": True} if "total" in before else {"want": "buy", "order": order}
    words = captured(_INSTEAD if text.isascii() else _INSTEAD_ZH, text) or ""
    if len(order) == 1 and (amount := amount_in(words)) is not None:
        return {"want": "buy", "order": dict.fromkeys(order, amount)}
    if other := order_in(words, products):
        added = re.match("(?:and|plus|also) |再|还[要有]", text) and "total" in before
        return {"want": "buy", "order": (order if added else {}) | filled(other)}
    return None
