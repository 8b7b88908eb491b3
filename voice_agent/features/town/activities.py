"""What comes of a step of the plan, when it is begun and when it is left."""

from voice_agent.features.town import phrases
from voice_agent.features.town.state import ERRANDS, Entry, ScheduledEvent, Slot
from voice_agent.features.town.tick import Chore, Tick, mine
from voice_agent.features.town.words import ME, clause, part_of_day, say
from voice_agent.features.town.world import checksum

_EVENTFUL = 0.4  # the chance that a pastime gives something to tell of


def start(tick: Tick, resident: str, slot: Slot) -> None:
    """A slot that was interrupted and is taken up again has no second effect."""
    mind, world = tick.state.residents[resident], tick.world
    spell = part_of_day(tick.now.hour)["en"] if slot.kind == "duty" else slot.why == phrases.FOR_BOUNTY
    if (mark := f"{slot.kind} {spell}/{slot.doing['en']}") in mind.done:
        return
    mind.done.append(mark)
    at = world.at(slot.place, resident)
    if slot.kind in ERRANDS:
        tick.chores.append(Chore(slot.kind, resident, slot.good))
    elif slot.kind == "event":
        for each in tick.state.happenings:
            if each.what == slot.why:
                _see(tick, resident, each)
    elif slot.kind == "outing" and slot.whom:
        _go_out(tick, resident, slot.whom, slot)
    elif slot.kind != "visit" and slot.doing != phrases.RESTING:
        part = part_of_day(tick.now.hour)
        deed = say("spent part of the {part} {it} {at}", "{part}{at}{it}", part=part, it=slot.doing, at=at)
        tick.did(resident, "did", deed, 0.25 if slot.kind == "habit" else 0.3, tells_when=True)


def finish(tick: Tick, resident: str, slot: Slot) -> None:
    pastime, rng = tick.world.pastime(tick.world.members[resident], slot.doing), tick.seeded_rng(resident, "outcome")
    if not pastime or rng.random() > _EVENTFUL:
        return
    outcomes = [*((each, "good") for each in pastime.joys), *((each, "bad") for each in pastime.mishaps)]
    if not (new := [each for each in outcomes if checksum(each[0].en) not in tick.state.happened]):
        return
    (deed, tone), member = rng.choice(new), tick.world.members[resident]
    tick.state.happened[checksum(deed.en)] = tick.now.date()
    frames = ("{who} {it}", "{who}{it}") if slot.place == member.home else ("{at} {who} {it}", "{who}{at}{it}")
    text, own = (say(*frames, at=tick.world.at(slot.place), who=who, it=clause(deed)) for who in (member.name, ME))
    importance = round(rng.uniform(0.55, 0.69), 2)
    tick.record(tick.draft("moment", text, importance, place=slot.place, own={resident: own}, tone=tone))


def hear_of(tick: Tick, resident: str, each: ScheduledEvent) -> None:
    assert each.entry
    tick.learn(
        resident, Entry(each.entry, each.time, "event", each.what, 0.75, each.place, {}, each.tone, None, each.remark)
    )


def _see(tick: Tick, resident: str, each: ScheduledEvent) -> None:
    frames = "{what}. {who} went over and spent a while {it}", "{what}，{who}也跑去{it}了"
    text = say(*frames, what=each.what, who=tick.name(resident), it=each.doing)
    own = {resident: say(*frames, what=each.what, who=ME, it=each.doing)}
    tick.record(
        tick.draft("saw", text, 0.8, place=each.place, own=own, tone=each.tone, about=each.entry, remark=each.remark)
    )


def _go_out(tick: Tick, resident: str, other: str, slot: Slot) -> None:
    """The second to arrive makes it an outing."""
    theirs = tick.state.residents[other].current
    if not theirs or theirs.whom != resident or theirs.place != slot.place:
        return
    at, part = tick.world.at(slot.place), part_of_day(tick.now.hour)
    deeds = {
        who: say(
            "spent part of the {part} {it} {at} with {who}",
            "{part}和{who}一起{at}{it}",
            part=part,
            it=slot.doing,
            at=at,
            who=tick.name(friend),
        )
        for who, friend in ((resident, other), (other, resident))
    }
    text = say("{who} {deed}", "{who}{deed}", who=tick.name(resident), deed=deeds[resident])
    own = {who: mine(deed) for who, deed in deeds.items()}
    tick.record(tick.draft("moment", text, 0.6, place=slot.place, own=own, tone="good", tells_when=True))
    tick.warm(resident, other, 0.08)
    tick.warm(other, resident, 0.08)
