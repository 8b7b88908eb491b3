"""What an utterance is about: its terms, the times that it names, and what sort of question it is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from tts.clause import guess_language, scripts_of
from tts.languages import LANGUAGES
from voice_agent import locales
from voice_agent.memory.periods import Period, find_last_time, find_periods
from voice_agent.storage.terms import fold, pairs, runs, stem, terms

MAX_TERMS = 48  # the last ones of a long message, where its question usually is
CHARACTER_WEIGHT = 0.6  # of a Chinese character beside a pair of them
SMALL_TALK_WEIGHT = 0.5

_FUNCTION_WORDS = """
a about after again all also am an and any anything are as at be because been before being both but by can could did do
does doing done during each ever for from had has have having he her here hers herself him himself his how i if in into
is it its just many may me might mine more most much must my myself no not now of off on once one only or other our ours
out over own same shall she should so some something such than that the their theirs them then there these they this
those through to too until up us very was we were what when where which while who whom whose why will with would yet you
your yours kind kinds type types sort likely please um uh oh hmm
remember recall remind mention mentioned say said saying tell told talk talked talking discuss discussed chat chatted
speak spoke ask asked know happen happened
"""
# These say nothing of the past unless the utterance does.
_SMALL_TALK = """
hello hi hey bye goodbye goodnight good morning afternoon evening night thanks thank ok okay yes yeah yep nope sure fine
great nice cool awesome wow haha lol right really well sorry welcome see later soon day time go going get let think want
need feel sound mean joke story funny fun interesting another else thing stuff bit little lot new help stop wait
continue maybe alright like make give try come back way still never mind
"""
_CHINESE_FUNCTION_WORDS = re.compile(
    "什么时候|为什么|怎么样|什么样|是不是|有没有|记不记得|还记得|记得|告诉|提到|提过|说过|说了|聊过|聊了|聊到|聊天|讨论|"
    "什么|怎么|哪里|哪儿|哪个|哪些|多少|我们|你们|他们|咱们|这个|那个|一下|一个|一些|来着|事情|可以|知道|之前|以前|现在|时候|发生"
)
_CHINESE_SMALL_TALK = re.compile(
    "[你您]好|早上好|中午好|下午好|晚上好|早安|晚安|再见|拜拜|谢谢|没关系|对不起|不客气|好的|好吧|好啊|没事|哈+|嗯+|"
    "[讲说]一?个?(?:笑话|故事)|真的|不错|太好|太棒|继续|等等|在吗|有意思|明白|最近"
)
_CHINESE_FUNCTION_CHARACTERS = frozenset(
    "的了吗呢吧啊呀哦嘛我你您他她它是在有和跟与就都也还又很太不没这那哪谁啥几个些过着给把被说聊要会能再么得地去来"
)
_PLEASANTRIES = re.compile(
    r"\b((love|miss|missed) you|how (was|is|did) your (day|night|week|weekend)|(sweet|kind) of you)\b|[爱想]你"
)
_QUESTION = re.compile(
    r"\?|^\W*(what|when|where|who|which|why|how|did|do|does|have|was|were|is|are|can|could)\b|"
    r"\b(remind me|tell me (what|when|where|who|about))\b|什么|[吗呢哪谁啥几]|多少|怎么"
)
_OF_THE_PAST = re.compile(
    r"\b(did|was|were|had|remember|recall|remind me|said|told|mentioned|talked|discussed|happened|again)\b|"
    r"记得|记不|[说聊提做吃去][过了的到]|聊|来着|[之以]前|发生|[了过]什么|干[嘛啥]|了\?"
)
_WHEN = re.compile(
    r"\b(when|how long|(what|which) (year|month|day|date|time))\b|什么时候|哪[一]?[天年]|几[号月点]|多久"
)
_PLANS = re.compile(
    r"\b(plan(s|ned|ning)?|(am i|i was|was i|i['’]m|are we) (going|doing)|coming up)\b|打算|计划|安排|要[去做干]"
)
_OF_PERSONA = re.compile(
    r"\b(did you|you (say|said|told|promised|suggested|recommended|mentioned))\b|你[^我记]{0,4}(说|推荐|答应|建议|告诉)"
)
_OF_USER = re.compile(r"\b(i|my|mine)\b|我(?!们)")


@dataclass(frozen=True)
class Query:
    text: str  # without the speakers' names, which are in every greeting and say nothing of the subject
    speakers: tuple[str, ...]  # those that it names
    terms: dict[str, float]  # with their weights
    topics: frozenset[str]  # the terms that can make a memory relevant
    every_term: frozenset[str]
    periods: tuple[Period, ...]
    last_time: bool  # it speaks of the previous conversation
    asks: bool
    of_the_past: bool
    asks_when: bool
    asks_plans: bool
    of_user: bool
    of_persona: bool


def read_query(text: str, now: datetime, known_speakers: Iterable[str] = ()) -> Query:
    speakers, nameless = [], text
    for name in known_speakers:
        if name.casefold() in text.casefold():
            nameless, count = re.subn(rf"(?<![a-z]){re.escape(name)}(?:['’]s)?(?![a-z])", "", nameless, flags=re.I)
            speakers += [name] * bool(count)
    text = nameless if runs(nameless) else text
    folded = fold(text)
    periods, rest = find_periods(folded, now)
    last_time, rest = find_last_time(rest)
    asks, of_persona = bool(_QUESTION.search(folded)), bool(_OF_PERSONA.search(folded))
    bygone = last_time or any(end <= now.timestamp() for _, end in periods)
    of_the_past = (asks and (bygone or bool(_OF_THE_PAST.search(folded)))) or "remember" in folded or "记得" in folded
    if (language := guess_language(text)) not in locales.languages():
        asks = asks or _has(folded, "asking", language)
        of_the_past = of_the_past or (asks and _has(folded, "past", language))
        rest = _without_function_words(rest, language)
    rest = _PLEASANTRIES.sub(" ", rest)
    weights = dict(list(_weights(rest).items())[-MAX_TERMS:])
    topics = set(weights)
    if not of_the_past:
        serious = _serious(rest).keys()
        weights = {term: weight * (1 if term in serious else SMALL_TALK_WEIGHT) for term, weight in weights.items()}
        topics &= serious
    return Query(
        text=text,
        speakers=tuple(speakers),
        terms=weights,
        topics=frozenset(term for term in topics if not _CHINESE_FUNCTION_CHARACTERS & set(term)),
        every_term=frozenset(terms(text)),
        periods=tuple(periods),
        last_time=last_time,
        asks=asks,
        of_the_past=of_the_past,
        asks_when=bool(_WHEN.search(folded)),
        asks_plans=asks and bool(_PLANS.search(folded)),
        of_user=not of_persona and bool(_OF_USER.search(folded)),
        of_persona=of_persona,
    )


def _has(folded: str, name: str, language: str) -> bool:
    return any(re.search(fold(each), folded) for each in locales.section(language, "recall", "words").get(name, ()))


def _without_function_words(folded: str, language: str) -> str:
    """In a language other than English and Mandarin: its commonest words, and those that its `recall.toml` lists."""
    listed = locales.section(language, "recall", "words").get("function_words", ())
    if "CJK" in scripts_of(language):
        return re.sub("|".join(map(fold, listed)) or "(?!)", " ", folded)
    common = set(map(fold, [*listed, *(LANGUAGES[language].words if language in LANGUAGES else ())]))
    return re.sub(r"[^\s,.?!¿¡]+", lambda word: "" if word[0] in common else word[0], folded)


def topic_weights(folded: str) -> dict[str, float]:
    """The terms that say what a text is about."""
    return {term: weight for term, weight in _serious(folded).items() if not _CHINESE_FUNCTION_CHARACTERS & set(term)}


def _serious(folded: str) -> dict[str, float]:
    weights = _weights(_CHINESE_SMALL_TALK.sub(" ", folded))
    return {term: weight for term, weight in weights.items() if term not in _small_talk()}


def _weights(folded: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for chinese, word in runs(_CHINESE_FUNCTION_WORDS.sub(" ", folded)):
        if word and word not in _function_words():
            weights[stem(word)] = 1
        weights |= {each: CHARACTER_WEIGHT for each in chinese if each not in _CHINESE_FUNCTION_CHARACTERS}
        for pair in pairs(chinese):
            # A function character can be half of a word, as in 目的 and 过敏.
            if meaningful := sum(each not in _CHINESE_FUNCTION_CHARACTERS for each in pair):
                weights[pair] = 1 if meaningful == 2 else 0.3
    return weights


@cache
def _function_words() -> frozenset[str]:
    return frozenset(_FUNCTION_WORDS.split())


@cache
def _small_talk() -> frozenset[str]:
    return frozenset(map(stem, _SMALL_TALK.split()))
