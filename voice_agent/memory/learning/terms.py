"""The words of a text that carry its meaning, for comparing one text with another."""

import re

from voice_agent.language import HAN
from voice_agent.memory.subjects import names_and_numbers
from voice_agent.nlu.numbers import SMALL
from voice_agent.storage.terms import without_ending

_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_FUNCTION_WORDS = frozenset(
    """a an the and or but so if then than as of at by for from in into on onto to up out off over with without about
    i me my mine myself we us our you your yours he him his she her it its they them their theirs themselves this that
    these those there here who whom what which when where why how am is are was were be been being do does did done
    have has had having will would shall should can could may might must not no nor never just very really too also
    quite some any all both each more most much many such same other now again still yet ever only even because
    while s t m d ll re ve don doesn didn isn aren wasn weren won cannot couldn wouldn haven hasn get got gonna
    thing things stuff something anything everything""".split()  # noqa: SIM905
) | frozenset(
    "的了着过是在我你您他她它们这那个些一也都就还很太啊呀吧呢吗嘛哦嗯啦和与跟及把被给对为有不没别么什得地之而且但自己"
)
_DIGITS = {word: str(number) for number, word in enumerate(SMALL[:13])}
_SENTENCE = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|St)\.|\.(?=\w)|[^.!?\n。！？])+[.!?。！？]*")


def terms(text: str) -> set[str]:
    """English stems, numbers, and single Chinese characters, since Chinese marks no ends of words."""
    return {_term(word) for word in _WORD.findall(text.casefold()) if word not in _FUNCTION_WORDS}


def particulars(text: str) -> set[str]:
    """The terms that no paraphrase changes: numbers, and names in Latin letters."""
    return terms(names_and_numbers(text))


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text) if _WORD.search(sentence)]


def length(text: str) -> int:
    """In words, with each Chinese character as one."""
    return len(_units(text))


def shorten(text: str, most: int) -> str:
    """To `most` words or Chinese characters, and ten letters for each, which bounds a text with no spaces."""
    units = _units(text)
    end = min(units[most - 1].end() if len(units) > most else len(text), 10 * most)
    return text if end == len(text) else text[:end].rstrip(" ,;:，、") + "…"


def _units(text: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"[{HAN}]|[^\W_{HAN}][^\s{HAN}]*", text))


def _term(word: str) -> str:
    if word in _DIGITS or word[0].isdigit():
        return _DIGITS.get(word) or re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word)
    return without_ending(word)
