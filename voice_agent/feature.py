"""The one seam between the core and the optional features, which the core knows by name only.

A feature is a folder, `features/NAME/`, and an entry in `NAMES`. The core looks for three modules in the folder:

    feature.py     `create(app)`, which returns its `Feature`
    routes.py      `router`, served under /api; optional
    commands.py    `cli`, run as `voice-agent NAME`; optional, and imported even for `--help`, so keep it light

A feature declares its tables in its own folder, on `storage.tables.metadata`. Their migrations join the one chain in
`storage/migrations`, so a database has every table whichever features are loaded. Rows with a `user_id` or
`persona_id` column are exported and erased with that member or persona.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `voice-agent --help` imports this module, and must not wait for the engines
    from sqlalchemy import Connection

    from voice_agent.call.live import Attendant
    from voice_agent.call.proactive import Source
    from voice_agent.dialogue.conversation import Conversation
    from voice_agent.dialogue.exchange import Exchange
    from voice_agent.dialogue.prompt import Informant
    from voice_agent.skills.api import Skill
    from voice_agent.storage.ownership import DataOwner, Rows

# Any may be left out, except that town needs economy, whose ledger its residents live on.
# The earlier one wins a tie between skills, and has first call on the prompt's room for notes.
NAMES: tuple[str, ...] = (
    "economy",
    "reminders",
    "lists",
    "town",
    "vision",
)


class Feature:
    """What a feature adds to a running app. A subclass sets or overrides only what it offers."""

    skills: Sequence[Skill] = ()
    informants: Sequence[Informant] = ()  # each adds notes to a turn's prompt
    small_talk: Sequence[Source] = ()
    attendants: Sequence[Attendant] = ()  # each runs beside every call

    @property
    def notice(self) -> str | None:
        """What works less well than it might. It is shown with the feature's name as its code."""
        return None

    def start(self) -> None:
        """Begin any background work, and return at once. Only the server and the terminal chat call it."""

    async def close(self) -> None:
        """Called whether or not `start` was."""

    async def attend_terminal(self, conversation: Conversation, show: Callable[[Exchange], Awaitable[None]]) -> None:
        """Runs beside a terminal chat that a person is reading, and is cancelled when the chat ends."""

    async def witnessed(self, persona_id: str, text: str, language: str) -> str | None:
        """For group calls: the persona's own account of an event that `text` is about, if it took part in one."""
        return None

    async def belongings(self, user: str, language: str) -> str:
        """What the user would miss, such as "3 reminders". Forgetting everything takes it only if they agree."""
        return ""

    async def remove_belongings(self, user: str) -> None:
        """All that `belongings` names."""

    def rows_of(self, owner: DataOwner) -> Rows:
        """A removed member's or deleted persona's rows, to export or erase, in tables that lack the usual columns."""
        return {}

    def release(self, connection: Connection, owner: DataOwner) -> None:
        """The owner's rows are about to be erased, in this transaction. Settle whatever else depends on them."""

    def reassign(self, connection: Connection, user: str, to: str) -> None:
        """Give the user's `rows_of` to another, because a new member is taking their name."""


def modules(part: str) -> dict[str, ModuleType]:
    """The module `part` of each feature that has one, by the feature's name. The others are not imported."""
    folder = Path(__file__).with_name("features")
    return {
        name: import_module(f"voice_agent.features.{name}.{part}")
        for name in NAMES
        if part == "feature" or (folder / name / f"{part}.py").is_file()
    }
