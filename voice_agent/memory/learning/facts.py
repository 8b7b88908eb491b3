"""Which of the user's sentences are kept as facts, word for word, and what each is about. No model and no I/O."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from voice_agent.language import has_han
from voice_agent.memory.learning.plans import plan_in
from voice_agent.memory.learning.questions import asserted, is_question, unannounced
from voice_agent.memory.learning.terms import length, sentences, terms
from voice_agent.memory.subjects import CHANGE, PLAN, SAFETY, STANDING, SUBJECTS
from voice_agent.nlu.words import has, pattern, trimmed
from voice_agent.storage.items import Aside, Item, Origin, Scope
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import Note
from voice_agent.storage.terms import fold

MOST_FACTS = 8  # from one message
FACT_WORDS = 60  # or Chinese characters; a longer sentence is remembered as a message only
ROLEPLAY_LASTS = timedelta(minutes=30)  # of silence
_CHARACTERS_READ = 4000
_IMPORTANCE = {SAFETY: 1.0, "name": 1.0, "home": 0.8, "work": 0.8, "partner": 0.7, CHANGE: 0.7, PLAN: 0.7}

_ACTION = re.compile(r"\*[^*]+\*|（[^（）]+）")  # acted, or a pressed button
_CITED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_NEW_CLAUSE = re.compile(r",? and (?=(?:I|[Mm]y|[Ww]e)\b)|[;；] ?|，(?=我)")
_TWO_PEOPLE = re.compile(r"(?!I\b)(?:\S+ ){1,3}and (?:I|my)\b")
_OWN_NAME = re.compile(r" ?(?:[A-Z][a-z]+(?: [A-Z][a-z]+)?|\w{2,3}(?<![的了a-z]))\s*(?:[,.!，。！]|$)")
_PLEASANTRIES = terms(
    """hi hello hey hiya morning afternoon evening night goodnight bye goodbye see later soon thanks thank welcome
    cheers please sorry yes yeah yep nope ok okay alright right sure fine good great nice cool lovely awesome well bad
    oh ah wow hmm um uh mm mhm ha haha lol huh going doing day today talk chat meet hear say said tell joke story funny
    sounds think know guess mean like love miss one another go come back wait stop continue weather sunny raining cold
    hot warm tired bored sleepy hungry busy little bit lot new nothing true interesting anyway let take care time"""
)
_CHINESE_PLEASANTRIES = re.compile(
    "早上|晚上|下午|中午|[早午晚]安|再见|拜拜|回头|谢谢|多谢|客气|对不起|抱歉|关系|没事|可以|知道|明白|不错|今天|最近|怎么样|天气"
    "|笑话|故事|继续|等等|无聊|意思|真的|有点|厉害|[好嗨喂哈嘿嘻哇哎唉呃噢行挺累困饿忙冷热讲说聊再来见早真棒]"
)
# A statement needs this many terms besides pleasantries. A Chinese word is about two.
_LEAST_TERMS, _LEAST_IN_A_QUESTION = 2, 4


def quotes_in(message: Message) -> list[Note]:
    """The statements that are likely to matter beyond the moment."""
    found = (fact(each, message, "quote") for each in statements(message.heard_text) if length(each) <= FACT_WORDS)
    kept = [note for note in found if note.subjects]
    most = sorted(kept, key=lambda note: -note.importance)[:MOST_FACTS]
    return [note for note in kept if note in most]


def fact(text: str, source: Message, origin: Origin, scope: Scope = "episodic", also: Sequence[str] = ()) -> Note:
    """`scope` is the least that it gets, and `also` are subjects that only its meaning shows.

    Those add no importance, so that a wrong guess never takes the place of a plain statement.
    """
    subjects, expires = classified(text, source.time)
    importance = max(_IMPORTANCE.get(each, 0.6) for each in ("", *subjects))
    subjects = tuple(sorted({*subjects, *also}))
    scope = scope_for(subjects, scope)
    return Note("fact", text, source.time, [source], scope, None, (), importance, origin, subjects, expires)


def classified(text: str, said: datetime) -> tuple[tuple[str, ...], datetime | None]:
    """A statement's subjects and, for a plan with a date, when it is over."""
    own = fold(_CITED.sub(" ", text))
    # Chinese leaves out the subject, and so may a fact that a model or a file gave.
    personal = has(own, "facts.oneself") or bool(re.match("the user|用户", own))
    found = {each for each in (SAFETY, CHANGE) if has(own, f"facts.{each}")}
    if personal or (has_han(own) and CHANGE in found):
        found |= {each for each in SUBJECTS if has(own, f"facts.{each}")}
    if (liking := pattern("facts.taste").search(own)) and pattern("facts.vague").match(own[liking.end() :].lstrip()):
        found.discard("taste")
    if any(_OWN_NAME.match(text, each.end()) for each in pattern("facts.introducing").finditer(text)):
        found |= {"name"} if _weight(own) else set()
    if any(_OWN_NAME.match(text, each.end()) for each in pattern("facts.staying").finditer(text)):
        found.add("home")
    if has(own, "facts.being") and _weight(own) and not found - {CHANGE}:
        found.add("work")
    coming = personal and has(own, "facts.ahead", "facts.plan") and not has(own, "facts.bygone")
    plan = plan_in(text, said) if coming and not found & {"dates", "name", SAFETY} and _weight(own) else None
    return tuple(sorted(found | ({PLAN} if plan else set()))), plan.over if plan else None


def scope_for(subjects: Sequence[str], least: Scope | None) -> Scope:
    if least == "general" or SAFETY in subjects or (STANDING.intersection(subjects) and PLAN not in subjects):
        return "general"
    return "scenario" if set(subjects) - {CHANGE} else least or "episodic"


def statements(text: str) -> Iterator[str]:
    """What a message asserts, without its questions, requests, suppositions and jokes."""
    if has(fold(text := text[:_CHARACTERS_READ]), "facts.joking") and len(sentences(text)) > 1:
        return
    for sentence in map(unannounced, sentences(_ACTION.sub("", text))):
        plain = trimmed(fold(sentence), ["speech.fillers"])
        if pattern("facts.requesting").match(plain):
            continue
        if has(plain, "facts.safety") and not pattern("facts.asking").match(plain):
            # Too much hangs on it to lose it to a question that follows with no full stop, or to an "if".
            if has(plain, "facts.oneself") or not is_question(sentence):
                yield sentence
        elif not has(plain, "facts.unreal", "facts.joking"):
            sentence = asserted(sentence)
            # A change is kept with all that was said of it, and "Tom and I" is not two clauses.
            whole = has(plain, "facts.change") or _TWO_PEOPLE.match(sentence)
            yield from filter(None, [sentence] if whole else _NEW_CLAUSE.split(sentence))


def fiction(message: Message, before: Item | None, playing: bool = False) -> Aside | None:
    """Whether a user's message is make-believe. `before` is their previous one, and `playing` is story mode."""
    text = fold(message.heard_text[:_CHARACTERS_READ])
    if has(text, "facts.in_earnest"):
        return None
    going_on = before and before.aside == "roleplay" and abs(message.time - before.time) < ROLEPLAY_LASTS
    return (
        "roleplay"
        if playing or going_on or has(text, "facts.roleplay")
        else "story"
        if has(text, "facts.story")
        else None
    )


def is_acted(text: str) -> bool:
    """Whether it has a stage direction, such as *bows*."""
    return bool(_ACTION.search(text))


def substance(text: str) -> list[str]:
    """The sentences of a user's message that are more than small talk, and so are worth a call to a model."""
    return [sentence for sentence in sentences(_ACTION.sub("", text)) if _says_something(sentence)]


def _says_something(sentence: str) -> bool:
    folded = fold(sentence)
    if is_question(sentence):
        return _weight(sentence) >= _LEAST_IN_A_QUESTION - has(folded, "facts.oneself")
    listed = has(folded, *(f"facts.{each}" for each in (SAFETY, CHANGE, *SUBJECTS)))
    return _weight(sentence) >= (0.5 if listed else _LEAST_TERMS)


def _weight(sentence: str) -> float:
    return sum(1 if term.isascii() else 0.5 for term in terms(_CHINESE_PLEASANTRIES.sub(" ", sentence)) - _PLEASANTRIES)
