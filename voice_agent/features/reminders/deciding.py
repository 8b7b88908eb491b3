"""What a command comes to, given what is pending: an answer, a question, or a change. Nothing here has an effect."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from voice_agent.features.reminders import edits
from voice_agent.features.reminders.book import MOST_CHARACTERS, SNOOZE, snoozed
from voice_agent.features.reminders.choosing import days_named, due_within, meant
from voice_agent.features.reminders.command import Command, Target, Wanted, packed
from voice_agent.features.reminders.setting import as_due
from voice_agent.features.reminders.store import Reminder
from voice_agent.features.reminders.wording import MOST_READ_OUT, ReminderWords
from voice_agent.nlu.repeats import EVERY_DAY
from voice_agent.nlu.when import DATE_FIELDS, Unclear, When, resolve
from voice_agent.skills import Answer, Ask

_FOR_TIMERS = ("left", "extend", "shorten", "pause", "resume", "restart", "start")
_ENDING = ("cancel", "stop")
_UNPROMPTED = ("left", "extend", "shorten")  # they mean a running timer even in the midst of other talk


@dataclass(frozen=True)
class Change:
    line: str
    question: str  # asks whether to make it
    put: Sequence[Reminder] = ()  # new, or in place of those with their ids
    gone: Sequence[Reminder] = ()
    finished: Sequence[Reminder] = ()  # they were ringing
    doubtful: bool = False  # the user has to agree first


Decision = Answer | Ask | Change | None


@dataclass(frozen=True)
class Situation:
    pending: Sequence[Reminder]
    say: ReminderWords
    on_topic: bool = False  # reminders were spoken of just now
    mentioned: Sequence[Reminder] = ()  # in the last reply
    heard: Reminder | None = None  # a few minutes ago at most
    just_stopped: bool = False
    key: str = ""  # of the request, from which new ones get their ids

    @property
    def now(self) -> datetime:
        return self.say.now

    @property
    def sounding(self) -> list[Reminder]:
        return [each for each in self.pending if each.ringing(self.now)]

    def new_id(self, number: int = 0) -> str:
        return hashlib.sha256(f"{self.key} {number}".encode()).hexdigest()[:32]


def decide(command: Command, given: Situation) -> Decision:
    """None leaves the message to ordinary chat."""
    if command.action == "set":
        return _set(command, given)
    if (decision := when_ringing(command, given)) or command.action == "dismiss":
        return decision
    found = _found(command, given)
    if not found:
        if command.items and not command.vague:
            return _set(replace(command, action="set"), given)
        return _none(command, given)
    say, count = given.say, len(found)
    if command.action == "list":
        return Answer(say.line("count", count=say.count(count), listing=say.listing(found)))
    if command.action == "left":
        timers = [each for each in found if each.kind == "timer"] or found[:1]
        return Answer(say.line("separator").join(map(say.remaining, timers[:MOST_READ_OUT])))
    if command.action == "start":
        command = replace(command, action="restart" if found[0].paused is None else "resume")
    if command.action == "pause" and any(days_named(when, given.now) for when in command.target.whens):
        command = replace(command, action="skip") if all(each.repeat for each in found) else command
    removing = command.action in ("cancel", "stop", "skip")
    named = command.target.all or count == len(command.target.whens)
    if count > 1 and not (named and (removing or command.action in _FOR_TIMERS)):
        target = Target(whens=command.target.whens, among=tuple(each.id for each in found))
        question = say.line(
            "ask_which_cancel" if command.action == "cancel" else "ask_which", listing=say.listing(found)
        )
        return _ask(question, replace(command, target=target, vague=False), "which")
    if removing:
        return _remove(command, found, given)
    command = replace(command, target=replace(command.target, among=tuple(each.id for each in found)), vague=False)
    try:
        return _edit(command, found, given)
    except Unclear as unclear:
        return _ask(_trouble(unclear, command.when, "move", say), replace(command, when=When()), "when")


def _ask(question: str, command: Command, asked: str) -> Ask:
    return Ask(question, packed(replace(command, asked=asked)))  # type: ignore[arg-type]


def _trouble(unclear: Unclear, when: When, kind: str, say: ReminderWords) -> str:
    if unclear.trouble == "no_time":
        return say.line("ask_hour" if when.but("doubt") else f"ask_{kind}")
    if unclear.trouble == "date_order" and when.month and when.day:
        first, second = say.month_day(when.month, when.day), say.month_day(when.day, when.month)
        return say.line("date_order", first=first, second=second)
    return say.line("no_day" if unclear.trouble == "date_order" else unclear.trouble)


def _set(command: Command, given: Situation) -> Decision:
    say, new = given.say, []
    if command.items[0].kind is None and not (given.on_topic and given.mentioned):
        return None
    for at, item in enumerate(command.items):
        if item.kind is None:  # "and another for twenty"
            last = given.mentioned[-1]
            item = Wanted(last.kind, item.text or last.text * (last.kind == "reminder"), as_due(item.when, last.kind))
        item = replace(item, when=as_due(item.when, item.kind))
        if len(item.text) > MOST_CHARACTERS:
            return Answer(say.line("too_long", most=MOST_CHARACTERS))
        if item.kind == "reminder" and not item.text and not item.when:
            return _ask(say.line("ask_text"), command, "text")
        try:
            new.append(edits.created(item, given.new_id(at), say.language, given.now))
        except Unclear as unclear:
            question = _trouble(unclear, item.when, str(item.kind), say)
            # The one in question goes first, with what was good of its time.
            items = (replace(item, when=_salvaged(item.when, unclear)), *command.items[:at], *command.items[at + 1 :])
            return _ask(question, replace(command, items=items, unsure=False), "when")
    same = [each for each in given.pending if any(_alike(each, other) for other in new)]
    if not (new := [each for each in new if not any(_alike(other, each) for other in same)]):
        return Answer(say.line("already", what=say.all_of(same)))
    return Change(say.confirmation(new), say.line("ask_set", what=say.all_of(new)), new, doubtful=command.unsure)


def _salvaged(when: When, unclear: Unclear) -> When:
    if unclear.trouble in ("no_time", "no_day", "no_times", "zone"):
        return when.but("doubt")
    if unclear.trouble == "date_order":
        return when
    return when.but("doubt", "hour", "minute", "number", "seconds") if unclear.trouble == "two_times" else When()


def _alike(old: Reminder, new: Reminder) -> bool:
    repeat = old.repeat and new.repeat and replace(old.repeat, start=new.repeat.start)
    return old.id != new.id and replace(old, id=new.id, created=new.created, repeat=repeat or old.repeat) == new


def when_ringing(command: Command, given: Situation) -> Decision:
    """Of one that is ringing or has just rung. "Stop the alarm" must not cancel tomorrow's."""
    say, target, now = given.say, command.target, given.now
    sounding = meant(replace(target, it=False), given.sounding, now)
    if command.action in ("dismiss", "stop", "cancel") and not target.whens:
        if sounding and not (command.action == "cancel" and target.all):
            return Change(say.line("stopped"), "", finished=sounding)
        if command.action == "stop" and given.just_stopped and not (command.vague or target.text):
            return Answer(say.line("stopped"))
    overdue = [each for each in meant(target, given.pending, now) if each.left(now) <= 0]
    last = next(iter([*sounding, *overdue, *meant(target, [given.heard] if given.heard else [], now)]), None)
    running = any(each.kind == "timer" for each in meant(target, given.pending, now))
    if command.action != "snooze" and not (command.action == "extend" and last and (sounding or not running)):
        return None
    if last is None:
        if command.unsure or (_found(command, given) and (target.kind or target.text)):
            return None
        item = Wanted("reminder", when=command.when)
        return _set(Command("set", (item,)), given) if command.when else Answer(say.line("nothing_to_snooze"))
    try:
        when = command.when or When(seconds=SNOOZE.total_seconds())
        due, _ = resolve(as_due(when, "timer"), now)
    except Unclear:
        return _ask(say.line("ask_amount"), replace(command, when=When()), "when")
    again = snoozed(last, given.new_id(), due, now)
    question, finished = say.line("ask_set", what=say.described(again)), [last] * (last in given.pending)
    return Change(say.confirmation([again]), question, [again], finished=finished, doubtful=command.unsure)


def _found(command: Command, given: Situation) -> list[Reminder]:
    target, action = command.target, command.action
    found = meant(target, given.pending, given.now)
    if action == "list" or (target.all and not command.vague):
        return found
    if not (target.text or target.whens or target.among or target.latest or target.place is not None):
        if command.vague and not given.on_topic:
            return [each for each in found if each.kind == "timer" and action in _UNPROMPTED and not command.unsure]
        if not target.all and (target.it or (action != "left" and (command.vague or action not in _ENDING))):
            found = [each for each in found if each in given.mentioned] or found
    if action == "resume":
        found = [each for each in found if each.paused is not None] or found
    kind = target.kind or ("timer" if action in _FOR_TIMERS else None)
    return [each for each in found if each.kind == kind] or found


def _none(command: Command, given: Situation) -> Answer | None:
    target, say = command.target, given.say
    # "How long is left?" and "don't remind me of it" may be about anything.
    if command.vague or (target.among and command.asked):
        return None
    if given.pending and (target.text or target.whens or target.sparing or target.place is not None):
        return Answer(say.line("not_found", kind=say.line(target.kind or "reminder")))
    return Answer(say.line(f"none_{target.kind or 'reminder'}"))


def _remove(command: Command, found: Sequence[Reminder], given: Situation) -> Decision:
    """Where the words name some days of one that repeats, only those days go."""
    say, now, whens = given.say, given.now, command.target.whens
    doubtful = command.unsure or (command.vague and not given.on_topic)
    put, spans = [], []
    for each in found:
        kept: Reminder | None = None
        days = [span for when in whens if (span := days_named(when, now, each.kind == "alarm"))]
        weekdays = {day for when in whens for day in when.weekdays or () if when.weekdays != EVERY_DAY}
        if each.repeat and (days or command.action == "skip") and not weekdays:
            kept = each if days else edits.skipping(each, None, now)
            for span in days:
                kept = kept and edits.skipping(kept, span, now)
            spans += days or [(each.due.astimezone(now.tzinfo).date(),) * 2]
        elif each.repeat and weekdays:
            left = tuple(day for day in each.repeat.weekdays if day not in weekdays)
            kept = edits.with_rule(each, replace(each.repeat, weekdays=left), now)
        put += [kept] if kept else []
    gone = [each for each in found if all(other.id != each.id for other in put)]
    lines, count = [], len(gone)
    if gone:
        key = "cancelled" if count == 1 else "cancelled_both" if count == 2 else "cancelled_all"
        lines.append(say.line(key, what=say.described(gone[0]), count=count))
    if put and spans:
        (first, last), when = spans[0], say.moment(min(each.due for each in put))
        hourly = not whens and put[0].repeat and put[0].repeat.period == "second"
        key = "skipped_until" if hourly or len(set(spans)) > 1 else "skipped" if first == last else "skipped_days"
        ends = {"first": say.day(first, bare=True), "last": say.day(last, bare=True)}
        lines.append(say.line(key, day=say.day(first), when=when, **ends))
    elif put:
        lines.append(say.confirmation(put))
    key = "ask_skip" if spans else "ask_change" if put else "ask_cancel" if count == 1 else "ask_cancel_all"
    what = say.all_of(put if put and not spans else found)
    question = say.line(key, what=what, count=count, day=say.day(spans[0][0]) if spans else "")
    return Change(say.line("separator").join(lines), question, put, gone, doubtful=doubtful)


def _edit(command: Command, found: Sequence[Reminder], given: Situation) -> Decision:
    say, now, action, when = given.say, given.now, command.action, command.when
    asked = {"rename": "ask_name", "move": "ask_move"}.get(action, "ask_amount")
    if action not in ("pause", "resume", "restart") and not (when or command.text or action == "snooze"):
        return _ask(say.line(asked), command, "text" if action == "rename" else "when")
    put: list[Reminder] = []
    lines: list[str] = []
    for each in found:
        new: Reminder | None
        if action == "rename":
            if len(command.text) > MOST_CHARACTERS:
                return Answer(say.line("too_long", most=MOST_CHARACTERS))
            new, line = replace(each, text=command.text), say.line("renamed", text=command.text)
        elif action == "pause":
            if each.paused is not None:
                return (
                    Answer(say.line("already_paused")) if len(found) == 1 else _edit_others(command, found, each, given)
                )
            new = replace(each, paused=max(1, round(each.left(now))))
            key = "paused" if each.kind == "timer" else "paused_other"
            line = say.line(key, length=say.time_left(new), what=say.described(each))
        elif action == "resume":
            if each.paused is None:
                return Answer(say.line("not_paused")) if len(found) == 1 else _edit_others(command, found, each, given)
            if (new := edits.resumed(each, now)) is None:
                return Answer(say.line("gone"))
            line = say.line("resumed", length=say.time_left(new)) if each.kind == "timer" else say.confirmation([new])
        elif action == "restart":
            if not each.seconds:
                return Answer(say.line("not_a_timer"))
            line = say.confirmation([new := edits.restarted(each, now)])
        elif each.kind == "timer" and action != "move":
            if each.left(now) + _amount(command) <= 0:
                return Answer(say.line("too_little_left", length=say.time_left(each)))
            new = edits.shifted(each, _amount(command), now)
            line = say.line("retimed", length=say.time_left(new), about=say.about(new))
        else:
            *rest, new = _moved(command, each, given)
            put, line = [*put, *rest], say.confirmation([new])
        put, lines = [*put, new], [*lines, line]
    gone = [each for each in found if all(other.id != each.id for other in put)]
    question = say.line("ask_change", what=say.all_of(put[-len(found) :]))
    return Change(say.line("separator").join(lines), question, put, gone, doubtful=command.unsure)


def _edit_others(command: Command, found: Sequence[Reminder], done: Reminder, given: Situation) -> Decision:
    return _edit(command, [each for each in found if each is not done], given)


def _amount(command: Command) -> float:
    when = command.when
    seconds = when.length or when.seconds or 60 * (when.number or 0) or SNOOZE.total_seconds() * (not when)
    if not seconds:
        raise Unclear("no_such_time")
    return -seconds if command.action == "shorten" else seconds


def _moved(command: Command, old: Reminder, given: Situation) -> list[Reminder]:
    """The moved one is last. Where one day of a repeating one is moved, the rest of it is first."""
    now, when, repeat = given.now, command.when, old.repeat
    days = next(filter(None, (days_named(each, now, old.kind == "alarm") for each in command.target.whens)), None)
    weekly = repeat is not None and repeat.period in ("day", "week") and not when.repeats
    if weekly and (days or when.dated or when.seconds or command.action == "snooze"):
        # "Move tomorrow's to eight" and "move it to eight tomorrow" leave the other days alone.
        days = days or days_named(when, now, old.kind == "alarm")
        day = ((days and due_within(old, days, now)) or old.due).astimezone(now.tzinfo).date()
        rest, once = edits.skipping(old, (day, day), now), edits.on_day(old, day, given.new_id(), now)
        return [*filter(None, [rest]), *_moved(replace(command, target=Target()), once, given)]
    if command.action == "move":
        return [edits.moved(old, when, now)]
    if repeat is None:
        return [edits.shifted(old, _amount(command), now)]
    at = edits.at_time(old.due + timedelta(seconds=_amount(command)), now)
    return [edits.moved(old, at.but(*DATE_FIELDS), now)]
