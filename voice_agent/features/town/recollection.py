"""Answers from the record, in the resident's own words."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection

from voice_agent.features.town import phrases, record
from voice_agent.features.town import store as store
from voice_agent.features.town.environment import sky_at, sky_name
from voice_agent.features.town.planning import slot_at
from voice_agent.features.town.questions import LifeQuestion, overlap
from voice_agent.features.town.state import NOTABLE, Entry, TownState
from voice_agent.features.town.tick import as_known_by
from voice_agent.features.town.words import Text, clock_time, part_of_day, say, sentence, weekday
from voice_agent.features.town.world import World
from voice_agent.language import estimate_tokens, has_han, join_text
from voice_agent.storage.terms import terms

_DAY = timedelta(days=1)
_MOST_READ, _MOST_MATCHES = 150, 3
_WORTH_TELLING = 0.25
_MOST_PLANS = 3


@dataclass(frozen=True)
class _AccountPart:
    text: str
    importance: float
    when: str = ""  # left out after a part with the same


@dataclass
class ResidentAnswer:
    parts: list[_AccountPart] = field(default_factory=list)
    confided: list[tuple[str, str]] = field(default_factory=list)  # who passed on which of the user's memories
    sure: bool = True  # that it answers what was asked

    def add(self, text: str, importance: float, when: str = "") -> None:
        if all(part.text != text for part in self.parts):
            self.parts.append(_AccountPart(text, importance, when))

    def within(self, tokens: int) -> str:
        """The most important that fit, in the order in which they were added."""
        chosen: list[_AccountPart] = []
        for part in sorted(self.parts, key=lambda part: -part.importance):
            if estimate_tokens(self._worded([*chosen, part])) <= tokens:
                chosen.append(part)
        return self._worded(chosen)

    def _worded(self, chosen: list[_AccountPart]) -> str:
        parts = sorted(chosen, key=self.parts.index)
        whens = zip(["", *(part.when for part in parts)], parts, strict=False)
        return join_text(sentence(_when_after(last, part.when) + part.text) for last, part in whens)


def _when_after(last: str, when: str) -> str:
    """Chinese drops a day that has just been named: 今天…, 上午…"""
    return when.removeprefix(last) if when == last or has_han(when) else when


def when(entry: Entry, now: datetime) -> Text:
    """To go before its text."""
    days = (now.date() - entry.time.date()).days
    if days > 6:
        return say("{n} days ago ", "{n}天前，", n=days)
    if days > 1:
        return say("on {day} ", "{day}，", day=weekday(entry.time))
    day = say("yesterday", "昨天") if days else say("today", "今天")
    if entry.tells_when:
        return say("{day} ", "{day}", day=day) if days or entry.own else say("", "")
    return say("{day} {part} " if days else "this {part} ", "{day}{part}", day=day, part=part_of_day(entry.time.hour))


def recollect(
    connection: Connection, world: World, state: TownState, resident: str, asked: LifeQuestion
) -> ResidentAnswer:
    reader = _Reader(connection, world, state, resident, asked)
    subjects = {
        "day": reader.day,
        "now": reader.now,
        "plans": reader.plans,
        "weather": reader.weather,
        "neighbour": reader.neighbour,
        "topic": reader.topic,
    }
    subjects[asked.subject]()
    return reader.account


@dataclass
class _Reader:
    connection: Connection
    world: World
    state: TownState
    me: str
    asked: LifeQuestion
    account: ResidentAnswer = field(default_factory=ResidentAnswer)

    def day(self) -> None:
        today = record.midnight(self.state.time)
        since, until = self.asked.periods[0] if self.asked.periods else (today, today + _DAY)
        entries = self._known(since, until)
        if not any(self.me in entry.own for entry in entries):
            if since != today:
                self._add(say("nothing from then comes to mind", "那时候的事我想不起来了"), 1)
                return
            self._add(say("my day has hardly begun", "我今天还没做什么呢"), 1)
            entries = self._known(today - _DAY, today)
        kinds: dict[str, int] = {}
        for entry in entries:
            # What it did for a living is told before a third piece of gossip.
            kinds[entry.kind] = kinds.get(entry.kind, 0) + 1
            mine = self.me in entry.own and entry.kind != "heard"
            importance = entry.importance - 0.12 * (kinds[entry.kind] - 1) - 0.15 * (not mine)
            self._tell(entry, importance)

    def now(self) -> None:
        mind = self.state.residents[self.me]
        slot = slot_at(mind.plan, self.state.time)
        if mind.walk:
            self._add(say("I'm on my way to {it}", "我正要去{it}", it=self.world.place_name(mind.walk.way[-1])), 1)
        elif slot:
            self._add(say("I'm {at}, {it}", "我{at}{it}呢", at=self.world.at(mind.place, self.me), it=slot.doing), 1)
        else:
            self._add(
                say(
                    "I'm {at}, and had turned in for the night",
                    "我{at}，本来已经睡下了",
                    at=self.world.at(mind.place, self.me),
                ),
                1,
            )
        self._company(named=slot.whom if slot and slot.kind == "visit" else None)

    def plans(self) -> None:
        now = self.state.time
        ahead = [
            slot for slot in self.state.residents[self.me].plan if slot.start > now and slot.doing != phrases.RESTING
        ]
        if not ahead and not self.asked.tomorrow:
            self._add(say("I've nothing more planned for today", "今天没别的安排了"), 1)
        if self.asked.tomorrow or not ahead:
            self._add(say("I make my plans when I wake and see the weather", "明天的事，等我睡醒看看天气再说"), 1)
            return
        best = sorted(ahead, key=lambda slot: (slot.kind == "meal", slot.why is None, slot.start))[:_MOST_PLANS]
        for slot in sorted(best, key=lambda slot: slot.start):
            at = say("", "") if slot.kind == "visit" else self.world.at(slot.place, self.me)
            if slot.kind == "outing" and slot.whom:
                at = say("{at} with {who}", "和{who}{at}", at=at, who=self.world.members[slot.whom].name)
            time = clock_time(slot.start)
            text = say("at {time} I'll be {it} {at}", "{time}我打算{at}{it}", time=time, it=slot.doing, at=at)
            self._add({language: each.rstrip() for language, each in text.items()}, 0.5)

    def weather(self) -> None:
        sky = sky_name(sky_at(self.state.seed, self.state.time))
        self._add(
            say("it's {sky} here in {town}", "{town}这会儿的天气是{sky}", sky=sky, town=self.world.layout.name), 1
        )

    def neighbour(self) -> None:
        other, now = self.asked.neighbour or "", self.state.time
        name = self.world.members[other].name
        since, until = self.asked.periods[0] if self.asked.periods else (now - 3 * _DAY, now + _DAY)
        if self.asked.where:
            self._whereabouts(other)
            return
        entries = self._known(since, until)
        together = [entry for entry in entries if {other, self.me} <= entry.own.keys()]
        if not together:
            self._add(
                say("I haven't seen {who} lately", "我最近没见着{who}", who=name)
                if not self.asked.periods
                else say("I didn't see {who} then", "那天我没见着{who}", who=name),
                1,
            )
        about = [e for e in entries if e not in together and name["en"] in e.text["en"]]
        for rank, entry in enumerate([*reversed(together[-2:]), *reversed(about[-2:])]):
            self._tell(entry, 0.8 - 0.2 * rank + entry.importance / 2)
        if other in self.state.residents[self.me].cross_with:
            self._add(say("we haven't made up yet", "我们还没和好"), 0.85)
        if self.asked.topics:
            self.topic()
            self.account.sure = True

    def topic(self) -> None:
        asked, language = self.asked, self.asked.language
        since, until = asked.periods[0] if asked.periods else (None, None)
        least, enough = (0, 0.5) if asked.of_its_past else (NOTABLE, 0.51)
        rows = store.entries(self.connection, _MOST_READ, since=since, until=until, least=least, terms=asked.topics)
        shares = {row: overlap(asked.topics, set(row.terms.split())) for row in rows}
        matches = [(share, record.entry_of(row)) for row, share in shares.items() if share >= enough]
        matches = [(share, entry) for share, entry in matches if self._knows(entry)]
        matches.sort(key=lambda each: (each[0], each[1].time.date(), each[1].importance), reverse=True)
        best = list({entry.topic: entry for _, entry in reversed(matches)}.values())
        best.sort(key=[entry for _, entry in matches].index)
        if best:
            recent = asked.periods or best[0].time.date() == self.state.time.date()
            self.account.sure = matches[0][0] > 0.6 and (best[0].importance >= NOTABLE or bool(recent))
        for rank, entry in enumerate(best[:_MOST_MATCHES]):
            self._tell(entry, 1.5 - 0.2 * rank)
        self.account.sure &= bool(best)
        for rule in self.world.layout.rules if len(asked.topics) > 1 else ():
            if has_han(rule) == (language == "zh") and overlap(asked.topics, set(terms(rule))) > 0.7:
                self.account.add(rule, 0.3)

    def _whereabouts(self, other: str) -> None:
        mind, name = self.state.residents[other], self.world.members[other].name
        slot, at = (
            slot_at(mind.plan, self.state.time),
            self.world.at(mind.walk.way[-1] if mind.walk else mind.place, other),
        )
        doing = slot.doing if slot else phrases.SLEEPING
        self._add(say("{who} should be {at}, {it}", "{who}应该{at}{it}", who=name, at=at, it=doing), 1)

    def _company(self, named: str | None) -> None:
        mind = self.state.residents[self.me]
        for id, other in self.state.residents.items():
            if id not in (self.me, named) and other.place == mind.place and not (other.walk or mind.walk):
                self._add(say("{who} is here too", "{who}也在", who=self.world.members[id].name), 0.5)

    def _knows(self, entry: Entry) -> bool:
        """Weather and events are the talk of the town."""
        return self.me in entry.own or not entry.own

    def _known(self, since: datetime, until: datetime) -> list[Entry]:
        """One for each topic: the most important."""
        least = _WORTH_TELLING if until - since <= 4 * _DAY else NOTABLE
        entries = filter(self._knows, record.between(self.connection, since, until, least, 2 * _MOST_READ))
        best = {entry.topic: entry for entry in sorted(entries, key=lambda entry: entry.importance)}
        return sorted(best.values(), key=lambda entry: entry.time)

    def _tell(self, entry: Entry, importance: float) -> None:
        language = self.asked.language
        self.account.add(as_known_by(entry, self.me)[language], importance, when(entry, self.state.time)[language])
        reporter = next(iter(entry.own), self.me)
        if entry.confided and reporter != self.me and reporter in self.world.members:
            self.account.confided.append((reporter, entry.confided))

    def _add(self, text: Text, importance: float) -> None:
        self.account.add(text[self.asked.language], importance)
