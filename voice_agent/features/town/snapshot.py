"""The town as JSON, for the page. `schemas.py` describes each field."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from voice_agent.features import economy
from voice_agent.features.town import phrases
from voice_agent.features.town.environment import sky_at, sky_name
from voice_agent.features.town.living import is_talking, settle_in
from voice_agent.features.town.planning import slot_at
from voice_agent.features.town.state import Entry, Resident, Slot, Talk, TownState
from voice_agent.features.town.words import Text, say, sentence
from voice_agent.features.town.world import World

Json = dict[str, Any]
_FEELINGS = (
    (0.7, say("close", "亲密")),
    (0.35, say("friendly", "要好")),
    (0.0, say("acquainted", "认识")),
    (-1.0, say("cool", "冷淡")),
)


class TownView:
    def __init__(self, world: World, language: str) -> None:
        self._world, self._language = world, language

    def time(self, time: datetime) -> str:
        return time.replace(tzinfo=self._world.zone).isoformat()

    def map(self) -> Json:
        layout = self._world.layout
        places = [
            {"id": id, "name": place.name[self._language]}
            | place.model_dump(mode="json", include={"kind", "x", "y", "outdoors", "uses", "makes"})
            for id, place in layout.places.items()
        ]
        return {"name": layout.name[self._language], "places": places, "roads": [list(road) for road in layout.roads]}

    def life(self, connection: Connection, state: TownState | None) -> Json:
        if state is None:
            return {"time": None, "day": 0, "weather": None} | {
                k: [] for k in ("residents", "talks", "events", "buildings")
            }
        settle_in(self._world, state)
        sky, built = sky_at(state.seed, state.time), economy.holdings(connection, economy.COMMONS)
        return {
            "time": self.time(state.time),
            "day": (state.time.date() - state.founded).days + 1,
            "weather": {"sky": sky, "text": sky_name(sky)[self._language]},
            "residents": [self._resident(connection, state, id, mind) for id, mind in state.residents.items()],
            "talks": [self._talk(talk, state.time) for talk in state.talks],
            "events": [
                {"place": each.place, "time": self.time(each.time), "tone": each.tone, "text": self._said(each.what)}
                for each in state.happenings
                if each.entry
            ],
            "buildings": self._goods(built),
        }

    def entry(self, entry: Entry) -> Json:
        return {
            "time": self.time(entry.time),
            "kind": entry.kind,
            "place": entry.place,
            "residents": list(entry.own),
            "importance": entry.importance,
            "tone": entry.tone,
            "text": self._said(entry.text),
            "lines": [{"speaker": line.speaker, "text": line.text[self._language]} for line in entry.lines],
        }

    def _said(self, text: Text) -> str:
        return sentence(text[self._language])

    def _goods(self, held: Mapping[str, int]) -> list[Json]:
        goods = ((good, amount) for good, amount in sorted(held.items()) if amount and good != economy.CREDITS)
        return [{"id": good, "name": economy.good_name(good, self._language), "amount": n} for good, n in goods]

    def _resident(self, connection: Connection, state: TownState, id: str, mind: Resident) -> Json:
        world, language, walk = self._world, self._language, mind.walk
        slot, place = slot_at(mind.plan, state.time), world.layout.places[mind.place]
        held = economy.holdings(connection, economy.resident_account(id))
        action = "move" if walk else "talk" if is_talking(state, id) else "use" if _is_use(mind.current) else "wait"
        return {
            "id": id,
            "name": world.members[id].name[language],
            "home": world.members[id].home,
            "place": mind.place,
            "x": place.x,
            "y": place.y,
            "walk": walk and {"path": walk.way, "start": self.time(walk.start), "end": self.time(walk.end)},
            "action": action,
            "asleep": slot is None and not walk,
            "doing": (slot.doing if slot else phrases.SLEEPING)[language],
            "plan": [self._slot(each) for each in mind.plan],
            "steps": [
                {
                    "time": self.time(each.time),
                    "perceived": [text[language] for text in each.perceived],
                    "recalled": [self._said(text) for text in each.recalled],
                    "decided": each.decided[language],
                    "action": each.action,
                    "target": each.target,
                    "by": each.by,
                }
                for each in mind.thoughts
            ],
            "relationships": [
                {"id": other, "fondness": round(fondness, 2), "text": feeling(mind, other)[language]}
                for other, fondness in mind.fondness.items()
            ],
            "credits": held[economy.CREDITS],
            "goods": self._goods(held),
        }

    def _slot(self, slot: Slot) -> Json:
        return {
            "start": self.time(slot.start),
            "end": self.time(slot.end),
            "kind": slot.kind,
            "place": slot.place,
            "doing": slot.doing[self._language],
            "why": slot.why and slot.why[self._language],
            "with": slot.whom,
        }

    def _talk(self, talk: Talk, now: datetime) -> Json:
        """Its lines are held back until it starts, as a model may still reword them."""
        lines = self.entry(talk.entry)["lines"] if now >= talk.start else []
        each = (talk.end - talk.start) / len(talk.entry.lines)
        return {
            "id": talk.entry.id,
            "place": talk.entry.place,
            "residents": list(talk.entry.own),
            "start": self.time(talk.start),
            "end": self.time(talk.end),
            "lines": [line | {"time": self.time(talk.start + index * each)} for index, line in enumerate(lines)],
        }


def feeling(mind: Resident, other: str) -> Text:
    if other in mind.cross_with:
        return say("cross", "闹别扭")
    return next(text for least, text in _FEELINGS if mind.fondness[other] >= least)


def _is_use(slot: Slot | None) -> bool:
    return slot is not None and slot.kind not in ("rest", "visit")
