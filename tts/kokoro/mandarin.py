"""Mandarin to Kokoro's symbols: words from jieba, pinyin from pypinyin, and an arrow after each vowel for its tone."""

import re
from functools import cache

import rjieba
from opencc import OpenCC
from pypinyin import Style, lazy_pinyin
from pypinyin.contrib.tone_convert import to_finals, to_initials


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


_INITIALS = _table("b=p p=pʰ d=t t=tʰ g=k k=kʰ h=x j=ʨ q=ʨʰ x=ɕ zh=ꭧ ch=ꭧʰ sh=ʂ r=ɻ z=ʦ c=ʦʰ")
# The tone goes in place of the star.
_FINALS = _table(
    "a=a* o=wo* e=ɤ* ê=ɛ* er=ɚ* ai=ai* ei=ei* ao=au* ou=ou* an=a*n en=ə*n ang=a*ŋ eng=ə*ŋ ong=ʊ*ŋ "
    "i=i* ia=ja* io=jɔ* ie=je* iao=jau* iou=jou* ian=jɛ*n in=i*n iang=ja*ŋ ing=i*ŋ iong=jʊ*ŋ "
    "u=u* ua=wa* uo=wo* uai=wai* uei=wei* uan=wa*n uen=wə*n uang=wa*ŋ ueng=wə*ŋ v=y* ve=ɥe* van=ɥɛ*n vn=y*n"
)
# Kokoro barely voices a lone nasal, so 嗯 is given a vowel.
_INTERJECTIONS = _table("o=ɔ* yo=jɔ* n=ə*n ng=ə*ŋ m=ə*m hm=hə*m hng=hə*ŋ")
_TONES = {"1": "→", "2": "↗", "3": "↓", "4": "↘", "5": ""}
_BUZZING = ("z", "c", "s", "zh", "ch", "sh", "r")
# As a word by itself, each is read otherwise than the dictionary's first reading.
_ALONE = {"地": "de5", "得": "de5", "长": "chang2", "谁": "shei2", "教": "jiao1", "哦": "o4", "诶": "ei2"}
_BEFORE_MUST = re.compile("(?:[我你您他她咱]们?|[还就也都可总])$")
_HAN = re.compile("[\u3007\u3400-\u9fff\U00020000-\U0002ebef]")


def mandarin(text: str) -> str:
    said, before = [], ""
    for word in rjieba.cut(_simplifier().convert(text)):
        if not _HAN.search(word):
            said.append(word)
        elif word == "得" and _BEFORE_MUST.search(before):
            said.append(_syllable("dei3"))
        else:
            found = lazy_pinyin(word, Style.TONE3, errors="ignore", neutral_tone_with_five=True)
            said.append("".join(map(_syllable, [_ALONE[word]] if word in _ALONE else found)))
        before = word
    return " ".join(said)


def _syllable(pinyin: str) -> str:
    letters, tone = pinyin[:-1], _TONES.get(pinyin[-1], "")
    if letters in _INTERJECTIONS:
        return _INTERJECTIONS[letters].replace("*", tone)
    initial, final = to_initials(letters), to_finals(letters)
    sound = "ɨ*" if final == "i" and initial in _BUZZING else _FINALS.get(final, "")
    return _INITIALS.get(initial, initial) + sound.replace("*", tone)


@cache
def _simplifier() -> OpenCC:
    """The dictionaries of words know only simplified characters."""
    return OpenCC("t2s")
