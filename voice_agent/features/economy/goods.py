"""What the town makes and builds, what the shops sell, and what those are called in both languages."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection

from voice_agent import locales
from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.ledger import CREDITS, holdings
from voice_agent.language import has_han
from voice_agent.nlu.numbers import chinese_count
from voice_agent.persona.model import Good

# Its marks describe each good that was ever sold, so that a bag still makes sense after the shop has gone.
_CATALOGUE = "town:catalogue"


@dataclass(frozen=True)
class Ware:
    price: int  # credits, when the market has plenty
    batch: int  # how many one spell of work makes
    needs: Mapping[str, int] = field(default_factory=dict)  # with nothing, it comes from the field, wood or sea
    food: bool = False


WARES = {
    "wheat": Ware(2, 3),
    "flour": Ware(4, 2, {"wheat": 2}),
    "bread": Ware(3, 3, {"flour": 1}, food=True),
    "fish": Ware(3, 2, food=True),
    "apple": Ware(2, 2, food=True),
    "wood": Ware(3, 2),
    "stone": Ware(3, 2),
}
FOODS = tuple(good for good, ware in WARES.items() if ware.food)
BUILDINGS: Mapping[str, Mapping[str, int]] = {
    "bench": {"wood": 3},
    "lantern": {"wood": 1, "stone": 2},
    "birdhouse": {"wood": 2},
    "flower bed": {"stone": 3},
}

# One, several, and in Chinese the measure word and the noun.
_NAMES = {
    "wheat": ("sheaf of wheat", "sheaves of wheat", "捆", "小麦"),
    "flour": ("bag of flour", "bags of flour", "袋", "面粉"),
    "bread": ("loaf of bread", "loaves of bread", "个", "面包"),
    "fish": ("fish", "fish", "条", "鱼"),
    "apple": ("apple", "apples", "个", "苹果"),
    "wood": ("plank of wood", "planks of wood", "块", "木材"),
    "stone": ("block of stone", "blocks of stone", "块", "石料"),
    "bench": ("bench", "benches", "张", "长椅"),
    "lantern": ("lantern", "lanterns", "盏", "路灯"),
    "birdhouse": ("birdhouse", "birdhouses", "个", "鸟屋"),
    "flower bed": ("flower bed", "flower beds", "个", "花坛"),
}


def good_name(good: str, language: str) -> str:
    """Such as "bread" or "面包"."""
    return _NAMES[good][3] if language == "zh" and good in _NAMES else good


def counted(good: str, amount: int, language: str) -> str:
    """Such as "2 loaves of bread" or "两个面包"."""
    one, several, measure, noun = _NAMES[good]
    if language == "zh":
        return f"{chinese_count(amount)}{measure}{noun}"
    return f"{'an' if one[0] in 'aeiou' else 'a'} {one}" if amount == 1 else f"{amount} {several}"


def in_credits(amount: int, language: str) -> str:
    return f"{amount}个金币" if language == "zh" else f"{amount} credit{'' if amount == 1 else 's'}"


@dataclass(frozen=True)
class Product:
    id: str  # its asset in the ledger
    names: tuple[str, ...]
    food: bool

    def name(self, language: str) -> str:
        """The first that is in that language, as it would stand in the middle of a sentence."""
        name = next((name for name in self.names if has_han(name) == (language == "zh")), self.names[0])
        return name.lower() if name[1:].islower() else name

    def counted(self, amount: int, language: str) -> str:
        """Such as "2 honey cakes" or "两份蜂蜜蛋糕"."""
        if self.id in WARES:
            return counted(self.id, amount, language)
        name = self.name(language)
        if language == "zh":
            return f"{chinese_count(amount)}{'份' if self.food else '件'}{name}"
        return f"one {name}" if amount == 1 else f"{amount} {plural(name)}"


def plural(name: str) -> str:
    head, of, rest = name.partition(" of ")
    for ending, becomes in (
        ("(?<=[^aeiou])y", "ies"),
        ("(?:(?<=ar)|(?<=oa)|(?<=l))f", "ves"),
        ("(?<=ss)|(?<=[sc]h)|(?<=x)", "es"),
    ):
        if re.search(f"(?:{ending})$", head):
            return re.sub(f"(?:{ending})$", becomes, head, count=1) + of + rest
    return head + ("s" if re.search("[a-rt-z]$", head) else "") + of + rest


def ware_product(good: str) -> Product:
    tables = (locales.table("goods.other_names", language) for language in locales.languages())
    others = (name for table in tables for name in table.get(good, ()))
    return Product(good, (good, good_name(good, "zh"), *others), WARES[good].food)


def shop_product(good: Good) -> Product:
    """Goods of one name are one thing, so the shop's bread is the town's."""
    id = good.name.casefold()
    ware = ware_product(id) if id in WARES else Product(id, (), False)
    return Product(id, tuple(dict.fromkeys((good.name, *good.aliases, *ware.names))), good.food or ware.food)


def catalogue(connection: Connection, product: Product) -> None:
    store.set_mark(connection, _CATALOGUE, product.id, json.dumps({"names": product.names, "food": product.food}))


def product_of(connection: Connection, id: str) -> Product:
    if described := store.mark(connection, _CATALOGUE, id):
        fields = json.loads(described)
        return Product(id, tuple(fields["names"]), fields["food"])
    return ware_product(id) if id in WARES else Product(id, (id,), False)


def bag_of(connection: Connection, account: str) -> dict[Product, int]:
    return {product_of(connection, id): amount for id, amount in holdings(connection, account).items() if id != CREDITS}
