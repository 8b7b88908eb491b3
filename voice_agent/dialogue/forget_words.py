"""Reading what a request to forget is about. No I/O."""

import re
from functools import cache

from voice_agent.language import has_han, join_text
from voice_agent.nlu.words import PUNCTUATION, has, pattern, tokens, trimmed, without
from voice_agent.skills.api import Arguments

_MOST_CHARACTERS = 200  # a longer message is about something else
# They say who is to forget, or name what is offered in any case, and are no part of a topic.
_WIDENING = ("forget.everyone", "forget.with_belongings")
_CUES = ("forget.said", "forget.memory", "forget.all", "forget.pointers")
# An object that has no other words than these is about the conversation itself, and names no topic.
_NO_TOPIC = (
    *_CUES,
    *(f"forget.{each}" for each in ("before", "after", "nouns", "telling", "talk", "glue", "sitting", "latest")),
)


def scope_in(words: str, message: str) -> Arguments | None:
    """`scope` is last, conversation, today, everything, or topic with a `topic`.

    `otherwise` is the scope that is meant if nothing is stored about that topic.
    `words` are tidied, and `message` is all that was said.
    """
    if len(words) > _MOST_CHARACTERS:
        return None
    if has(words, *_WIDENING):
        words = without(words, *_WIDENING)
    if pattern("forget.off_the_record").fullmatch(words):
        return {"scope": "last"}
    if not (order := _order(words, message)):
        return None
    verb, what = order
    recent, what = has(what, "forget.just"), without(what, "forget.just", "forget.ever")
    whole = _scope_without_topic(verb, what, words, message, recent)
    if not (unknown := without(what, *_NO_TOPIC)):
        return whole
    tellings = list(pattern("forget.telling", "forget.said").finditer(what)) if has_han(what) else []
    # In Chinese a topic follows the clause that describes it, as in 我提过的那笔钱.
    named = what[tellings[-1].end() :] if tellings and without(what[tellings[-1].end() :], *_NO_TOPIC) else what
    topic = trimmed(named, (*_CUES, "forget.before"), (*_CUES, "forget.after"))
    cued = has(what, "forget.said", "forget.memory", "forget.of_me") or bool(tellings)
    removes = pattern("forget.removing").fullmatch(verb)
    if not topic or not (cued or (not removes and (has(what, "forget.all") or pattern("forget.own").match(topic)))):
        return None
    # A stray word, as in "that last remark" or "all that you hold on me", may be no topic at all.
    stray = len(tokens(unknown)) <= (2 if has_han(unknown) else 1) and not has(
        without(what, "forget.of_me"), "forget.about"
    )
    certain = has(what, "forget.of_me", "forget.latest") or recent
    return {"scope": "topic", "topic": topic} | ({"otherwise": whole["scope"]} if whole and stray and certain else {})


def _scope_without_topic(verb: str, what: str, words: str, message: str, recent: bool) -> Arguments | None:
    said, stored = has(what, "forget.said"), has(what, "forget.memory")
    removes = pattern("forget.removing").fullmatch(verb)
    of_me = has(what, "forget.of_me") or bool(pattern("forget.me").fullmatch(what))
    said = said or has(what, "forget.telling", "forget.talk")
    # As in "I shouldn't have said that, erase it".
    regretted = not without(what, "forget.pointers", "forget.it") and has(message, "forget.regrets")
    if removes and not (said or stored or of_me or regretted):
        return None
    if not recent and has(what, "forget.sitting") and (said or stored or has(what, "forget.all")):
        return {"scope": "today" if has(what, "forget.today") else "conversation"}
    # The "that" of "everything that I said" points at nothing.
    target = trimmed(what, (), ("forget.memory", "forget.after"))
    points = any(each.end() == len(target) for each in pattern("forget.pointers", "forget.anything").finditer(target))
    recent = recent or has(what, "forget.latest")
    every = of_me or has(what, "forget.all") or (said and has(words, "forget.wholly"))
    if not (recent or points) and (every or (stored and not without(target, "forget.glue"))):
        return {"scope": "everything"}
    # A bare "forget it" is an idiom.
    meant = recent or points or said or stored or regretted or _not_keeping().fullmatch(verb)
    return {"scope": "last"} if meant else None


def is_plain(words: str) -> bool:
    """Whether the words speak of what was said or is remembered, so that they can be for no other skill."""
    cued = has(words, "forget.said", "forget.memory", "forget.of_me", "forget.everyone", "forget.unsaying")
    return cued or bool(_not_keeping().search(words) or _split_verb().search(words))


def _order(words: str, message: str) -> tuple[str, str] | None:
    """The verb and its object, if the persona is told to do it. "I always forget" and "don't forget" are no orders."""
    words = _split_verb().sub(r"把\2\1\3", words)
    if not (verb := _verbs().search(words)):
        return None
    lead, rest = words[: verb.start()].rstrip(), words[verb.end() :]
    if not has_han(words):
        opens = lead[-1:] in PUNCTUATION or not without(lead, "forget.leads", "speech.openings")
        placed = has(rest, "forget.memory") or not pattern("forget.moving").fullmatch(verb[0])
        return (verb[0], rest) if opens and placed else None
    # In Chinese the object may come first, and 忘了 is also "forgot".
    *asides, last = re.split("[，。！,]", lead)
    if not has("".join(asides), *_CUES, "forget.just", "forget.own"):  # an exclamation, such as 糟了
        lead = last
    lead = trimmed(lead, ("forget.leads", "speech.openings"), ("forget.adverbs",))
    denied = any(each.end() == len(lead) for each in pattern("forget.no_order").finditer(lead))
    denied = denied and not (lead == "我" and "把我" in words)  # there, 我 is the object
    denied = denied or bool(pattern("forget.forbidding").match(lead))  # as in 不会把它删了吧
    lapse = has(verb[0], "forget.ambiguous") and not has(message, "forget.urging") and (verb.start() or "了" in words)
    if _not_keeping().fullmatch(verb[0]):
        rest = rest.removesuffix("了")  # after 别 or 不用 it softens an order, and reports nothing
    if denied or lapse or rest.endswith("了") or has(words, "forget.not_topics"):
        return None
    return verb[0], join_text([lead, rest])


@cache
def _not_keeping() -> re.Pattern[str]:
    """As in "I'd rather you didn't remember" and "act as if you never heard"."""
    refusing, keeping, pretending, never, telling = (
        pattern(f"forget.{each}").pattern for each in ("refusing", "keeping", "pretending", "never", "telling")
    )
    who = r"(?:\S{1,5}?\s*)?"
    return re.compile(rf"{refusing}\s*{keeping}|{pretending}\s*{who}{never}\s*{telling}", re.IGNORECASE)


@cache
def _split_verb() -> re.Pattern[str]:
    """As in 别把这个记下来, where the object stands between the two parts."""
    return re.compile(rf"({pattern('forget.refusing').pattern})把(.+?)({pattern('forget.keeping').pattern})$")


@cache
def _verbs() -> re.Pattern[str]:
    plain = pattern("forget.verbs", "forget.unsaying", "forget.removing")
    return re.compile(f"{_not_keeping().pattern}|{plain.pattern}", re.IGNORECASE)
