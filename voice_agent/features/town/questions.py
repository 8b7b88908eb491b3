"""What a user's words ask about a resident's life, if anything. No I/O."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal

from voice_agent.features.town.world import World
from voice_agent.language import has_han
from voice_agent.memory.periods import find_periods
from voice_agent.memory.query import read_query
from voice_agent.storage.terms import fold, terms

Subject = Literal["day", "now", "plans", "weather", "neighbour", "topic"]
_READ = 400  # characters from the end of a message, where its question usually is
_MOST_TERMS = 16
_YOU = "(?:you|u|ya)"
_END = (
    r"(?=\W*$|\s*[?.,!]| (?:today|yesterday|this|last|on|all|lately|recently|so far|since|while|then|in town|there)\b)"
)
_DOING = "(?:干|做|忙|玩)了?点?些?(?:什么|啥|嘛|吗)(?![^\\W了呢啊呀啦吗事去的哦来好有])"
_LATER = r"(?:later|tonight|tomorrow|next|this (?:afternoon|evening))"
_SUBJECTS: dict[Subject, str] = {
    "plans": rf"\b(?:what(?: are|'re| is|'s) your plans?|(?:do|have) {_YOU} (?:have |got )?(?:any )?plans"
    rf"|what (?:will {_YOU}|are {_YOU} (?:going|planning) to) do){_END}"
    rf"|(?:\byour|^any) plans? (?:for )?(?:today|{_LATER})"
    rf"|\bwhat (?:are {_YOU} (?:doing|up to)|(?:will {_YOU}|are {_YOU} going to) do) {_LATER}"
    rf"|你[^我，。]{{0,5}}(?:(?:打算|准备|要|接下来|[待等一]会儿?|今晚|明天)去?{_DOING}"
    r"|(?:什么|啥)(?:安排|计划|打算))",
    "now": rf"\b(?:what(?: are|'re) {_YOU} (?:doing|up to)|where are {_YOU})(?: (?:right )?now| at the moment)?\W*$"
    rf"|(?:^|你(?:现在|这会儿)?)(?:正?在{_DOING}|在哪[儿里]?[呢啊呀]?\W*$)|^你?{_DOING}呢",
    "day": rf"\bwhat(?:'d| did| have|'ve| were| are| else did) {_YOU} (?:been )?(?:do|done|doing|up to|get up to){_END}"
    r"|\b(?:how(?:'s| is| was| has| did| were)|about|tell me) your (?:day|morning|afternoon|evening|week|weekend)\b"
    rf"|\bwhat(?:'s| is) (?:new|been happening|going on in town|the gossip)(?: with {_YOU}| in town)?{_END}"
    r"|\b(?:any (?:gossip|news (?:from|in) (?:the )?town)|what(?: happened|(?: is|'s) happening) in (?:the )?town)"
    rf"|\b(?:what happened|anything(?: \w+)? happen(?:ed)?)(?: to {_YOU})? (?:today|yesterday|in (?:the )?town)\W*$"
    rf"|\bdid {_YOU} (?:do|get up to) anything\b|\b(?:tell me|about) what {_YOU} (?:did|got up to){_END}"
    rf"|\b(?:where (?:did {_YOU} go|have {_YOU} been)|(?:did {_YOU} have|have {_YOU} had) a \w+ day){_END}"
    rf"|(?:你|^(?=[今昨前]天|最近))[^我他她，。能会想以要喜是]{{0,6}}"
    rf"(?:{_DOING}|过得(?:怎么样|如何|好|开心|咋样)|去了?哪[儿里]?了?\W*$)|你[今昨]天(?:怎么样|如何|忙不忙|忙吗)"
    r"|(?:什么|啥)新鲜事|镇[上里].{0,4}(?:发生|怎么样|有什么|有啥)|你.{0,4}的一天|^[今昨]天.{0,2}发生了?(?:什么|啥)",
    "weather": r"\bweather (?:like )?(?:there|where you|in (?:the |your )?town)|(?:你那[里儿边]|镇[上里]).{0,4}天气",
}
_OF_YOU = re.compile(r"\b(?:your?|happened|hear|heard|town)\b|你|听说|镇|怎么回事|发生")
_ASKS = re.compile(r"\b(?:tell me|heard?)\b|听说|[讲说][讲说]|怎么样|没有?\W*$")
# They are in many questions, and say nothing of the subject.
_GENERAL = """
see hear go get find town true story really thing anyone anybody someone there news day like think lately recently
early earlier turn come make take 听说 看到 看见 回事 镇上 事 后来 怎样 真 做 干 讲 只 条 件 样 最近
"""
_WHERE = re.compile(r"\bwhere(?:'s| is)\b|\b(?:up to|doing)\W*$|在哪|在[干做忙]")


@dataclass(frozen=True)
class LifeQuestion:
    subject: Subject
    language: str
    periods: tuple[tuple[datetime, datetime], ...] = ()
    neighbour: str | None = None
    topics: frozenset[str] = frozenset()
    of_its_past: bool = False  # it plainly asks what happened to the resident, or in town
    plain: bool = False  # the message is that question and little else
    tomorrow: bool = False
    where: bool = False  # the neighbour is now


def parse_question(text: str, world: World, resident: str, now: datetime) -> LifeQuestion | None:
    """`now` is the town's."""
    folded, language = fold(text[-_READ:]).replace("’", "'"), "zh" if has_han(text) else "en"
    aware = now.replace(tzinfo=world.zone)
    named = {id: _named(member.persona.names, folded) for id, member in world.members.items()}
    neighbour = next((id for id, name in named.items() if name and id != resident), None)
    if own := named.get(resident):
        folded = folded.replace(own, "").strip(" ,，")
    dated = re.sub(
        r"\byour (week(?:end)?)\b", lambda it: "the past week" if it[1] == "week" else "last weekend", folded
    )
    spans = [
        (datetime.fromtimestamp(start, world.zone), datetime.fromtimestamp(end, world.zone))
        for start, end in find_periods(dated, aware)[0]
        if start <= aware.timestamp()
    ]
    periods = tuple((start.replace(tzinfo=None), end.replace(tzinfo=None)) for start, end in spans)[:1]
    for subject, pattern in _SUBJECTS.items():
        if not neighbour and (match := re.search(pattern, folded)):
            plain = len(folded) - len(match[0]) <= (8 if language == "zh" else 24)
            return LifeQuestion(
                subject, language, periods, plain=plain, tomorrow=bool(re.search("tomorrow|明天", folded))
            )
    query = read_query(folded.replace(named[neighbour] or "", " ") if neighbour else folded, aware)
    asks, of_you = query.asks or bool(_ASKS.search(folded)), bool(_OF_YOU.search(folded))
    if not asks or (query.of_user and not of_you and "tell me" not in folded and not neighbour):
        return None
    topics = frozenset(sorted(query.topics - _general())[:_MOST_TERMS])
    past = of_you and (query.of_the_past or bool(periods) or bool(re.search(r"\bseen\b|听说|[到见]|回事", folded)))
    short = len(folded) <= (20 if language == "zh" else 60)
    if neighbour:
        where = not periods and bool(_WHERE.search(folded))
        plain = short and (past or where) and len(_units(topics)) <= 1
        return LifeQuestion("neighbour", language, periods, neighbour, topics, past, plain, where=where)
    return LifeQuestion("topic", language, periods, None, topics, past, short and past) if topics else None


def overlap(topics: Collection[str], found: Collection[str]) -> float:
    """The share of the question's words that are there. A Chinese character counts only within a pair that is."""
    units = _units(topics)
    shared = {term for term in topics if term in found}
    paired = {each for term in shared if has_han(term) and len(term) > 1 for each in term}
    met = {term for term in units & shared if not has_han(term) or term in paired or len(units) == 1}
    return len(met) / len(units) if units else 0


def _units(topics: Collection[str]) -> set[str]:
    return {term for term in topics if len(term) == 1 or not has_han(term)}


def _named(names: Collection[str], folded: str) -> str | None:
    longest_first = sorted(map(fold, names), key=len, reverse=True)
    return next((name for name in longest_first if re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", folded)), None)


@cache
def _general() -> frozenset[str]:
    return frozenset(terms(_GENERAL))
