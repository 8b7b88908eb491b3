"""What comes of a step of the plan, when it is begun and when it is left."""

from voice_agent.town import phrases
from voice_agent.town.moment import Chore, Moment, mine
from voice_agent.town.state import Entry, Happening, Slot
from voice_agent.town.words import clause, part_of_day, say

_EVENTFUL = 0.4  # the chance that a pastime gives something to tell of


def start(moment: Moment, resident: str, slot: Slot) -> None:
    """A slot that was interrupted and is taken up again has no second effect."""
    mind, world = moment.state.residents[resident], moment.world
    if (mark := f"{slot.kind}{slot.why == phrases.FOR_BOUNTY or ''}/{slot.doing['en']}") in mind.done:
        return
    mind.done.append(mark)
    at = world.at(slot.place, resident)
    if slot.kind in ("meal", "market", "project", "work"):
        moment.chores.append(Chore(slot.kind, resident, slot.good))
    elif slot.kind == "event":
        for each in moment.state.happenings:
            if each.what == slot.why:
                _see(moment, resident, each)
    elif slot.kind == "outing" and slot.whom:
        _go_out(moment, resident, slot.whom, slot)
    elif slot.kind != "visit" and slot.doing != phrases.RESTING:
        span = say("the day", "") if slot.kind == "duty" and (slot.end - slot.start).seconds > 3 * 3600 else None
        span = span or say("part of the {part}", "{part}", part=part_of_day(moment.now.hour))
        deed = say("spent {span} {it} {at}", "{span}{at}{it}", span=span, it=slot.doing, at=at)
        moment.did(resident, "did", deed, 0.25 if slot.kind == "habit" else 0.3, tells_when=True)


def finish(moment: Moment, resident: str, slot: Slot) -> None:
    pastime, rng = moment.world.pastime(moment.world.members[resident], slot.doing), moment.dice(resident, "outcome")
    if not pastime or rng.random() > _EVENTFUL:
        return
    outcomes = {each.en: (each, "good") for each in pastime.joys} | {each.en: (each, "bad") for each in pastime.mishaps}
    # Two residents do not both find the one blue marble.
    taken = " ".join(entry.text["en"] for mind in moment.state.residents.values() for entry in mind.fresh)
    new = {text: outcome for text, outcome in outcomes.items() if text not in taken}
    if outcome := moment.unworn(resident, rng, new, insist=False):
        deed = say("{it} {at}", "{at}{it}", it=clause(outcome[0]), at=moment.world.at(slot.place, resident))
        moment.did(resident, "moment", deed, round(rng.uniform(0.55, 0.7), 2), tone=outcome[1], place=slot.place)


def hear_of(moment: Moment, resident: str, each: Happening) -> None:
    assert each.entry
    moment.learn(
        resident, Entry(each.entry, each.time, "event", each.what, 0.75, each.place, {}, each.tone, None, each.remark)
    )


def _see(moment: Moment, resident: str, each: Happening) -> None:
    frames = "{what}, and {who} spent a while {it}", "{what}，{who}也跑去{it}了"
    text = say(*frames, what=each.what, who=moment.name(resident), it=each.doing)
    own = {resident: say(*frames, what=each.what, who=say("I", "我"), it=each.doing)}
    moment.record(
        moment.draft("saw", text, 0.8, place=each.place, own=own, tone=each.tone, about=each.entry, remark=each.remark)
    )


def _go_out(moment: Moment, resident: str, other: str, slot: Slot) -> None:
    """The second to arrive makes it an outing."""
    theirs = moment.state.residents[other].current
    if not theirs or theirs.whom != resident or theirs.place != slot.place:
        return
    at, part = moment.world.at(slot.place), part_of_day(moment.now.hour)
    deeds = {
        who: say(
            "spent part of the {part} {it} {at} with {who}",
            "{part}和{who}一起{at}{it}",
            part=part,
            it=slot.doing,
            at=at,
            who=moment.name(friend),
        )
        for who, friend in ((resident, other), (other, resident))
    }
    text = say("{who} {deed}", "{who}{deed}", who=moment.name(resident), deed=deeds[resident])
    own = {who: mine(deed) for who, deed in deeds.items()}
    moment.record(moment.draft("moment", text, 0.6, place=slot.place, own=own, tone="good", tells_when=True))
    moment.warm(resident, other, 0.08)
    moment.warm(other, resident, 0.08)
