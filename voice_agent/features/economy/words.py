"""Reading amounts and goods in plain words, as Whisper writes them. No I/O."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from voice_agent.features.economy.goods import Product, plural
from voice_agent.language import HAN, close_up, has_han
from voice_agent.nlu.numbers import SMALL, TENS, number_of

Order = dict[str, int | None]  # amounts by good; None where none was said

_WHOLE = {"half a dozen": 6, "a couple": 2, "couple": 2, "a pair": 2, "another": 1, "an": 1, "a": 1}
_MISHEARD = {"won": 1, "to": 2, "too": 2, "tree": 3, "free": 3, "for": 4, "fore": 4, "ate": 8}
_WORD = f"(?:{'|'.join(sorted((*SMALL, *TENS, 'hundred', 'thousand', 'dozen'), key=len, reverse=True))})"
NUMBER = (
    rf"(?:\d{{1,9}}(?: \d{{3}})?|(?:an? )?{_WORD}(?: (?:and )?{_WORD}){{0,4}}"
    rf"|[零一二两俩仨三四五六七八九十百千]{{1,7}}打?)"
)
_AMOUNT = re.compile(rf"(?:{NUMBER}|{'|'.join((*_WHOLE, *_MISHEARD))})(?![a-z0-9]) ?")
_BEFORE = re.compile(
    r"(?:(?:and|plus|also|the|your|my|some|that|this|those|these|just)\b ?|还有|还要|再来|再加|以及|你的|[和跟加那这])*"
)
_MEASURE = re.compile(
    r"(?:(?:of|more|the|your|those|these|nice|fresh|little|x)\b ?|[a-z]+ of\b ?"
    r"|[个根支块条份袋捆包盒只件杯瓶张把点些儿的])*"
)
# Characters that Whisper takes for one another, in the names of the bundled goods.
_ALIKE = str.maketrans("腊辣拉竹主逐峰风封密秘维为金斤勋薰", "蜡蜡蜡烛烛烛蜂蜂蜂蜜蜜围围巾巾熏熏")
_LIKENESS = 0.75
_MOST_NAME_WORDS = 12
_MOST_CHARACTERS = 120


def tight(plain: str) -> str:
    """Without the spaces that punctuation left beside Chinese, and with full-width digits as plain ones."""
    return close_up(unicodedata.normalize("NFKC", plain))


def value_of(text: str) -> int:
    """The value of what `NUMBER` matched."""
    # "1,000" has lost its comma by now.
    return round(number_of(text.replace(" ", "") if text[0].isdigit() else text))


def amount_in(text: str) -> int | None:
    """The amount, if that is all there is: "two", "a couple of them", "三个"."""
    found = _AMOUNT.match(text)
    rest = (
        re.fullmatch(
            r"(?:more ?)?(?:of (?:them|those|these)|loa(?:f|ves))?|[个根支块条份袋捆包盒只件]?", text[found.end() :]
        )
        if found
        else None
    )
    return _value(found[0]) if found and rest else None


def order_in(text: str, products: Iterable[Product]) -> Order | None:
    """None unless all of the text is goods and their amounts: "two candles and a loaf of bread"."""
    if len(text) > _MOST_CHARACTERS:
        return None
    names = _names(tuple(products))
    order: Order = {}
    while text:
        if not (found := _item(text, names)):
            return None
        good, amount, text = found
        order[good] = (order[good] or 1) + (amount or 1) if good in order else amount
    return order or None


def mentioned(text: str, products: Iterable[Product]) -> list[str]:
    """The goods that are named anywhere in it, exactly."""
    text = text.casefold()
    found = (good for name, good in _names(tuple(products)).items() if name in text.replace(" ", ""))
    return list(dict.fromkeys(found))


def _value(words: str) -> int:
    words = words.strip()
    return (_WHOLE | _MISHEARD).get(words) or value_of(words)


def _item(text: str, names: dict[str, str]) -> tuple[str, int | None, str] | None:
    """The first good, its amount and the rest. A name may itself begin like an amount, as 三明治 does."""
    bare = _after(_BEFORE, text)
    counted = _AMOUNT.match(bare)
    amount, measured = (_value(counted[0]), bare[counted.end() :]) if counted else (None, bare)
    readings = [(None, text), (None, bare), (amount, measured), (amount, _after(_MEASURE, measured))]
    if counted and has_han(measured[:1]):
        readings.append((amount, measured[1:]))
    best, likeness = None, _LIKENESS - 1e-9
    for count, rest in readings:
        ends = [word.end() for word in re.finditer(f"[{HAN}]|[^ {HAN}]+", rest)][:_MOST_NAME_WORDS]
        for end in reversed(ends):
            # "Loaves of bread" is read by its last word.
            if rest[end:].startswith(" of "):
                continue
            good, alike = _nearest(rest[:end].replace(" ", "").translate(_ALIKE), names)
            if alike > likeness:
                best, likeness = (good, count, rest[end:].strip()), alike
    return best


def _after(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub("", text, count=1)


def _nearest(heard: str, names: dict[str, str]) -> tuple[str, float]:
    if heard in names:
        return names[heard], 1.0
    best = "", 0.0
    # Shorter words are too like too many others.
    for name, good in names.items() if len(heard) > (2 if has_han(heard) else 5) else ():
        if has_han(name):
            wrong = sum(a != b for a, b in zip(heard, name, strict=True)) if len(heard) == len(name) else 2
            alike = _LIKENESS if wrong == 1 else 0
        else:
            near = heard[0] == name[0] and abs(len(heard) - len(name)) < 3
            alike = SequenceMatcher(None, heard, name).ratio() if near else 0
        best = (good, alike) if alike > best[1] else best
    return best


@lru_cache(32)
def _names(products: tuple[Product, ...]) -> dict[str, str]:
    """Goods by what they may be called, without spaces. A name's end will do, where no other has it: "cake"."""
    whole: dict[str, str] = {}
    ends: dict[str, set[str]] = {}
    for product in products:
        for name in product.names:
            words = re.sub(r"[^\w']+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()
            for form in (words, plural(words), f"{words}s"):
                whole.setdefault(form.replace(" ", "").translate(_ALIKE), product.id)
                end = words[-2:] if has_han(words) else form.rpartition(" ")[2]
                ends.setdefault(end.translate(_ALIKE), set()).add(product.id)
            if words[-1:] in ("茶", "酒", "糖"):
                ends.setdefault(words[-1], set()).add(product.id)
    names = {end: next(iter(goods)) for end, goods in ends.items() if len(goods) == 1} | whole
    return {name: good for name, good in names.items() if name}
