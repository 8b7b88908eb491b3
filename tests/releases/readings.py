"""How a release's data directory is opened, and what is read from it."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from tests.server.served import bearer
from tests.wiring import open_http
from voice_agent.app import App
from voice_agent.configuration import Configuration
from voice_agent.desktop.place import load_place
from voice_agent.dialogue.profile import Profile
from voice_agent.features.town.feature import town_of
from voice_agent.server.addresses import read_access_file

RELEASES = Path(__file__).parent
DATABASE = "voice-agent.db"
MEMBER_TOKEN = "member-" + "0" * 48
ROUTES = [
    *("/history", "/history?user=Sam", "/memory/items?limit=200", "/reminders", "/skills/log", "/members"),
    *("/purse", "/bounties", "/personas/mira/export?spec=v3&format=json"),
    *("/personas/barnaby/scene/events", "/personas/barnaby/scene/changes", "/town/record"),
    *("/lists", "/preferences", "/personas/barnaby/faces"),
]


class Clock:
    def __init__(self, now: datetime):
        self.now = now


@contextmanager
def stopped_clock(now):
    clock = Clock(now)
    with patch.object(App, "now", lambda _: clock.now), patch.object(Profile, "now", lambda _: clock.now):
        yield clock


def unpack(release, data_dir):
    shutil.copytree(release / "data", data_dir)
    packed = data_dir / f"{DATABASE}.gz"
    (data_dir / DATABASE).write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    return data_dir


def rows_of(path):
    """Every table but the migrations' own and the word index, which may be rebuilt."""
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        names = [row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        ours = [name for name in names if not name.startswith(("memory_words", "alembic_", "sqlite_"))]
        return {name: list(map(dict, database.execute(f"SELECT * FROM {name}"))) for name in ours}


async def read_all(app):
    """What the product makes of each file, as JSON."""
    data_dir = app.settings.data_dir
    kept = read_access_file(data_dir)
    saved = Configuration({"data_dir": data_dir}, {}, dotenv=data_dir / ".env").settings
    found = {
        "config.toml": saved.model_dump(mode="json", exclude_defaults=True, exclude={"data_dir"}),
        "access.toml": asdict(kept),
        "window.json": load_place(data_dir / "desktop" / "window.json").model_dump(),
        "town.toml": {
            "name": town_of(app).file.read()[0].model_dump(mode="json")["name"],
            "problem": town_of(app).file.problem,
        },
        "world.toml": list(app.memory.world.read()),
    }
    async with open_http(app, kept.token) as http:

        async def get(route, token=kept.token):
            return (await http.get(f"/api{route}", headers=bearer(token))).raise_for_status()

        found |= {route: (await get(route)).json() for route in ROUTES}
        found |= {id: (await get(f"/personas/{id}")).json()["fields"] for id in ("mira", "barnaby", "tuanzi")}
        found["a member's history"] = (await get("/history", MEMBER_TOKEN)).json()
        found["voices"] = [voice for voice in (await get("/voices")).json() if voice["source"] == "folder"]
        for voice in found["voices"]:
            if voice["engine"] == "kokoro":
                del voice["installed"]  # which depends on this computer's models
        found["avatar"] = (await get("/personas/mira/avatar")).content.hex()
        found["export"] = list(map(json.loads, (await get("/memory/export")).content.splitlines()))
    return json.loads(json.dumps(found))
