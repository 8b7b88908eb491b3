"""Reading what a request to forget is about. No I/O."""

from voice_agent.language import has_han, join_text
from voice_agent.nlu.words import PUNCTUATION, has, pattern, trimmed, without
from voice_agent.skills.api import Arguments

_MOST_CHARACTERS = 200  # a longer message is about something else
_VERBS = ("forget.verbs", "forget.not_keeping", "forget.removing")
# They say who is to forget, or name what is offered in any case, and are no part of a topic.
_WIDENING = ("forget.everyone", "forget.with_belongings")
_CUES = ("forget.said", "forget.memory", "forget.all", "forget.pointers")


def scope_in(words: str, message: str) -> Arguments | None:
    """`scope` is last, everything, or topic with a `topic`. `words` are tidied, and `message` is all that was said."""
    if has(words, *_WIDENING):
        words = without(words, *_WIDENING)
    if pattern("forget.off_the_record").fullmatch(words):
        return {"scope": "last"}
    if len(words) > _MOST_CHARACTERS or not (order := _order(words, message)):
        return None
    verb, what = order
    recent, what = has(what, "forget.just"), without(what, "forget.just", "forget.ever")
    said, stored = has(what, "forget.said"), has(what, "forget.memory")
    if has(verb, "forget.removing") and not (said or stored):
        return None
    if without(what, *_CUES, "forget.before", "forget.after", "forget.nouns"):
        topic = trimmed(what, (*_CUES, "forget.before"), (*_CUES, "forget.after"))
        meant = said or stored or has(what, "forget.all") or pattern("forget.own").match(topic)
        return {"scope": "topic", "topic": topic} if topic and meant else None
    # The "that" of "everything that I said" points at nothing.
    target = trimmed(what, (), ("forget.memory", "forget.after"))
    points = any(each.end() == len(target) for each in pattern("forget.pointers").finditer(target))
    if not (recent or points) and (has(what, "forget.all") or (stored and not target)):
        return {"scope": "everything"}
    # A bare "forget it" is an idiom.
    return {"scope": "last"} if recent or points or said or stored or has(verb, "forget.not_keeping") else None


def _order(words: str, message: str) -> tuple[str, str] | None:
    """The verb and its object, if the persona is told to do it. "I always forget" and "don't forget" are no orders."""
    if not (verb := pattern(*_VERBS).search(words)):
        return None
    lead, rest = words[: verb.start()].rstrip(), words[verb.end() :]
    if not has_han(words):
        opens = lead[-1:] in PUNCTUATION or not without(lead, "forget.leads", "speech.openings")
        return (verb[0], rest) if opens else None
    # In Chinese the object may come first, and 忘了 is also "forgot".
    lead = trimmed(lead, ("forget.leads", "speech.openings"), ("forget.adverbs",))
    denied = any(each.end() == len(lead) for each in pattern("forget.no_order").finditer(lead))
    lapse = has(verb[0], "forget.ambiguous") and not has(message, "forget.urging") and (verb.start() or "了" in words)
    if denied or lapse or rest.endswith("了") or has(words, "forget.not_topics"):
        return None
    return verb[0], join_text([lead, rest])
