"""Requests that schemathesis makes up, valid and not, get no 500. FUZZ_EXAMPLES=200 makes a longer run.

Whatever could name a server, a file or a model is pinned before it is sent, and the test fails if anything is started
or any address but the fake's is tried.
"""

import json
import os
import platform
import re
import socket
import subprocess

import httpx
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies

from tests.server.served import OWNER, bearer
from tests.wiring import open_app
from voice_agent.server.api import create_api
from voice_agent.settings import Settings
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "2"))
ORIGIN = "http://127.0.0.1:8000"
NAMES_A_PLACE = re.compile(
    "url|path|weights|model|command|folder|file|guard|search|embeddings|avatar|vrm|sprites", re.I
)
# These routes take any object, so their schemas would give nothing but unknown names.
SETTINGS = ("user_name", "language", "timezone", "asr_names", "blocked_terms", "quiet_hours", "listening", "persona")
PERSONA = {name: {"type": "string"} for name in ("name", "description", "language", "greeting")}


@pytest.fixture
def strays(llm, monkeypatch):
    """What was tried, and stopped."""
    platform.platform()  # it runs `uname` the first time, which would be when the openai SDK names the platform
    tried, connect, look_up = [], socket.socket.connect, socket.getaddrinfo

    def stop(*what, **_):
        tried.append(what)
        raise PermissionError("The test allows only its fake.")

    def connect_to_fake(self, address):
        return connect(self, address) if address == ("127.0.0.1", llm.port) else stop(address)

    def look_up_fake(host, *rest, **options):
        return look_up(host, *rest, **options) if host in ("127.0.0.1", b"127.0.0.1") else stop(host)

    monkeypatch.setattr(socket.socket, "connect", connect_to_fake)
    monkeypatch.setattr(socket.socket, "sendto", stop)
    monkeypatch.setattr(socket, "getaddrinfo", look_up_fake)
    monkeypatch.setattr(subprocess.Popen, "_execute_child", stop)
    return tried


def pinned(value, url):
    if isinstance(value, list):
        return [pinned(each, url) for each in value]
    if not isinstance(value, dict):
        return value
    free = {name: pinned(each, url) for name, each in value.items() if not NAMES_A_PLACE.search(name)}
    urls = {name: url for name in value if name.lower().endswith("url")}
    return free | urls | ({"model": "fake"} if "model" in value else {})


def described(api):
    document = json.loads(json.dumps(api.openapi()))
    known = Settings.model_json_schema()["properties"]
    for path, method, fields in (
        ("/api/settings", "patch", {name: known[name] for name in SETTINGS}),
        ("/api/personas", "post", PERSONA),
        ("/api/personas/{id}", "put", PERSONA),
    ):
        body = document["paths"][path][method]["requestBody"]["content"]["application/json"]
        body["schema"] = {"type": "object", "properties": fields, "additionalProperties": False}
    return schemathesis.openapi.from_dict(document)


def cases(operation):
    found = []
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(strategies.one_of(modes))
    def collect(case):
        found.append(case)

    collect()
    return found


def prepared(case, url, grounded):
    """`grounded` names a persona or a memory that exists, so that the request gets past the first check."""
    if grounded and case.path.startswith("/api/personas/{id}"):
        case.path_parameters["id"] = "tuanzi" if case.path.endswith(("actions", "meals")) else "barnaby"
    if grounded and case.path == "/api/memory/items/{id}":
        case.path_parameters["id"] = "known"
    for part in (case.query, case.body) if grounded else ():
        if isinstance(part, dict):
            part.pop("persona", None)
    case.body = pinned(case.body, url)
    if case.path.endswith(("test-llm", "llm-models")) and isinstance(case.body, dict):
        case.body["llm_url"] = url  # with none, the embedded model would be started
    return requests.Request(**case.as_transport_kwargs(ORIGIN)).prepare()


async def test_no_request_gets_a_500(tmp_path, llm, strays):
    fixed = {"llm_url": llm.url, "embeddings": "off", "web_search": "off", "asr_model": "whisper-base"}
    fixed["asr_url"] = llm.url
    async with open_app(tmp_path, models_dir=tmp_path / "models", **fixed) as app:
        api = create_api(app, ConnectionManager(IceConfig(["127.0.0.1"])), OWNER)
        faults, statuses = [], []
        async with httpx.AsyncClient(transport=httpx.ASGITransport(api)) as http:
            line = {"id": "known", "time": "2026-01-01T00:00:00Z", "role": "user", "text": "I keep bees."}
            (await http.post(f"{ORIGIN}/api/memory/import", json=line, headers=bearer(OWNER))).raise_for_status()
            for operation in described(api).get_all_operations():
                for number, case in enumerate(cases(operation.ok())):
                    request = prepared(case, llm.url, grounded=number % 3 != 2)
                    headers = {name: str(value).encode("latin-1") for name, value in request.headers.items()}
                    try:
                        answer = await http.request(
                            request.method, request.url, content=request.body, headers=headers | bearer(OWNER)
                        )
                        statuses.append(answer.status_code)
                    except Exception as error:  # in process, a 500 is the route's own exception
                        faults.append(f"{request.method} {request.url} {request.body!r:.200}: {error!r:.200}")
    print(f"{len(statuses)} answers:", {status: statuses.count(status) for status in sorted(set(statuses))})
    assert (faults, strays) == ([], [])
    assert 500 not in statuses
    assert statuses.count(200) > len(statuses) / 10
