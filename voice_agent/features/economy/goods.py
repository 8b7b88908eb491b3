"""What the town makes, trades and builds, and what those things are called."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from voice_agent.nlu.numbers import chinese_count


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
