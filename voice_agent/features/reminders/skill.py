"""Setting, listing and cancelling, as a skill. Every line is fixed, so no model can claim what was not done."""

import hashlib
from dataclasses import replace
from datetime import UTC, timedelta

from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders import wishes, wording
from voice_agent.features.reminders.arguments import PARAMETERS, packed, unpacked
from voice_agent.features.reminders.book import MOST_CHARACTERS, MOST_PENDING, Reminders
from voice_agent.features.reminders.choosing import meant
from voice_agent.features.reminders.store import Reminder, from_row, to_row
from voice_agent.features.reminders.wish import Wish
from voice_agent.nlu.when import Unclear, When, resolve
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError

_TROUBLES = {
    "past": ("That time has already passed. When should it be?", "这个时间已经过去了。要定在什么时候？"),
    "too_far": ("I can only look two years ahead. When should it be?", "我最远只能定到两年以后。要定在什么时候？"),
    "no_such_time": ("There's no such day or time. When should it be?", "没有这个日期或时间。要定在什么时候？"),
    "odd_repeat": (
        "I can only repeat one on days of the week, or every so many minutes or hours. When should it be?",
        "我只能按星期重复，或者每隔几分钟、几小时重复。要定在什么时候？",
    ),
}
_WHEN = {
    "reminder": ("When should I remind you?", "什么时候提醒你？"),
    "alarm": ("For what time?", "几点叫你？"),
    "timer": ("For how long?", "计时多久？"),
}
_SNOOZABLE = timedelta(minutes=10)
_STILL_RINGING = timedelta(minutes=1)
_STOPPED = ("Okay, it has stopped.", "好的，已经停了。")
_NO_CHANGES = (
    "I can't change one once it's set. Cancel it, and I'll set a new one.",
    "定好以后就不能改了。可以先取消，再定一个新的。",
)


class ReminderSkill(Skill):
    name = "reminders"
    description = "Sets, lists and cancels the user's reminders, timers and alarms."
    parameters = PARAMETERS

    def __init__(self, reminders: Reminders) -> None:
        self._reminders = reminders

    def match(self, request: Request) -> Match | None:
        if not (found := wishes.wish_in(request.text, request.persona.names)):
            return None
        wish, language = found
        # Above 0.9, so that "remind me at five to search the web" is no search.
        return Match(0.95 if wish.action == "set" else 0.9 if wish.kind else 0.6, packed(wish, language=language))

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        wish, text = unpacked(request, arguments), wishes.tidy(request.text, request.persona.names)
        known = {name: value for name, value in arguments.items() if name in ("language", "among")}
        if wish.action == "cancel":
            chosen = wishes.selection_in(text)
            return Match(0.8, packed(chosen, **known)) if len(text) < 60 else None
        when, rest = wishes.reply_in(text, wish.kind)
        if arguments.get("asked") == "text":
            if not (when or rest) or text.endswith(("?", "？")):
                return None
            return Match(0.6, packed(replace(wish, text=rest, when=wish.when | when), **known))
        # "I had a nap at three" has a time in it, but is no answer.
        if not when or (wish.text and len(rest.split()) > 2) or len(rest) > (6 if wish.text else 60):
            return None
        when = when if when.seconds or when.every else wish.when | when
        return Match(0.9, packed(replace(wish, text=wish.text or rest, when=when), **known))

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        request, wish = _in_language(request, arguments), unpacked(request, arguments)
        if wish.action == "again":
            if (last := self._reminders.just_heard(request.user, _SNOOZABLE)) is None:
                return self._consider_setting(request, replace(wish, action="set", kind="reminder"))
            wish = replace(wish, action="set", kind=last.kind, text=last.text)
        if wish.action == "set":
            return self._consider_setting(request, wish)
        if wish.action == "change":
            return Answer(request.pick(*_NO_CHANGES))
        if wish.action == "stop":
            # "Stop the alarm", just after it rang, must not cancel tomorrow's.
            if wish == Wish("stop", wish.kind):
                if await self._reminders.due(request.user):
                    return Act({"action": "stop", "language": request.language})
                if self._reminders.just_heard(request.user, _STILL_RINGING):
                    return Answer(request.pick(*_STOPPED))
            wish = replace(wish, action="cancel")
        return await self._consider_pending(request, wish, arguments.get("among"))

    async def _consider_pending(
        self, request: Request, wish: Wish, among: list[str] | None
    ) -> Answer | Ask | Act | None:
        """`among` has the ids that the user was asked to choose from."""
        pending = await self._reminders.pending(request.user)
        if among:
            pending = [each for each in pending if each.id in among]
            wish = (
                replace(wish, latest=False, place=min(len(pending), wording.MOST_READ_OUT) - 1) if wish.latest else wish
            )
        found, now, language = meant(wish, pending, request.now), request.now, request.language
        if not found:
            # "How long is left?" and "don't remind me of it" may be about anything.
            vague = wish.kind is None and wish.action != "list" and (among or wish.action == "left" or not wish.when)
            return None if vague else _none(request, wish, bool(pending))
        if wish.action == "left":
            found = [each for each in found if each.kind == "timer"] or found[: bool(wish.kind)]
            lines = [wording.remaining(each, now, language) for each in found[: wording.MOST_READ_OUT]]
            return Answer(" ".join(lines)) if lines else None
        count, listing = len(found), wording.listed(found, now, language)
        if wish.action == "list":
            return Answer(
                request.pick(f"You have {count}. {listing}", f"你有{'两' if count == 2 else count}个。{listing}")
            )
        if count == 1 or wish.all:
            return Act({"action": "cancel", "ids": [each.id for each in found], "language": language})
        if among and not (wish.text or wish.when):
            return None
        question = request.pick(f"{listing} Which one should I cancel?", f"{listing}要取消哪一个？")
        return Ask(question, packed(Wish("cancel"), language=language, among=[each.id for each in found]))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        request = _in_language(request, arguments)
        if arguments["action"] == "stop":
            for ringing in (await self._reminders.due(request.user))[:1]:
                await self._reminders.finish(request.user, ringing)
            return Answer(request.pick(*_STOPPED))
        if arguments["action"] == "cancel":
            return await self._cancel(request, arguments["ids"])
        reminder = _reminder(unpacked(request, arguments), request, hashlib.sha256(key.encode()).hexdigest()[:32])
        for each in await self._reminders.pending(request.user):
            if each.id != reminder.id and replace(each, id=reminder.id, created=reminder.created) == reminder:
                said = wording.described(each, request.now, request.language)
                return Answer(request.pick(f"You already have {said}.", f"已经有了，{said}。"))
        await self._add(request, [reminder])
        return Answer(wording.confirmation(reminder, request.now, request.language), undo={"set": reminder.id})

    async def undo(self, request: Request, data: Arguments) -> Answer:
        if "set" in data:
            return await self._cancel(request, [data["set"]])
        restored = [from_row(row) for row in data["cancelled"]]
        await self._add(request, restored)
        listing = wording.listed(restored, request.now, request.language)
        return Answer(request.pick(f"Restored. {listing}", f"已经恢复了。{listing}"))

    def _consider_setting(self, request: Request, wish: Wish) -> Answer | Ask | Act:
        kind, language = wish.kind or "reminder", request.language
        if len(wish.text) > MOST_CHARACTERS:
            too_long = f"That's too long for a reminder. The limit is {MOST_CHARACTERS} characters."
            return Answer(request.pick(too_long, f"这太长了，提醒最多{MOST_CHARACTERS}个字。"))
        if kind == "reminder" and not wish.text and not wish.when:
            question = request.pick("What should I remind you about?", "要提醒你什么事？")
            return Ask(question, packed(wish, language=language, asked="text"))
        try:
            resolve(wish.when, request.now, kind == "alarm")
        except Unclear as unclear:
            if unclear.trouble != "no_time":
                return Ask(
                    request.pick(*_TROUBLES[unclear.trouble]), packed(replace(wish, when=When()), language=language)
                )
            asked = ("At what time?", "几点？") if wish.when else _WHEN[kind]
            return Ask(request.pick(*asked), packed(wish, language=language))
        return Act(packed(wish, language=language))

    async def _add(self, request: Request, reminders: list[Reminder]) -> None:
        try:
            await self._reminders.add(request.user, reminders)
        except VoiceAgentError as error:
            if error.code != "conflict":
                raise
            full = f"I haven't set it. I can keep {MOST_PENDING} at most, so cancel one first."
            raise SkillError(request.pick(full, f"没有定上。最多只能有{MOST_PENDING}个，请先取消一个。")) from error

    async def _cancel(self, request: Request, ids: list[str]) -> Answer:
        if not (gone := await self._reminders.cancel(request.user, ids)):
            raise SkillError(request.pick("That one has already gone.", "这个已经没有了。"))
        said = wording.described(gone[0], request.now, request.language)
        line = request.pick(f"I've cancelled {said}.", f"已经取消了，{said}。")
        if len(gone) > 1:
            line = request.pick(f"I've cancelled {'both' if len(gone) == 2 else f'all {len(gone)}'}.", "都取消了。")
        return Answer(line, undo={"cancelled": [to_row(each) for each in gone]})


def _reminder(wish: Wish, request: Request, id: str) -> Reminder:
    due, repeat = resolve(wish.when, request.now, wish.kind == "alarm")
    seconds = round(wish.when.seconds) if wish.when.seconds and wish.when.timed and wish.when.hour is None else None
    kind = "alarm" if wish.kind == "timer" and not seconds else wish.kind or "reminder"
    return Reminder(id, kind, wish.text, request.language, due, request.now.astimezone(UTC), seconds, repeat)


def _none(request: Request, wish: Wish, others: bool) -> Answer:
    kind = wish.kind or "reminder"
    if others and (wish.text or wish.when or wish.place is not None):
        return Answer(request.pick(f"I can't find that {kind}.", f"没有找到这个{wording.KINDS[kind]}。"))
    return Answer(request.pick(f"You have no {kind}s.", f"你现在没有{wording.KINDS[kind]}。"))


def _in_language(request: Request, arguments: Arguments) -> Request:
    """That of the request's verb, which an answer such as "10" does not change."""
    return replace(request, language=arguments.get("language", request.language))
