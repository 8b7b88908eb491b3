"""What a customer's words ask of a shop. No I/O."""

from collections.abc import Sequence

from voice_agent.features.economy.goods import Product
from voice_agent.features.economy.skills.phrases import SURE, WISHING
from voice_agent.features.economy.words import amount_in, goods_in, sounds_like
from voice_agent.nlu.answers import answer_in, begins_with_yes
from voice_agent.nlu.words import has, pattern, tokens, without
from voice_agent.skills import Arguments, Match, Request
from voice_agent.skills.api import Unparsed

_ORDER = ("shop.verbs", *WISHING)
_QUESTION = (*_ORDER, "shop.asking", "shop.browsing", "shop.around_questions")
_REPLY = (*_ORDER, "shop.instead", "shop.adding", "answers.yes", "answers.no")
_RETURN = (*_ORDER, "refund.verbs", "refund.returning", "refund.things", "refund.around")
_LONGEST_NAME = 4  # words, of a good that the shop lacks
_DOUBTFUL = 0.6  # any request in the same words comes first


def read(request: Request, products: Sequence[Product]) -> Arguments | None:
    """None unless every word is accounted for. `want` is buy, ask, browse, choose or unknown."""
    words = request.words
    asks = has(words, "shop.asking", "shop.browsing") and not pattern("shop.ordering", "shop.wishing").match(words)
    said = goods_in(words, products, _QUESTION if asks else _ORDER)
    if asks and not said.unknown and not has(said.rest, "shop.browsing") and said.order:
        return {"want": "ask", "order": said.filled}
    browses = has(words, "shop.browsing") or (asks and has(words, "shop.what") and has(words, "shop.selling"))
    if browses and not without(without(words, "shop.browsing"), *_QUESTION, "goods.measures"):
        return {"want": "browse"}
    if said.order and not asks:
        # A verb may be misheard, or left out before a "please".
        ordered = _orders(said.rest) or (said.sure and has(request.text, "shop.please"))
        meant = sounds_like(said.unknown, "shop.verbs") if said.unknown else ordered
        return {"want": "buy", "order": said.filled} if meant else None
    if has(words, "shop.verbs") and not asks and not without(said.unknown, "shop.something"):
        return {"want": "choose"}
    other = without(said.unknown, "speech.articles")
    lacking = not said.order and 0 < len(tokens(other)) <= _LONGEST_NAME and not has(other, "shop.not_goods")
    opens = pattern("shop.of_the_shop").search(words)
    return {"want": "unknown"} if lacking and opens and len(tokens(words[: opens.start()])) < 2 else None


def _orders(words: str) -> bool:
    return has(words, "shop.verbs", "shop.ordering") or (has(words, "shop.wishing") and has(words, "shop.taking"))


def read_loosely(request: Request, products: Sequence[Product], intent: str) -> Match | Unparsed | None:
    """For words that mean much the same as a customer's, though some are unknown. A price may be told on less."""
    said = goods_in(request.words, products, _QUESTION)
    if has(said.rest, "goods.negations"):
        return None
    if not said.order:
        return Match(SURE, {"want": "browse"}) if intent == "browse" and has(said.rest, "shop.browsing") else None
    if intent == "ask" and has(said.rest, "shop.asking"):
        return Match(SURE, {"want": "ask", "order": said.filled})
    opens = pattern("shop.verbs", *WISHING).match(request.words) and _orders(said.rest)
    return Unparsed(request.line("shop.which")) if opens else None


def read_reply(request: Request, products: Sequence[Product], before: Arguments) -> Match | None:
    """What follows a price or a question: a yes, another amount, or other goods."""
    order, words, names = dict(before.get("order", {})), request.words, request.persona.names
    again = {"want": "buy", "order": order}
    if order and answer_in(pattern("shop.agreeing").sub(" yes ", request.text), names):
        return Match(SURE, {**before, "agreed": True} if "total" in before else again)
    if len(order) == 1 and (amount := amount_in(words, _REPLY)) is not None:
        more = sum(order.values()) if has(words, "shop.more") else 0
        return Match(SURE, {"want": "buy", "order": dict.fromkeys(order, amount + more)})
    said = goods_in(words, products, _REPLY)
    if said.order and not said.unknown and not has(said.rest, "answers.no"):
        outside = pattern("goods.joiners").sub("", request.text) if len(said.order) > 1 else request.text
        adds = "total" in before and (has(outside, "shop.adding") or pattern("shop.adding").match(request.text))
        kept = order if adds else {}
        added = {good: kept.get(good, 0) + amount for good, amount in said.filled.items()}
        return Match(SURE, {"want": "buy", "order": kept | added})
    # A yes among other words is no sale, but the model must not be left to close it either.
    return Match(_DOUBTFUL, again) if order and begins_with_yes(request.text) else None


def read_return(request: Request, products: Sequence[Product]) -> Match | Unparsed | None:
    """`order` is None for the whole of the last purchase."""
    said = goods_in(request.words, products, _RETURN)
    something = said.order or has(said.rest, "refund.things")
    if not (has(said.rest, "refund.verbs") or (has(said.rest, "refund.returning") and something)):
        return None
    if not said.unknown:
        return Match(SURE, {"order": said.order or None, "sure": said.sure})
    wishes = pattern(*_RETURN).match(request.words) and not has(said.unknown, "goods.negations")
    return Unparsed(request.line("refund.which")) if wishes and said.order else None
