"""A memory on a real database with a clock that stands still, and an embeddings server."""

import asyncio
import json
import threading
import uuid
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zoneinfo import ZoneInfo

from tests.support import MODELS_DIR
from voice_agent.memory import Memory, MemoryConfig, Note, Selection
from voice_agent.model_store import ModelStore
from voice_agent.storage.database import Database
from voice_agent.storage.messages import Message, MessageLog

NOW = datetime(2026, 4, 17, 12, tzinfo=ZoneInfo("Asia/Shanghai"))  # a Friday
US = "ada", "wren"


class Rig:
    def __init__(self, folder, config, models):
        self.now = NOW
        self.database = Database(folder / "voice-agent.db")
        self.memory = Memory(self.database, ModelStore(models), config, lambda: self.now)
        self.log = MessageLog(self.database, *US)

    async def say(self, text, days_ago=30, role="user", heard=None, owners=US):
        """Messages of one day are one conversation."""
        time, speaker = NOW - timedelta(days=days_ago), "Ada" if role == "user" else "Wren"
        message = Message(uuid.uuid4().hex, f"day {days_ago}", role, speaker, time, text, heard or len(text))
        await MessageLog(self.database, *owners).save(message)
        return message

    async def note(self, kind, text, *sources, **more):
        note = Note(kind, text, sources[-1].time if sources else NOW, sources, **more)
        assert await self.memory.add_notes(*US, [note], digested=sources)
        return next(
            item for item in await self.memory.browse(*US, Selection([kind], superseded=None)) if item.text == text
        )

    async def texts(self, *kinds):
        return [item.text for item in await self.memory.browse(*US, Selection(kinds))]

    async def search(self, text, k=1):
        return [hit.item.text for hit in await self.memory.search(*US, text, k)]

    async def recall(self, text, budget=600, **more):
        return "\n".join((await self.memory.recall(*US, text, budget=budget, **more)).lines)

    async def load(self, *records, owners=US):
        return await self.memory.import_lines(*owners, "\n".join(map(json.dumps, records)).encode())

    async def reaches(self, state):
        async with asyncio.timeout(60):
            while (status := await self.memory.status(*US)).embeddings != state:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        return status


@asynccontextmanager
async def open_rig(folder, *config, models=MODELS_DIR):
    rig = Rig(folder, MemoryConfig(*config or ["off"]), models)
    try:
        yield rig
    finally:
        await rig.memory.close()
        await rig.database.close()


def record(text, time="2026-01-05T09:00:00+08:00", **more):
    return {"time": time, "role": "user", "text": text} | more


def on_disk(folder, word):
    return any(word.encode() in path.read_bytes().lower() for path in folder.rglob("*") if path.is_file())


class EmbeddingServer(ThreadingHTTPServer):
    """Each dimension is a subject. The model "reversed" has them in the other order."""

    SUBJECTS = (("cat", "kitten", "猫"), ("train", "railway"), ("soup", "broth"))

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.texts, self.keys, self.status = [], set(), 200
        threading.Thread(target=self.serve_forever, args=[0.005]).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.texts += body["input"]
        self.server.keys.add(self.headers["authorization"])
        rows = [
            [float(any(word in text for word in words)) for words in self.server.SUBJECTS] for text in body["input"]
        ]
        step = -1 if body.get("model") == "reversed" else 1
        data = [{"index": index, "embedding": [*row, float(not any(row))][::step]} for index, row in enumerate(rows)]
        refused = any("unreadable" in text for text in body["input"])
        self.send_response(404 if self.path != "/v1/embeddings" else 400 if refused else self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *_):
        pass
