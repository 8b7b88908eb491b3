"""One tick of town life, in which each resident perceives, recalls, decides and acts.

It reads no clock, does no I/O, and draws its chances from the seed, so the same state and inputs give the same tick.
"""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise
from typing import Literal

from voice_agent.features.town import doing, happenings, phrases, planning, talk
from voice_agent.features.town.planning import HALF_HOUR, HOUR, may_bend, put, slot_at
from voice_agent.features.town.state import TICK, Action, Resident, Slot, Thought, TownState, Urge, Walk
from voice_agent.features.town.tick import Chore, Dilemma, Tick, TickInput, as_known_by
from voice_agent.features.town.weather import FOUL, sky_at, sky_name, turned
from voice_agent.features.town.words import Text, both, say
from voice_agent.features.town.world import ResidentProfile, World

EARSHOT = 40  # on the map, within which an event is noticed
MOST_THOUGHTS = 6
_TICKS_WALK = 45  # the distance covered in one; no walk takes more than two
_BETWEEN_TALKS = 4 * HOUR


def step(world: World, state: TownState, outside: TickInput | None = None) -> Tick:
    """Move `state` on by one tick."""
    state.time += TICK
    moment = Tick(world, state, outside or TickInput())
    settle_in(world, state)
    happenings.unfold(moment)
    if not state.time.minute:
        moment.chores.append(Chore("tend"))
    state.talks = [each for each in state.talks if talk.go_on(moment, each)]
    for mind in state.residents.values():
        if mind.walk and mind.walk.end <= state.time:
            mind.place, mind.walk = mind.walk.way[-1], None
    for member in world.members.values():
        _ResidentTick(moment, member, state.residents[member.id]).take()
    return moment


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
    moment: Tick
    member: ResidentProfile
    mind: Resident
    noticed: list[Text] = field(default_factory=list)
    by: Literal["routine", "model"] = "routine"

    def take(self) -> None:
        moment, mind = self.moment, self.mind
        self._wake()
        if slot_at(mind.plan, moment.now):
            if not moment.now.minute:
                moment.chores.append(Chore("bounties", self.member.id))
            self._reconsider()
            self._perceive()
        if not mind.walk and not is_talking(moment.state, self.member.id):
            self._act()

    def _wake(self) -> None:
        moment, mind, member = self.moment, self.mind, self.member
        if mind.plan and moment.now < mind.plan[-1].end:
            return
        for day in (moment.now.date() - timedelta(days=1), moment.now.date()):
            wake, sleep = member.waking(day)
            if wake <= moment.now < sleep:
                if mind.day != day:  # else an edit to the town has spoilt today's plan
                    mind.day, mind.before, mind.done = day, [each.partition("/")[2] for each in mind.done], []
                mind.plan = planning.plan_day(moment, member, day)
                moment.chores.append(Chore("check_in", member.id))
                if dilemma := planning.plan_dilemma(moment, member, day):
                    mind.plan_question = dilemma.id
                    moment.dilemmas.append(dilemma)

    def _reconsider(self) -> None:
        """Take a model's answers, settle what was noticed a tick ago, and keep to the scene."""
        moment, mind, member = self.moment, self.mind, self.member
        answers = moment.outside.answers
        if mind.plan_question and (answer := answers.get(mind.plan_question)):
            options = planning.options(moment, member, mind.plan[0].start.date())
            planning.prefer(moment, mind.plan, [options[i] for i in answer.choices if i < len(options)])
            mind.plan_question = None
        if urge := mind.urge:
            answer, mind.urge = answers.get(urge.question), None
            wet = moment.world.layout.places[urge.slot.place].outdoors and sky_at(moment.state.seed, moment.now) in FOUL
            keen = moment.dice(member.id, "urge").random() < (0.3 if wet or urge.slot.whom else 0.85)
            self.noticed.append(urge.perceived)
            self.by = "model" if answer else "routine"
            if (answer.choices[0] == 0 if answer else keen) and may_bend(mind.plan, urge.slot.start, urge.slot.end):
                planning.bend(mind.plan, urge.slot)
            else:
                self._think("wait", None, say("let it be", "先不管它"))
        if scene := moment.outside.scenes.get(member.id):
            self._follow(scene)

    def _follow(self, scene: str) -> None:
        """The user may have opened or shut the shop out of hours."""
        moment, plan = self.moment, self.mind.plan
        end, slot = min(moment.now + 2 * TICK, plan[-1].end), slot_at(plan, moment.now)
        if post := next((habit for habit in self.member.habits if habit.scene == scene), None):
            put(plan, Slot(moment.now, end, "duty", post.place or self.member.home, both(post.doing)))
        elif slot and slot.kind == "duty":
            put(plan, Slot(moment.now, end, "rest", slot.place, phrases.RESTING))

    def _perceive(self) -> None:
        moment, mind, world, id = self.moment, self.mind, self.moment.world, self.member.id
        now, soon = moment.now, moment.now + TICK
        if happenings.weather_turns(moment) and (sky := sky_at(moment.state.seed, now)) in FOUL:
            self.noticed.append(turned(sky))
            if planning.take_shelter(moment, self.member, turned(sky)):
                moment.did(id, "did", say("changed plans when {it}", "因为{it}，改了计划", it=turned(sky)), 0.4)
        for each in moment.state.happenings:
            near = world.layout.distance(mind.place, each.place) <= EARSHOT
            if each.entry and near and id not in each.noticed and not mind.urge:
                each.noticed.append(id)
                doing.hear_of(moment, id, each)
                self._tempt(
                    each.what, Slot(soon, soon + HALF_HOUR + 2 * TICK, "event", each.place, each.doing, each.what), 0.8
                )
        if mind.mentions and not mind.urge and (speaker := mind.mentions.pop()) in world.members:
            heard = say("{who} mentioned {me}", "{who}提到了{me}", who=moment.name(speaker), me=self.member.name)
            place = moment.state.residents[speaker].place
            self._tempt(
                heard,
                Slot(soon, soon + HALF_HOUR, "visit", place, phrases.visit(world, speaker), heard, whom=speaker),
                0.5,
            )

    def _tempt(self, perceived: Text, slot: Slot, importance: float) -> None:
        moment = self.moment
        self.mind.urge = Urge(moment.state.next_id(), perceived, slot)
        if may_bend(self.mind.plan, slot.start, slot.end) and (busy := slot_at(self.mind.plan, moment.now)):
            options = [slot.doing, say("carrying on {it}", "继续{it}", it=busy.doing)]
            moment.dilemmas.append(
                Dilemma(self.mind.urge.question, "react", self.member.id, importance, slot.start, perceived, options)
            )

    def _act(self) -> None:
        moment, mind, id = self.moment, self.mind, self.member.id
        slot = self._due()
        if mind.current and not (slot and (slot.kind, slot.doing) == (mind.current.kind, mind.current.doing)):
            doing.finish(moment, id, mind.current)
            mind.current = None
            if not slot and mind.place == self.member.home:
                self._think("wait", None, say("go to sleep", "睡觉"))
        goal = self._goal(slot)
        if goal != mind.place:
            way = moment.world.layout.route(mind.place, goal)
            far = sum(moment.world.layout.distance(*leg) for leg in pairwise(way)) > _TICKS_WALK
            mind.walk = Walk(way, moment.now, moment.now + TICK * (1 + far))
            self._think("move", goal, say("go to {it}", "去{it}", it=moment.world.place_name(goal)), slot)
        elif slot and mind.current is None and slot.start <= moment.now:
            mind.current = replace(slot, place=goal)
            doing.start(moment, id, mind.current)
            self._think("wait" if slot.kind in ("rest", "visit") else "use", goal, slot.doing, slot)
        if slot and not mind.walk and (other := next(filter(self._would_talk, self._company()), None)):
            moment.state.talks.append(talk.begin(moment, id, other))
            self._think("talk", other, say("talk to {who}", "和{who}聊聊", who=moment.name(other)))

    def _due(self) -> Slot | None:
        """One sets out early for a duty, so as to be there when it starts."""
        plan, now = self.mind.plan, self.moment.now
        if (slot := slot_at(plan, now)) and not slot.firm:
            coming = slot_at(plan, now + TICK * (2 if self._goal(slot) == self.mind.place else 3))
            if coming and coming.firm and coming.place != self._goal(slot):
                return coming
        return slot

    def _goal(self, slot: Slot | None) -> str:
        if slot and slot.kind == "visit" and slot.whom:
            if self.mind.current and self.mind.current.doing == slot.doing:
                return self.mind.place
            other = self.moment.state.residents[slot.whom]
            return other.walk.way[-1] if other.walk else other.place
        return slot.place if slot else self.member.home

    def _company(self) -> list[str]:
        now, everyone = self.moment.now, self.moment.state.residents.items()
        here = [(id, other) for id, other in everyone if other.place == self.mind.place and other is not self.mind]
        return [id for id, other in here if not other.walk and slot_at(other.plan, now)]

    def _would_talk(self, other: str) -> bool:
        state, now, current = self.moment.state, self.moment.now, self.mind.current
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
        moment, mind, company = self.moment, self.mind, self._company()
        sky = sky_name(sky_at(moment.state.seed, moment.now))
        perceived = [*self.noticed, *(say("{who} is here", "{who}也在", who=moment.name(who)) for who in company)]
        perceived.append(say("it is {sky} {at}", "{at}，{sky}", sky=sky, at=moment.world.at(mind.place)))
        bearing = [e for e in mind.fresh if e.place == target or not e.own.keys().isdisjoint([*company, target])]
        bearing.sort(key=lambda entry: (moment.now - entry.time) / (48 * HOUR) - entry.importance)
        if slot and slot.why:
            decided = say("{it}, as {why}", "{it}，因为{why}", it=decided, why=slot.why)
        by = "model" if slot and slot.why == phrases.FANCIED else self.by
        recalled = [as_known_by(entry, self.member.id) for entry in bearing[:2]]
        thought = Thought(moment.now, perceived, recalled, decided, action, target, by)
        mind.thoughts, self.noticed, self.by = [*mind.thoughts, thought][-MOST_THOUGHTS:], [], "routine"
