"""What the economy's skills share: ways of asking, and ways of putting things."""

from collections.abc import Iterable

from voice_agent.features.economy.goods import Product, in_credits
from voice_agent.language import join_text, listed
from voice_agent.skills import Arguments, Request

SURE = 0.9
WISHING = ("shop.wishing", "shop.taking", "shop.ordering", "shop.around")  # word lists: "can I", "I'd like"


def schema(*required: str, **properties: Arguments) -> Arguments:
    """Closed, so that a model cannot pass what only the user's own yes may add."""
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def goods(amounts: Iterable[tuple[Product, int]], request: Request) -> str:
    return listed([product.counted(amount, request.language) for product, amount in amounts], request.language)


def money(amount: int, request: Request) -> str:
    return in_credits(amount, request.language)


def too_dear(cost: int, purse: int, may_check_in: bool, request: Request) -> str:
    line = request.line("goods.too_dear", cost=money(cost, request), purse=purse)
    return join_text([line, request.line("goods.may_check_in") if may_check_in else ""])
