"""Whatever can be in a user's bag: the town's wares and the shops' goods, with their names in both languages."""

import json
import re
from dataclasses import dataclass

from sqlalchemy import Connection

from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.goods import WARES, counted, good_name
from voice_agent.features.economy.ledger import CREDITS, holdings
from voice_agent.language import has_han
from voice_agent.nlu.numbers import chinese_count
from voice_agent.persona.model import Good

# Its marks describe each good that was ever sold, so that a bag still makes sense after the shop has gone.
_CATALOGUE = "town:catalogue"
# Other words for the wares, and what Whisper writes for them.
_OTHER_NAMES = {
    "wheat": ("weet", "weed", "week", "sheaf", "麦子"),
    "flour": ("flower",),
    "bread": ("loaf", "bred", "brad"),
    "wood": ("would", "plank", "log", "timber", "木头", "木板", "木柴"),
    "stone": ("rock", "石头", "石材"),
}


@dataclass(frozen=True)
class Thing:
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


def ware_thing(good: str) -> Thing:
    return Thing(good, (good, good_name(good, "zh"), *_OTHER_NAMES.get(good, ())), WARES[good].food)


def shop_thing(good: Good) -> Thing:
    """Goods of one name are one thing, so the shop's bread is the town's."""
    id = good.name.casefold()
    ware = ware_thing(id) if id in WARES else Thing(id, (), False)
    return Thing(id, tuple(dict.fromkeys((good.name, *good.aliases, *ware.names))), good.food or ware.food)


def catalogue(connection: Connection, thing: Thing) -> None:
    store.set_mark(connection, _CATALOGUE, thing.id, json.dumps({"names": thing.names, "food": thing.food}))


def thing_of(connection: Connection, id: str) -> Thing:
    if described := store.mark(connection, _CATALOGUE, id):
        fields = json.loads(described)
        return Thing(id, tuple(fields["names"]), fields["food"])
    return ware_thing(id) if id in WARES else Thing(id, (id,), False)


def bag_of(connection: Connection, account: str) -> dict[Thing, int]:
    return {thing_of(connection, id): amount for id, amount in holdings(connection, account).items() if id != CREDITS}
