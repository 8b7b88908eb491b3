"""Reading goods and their amounts in a sentence. No I/O."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from voice_agent import locales
from voice_agent.features.economy.goods import Product, plural
from voice_agent.language import has_han
from voice_agent.nlu.names import Named, names_in
from voice_agent.nlu.numbers import NUMBER, SMALL, numbers_in
from voice_agent.nlu.sounds import likeness
from voice_agent.nlu.words import any_of, has, pattern, tokens, trimmed, without

Order = dict[str, int | None]  # amounts by good; None where none was said

MOST_CHARACTERS = 200  # a longer sentence is no order
_MOST_MISHEARD = 3  # words; comparing more by sound would delay every turn
_FILLING = ("goods.measures", "goods.joiners", "speech.openings", "speech.closings")


@dataclass(frozen=True)
class GoodsSaid:
    order: Order
    rest: str  # the other words
    unknown: str  # those of them that no word list accounts for
    sure: bool = True  # or a name was only near in sound

    @property
    def filled(self) -> dict[str, int]:
        return {good: 1 if amount is None else amount for good, amount in self.order.items()}


def goods_in(text: str, products: Iterable[Product], known: Sequence[str] = ()) -> GoodsSaid:
    """`known` names the word lists of what else may be said."""
    text, names = unicodedata.normalize("NFKC", text), _spellings(tuple(products))
    if len(text) > MOST_CHARACTERS:
        return GoodsSaid({}, text, text)
    exact = names_in(text, names, by_sound=False)
    found = _read(text, exact, known)
    if not (near := _misheard(text, found.unknown, names, exact)):
        return found
    apart = [name for name in exact if all(name.end <= each.start or each.end <= name.start for each in near)]
    again = _read(text, sorted([*apart, *near], key=lambda name: name.start), known)
    return again if len(again.unknown) < len(found.unknown) else found


def amount_in(text: str, known: Sequence[str] = ()) -> int | None:
    """The amount, if that is all there is: "two", "a couple of them", "三个"."""
    amount, rest = _amount_at_end(trimmed(text, (), (*known, *_FILLING)), ())
    return None if without(rest, *known, *_FILLING) else amount


def sounds_like(heard: str, *keys: str) -> bool:
    """Whether these few words could be a mishearing of a phrase in the word lists."""
    phrases = (phrase for key in keys for phrase in locales.words(key) if has_han(phrase) == has_han(heard))
    return 0 < len(tokens(heard)) <= _MOST_MISHEARD and any(likeness(phrase, heard) for phrase in phrases)


def mentioned(text: str, products: Iterable[Product]) -> list[str]:
    """The goods that are named anywhere in it, exactly."""
    names = _spellings(tuple(products))
    return [good for good, spellings in names.items() if re.search(any_of(spellings), text, re.IGNORECASE)]


def _misheard(
    text: str, unknown: str, names: Mapping[str, Sequence[str]], exact: Sequence[Named[str]]
) -> list[Named[str]]:
    """Names by sound, among the unknown words and their neighbours: "smoke tea" is more than its "tea"."""
    words, strange = tokens(text), {word[0] for word in tokens(re.sub(NUMBER, " ", unknown, flags=re.I))}
    odd = [index for index, word in enumerate(words) if word[0] in strange]
    if not odd or odd[-1] - odd[0] >= _MOST_MISHEARD:
        return []
    start, end = words[max(odd[0] - 1, 0)].start(), words[min(odd[-1] + 1, len(words) - 1)].end()
    spelt = {text[name.start : name.end].casefold() for name in exact}
    others = {
        good: [each for each in spellings if has_han(each) == has_han(unknown) and each not in spelt and each[1:]]
        for good, spellings in names.items()
    }
    return names_in(" " * start + text[start:end], others)


def _read(text: str, names: Sequence[Named[str]], known: Sequence[str]) -> GoodsSaid:
    order: Order = {}
    rest: list[str] = []
    at = 0
    for name, following in zip(names, [*names[1:], None], strict=False):
        # "Loaves of bread" is read by its last word.
        if name.start < at or (following and text[name.end : following.start].strip() == "of"):
            continue
        amount, before = _amount_at_end(text[at : name.start], known)
        order[name.key] = (order[name.key] or 1) + (amount or 1) if name.key in order else amount
        rest, at = [*rest, before], name.end
    after = text[at:]
    if list(order.values()) == [None] and (late := amount_in(after, known)) is not None:  # "candles, two of them"
        order = dict.fromkeys(order, late)
        after = " ".join(each[0] for each in pattern(*known).finditer(after))
    others = " ".join([*rest, after])
    return GoodsSaid(order, others, without(others, *known, *_FILLING), all(name.sure for name in names))


def _amount_at_end(text: str, known: Sequence[str]) -> tuple[int | None, str]:
    """And what stands before it. The "for" that ends a `known` phrase, such as "how much for", is no four."""
    bare = trimmed(text, (), ("goods.measures",))
    # Anything can be a measure before "of", as in "three bags of".
    heads = [bare, bare.rpartition(" ")[0]] if re.search(r"\bof\b", text[len(bare) :]) else [bare]
    counts: dict[str, int] = locales.table("goods.counts")
    for head in heads:
        for count in re.finditer(f"{any_of(counts)}$", head, re.IGNORECASE):
            return counts[count[0].casefold()], head[: count.start()]
        for number in numbers_in(head):
            if number.end == len(head) and number.value == int(number.value):
                return int(number.value), head[: number.start]
    before, _, last = bare.rpartition(" ")
    spoken_for = any(each.end() == len(bare) for each in pattern(*known).finditer(bare) if " " in each[0])
    plain = has(last, *known, *_FILLING) and not has(last, "speech.links")
    if last.isascii() and not spoken_for and not plain:
        alike = max((likeness(word, last), value) for value, word in enumerate(SMALL[1:11], 1))
        if alike[0]:
            return alike[1], before
    return None, text


@lru_cache(32)
def _spellings(products: tuple[Product, ...]) -> Mapping[str, Sequence[str]]:
    """A name's end will do, where no other good has it: "cake"."""
    whole: dict[str, list[str]] = {product.id: [] for product in products}
    ends: dict[str, set[str]] = {}
    for product in products:
        for name in product.names:
            name = unicodedata.normalize("NFKC", name).casefold()
            whole[product.id] += [name, plural(name)]
            short = [name[-2:], name[-1:]] if has_han(name) else [name.rpartition(" ")[2]]
            for end in short:
                if len(end) > 1 or end in locales.words("goods.kinds"):
                    ends.setdefault(end, set()).add(product.id)
    taken = {name for names in whole.values() for name in names}
    for end, (good, *others) in ends.items():
        whole[good] += [] if others or end in taken else [end, plural(end)]
    return {good: list(dict.fromkeys(names)) for good, names in whole.items()}
