"""A day's plan: from who the resident is, what it remembers of yesterday, and the weather."""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from voice_agent.features.town import phrases
from voice_agent.features.town.environment import FOUL, sky_at, sky_name
from voice_agent.features.town.state import ERRANDS, TICK, Slot
from voice_agent.features.town.tick import PendingChoice, Tick
from voice_agent.features.town.words import Text, both, say
from voice_agent.features.town.world import ResidentProfile, at_clock, seeded_rng
from voice_agent.persona.scenes import DAYS

HOUR, HALF_HOUR = timedelta(hours=1), timedelta(minutes=30)
_SHORTEST = 3 * TICK
_OPTIONS = 6
_DAWN, _DUSK = 7, 19  # the hours between which one goes out for pleasure
Option = tuple[str, Text]  # a place, and what to do there


def put(plan: list[Slot], slot: Slot) -> None:
    """What it overlaps gives way."""
    before = [replace(each, end=min(each.end, slot.start)) for each in plan if each.start < slot.start]
    after = [replace(each, start=max(each.start, slot.end)) for each in plan if each.end > slot.end]
    if before and replace(before[-1], start=slot.start, end=slot.end) == slot:
        slot = replace(slot, start=before.pop().start)
    plan[:] = [*before, slot, *after]


def bend(plan: list[Slot], slot: Slot) -> None:
    """Meals and errands that it displaces are put off, not dropped."""
    displaced = [each for each in during(plan, slot.start, slot.end) if each.start >= slot.start]
    put(plan, slot)
    for each in (each for each in displaced if each.kind in ERRANDS and each.end <= slot.end + TICK):
        book_after(plan, each)


def slot_at(plan: list[Slot], time: datetime) -> Slot | None:
    return next((slot for slot in plan if slot.start <= time < slot.end), None)


def during(plan: list[Slot], start: datetime, end: datetime) -> list[Slot]:
    return [slot for slot in plan if slot.start < end and slot.end > start]


def may_bend(plan: list[Slot], start: datetime, end: datetime) -> bool:
    """Duties and promises hold, and so does bedtime."""
    kept = any(slot.firm or slot.kind == "outing" for slot in during(plan, start, end + 2 * TICK))
    return bool(plan) and end + 2 * TICK <= plan[-1].end and not kept


def book(plan: list[Slot], slot: Slot, reach: timedelta = 24 * HOUR) -> bool:
    """Move it to the nearest spare time that holds it, if there is any within `reach`."""
    length = slot.end - slot.start
    starts = [min(max(slot.start, a), b - length) for a, b in _spare_stretches(plan) if b - a >= length]
    start = min(starts, key=lambda each: abs(each - slot.start), default=None)
    if start is None or abs(start - slot.start) > reach:
        return False
    put(plan, replace(slot, start=start, end=start + length))
    return True


def book_after(plan: list[Slot], slot: Slot) -> bool:
    """In the first spare time from its start on."""
    length = slot.end - slot.start
    for first, last in _spare_stretches(plan):
        if last - (start := max(first, slot.start)) >= length:
            put(plan, replace(slot, start=start, end=start + length))
            return True
    return False


def plan_day(tick: Tick, member: ResidentProfile, day: date) -> list[Slot]:
    rng = seeded_rng(tick.state.seed, day, member.id, "plan")
    wake, sleep = member.waking(day)
    plan = [Slot(wake, sleep, "rest", member.home, phrases.RESTING)]
    _habits(tick, member, plan, day)
    for slot in _errands(tick, member, day, rng):
        post = slot_at(plan, slot.start)
        if slot.kind != "meal":
            book(plan, slot)
        elif not book(plan, slot, HOUR) and post and post.firm and slot.end <= post.end:
            put(plan, replace(slot, place=post.place, why=phrases.ON_DUTY))
    for slot in _from_yesterday(tick, member, day, rng):
        book_after(plan, slot)
    _fill(tick, member, plan, wake, rng)
    return plan


def options(tick: Tick, member: ResidentProfile, day: date) -> list[Option]:
    """What a model may choose the day's pastimes from."""
    liked = _pastimes(tick, member, at_clock(day, "10:00"), member.waking(day)[0], [])
    rng = seeded_rng(tick.state.seed, day, member.id, "options")
    return [option for option, _ in sorted(liked, key=lambda each: -each[1] * rng.random())[:_OPTIONS]]


def plan_dilemma(tick: Tick, member: ResidentProfile, day: date) -> PendingChoice | None:
    mind, choices = tick.state.residents[member.id], options(tick, member, day)
    spare = [slot for slot in mind.plan if slot.kind == "pastime" and slot.spare and slot.start > tick.now]
    if not spare or len(choices) < 2:
        return None
    sky = sky_name(sky_at(tick.state.seed, tick.now))
    situation = say("A new day begins. It is {sky}.", "新的一天开始了。天气：{sky}。", sky=sky)
    named = [say("{it} {at}", "{at}{it}", it=doing, at=tick.world.at(place)) for place, doing in choices]
    return PendingChoice(tick.state.next_id(), "plan", member.id, 0.7, spare[-1].start, situation, named)


def prefer(tick: Tick, plan: list[Slot], chosen: list[Option]) -> None:
    """These take the place of the next pastimes by daylight."""
    now = tick.now
    wanted = [doing for _, doing in chosen]
    spare = [s for s in plan if s.kind == "pastime" and s.spare and s.start > now and s.doing not in wanted]
    new = [(place, doing) for place, doing in chosen if all(slot.doing != doing for slot in plan)]
    for slot, (place, doing) in zip(spare, new, strict=False):
        wet = tick.world.layout.places[place].outdoors and sky_at(tick.state.seed, now) in FOUL
        if _DAWN <= slot.start.hour < _DUSK and not wet and place not in tick.world.closed(slot.start, slot.end):
            put(plan, replace(slot, place=place, doing=doing, why=phrases.FANCIED))


def take_shelter(tick: Tick, member: ResidentProfile, why: Text) -> bool:
    """Give up the day's remaining pleasures out of doors. Says whether there were any."""
    plan, places = tick.state.residents[member.id].plan, tick.world.layout.places
    wet = [s for s in plan if s.end > tick.now and s.kind in ("pastime", "outing") and places[s.place].outdoors]
    for slot in wet:
        start = max(slot.start, tick.now)
        roof = tick.world.layout.place_for("meals") or member.home
        if slot.kind == "outing":
            put(plan, replace(slot, start=start, place=roof, doing=phrases.SHELTERING, why=why))
        else:
            place, doing = _draw(tick, member, start, start, plan, tick.seeded_rng(member.id, slot.start))
            put(plan, Slot(start, slot.end, "pastime", place, doing, why))
    return bool(wet)


def _spare_stretches(plan: list[Slot]) -> list[tuple[datetime, datetime]]:
    stretches: list[tuple[datetime, datetime]] = []
    for slot in (slot for slot in plan if slot.spare):
        joined = stretches and stretches[-1][1] == slot.start
        stretches.append((stretches.pop()[0] if joined else slot.start, slot.end))
    return stretches


def _habits(tick: Tick, member: ResidentProfile, plan: list[Slot], day: date) -> None:
    wake, sleep = member.waking(day)
    today = [habit for habit in member.habits if DAYS[day.weekday()] in habit.days]
    for habit in today:
        if habit.at:
            start = at_clock(day, habit.at)
            start += timedelta(days=start < wake)
            end = min(sleep, start + timedelta(minutes=habit.minutes // 5 * 5))
            if start < end:
                put(plan, Slot(start, end, "habit", habit.place or member.home, both(habit.doing)))
    changes = tick.world.scenes(member, wake, sleep)
    for (start, scene), (end, _) in zip(changes, [*changes[1:], (sleep, "")], strict=False):
        if start < end and (post := next((habit for habit in today if habit.scene == scene), None)):
            put(plan, Slot(start, end, "duty", post.place or member.home, both(post.doing)))


def _errands(tick: Tick, member: ResidentProfile, day: date, rng: random.Random) -> Iterator[Slot]:
    """The most needed first, as each takes the best time that is left."""
    layout, (wake, sleep) = tick.world.layout, member.waking(day)

    def after(share: float) -> datetime:
        return wake + round((sleep - wake) * share / HALF_HOUR) * HALF_HOUR

    def work(good: str, share: float) -> Slot:
        start = after(share)
        return Slot(start, start + HOUR, "work", layout.workplace(good) or member.home, phrases.work(good), good=good)

    for meal, start in zip(phrases.MEALS, (wake, after(0.38), after(0.75)), strict=True):
        out, eating = start > wake and rng.random() < 0.5, say("having {meal}", "吃{meal}", meal=meal)
        yield Slot(start, start + HALF_HOUR, "meal", (out and layout.place_for("meals")) or member.home, eating)
    if member.trade:
        yield work(member.trade, rng.uniform(0.08, 0.25))
    if market := layout.place_for("market"):
        yield Slot(start := after(rng.uniform(0.25, 0.5)), start + HALF_HOUR, "market", market, phrases.MARKETING)
    if site := layout.place_for("building") or layout.place_for("board"):
        yield Slot(start := after(rng.uniform(0.3, 0.65)), start + HALF_HOUR, "project", site, phrases.BUILDING)
    if member.goods[1:] and day.weekday() < 6 and sky_at(tick.state.seed, wake) not in FOUL and rng.random() < 0.6:
        yield work(rng.choice(member.goods[1:]), rng.uniform(0.45, 0.6))


def _from_yesterday(tick: Tick, member: ResidentProfile, day: date, rng: random.Random) -> Iterator[Slot]:
    mind, world = tick.state.residents[member.id], tick.world
    start = member.waking(day)[0] + rng.randint(5, 18) * HALF_HOUR

    def visit(other: str, why: Text) -> Slot:
        up = max(start, world.members[other].waking(day)[0] + HOUR)
        return Slot(
            up, up + HALF_HOUR, "visit", world.members[other].home, phrases.visit(world, other), why, whom=other
        )

    yesterday = [entry for entry in mind.fresh if (day - entry.time.date()).days == 1]
    helpers = [who for e in yesterday if e.kind == "deed" and member.id in list(e.own)[1:] for who in list(e.own)[:1]]
    if mind.cross_with:
        yield visit(mind.cross_with[0], phrases.TO_MAKE_UP)
    elif helpers := [who for who in helpers if who in mind.fondness]:
        yield visit(helpers[0], phrases.TO_THANK)
    elif friends := [other for other, fondness in mind.fondness.items() if fondness > -0.2]:
        missed = min(friends, key=lambda other: mind.met.get(other, start - 99 * HOUR) - mind.fondness[other] * HOUR)
        long_ago = missed not in mind.met or start - mind.met[missed] > 30 * HOUR
        yield visit(missed, phrases.MISSED if long_ago else phrases.FOND)
    sights = [entry for entry in yesterday if entry.kind in ("event", "saw") and entry.place in world.layout.places]
    if sights and rng.random() < 0.6 and sky_at(tick.state.seed, member.waking(day)[0]) not in FOUL:
        sight = max(sights, key=lambda entry: entry.importance)
        start += 2 * HOUR
        yield Slot(start, start + HALF_HOUR, "pastime", sight.place or member.home, phrases.LOOKING, phrases.CURIOUS)


def _fill(tick: Tick, member: ResidentProfile, plan: list[Slot], wake: datetime, rng: random.Random) -> None:
    bedtime = plan[-1].end - HALF_HOUR
    for start, last in _spare_stretches(plan):
        while (last := min(last, bedtime)) - start >= 2 * _SHORTEST:
            end = start + rng.randint(2, 4) * HALF_HOUR
            end = last if last - end < 2 * _SHORTEST else end
            put(plan, Slot(start, end, "pastime", *_draw(tick, member, start, wake, plan, rng)))
            start = end


def _draw(
    tick: Tick, member: ResidentProfile, time: datetime, forecast: datetime, plan: list[Slot], rng: random.Random
) -> Option:
    liked = _pastimes(tick, member, time, forecast, plan)
    return rng.choices([option for option, _ in liked], [weight for _, weight in liked])[0]


def _pastimes(
    tick: Tick, member: ResidentProfile, time: datetime, forecast: datetime, plan: list[Slot]
) -> list[tuple[Option, float]]:
    """Each with how much it appeals. The weather is taken to stay as it is at `forecast`."""
    places, before = tick.world.layout.places, tick.state.residents[member.id].before
    sky, planned = sky_at(tick.state.seed, forecast), {slot.doing["en"] for slot in plan}
    late = not _DAWN <= time.hour < _DUSK
    fresh_air = 0 if sky in FOUL or late else 2 if sky == "sunny" else 0.8
    own = [h for h in member.habits if not (h.at or h.scene) and DAYS[time.weekday()] in h.days]
    every = [(habit.place or member.home, habit.doing, 4) for habit in own]
    every += [(id, each.doing, 1) for id, place in places.items() for each in place.pastimes if id != member.home]
    closed = tick.world.closed(time, time + HOUR)
    liked = [((member.home, phrases.RESTING), 1.0 if late else 0.05)]
    for place, doing, liking in every:
        evening_out = time.hour >= _DUSK and {"meals", "lodging"} & set(places[place].uses)
        shut = place != member.home and ((late and not evening_out) or place in closed)
        weight = liking * (fresh_air if places[place].outdoors else 1) * (0.2 if doing.en in before else 1)
        if weight and not shut and doing.en not in planned:
            liked.append(((place, both(doing)), weight))
    return liked
