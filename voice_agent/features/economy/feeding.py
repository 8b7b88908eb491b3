"""Giving a companion food from the bag."""

from datetime import datetime

from sqlalchemy import Connection

from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.ledger import Refused, holdings, user_account
from voice_agent.features.economy.things import thing_of
from voice_agent.features.economy.trade import eat
from voice_agent.persona.life.life import refusal, serve_meal
from voice_agent.persona.model import Persona


def feed(
    connection: Connection,
    user: str,
    persona: Persona,
    good: str,
    now: datetime,
    key: str | None = None,
    language: str = "en",
) -> None:
    """One of `good` leaves the bag, and is a meal to a persona with vitals. A `key` used before does nothing."""
    account, key = user_account(user), None if key is None else f"feed:{key}"
    if key and store.keyed(connection, account, key):
        return
    if not holdings(connection, account)[good]:
        raise Refused("There is none of that in the bag.", "goods")
    if not thing_of(connection, good).food:
        raise Refused("That is not food.", "not_food", "invalid")
    if line := refusal(connection, persona, "feed", language, now):
        raise Refused(line, "scene")
    eat(connection, account, good, now, key)
    if persona.vitals:
        serve_meal(connection, user, persona, now)
