"""One tick of town life, in which each resident perceives, recalls, decides and acts.

It reads no clock, does no I/O, and draws its chances from the seed, so the same state and inputs give the same tick.
"""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise
from typing import Literal

from voice_agent.features.town import activities, environment, phrases, planning, talk
from voice_agent.features.town.environment import FOUL, sky_at, sky_name, turned
from voice_agent.features.town.planning import HALF_HOUR, HOUR, may_bend, put, slot_at
from voice_agent.features.town.state import TICK, Action, Distraction, Resident, Slot, Thought, TownState, Walk
from voice_agent.features.town.tick import Chore, PendingChoice, Tick, TickInput, as_known_by
from voice_agent.features.town.words import Text, both, say
from voice_agent.features.town.world import ResidentProfile, World

EARSHOT = 40  # on the map, within which an event is noticed
MOST_THOUGHTS = 6
_TICKS_WALK = 45  # the distance covered in one; no walk takes more than two
_BETWEEN_TALKS = 4 * HOUR


def step(world: World, state: TownState, outside: TickInput | None = None) -> Tick:
    """Move `state` on by one tick."""
    state.time += TICK
    tick = Tick(world, state, outside or TickInput())
    settle_in(world, state)
    environment.advance_day(tick)
    if not state.time.minute:
        tick.chores.append(Chore("tend"))
    state.talks = [each for each in state.talks if talk.go_on(tick, each)]
    for mind in state.residents.values():
        if mind.walk and mind.walk.end <= state.time:
            mind.place, mind.walk = mind.walk.way[-1], None
    for member in world.members.values():
        _ResidentTick(tick, member, state.residents[member.id]).take()
    return tick


def settle_in(world: World, state: TownState) -> None:
    """Follow the town file, in which residents and places may have come or gone."""
    places, members = world.layout.places, world.members
    state.residents = {id: state.residents.get(id) or Resident(member.home) for id, member in members.items()}
    state.talks = [each for each in state.talks if each.entry.own.keys() <= members.keys()]
    state.happenings = [each for each in state.happenings if each.place in places]
    for id, mind in state.residents.items():
        if mind.fondness.keys() != members.keys() - {id}:
            mind.fondness = {o: mind.fondness.get(o, world.first_fondness(id, o)) for o in members if o != id}
            mind.cross_with = [other for other in mind.cross_with if other in members]
            mind.mentions = []
        slots = [*mind.plan, *filter(None, (mind.current, mind.urge.slot if mind.urge else None))]
        if any(slot.place not in places or (slot.whom or id) not in members for slot in slots):
            mind.plan, mind.current, mind.urge = [], None, None
        if not places.keys() >= {mind.place, *(mind.walk.way if mind.walk else ())}:
            mind.place, mind.walk = members[id].home, None


def is_talking(state: TownState, resident: str) -> bool:
    return any(resident in each.entry.own for each in state.talks)


@dataclass
class _ResidentTick:
    tick: Tick
    member: ResidentProfile
    mind: Resident
    noticed: list[Text] = field(default_factory=list)
    by: Literal["routine", "model"] = "routine"

    def take(self) -> None:
        tick, mind = self.tick, self.mind
        self._wake()
        if slot_at(mind.plan, tick.now):
            if not tick.now.minute:
                tick.chores.append(Chore("bounties", self.member.id))
            self._reconsider()
            self._perceive()
        if not mind.walk and not is_talking(tick.state, self.member.id):
            self._act()

    def _wake(self) -> None:
        tick, mind, member = self.tick, self.mind, self.member
        if mind.plan and tick.now < mind.plan[-1].end:
            return
        for day in (tick.now.date() - timedelta(days=1), tick.now.date()):
            wake, sleep = member.waking(day)
            if wake <= tick.now < sleep:
                if mind.day != day:  # else an edit to the town has spoilt today's plan
                    mind.day, mind.before, mind.done = day, [each.partition("/")[2] for each in mind.done], []
                mind.plan = planning.plan_day(tick, member, day)
                tick.chores.append(Chore("check_in", member.id))
                if pending := planning.plan_dilemma(tick, member, day):
                    mind.plan_question = pending.id
                    tick.pending_choices.append(pending)

    def _reconsider(self) -> None:
        """Take a model's answers, settle what was noticed a tick ago, and keep to the scene."""
        tick, mind, member = self.tick, self.mind, self.member
        answers = tick.outside.answers
        if mind.plan_question and (answer := answers.get(mind.plan_question)):
            options = planning.options(tick, member, mind.plan[0].start.date())
            planning.prefer(tick, mind.plan, [options[i] for i in answer.choices if i < len(options)])
            mind.plan_question = None
        if urge := mind.urge:
            answer, mind.urge = answers.get(urge.question), None
            wet = tick.world.layout.places[urge.slot.place].outdoors and sky_at(tick.state.seed, tick.now) in FOUL
            keen = tick.seeded_rng(member.id, "urge").random() < (0.3 if wet or urge.slot.whom else 0.85)
            self.noticed.append(urge.perceived)
            self.by = "model" if answer else "routine"
            if (answer.choices[0] == 0 if answer else keen) and may_bend(mind.plan, urge.slot.start, urge.slot.end):
                planning.bend(mind.plan, urge.slot)
            else:
                self._think("wait", None, say("let it be", "先不管它"))
        if scene := tick.outside.scenes.get(member.id):
            self._follow(scene)

    def _follow(self, scene: str) -> None:
        """The user may have opened or shut the shop out of hours."""
        tick, plan = self.tick, self.mind.plan
        end, slot = min(tick.now + 2 * TICK, plan[-1].end), slot_at(plan, tick.now)
        if post := next((habit for habit in self.member.habits if habit.scene == scene), None):
            put(plan, Slot(tick.now, end, "duty", post.place or self.member.home, both(post.doing)))
        elif slot and slot.kind == "duty":
            put(plan, Slot(tick.now, end, "rest", slot.place, phrases.RESTING))

    def _perceive(self) -> None:
        tick, mind, world, id = self.tick, self.mind, self.tick.world, self.member.id
        now, soon = tick.now, tick.now + TICK
        if environment.weather_turns(tick) and (sky := sky_at(tick.state.seed, now)) in FOUL:
            self.noticed.append(turned(sky))
            if planning.take_shelter(tick, self.member, turned(sky)):
                tick.did(id, "did", say("changed plans when {it}", "因为{it}，改了计划", it=turned(sky)), 0.4)
        for each in tick.state.happenings:
            near = world.layout.distance(mind.place, each.place) <= EARSHOT
            if each.entry and near and id not in each.noticed and not mind.urge:
                each.noticed.append(id)
                activities.hear_of(tick, id, each)
                self._tempt(
                    each.what, Slot(soon, soon + HALF_HOUR + 2 * TICK, "event", each.place, each.doing, each.what), 0.8
                )
        if mind.mentions and not mind.urge and (speaker := mind.mentions.pop()) in world.members:
            heard = say("{who} mentioned {me}", "{who}提到了{me}", who=tick.name(speaker), me=self.member.name)
            place = tick.state.residents[speaker].place
            self._tempt(
                heard,
                Slot(soon, soon + HALF_HOUR, "visit", place, phrases.visit(world, speaker), heard, whom=speaker),
                0.5,
            )

    def _tempt(self, perceived: Text, slot: Slot, importance: float) -> None:
        tick = self.tick
        self.mind.urge = Distraction(tick.state.next_id(), perceived, slot)
        if may_bend(self.mind.plan, slot.start, slot.end) and (busy := slot_at(self.mind.plan, tick.now)):
            options = [slot.doing, say("carrying on {it}", "继续{it}", it=busy.doing)]
            tick.pending_choices.append(
                PendingChoice(
                    self.mind.urge.question, "react", self.member.id, importance, slot.start, perceived, options
                )
            )

    def _act(self) -> None:
        tick, mind, id = self.tick, self.mind, self.member.id
        slot = self._due()
        if mind.current and not (slot and (slot.kind, slot.doing) == (mind.current.kind, mind.current.doing)):
            activities.finish(tick, id, mind.current)
            mind.current = None
            if not slot and mind.place == self.member.home:
                self._think("wait", None, say("go to sleep", "睡觉"))
        goal = self._goal(slot)
        if goal != mind.place:
            way = tick.world.layout.route(mind.place, goal)
            far = sum(tick.world.layout.distance(*leg) for leg in pairwise(way)) > _TICKS_WALK
            mind.walk = Walk(way, tick.now, tick.now + TICK * (1 + far))
            self._think("move", goal, say("go to {it}", "去{it}", it=tick.world.place_name(goal)), slot)
        elif slot and mind.current is None and slot.start <= tick.now:
            mind.current = replace(slot, place=goal)
            activities.start(tick, id, mind.current)
            self._think("wait" if slot.kind in ("rest", "visit") else "use", goal, slot.doing, slot)
        if slot and not mind.walk and (other := next(filter(self._would_talk, self._company()), None)):
            tick.state.talks.append(talk.begin(tick, id, other))
            self._think("talk", other, say("talk to {who}", "和{who}聊聊", who=tick.name(other)))

    def _due(self) -> Slot | None:
        """One sets out early for a duty, so as to be there when it starts."""
        plan, now = self.mind.plan, self.tick.now
        if (slot := slot_at(plan, now)) and not slot.firm:
            coming = slot_at(plan, now + TICK * (2 if self._goal(slot) == self.mind.place else 3))
            if coming and coming.firm and coming.place != self._goal(slot):
                return coming
        return slot

    def _goal(self, slot: Slot | None) -> str:
        if slot and slot.kind == "visit" and slot.whom:
            if self.mind.current and self.mind.current.doing == slot.doing:
                return self.mind.place
            other = self.tick.state.residents[slot.whom]
            return other.walk.way[-1] if other.walk else other.place
        return slot.place if slot else self.member.home

    def _company(self) -> list[str]:
        now, everyone = self.tick.now, self.tick.state.residents.items()
        here = [(id, other) for id, other in everyone if other.place == self.mind.place and other is not self.mind]
        return [id for id, other in here if not other.walk and slot_at(other.plan, now)]

    def _would_talk(self, other: str) -> bool:
        state, now, current = self.tick.state, self.tick.now, self.mind.current
        sought = current is not None and current.whom == other and other not in self.mind.cross_with
        last = self.mind.met.get(other)
        if is_talking(state, other) or (last and now - last < (2 * HOUR if sought else _BETWEEN_TALKS)):
            return False
        for plan in (self.mind.plan, state.residents[other].plan):
            ahead = planning.during(plan, now, now + talk.LENGTH + 3 * TICK)
            if plan[-1].end < now + talk.LENGTH or any(s.firm and s.place != self.mind.place for s in ahead):
                return False
        return True

    def _think(self, action: Action, target: str | None, decided: Text, slot: Slot | None = None) -> None:
        tick, mind, company = self.tick, self.mind, self._company()
        sky = sky_name(sky_at(tick.state.seed, tick.now))
        perceived = [*self.noticed, *(say("{who} is here", "{who}也在", who=tick.name(who)) for who in company)]
        perceived.append(say("it is {sky} {at}", "{at}，{sky}", sky=sky, at=tick.world.at(mind.place)))
        bearing = [e for e in mind.fresh if e.place == target or not e.own.keys().isdisjoint([*company, target])]
        bearing.sort(key=lambda entry: (tick.now - entry.time) / (48 * HOUR) - entry.importance)
        if slot and slot.why:
            decided = say("{it}, as {why}", "{it}，因为{why}", it=decided, why=slot.why)
        by = "model" if slot and slot.why == phrases.FANCIED else self.by
        recalled = [as_known_by(entry, self.member.id) for entry in bearing[:2]]
        thought = Thought(tick.now, perceived, recalled, decided, action, target, by)
        mind.thoughts, self.noticed, self.by = [*mind.thoughts, thought][-MOST_THOUGHTS:], [], "routine"
