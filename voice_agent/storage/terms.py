"""Text as the terms that it is indexed and searched by: English stems, and Chinese characters and pairs of them."""

import re
import unicodedata
from collections.abc import Callable
from enum import IntFlag
from functools import cache, lru_cache

import Stemmer

from voice_agent.language import HAN, has_han

# Raise it when the terms or traits of a text change: the index is then made again.
VERSION = 1
MAX_WORD_CHARACTERS = 40

_UNSPACED = f"{HAN}\u3040-\u30ff"
_RUNS = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_CLITICS = re.compile(r"\b(?:can|won|ain)['’]t\b|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b", re.ASCII)
# The forms that a stemmer cannot join, each after its base.
_IRREGULAR = """
go:went:gone:goes buy:bought take:took:taken make:made meet:met see:saw:seen get:got:gotten give:gave:given
find:found feel:felt tell:told say:said think:thought bring:brought teach:taught catch:caught run:ran win:won lose:lost
write:wrote:written eat:ate:eaten drink:drank:drunk drive:drove:driven ride:rode:ridden fly:flew:flown swim:swam
sing:sang:sung draw:drew:drawn grow:grew:grown know:knew:known throw:threw:thrown begin:began:begun break:broke:broken
choose:chose:chosen speak:spoke:spoken wear:wore:worn build:built send:sent spend:spent keep:kept sleep:slept
hold:held sell:sold pay:paid hear:heard come:came become:became fall:fell:fallen forget:forgot:forgotten lead:led
fight:fought feed:fed sit:sat stand:stood steal:stole:stolen wake:woke:woken shoot:shot learn:learnt dream:dreamt
child:children:kid:kids person:people man:men woman:women foot:feet tooth:teeth mouse:mice wife:wives
mother:mom:mum:moms:mommy:mummy father:dad:dads:daddy grandmother:grandma:granny grandfather:grandpa:grandad
favorite:favourite:favourites:fave:fav color:colour:colours photo:pic:pics:picture:pictures:photograph
"""
_BASES = {form: forms[0] for forms in (entry.split(":") for entry in _IRREGULAR.split()) for form in forms[1:]}
_WHEN = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|recently|(mon|tues|wednes|thurs|fri|satur|sun)day|(19|20)\d\d|"
    r"(last|next|this|past) (night|week|weekend|month|year|summer|winter|spring|fall|autumn|mon|tues?|wed|thu|fri|sat)|"
    r"the other day|(weeks|months|years))\b|"
    r"[昨今明前后去][天晚年]|[上下这]个?[周月]|星期|周[一二三四五六日末]|月.{1,3}[日号]"
)
_SELF = re.compile(r"\b(i|my|me|we|our)\b|我")
_PLANS = re.compile(
    r"\b(plan(s|ning)?|gonna|intend|booked|tomorrow|next (week|month|year|\w+day)|(i|we)(['’]ll| will)|"
    r"(am|are|['’]m|['’]re) (going|flying|moving|visiting|meeting|leaving|starting))\b|"
    r"打算|计划|准备|要去|安排|约了|[明后][天年]|下个?[周月星]"
)


class Trait(IntFlag):
    ASKS = 1  # it ends in a question
    TELLS_WHEN = 2
    PERSONAL = 4  # it is in the first person
    PLANS = 8


def fold(text: str) -> str:
    """In lower case, without accents or wide forms, and in simplified characters."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    return _simplifier()(text.replace("\0", " ")) if has_han(text) else text


def runs(text: str) -> list[tuple[str, str]]:
    """Each is a run of Chinese or a word of another language, and the other of the two is empty."""
    return _RUNS.findall(_CLITICS.sub("", fold(text)))


def terms(text: str) -> list[str]:
    found: list[str] = []
    for chinese, word in runs(text):
        found += [*chinese, *pairs(chinese)] if chinese else [stem(word)]
    return found


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return without_ending(_BASES.get(word, word))


def without_ending(word: str) -> str:
    """Snowball's stem, which leaves an irregular form such as "went" apart from its base."""
    # A stemmer holds the word that it is working on, so threads cannot share one.
    return str(Stemmer.Stemmer("english", 0).stemWord(word[:MAX_WORD_CHARACTERS]))


def traits(text: str) -> int:
    folded = fold(text)
    asks = "?" in folded[-len(folded) // 2 :] or folded.rstrip("。. ").endswith(("吗", "呢"))
    patterns = {Trait.TELLS_WHEN: _WHEN, Trait.PERSONAL: _SELF, Trait.PLANS: _PLANS}
    return Trait.ASKS * asks + sum(trait for trait, pattern in patterns.items() if pattern.search(folded))


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert
