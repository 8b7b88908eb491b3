"""A virtual clock, and the personas that these tests share."""

import re
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from voice_agent.persona.model import Persona
from voice_agent.persona.scenes import Scenes

LONDON = ZoneInfo("Europe/London")
BARNABY = (Path(__file__).parents[2] / "personas" / "barnaby" / "persona.toml").read_text(encoding="utf-8")
SHOP_TOML = "".join(table for table in re.split(r"(?m)^(?=\[)", BARNABY) if re.match(r"\[+scenes\b", table))
SHOP = Scenes(**tomllib.loads(SHOP_TOML)["scenes"])
KEEPER = Persona(id="keeper", name="Barnaby", description="A shopkeeper.", vitals=True, scenes=SHOP)
PET = Persona(id="pet", name="团子", aliases=("Dango",), description="A small spirit.", vitals=True)
PLAIN = Persona(id="plain", name="Ada", description="A friend.")


def at(text, zone=LONDON):
    return datetime.fromisoformat(text).replace(tzinfo=zone)


class Clock:
    """It starts at noon on a Tuesday."""

    def __init__(self):
        self.now = at("2026-01-06 12:00")

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now = (self.now.astimezone(UTC) + timedelta(**span)).astimezone(self.now.tzinfo)
