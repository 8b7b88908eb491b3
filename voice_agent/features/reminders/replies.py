"""Reading the answer to one of the skill's own questions."""

from dataclasses import replace

from voice_agent.features.reminders.command import Command, Wanted
from voice_agent.features.reminders.sentence import ANCHORS, Word, has, text_of, words_of
from voice_agent.features.reminders.setting import as_due, subject_and_times
from voice_agent.features.reminders.targets import target_in
from voice_agent.features.reminders.wording import MOST_READ_OUT
from voice_agent.nlu.times import zone_in
from voice_agent.nlu.when import DATE_FIELDS, When

_MOST_CHOOSING = 60  # characters in an answer to "which one?"


def answered(command: Command, text: str, is_question: bool) -> Command | None:
    """The command with the answer in it, or None if the words are about something else."""
    words = words_of(text)
    if command.asked == "which":
        return _chosen(command, text, words) if len(text) < _MOST_CHOOSING else None
    if command.asked == "text":
        if is_question or not words:
            return None
        if command.action == "rename":
            return replace(command, text=text_of(words))
        subject, whens, unsure = subject_and_times(words, "reminder")
        return replace(command, items=tuple(Wanted("reminder", subject, when) for when in whens), unsure=unsure)
    if command.action != "set":
        whens = _only_times(words)
        return replace(command, when=whens[0], unsure=len(whens) > 1) if whens else None
    item, *others = command.items
    if not (whens := _settling(item.when, text, words) or _only_times(words)):
        # "I had a nap at three" has a time in it, but is no answer.
        if item.text or has(words, *ANCHORS, "person") or not words[0].phrase:
            return None
        subject, whens, unsure = subject_and_times(words, item.kind)
        item, command = replace(item, text=subject), replace(command, unsure=unsure)
    elif command.asked == "yes":
        command = replace(command, unsure=False)
    items = [replace(item, when=_completed(item.when, as_due(when, item.kind), len(whens))) for when in whens]
    return replace(command, items=(*items, *others))


def _only_times(words: list[Word]) -> list[When]:
    times = [word.phrase for word in words if word.phrase]
    small = all(word.phrase or word.of("glue", "the", "it", "verb", "comma", "stop", "instead", "to") for word in words)
    return list(times[0].whens) if small and len(times) == 1 and not has(words, "question") else []


def _settling(old: When, text: str, words: list[Word]) -> list[When]:
    """From "the first one", where a date could be read two ways, or from a city, where the zone was unknown."""
    if old.doubt == "date_order" and len(words) <= 3 and not has(words, "time"):
        target = target_in(text)
        place = 1 if target.latest else target.place
        if place in (0, 1):
            return [When(month=old.day, day=old.month) if place else old.only("month", "day")]
    zone = (
        zone_in(text)
        if old.timed and len(words) <= 5 and not any(word.phrase and word.phrase.when.timed for word in words)
        else None
    )
    return [When(zone=zone[0])] if zone else []


def _completed(old: When, new: When, count: int) -> When:
    if new.seconds is not None or new.every == "second":
        return new
    if old.doubt == "date_order" and old.month and old.day:
        # "March" and "the ninth" each tell which way round it is.
        dates = [When(month=old.month, day=old.day), When(month=old.day, day=old.month)]
        fitting = [each for each in dates if new.dated and each | new.only("month", "day") == each]
        new = new | fitting[0] if len(fitting) == 1 else new
        old = old.but("doubt", "month", "day") if new.month and new.day else old
    elif new.dated and not old.repeats:
        old = old.only("hour", "minute", "part", "zone", *(("weeks", "months", "month") * (new.days is None)))
    elif new.hour is not None and old.every in ("month", "year") and old.timed and not old.only(*DATE_FIELDS):
        new = When(day=new.hour)
    return (old | new).but("times" if count >= (old.times or 0) else "")


def _chosen(command: Command, text: str, words: list[Word]) -> Command | None:
    target = target_in(text)
    if target.latest:
        target = replace(target, latest=False, place=min(len(command.target.among), MOST_READ_OUT) - 1)
    if has(words, "not", "question") or (target.all and any(word.content for word in words)):
        return None
    if not (target.text or target.whens or target.kind or target.all or target.place is not None):
        return None
    # The days that the first request named still hold.
    whens = tuple(old | new for old in command.target.whens or [When()] for new in target.whens or [When()])
    return replace(command, target=replace(target, among=command.target.among, whens=tuple(filter(None, whens))))
