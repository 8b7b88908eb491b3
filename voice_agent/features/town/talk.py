"""Two residents meet and talk, each in its own lines, about what has really happened."""

import re
from dataclasses import dataclass, field
from datetime import timedelta

from voice_agent.features.town import phrases
from voice_agent.features.town.environment import sky_at
from voice_agent.features.town.planning import HALF_HOUR, HOUR, during, put, slot_at
from voice_agent.features.town.state import TICK, DialogueLine, Entry, EntryKind, Slot, Talk
from voice_agent.features.town.tick import PendingChoice, Tick, as_known_by
from voice_agent.features.town.words import LANGUAGES, Part, Text, clock_time, say, sentences
from voice_agent.features.town.world import ResidentProfile
from voice_agent.persona.routine import Move
from voice_agent.persona.text import language_of

LENGTH = 3 * TICK  # of which the first is for meeting
_NEWS_FOR = timedelta(hours=40)
_REACTIONS: dict[str, Move] = {"good": "glad", "bad": "sorry", "odd": "wonder"}
_TIFF, _TIFF_ON_A_BAD_DAY = 0.025, 0.08  # chances


@dataclass
class _Script:
    tick: Tick
    pair: tuple[str, str]
    lines: list[DialogueLine] = field(default_factory=list)
    passed: list[tuple[str, Entry]] = field(default_factory=list)

    def other(self, speaker: str) -> str:
        return self.pair[speaker == self.pair[0]]

    def add(self, speaker: str, text: Text, gist: Text | None = None) -> None:
        self.lines.append(DialogueLine(speaker, text, gist))

    def speak(self, speaker: str, move: Move, gist: Text | None = None, **parts: Part) -> None:
        """Never with a line that was just said."""
        tick, frames = self.tick, []
        parts = {"name": tick.name(self.other(speaker))} | parts
        for index, language in enumerate(LANGUAGES):
            pool = lines_of(tick.world.members[speaker], move, language)
            said = {line.text[language] for line in self.lines}
            new = {line: line for line in pool if say(line, line, **parts)[language] not in said}
            stock = phrases.LINES[move][-1][index]
            frames.append(tick.unworn(speaker, tick.seeded_rng(speaker, move, len(self.lines)), new) or stock)
        self.add(speaker, say(frames[0], frames[1], **parts), gist)


def lines_of(member: ResidentProfile, move: Move, language: str) -> list[str]:
    """The persona's own, if it has any in that language."""
    own = member.routine.lines.get(move, ())
    fitting = [line for line in own if (language_of(re.sub(r"\{\w+\}", "", line)) or language) == language]
    return fitting or [line[language == "zh"] for line in phrases.LINES[move]]


def begin(tick: Tick, first: str, second: str) -> Talk:
    script, rng = _Script(tick, (first, second)), tick.seeded_rng(first, second, "talk")
    mind = tick.state.residents[first]
    kind: EntryKind = "talk"
    deed, importance, warmth, confided = say("had a chat", "聊了会儿天"), 0.4, 0.01, None
    script.speak(first, "hello")
    bad_day = any(
        e.tone == "bad" and e.kind == "moment" and first in e.own and tick.now - e.time < 6 * HOUR for e in mind.fresh
    )
    if second in mind.cross_with:
        script.speak(second, "mend")
        script.speak(first, "mend")
        kind, deed, importance, warmth = "mended", say("made up after our quarrel", "和好了"), 0.7, 0.14
    elif second in mind.met and rng.random() < (_TIFF_ON_A_BAD_DAY if bad_day else _TIFF):
        quarrel = tick.unworn(first, rng, {each[0]: each for each in phrases.QUARRELS}) or phrases.QUARRELS[0]
        script.add(second, say(*quarrel[2:]), say(*quarrel[:2]))
        script.speak(first, "grumble")
        script.speak(second, "grumble")
        deed = say("had words over {it}", "为了{it}闹了点别扭", it=say(*quarrel[:2]))
        kind, importance, warmth = "tiff", 0.7, -0.18
    else:
        _answer_hello(script, second, rng.random() < 0.4)
        if (slot := slot_at(mind.plan, tick.now)) and slot.why == phrases.TO_THANK and slot.whom == second:
            script.add(first, say(*rng.choice(phrases.THANKS)), say("delivery", "送"))
            script.add(second, say(*rng.choice(phrases.WELCOME)))
        _tell(script, first)
        _tell(script, second)
        confided = _confide(script, first)
        if not script.passed or rng.random() < 0.4:
            _invite(script, first, rng.random())
        warmth += 0.01 * len(script.passed)
    if kind != "tiff":
        script.speak(script.other(script.lines[-1].speaker), "bye")
    entry = _entry(script, kind, deed, importance)
    entry.confided = confided
    where = tick.world.at(mind.place)
    situation = say("{a} and {b} meet {at}.", "{a}和{b}{at}碰面。", a=tick.name(first), b=tick.name(second), at=where)
    tick.pending_choices.append(
        PendingChoice(entry.id, "talk", first, importance, tick.now + TICK, situation, entry=entry)
    )
    return Talk(entry, tick.now + TICK, tick.now + LENGTH, script.passed, warmth)


def go_on(tick: Tick, talk: Talk) -> bool:
    """Whether it is still going on."""
    entry = talk.entry
    if tick.now <= talk.start and (answer := tick.outside.answers.get(entry.id)):
        for line, text in zip(entry.lines, answer.lines, strict=True):
            line.text = line.text | {answer.language: text}
    if tick.now < talk.end:
        return True
    for line in entry.lines:
        line.gist, line.fixed = None, False
    tick.record(entry)
    first, second = entry.own
    for who, other in ((first, second), (second, first)):
        mind = tick.state.residents[who]
        tick.warm(who, other, talk.warmth * tick.seeded_rng(who, "warmth").uniform(0.6, 1.4))
        mind.met[other] = tick.now
        mind.cross_with = [each for each in mind.cross_with if each != other] + [other] * (entry.kind == "tiff")
    for listener, news in talk.passed:
        reporter = tick.name(second if listener == first else first)
        heard = say("heard from {who} that {it}", "听{who}说，{it}", who=reporter, it=news.text)
        if news.own.keys() & entry.own.keys():
            heard = say("heard that {it}", "听说{it}", it=news.text)
        tick.did(listener, "heard", heard, 0.4, about=news.topic, tone=news.tone)
        tick.learn(listener, news)
    for member in tick.world.members.values():
        naming = (line.speaker for line in entry.lines for each in LANGUAGES if member.name[each] in line.text[each])
        if member.id not in entry.own and (speaker := next(naming, None)):
            tick.state.residents[member.id].mentions = [speaker]
    return False


def _entry(script: _Script, kind: EntryKind, deed: Text, importance: float) -> Entry:
    tick, (first, second) = script.tick, script.pair
    place = tick.state.residents[first].place
    frames = "{a} and {b} {deed} {at}", "{a}和{b}{at}{deed}"
    parts: dict[str, Part] = {"deed": deed, "at": tick.world.at(place)}
    own = {
        who: say(frames[0], "我和{a}{at}{deed}", a=tick.name(script.other(who)), b="I", **parts) for who in script.pair
    }
    parts["deed"] = deed | {"en": deed["en"].replace(" our ", " their ")}
    text = say(*frames, a=tick.name(first), b=tick.name(second), **parts)
    tone = {"tiff": "bad", "mended": "good"}.get(kind, "odd")
    return tick.draft(kind, text, importance, place=place, own=own, tone=tone, lines=script.lines)


def _answer_hello(script: _Script, speaker: str, about_weather: bool) -> None:
    tick = script.tick
    remarks = {line[0]: line for line in phrases.ON_WEATHER[sky_at(tick.state.seed, tick.now)]}
    if about_weather and (line := tick.unworn(speaker, tick.seeded_rng(speaker, "weather"), remarks, insist=False)):
        script.add(speaker, say(*line, name=tick.name(script.other(speaker))))
    else:
        script.speak(speaker, "hello")


def _tell(script: _Script, speaker: str) -> None:
    tick, listener = script.tick, script.other(speaker)
    known = {*tick.state.residents[listener].known, *(entry.topic for _, entry in script.passed)}
    worth = [
        entry
        for entry in tick.state.residents[speaker].fresh
        if entry.topic not in known and listener not in entry.own and tick.now - entry.time < _NEWS_FOR
    ]
    if not (news := max(worth, key=lambda each: each.importance - (tick.now - each.time) / (80 * HOUR), default=None)):
        return
    gist = as_known_by(news, speaker)
    days = (tick.now.date() - news.time.date()).days
    frames = (("{it}", "{it}"), ("yesterday {it}", "昨天{it}"), ("the other day {it}", "前天{it}"))[days]
    script.speak(speaker, "tell", gist, news=sentences(say(*frames, it=gist)))
    if news.remark and (remark := tick.unworn(listener, tick.seeded_rng(), {news.remark["en"]: news.remark}, False)):
        script.add(listener, remark)
    else:
        script.speak(listener, _REACTIONS[news.tone])
    script.passed.append((listener, news))


def _confide(script: _Script, speaker: str) -> str | None:
    state = script.tick.state
    if not (memory := script.tick.outside.confidences.get(speaker)) or memory in state.confided:
        return None
    state.confided = [*state.confided, memory][-50:]
    script.add(speaker, phrases.CONFIDING, phrases.CONFIDING)
    script.add(script.other(speaker), phrases.CONFIDED)
    return memory


def _invite(script: _Script, host: str, luck: float) -> None:
    """To one of the host's own pastimes, at a time when the guest has nothing better to do."""
    tick, guest = script.tick, script.other(host)
    ours, theirs = (tick.state.residents[who].plan for who in (host, guest))
    if any(slot.kind == "outing" for slot in (*ours, *theirs)):
        return
    for slot in ours:
        end, shared = min(slot.end, slot.start + HOUR), slot.doing != phrases.RESTING and slot.kind == "pastime"
        busy = [each for each in during(theirs, slot.start, end) if not each.spare]
        awake = slot_at(theirs, slot.start) and slot_at(theirs, end + TICK)
        if not (shared and slot.spare and awake and not busy and slot.start >= tick.now + HALF_HOUR):
            continue
        plan = say(
            "{it} {at} at {time}",
            "{time}{at}{it}",
            it=slot.doing,
            at=tick.world.at(slot.place),
            time=clock_time(slot.start),
        )
        script.speak(host, "invite", plan, plan=plan)
        accepted = luck < 0.6 + tick.state.residents[guest].fondness[host] / 2
        script.speak(guest, "accept" if accepted else "decline")
        script.lines[-1].fixed = True
        for who, each in ((host, ours), (guest, theirs)) if accepted else ():
            why = say("it was arranged with {who}", "和{who}约好了", who=tick.name(script.other(who)))
            put(each, Slot(slot.start, end, "outing", slot.place, slot.doing, why, whom=script.other(who)))
        return
