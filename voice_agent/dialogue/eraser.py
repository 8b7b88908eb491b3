"""Every way of forgetting or correcting goes through here, so that each reaches all the places that hold the words.

Beside memory itself, those are the replies that repeat them, the copies that a group call made, the replies that are
still being written, the skill log and the turn log.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Protocol
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from voice_agent import locales
from voice_agent.dialogue import echoes
from voice_agent.dialogue.echoes import MessageTerms
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.errors import VoiceAgentError
from voice_agent.memory.learning import LearningMemory
from voice_agent.memory.retracting import Fallout
from voice_agent.storage import edits, items, ownership, skills, traces
from voice_agent.storage.database import Database
from voice_agent.storage.items import Item
from voice_agent.storage.messages import Message, MessageLog
from voice_agent.storage.ownership import DataOwner
from voice_agent.storage.preferences import PreferenceStore
from voice_agent.storage.terms import terms
from voice_agent.telemetry import Telemetry, Trace

_MOST_SHOWN = 200  # messages that a page may have on screen
_Turns = dict[tuple[str, str], Trace]  # by the ids of the question and the answer


class Keeper(Protocol):
    """A feature, as far as it keeps things that a user would miss. Those go only when the user says so."""

    async def belongings(self, user: str, language: str) -> str: ...

    async def remove_belongings(self, user: str) -> None: ...


@dataclass
class Reach:
    """What one act of forgetting takes. The dictionaries are by persona."""

    ids: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # of memories
    messages: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # those among `ids`
    derived: set[str] = field(default_factory=set)  # the notes that memory deals with, since their sources go
    telltales: set[str] = field(default_factory=set)  # terms

    def add_messages(self, by_persona: Mapping[str, Collection[str]]) -> None:
        for persona, ids in by_persona.items():
            self.ids[persona].update(ids)
            self.messages[persona].update(ids)


@dataclass(frozen=True)
class Forgotten:
    count: int  # of memories, with all personas
    messages: Mapping[str, Sequence[str]]  # by persona, the ids of those that a page may be showing


class Eraser:
    """`by` is the id of the question or the answer of the turn that asked, which is left to finish."""

    def __init__(
        self,
        database: Database,
        memory: LearningMemory,
        telemetry: Telemetry,
        preferences: PreferenceStore,
        on_spoiled: Callable[[], None],
        on_removed: Callable[[str, str, Sequence[str]], Awaitable[None]],
    ) -> None:
        """`on_spoiled` is called when a turn under way may have become `Trace.spoiled`.

        `on_removed` takes a user, a persona, and the ids of their messages that have gone.
        """
        self.keepers: list[Keeper] = []
        self._on_spoiled = on_spoiled
        self._on_removed = on_removed
        self._preferences = preferences
        self._database = database
        self._memory = memory
        self._telemetry = telemetry
        self._turns: WeakValueDictionary[tuple[str, str], Trace] = WeakValueDictionary()
        database.peers.on("erasing", self._spoil_for_another_server)
        database.peers.on("removed", on_removed)
        database.peers.on("erase logs", self._erase_log_for_another_server)

    def watch(self, trace: Trace, question_id: str, answer_id: str) -> None:
        self._turns[question_id, answer_id] = trace

    async def personas_of(self, user: str) -> list[str]:
        """Each that has or had a memory of this user, deleted ones included."""
        pairs = await self._database.read(partial(ownership.memory_counts, owner=DataOwner("user", user)))
        return [persona for _, persona in pairs]

    async def reach(self, user: str, persona: str, ids: Sequence[str], *, sources: bool = False) -> Reach:
        """What `forget` would take. It changes nothing."""
        await self._database.open()  # which waits for the writes that have been asked for
        reach = await self._database.peek(lambda db: _reach(db, user, persona, ids, sources))
        said = reach.messages.get(persona)
        if said and (reworded := await self._memory.paraphrases(user, persona, said, MOST_MESSAGES) - said):
            reach.add_messages({persona: reworded})
            await self._database.peek(lambda db: _add_copies(db, user, reach))
        return reach

    async def preview(self, user: str, persona: str, item: Item, text: str | None, *, sources: bool) -> Fallout:
        """What `correct` would take or, with no `text`, what `forget` would. A group call's copies count once."""
        if text is None:
            reach, fallout = await self.reach(user, persona, [item.id], sources=sources), Fallout()
        else:
            reach, _ = await self._database.peek(lambda db: _reach_of_correction(db, user, persona, item, text))
            fallout = await self._memory.fallout(user, persona, [item.id], text=text)
        for each, ids in reach.ids.items():
            more = await self._memory.fallout(user, each, list(ids))
            fallout.removed |= more.removed
            fallout.withheld |= more.withheld
        fallout.withheld = {id: each for id, each in fallout.withheld.items() if id not in fallout.removed}
        return fallout

    async def forget(
        self, user: str, persona: str, ids: Sequence[str], *, sources: bool = False, by: str = ""
    ) -> Forgotten:
        """With `sources`, a note takes the messages that it came from."""
        turns = self._under_way(user, by)  # one that ends meanwhile stores its reply too late to be found
        reach = await self.reach(user, persona, ids, sources=sources)
        if not reach.ids:
            return Forgotten(0, {})
        try:
            return await self._remove(user, reach, turns | self._under_way(user, by))
        finally:
            await self._erase_logs(user)

    async def forget_all(self, user: str, personas: Collection[str], by: str = "") -> Forgotten:
        """The name that the user asked to be called goes too, but not their `belongings`."""
        for trace in self._under_way(user, by).values():
            trace.all_erased |= trace.persona in personas
        self._on_spoiled()
        await self._forget_name(user, lambda _: True)
        reach = await self._database.peek(lambda db: _reach_of_all(db, user, personas))
        try:
            return await self._remove(user, reach, self._under_way(user, by), whole=personas)
        finally:
            await self._erase_logs(user)

    async def belongings(self, user: str, language: str) -> str:
        """Such as "2 reminders and 1 list". It is empty if the user has none."""
        kept = [phrase for keeper in self.keepers if (phrase := await keeper.belongings(user, language))]
        return locales.line(language, "forget.and").join(kept)

    async def remove_belongings(self, user: str) -> None:
        for keeper in self.keepers:
            await keeper.remove_belongings(user)
        await self._database.write(edits.owe_scrub)
        await self._memory.scrub()

    async def correct(self, user: str, persona: str, old: Item, text: str) -> None:
        """Give a stored memory new words."""
        if text == old.text:
            return
        turns = self._under_way(user)
        reach, copies = await self._database.peek(lambda db: _reach_of_correction(db, user, persona, old, text))
        reworded = [old.id, *(id for ids in copies.values() for id in ids)]
        try:
            if old.kind == "message":
                await self._database.write(partial(_clear_runs, user=user, old=old, text=text))
            await self._remove(user, reach, turns | self._under_way(user), reworded)
            await self._reword(user, {persona: [old.id], **copies}, text)
        finally:
            await self._erase_logs(user)

    async def replaced(
        self, user: str, persona: str, old: Message, text: str, answers: Sequence[Message], by: str
    ) -> None:
        """Follow the chat's Correct, which has stored `text` in place of the old words and removed their `answers`."""

        def work(connection: Connection) -> tuple[Reach, dict[str, set[str]]]:
            reach = Reach()
            for answer in answers:
                reach.add_messages(traces.copies_of(connection, user, persona, answer))
            _clear_runs(connection, user, old, text)
            edits.owe_scrub(connection)
            return reach, traces.copies(connection, user, persona, [old.id])

        reach, copies = await self._database.write(work)
        reach.ids.setdefault(persona, set())  # so that the file is scrubbed, though nothing more goes
        try:
            await self._reword(user, copies, text)
            await self._remove(user, reach, self._under_way(user, by), [old.id])
        finally:
            await self._erase_logs(user, since=old.time)

    async def _remove(
        self, user: str, reach: Reach, turns: _Turns, reworded: Sequence[str] = (), whole: Collection[str] = ()
    ) -> Forgotten:
        """The personas in `whole` forget everything."""
        erased = frozenset(reach.derived.union(reworded, *reach.ids.values()))
        begun = self._spoil(turns, erased)
        for theirs in await self._database.peers.ask("erasing", user=user, erased=list(erased), whole=list(whole)):
            begun |= theirs
        for answer, persona in begun.items():
            reach.add_messages({persona: [answer]})

        def tells(text: str) -> bool:
            return not reach.telltales.isdisjoint(terms(text))

        def clear_log(connection: Connection) -> None:
            for persona in list(reach.messages) if begun else ():
                reach.add_messages(traces.copies(connection, user, persona, list(begun)))
            if reach.telltales:
                skills.drop_details(connection, user, lambda _, text: tells(text))
                edits.owe_scrub(connection)

        await self._database.write(clear_log)
        await self._forget_name(user, tells)
        count, gone, failures = 0, {}, []
        for persona in dict.fromkeys([*reach.ids, *whole]):
            if persona in whole:
                stored = await MessageLog(self._database, user, persona).latest(_MOST_SHOWN)
                forget = partial(self._memory.forget_all, user, persona)
            else:
                stored = await self._memory.messages(user, persona, list(reach.messages[persona]))
                forget = partial(self._memory.forget, user, persona, list(reach.ids[persona]))
            try:
                count += await forget()
            except VoiceAgentError as error:
                failures.append(error)  # a full disk fails only the scrubbing, so the others can still forget
            left = {each.id for each in await self._memory.messages(user, persona, [each.id for each in stored])}
            gone[persona] = [each.id for each in stored if each.id not in left]
            await self._on_removed(user, persona, gone[persona])
            await self._database.peers.ask("removed", user=user, persona=persona, ids=gone[persona])
        if failures:
            raise failures[0]
        return Forgotten(count, gone)

    def _spoil(self, turns: _Turns, erased: frozenset[str]) -> dict[str, str]:
        """Stop the replies that drew on these memories. Returns the persona of each, by the reply's id."""
        for trace in turns.values():
            trace.erased |= erased
        self._on_spoiled()
        return {answer: trace.persona for (_, answer), trace in turns.items() if trace.spoiled and not trace.all_erased}

    async def _spoil_for_another_server(self, user: str, erased: list[str], whole: list[str]) -> dict[str, str]:
        turns = self._under_way(user)
        for trace in turns.values():
            trace.all_erased |= trace.persona in whole
        begun = self._spoil(turns, frozenset(erased))
        await self._database.open()  # what they have written so far must be there to be removed
        return begun

    async def _erase_logs(self, user: str, since: datetime | None = None) -> None:
        await self._telemetry.erase_text(user, since)
        await self._database.peers.ask("erase logs", user=user, since=since and since.isoformat())

    async def _erase_log_for_another_server(self, user: str, since: str | None) -> None:
        await self._telemetry.erase_text(user, datetime.fromisoformat(since) if since else None)

    async def _forget_name(self, user: str, doomed: Callable[[str], bool]) -> None:
        preferences = self._preferences.of(user)
        if (name := (await preferences.load()).name) and doomed(name):
            await preferences.change(name=None)

    async def _reword(self, user: str, by_persona: Mapping[str, Collection[str]], text: str) -> None:
        for persona, ids in by_persona.items():
            for id in ids:
                await self._memory.edit(user, persona, id, text=text)

    def _under_way(self, user: str, by: str = "") -> _Turns:
        ours = ((ids, trace) for ids, trace in self._turns.items() if trace.user == user and not trace.finished)
        return {ids: trace for ids, trace in ours if not by or by not in ids}


def _clear_runs(connection: Connection, user: str, old: Item | Message, text: str) -> None:
    """Of what a message did before it was corrected. What still stands and is still asked for stays, to be undone."""
    replaced = MessageTerms.of(old.text, kept=text).words

    def stale(outcome: str, words: str) -> bool:
        return outcome != "done" or not replaced.isdisjoint(terms(words))

    skills.drop_details(connection, user, stale, old.id)


def _reach(connection: Connection, user: str, persona: str, ids: Sequence[str], sources: bool) -> Reach:
    reach, found = Reach(), items.by_id(connection, user, persona, list(dict.fromkeys(ids)))
    if not found:
        return reach
    reach.ids[persona].update(item.id for item in found)
    behind = {id for item in found if sources for id in item.sources}
    reach.add_messages({persona: behind | {item.id for item in found if item.kind == "message"}})
    _add_copies(connection, user, reach)
    _add_echoes(connection, user, reach)
    return reach


def _reach_of_all(connection: Connection, user: str, personas: Collection[str]) -> Reach:
    """What the other personas lose."""
    reach = Reach()
    for persona in personas:
        copies = traces.copies(connection, user, persona, None)
        reach.add_messages({other: ids for other, ids in copies.items() if other not in personas})
    _add_echoes(connection, user, reach, spared=personas)
    return reach


def _reach_of_correction(
    connection: Connection, user: str, persona: str, old: Item, text: str
) -> tuple[Reach, dict[str, set[str]]]:
    """The replies that repeat the replaced words, and the copies that are to be corrected too."""
    reach, copies = Reach(), traces.copies(connection, user, persona, [old.id])
    for each, ids in ({persona: {old.id}} | copies).items() if old.role == "user" else ():
        _follow(connection, user, each, dict.fromkeys(ids, MessageTerms.of(old.text, kept=text)), reach)
    _add_copies(connection, user, reach)
    return reach, copies


def _add_copies(connection: Connection, user: str, reach: Reach, spared: Collection[str] = ()) -> None:
    for persona, ids in list(reach.messages.items()):
        copies = traces.copies(connection, user, persona, list(ids))
        reach.add_messages({other: ids for other, ids in copies.items() if other not in spared})


def _add_echoes(connection: Connection, user: str, reach: Reach, spared: Collection[str] = ()) -> None:
    for persona, ids in list(reach.messages.items()):
        said = items.by_id(connection, user, persona, list(ids))
        _follow(
            connection,
            user,
            persona,
            {each.id: MessageTerms.of(each.text) for each in said if each.role == "user"},
            reach,
        )
    _add_copies(connection, user, reach, spared)


def _follow(connection: Connection, user: str, persona: str, said: Mapping[str, MessageTerms], reach: Reach) -> None:
    if said:
        derived = traces.derived(connection, user, persona, list(said))
        recalled_by = traces.recallers(connection, user, persona, derived.union(said))
        found = echoes.find(connection, user, persona, said, recalled_by)
        reach.add_messages({persona: found.replies} if found.replies else {})
        reach.derived |= derived
        reach.telltales |= found.telltales
