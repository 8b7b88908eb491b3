"""Whether a source bears out what a model wrote about it.

The test compares words, so it costs no second call. It catches invention, a changed name or number, a lost negation,
and a question taken for a statement. It cannot catch the source's own words in a false arrangement.
"""

import re
from collections.abc import Sequence

from voice_agent.memory.learning.questions import is_question
from voice_agent.memory.learning.terms import particulars, sentences, terms

_LEAST_SHARE = 0.75  # of a claim's terms that must be in its source
# Words that a report adds to what it reports.
_REPORTING = terms(
    """user assistant person companion said says told tells mentioned mentions asked asks talked discussed shared noted
    explained replied plans planning intends wants decided promised agreed offered suggested called named currently
    recently"""
)
_CHINESE_REPORTING = re.compile(
    "用户|助手|对方|提到|表示|告诉|询问|聊到|谈到|计划|打算|准备|决定|答应|建议|名字|目前|最近|[说叫名]"
)
_NEGATION = re.compile(
    r"\b(?:not|never|no longer|cannot|hates?|dislikes?|quit|stopped)\b|n['’]t\b|不(?![错过少久])|没|讨厌|戒了",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:if|suppose|imagine|pretend|wish|kidding|joking)\b|如果|假如|要是|假装|开玩笑", re.IGNORECASE
)
_SOMEONE_ELSE = re.compile(
    r"(?:my|our) (?:\w+ )?(wife|husband|partner|mother|mum|mom|father|dad|sister|brother|son|daughter|friend|boss"
    r"|neighbou?r|colleague)\b|我的?(妈|爸|哥|姐|弟|妹|儿子|女儿|老婆|老公|朋友|同事|老板)",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,;，；]| but | and (?=I\b|they\b)|但是|不过")


def claimed(text: str) -> set[str]:
    return terms(_CHINESE_REPORTING.sub(" ", text)) - _REPORTING


def negative(text: str) -> bool:
    return bool(_NEGATION.search(text))


def grounded(claim: str, sources: Sequence[str], names: Sequence[str] = ()) -> bool:
    """Whether each clause is mostly from one source, so that no two remarks have been crossed."""
    known, speakers = list(map(terms, sources)), terms(" ".join(names))
    clauses = (claimed(each) - speakers for part in _CLAUSE_BREAK.split(claim) for each in part.split(" and "))
    return all(any(3 * len(wanted & each) >= 2 * len(wanted) for each in known) for wanted in clauses)


def supports(source: str, claim: str, names: Sequence[str] = ()) -> bool:
    """`names` are the speakers', which a claim may use though nobody said them."""
    known, speakers = terms(source), terms(" ".join(names))
    wanted = claimed(claim) - speakers
    if not wanted or len(wanted & known) < _LEAST_SHARE * len(wanted):
        return False
    if particulars(claim) - known - speakers - _REPORTING:
        return False
    clauses = [clause for sentence in sentences(source) for clause in _CLAUSE_BREAK.split(sentence)]
    return all(_same_polarity(part, clauses) for part in _CLAUSE_BREAK.split(claim))


def states(message: str, fact: str, names: Sequence[str] = ()) -> bool:
    """Whether a user's message asserts the fact: it does not merely ask it, suppose it, or tell it of another."""
    asserted = [each for each in sentences(message) if not is_question(each) and not _UNREAL.search(each)]
    if not supports(" ".join(asserted), fact, names):
        return False
    other = _SOMEONE_ELSE.match(max(asserted, key=lambda sentence: len(terms(sentence) & claimed(fact))))
    return not other or terms(other[1] or other[2]) <= terms(fact)


def _same_polarity(claim: str, clauses: Sequence[str]) -> bool:
    wanted = claimed(claim)
    overlaps = [len(terms(clause) & wanted) for clause in clauses]
    best = max(overlaps, default=0)
    nearest = [clause for clause, overlap in zip(clauses, overlaps, strict=True) if overlap == best]
    return not best or any(bool(_NEGATION.search(each)) == bool(_NEGATION.search(claim)) for each in nearest)
