"""On a shared computer, only the account that runs the server gets in without a token."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from tests.server.served import OWNER, SocketCaller, bearer, fake_speech, served
from voice_agent.server import accounts, run
from voice_agent.server.access import COOKIE, LocalKeys

as_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="Only root can act as two accounts.")
LOOKUPS = [accounts._by_process, *([accounts._by_socket] if sys.platform == "linux" else [])]
NOBODY = 65534
CLIENT = """
import encodings.idna, os, socket, sys
os.setuid(int(sys.argv[1]))
with socket.create_connection((sys.argv[2], int(sys.argv[3]))):
    sys.stdin.read()
"""


@contextmanager
def connection_from(uid, host, listening_on):
    """Yields the client's process, and the two ends as the server sees them."""
    try:
        listener = run.bind(listening_on, 0)
    except run.VoiceAgentError:
        pytest.skip("This computer has no IPv6.")
    command = [sys.executable, "-S", "-c", CLIENT, str(uid), host, str(listener.getsockname()[1])]
    with listener, subprocess.Popen(command, stdin=subprocess.PIPE) as client:
        listener.settimeout(60)
        connection, address = listener.accept()
        with connection:
            yield client, (address, connection.getsockname())


@as_root
@pytest.mark.parametrize("lookup", LOOKUPS)
@pytest.mark.parametrize("hosts", [("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("::ffff:127.0.0.1", "127.0.0.1")])
def test_the_system_tells_our_account_from_another(lookup, hosts):
    with connection_from(0, *hosts) as (_, ends):
        assert lookup(*ends)
    with connection_from(NOBODY, *hosts) as (client, ends):
        assert not lookup(*ends)
        client.communicate()
        assert not lookup(*ends), "a closed socket is nobody's"


async def test_a_listener_of_ours_does_not_vouch_for_a_connection_that_has_gone():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert not await accounts.SocketPeer(listener.getsockname(), ("127.0.0.1", 9)).is_own_account()


@pytest.fixture
def keys(monkeypatch):
    keys = LocalKeys(spare_token="the-spare-token", launch_code="once")
    monkeypatch.setattr(run, "serve", partial(run.serve, keys=keys))
    return keys


@pytest.fixture
def stranger(monkeypatch):
    monkeypatch.setattr(accounts, "_by_socket", lambda *_: False)


async def test_another_account_needs_a_token(app, keys, stranger):
    fake_speech(app)
    _, member = await app.members.add("Ann")
    async with served(app) as http:
        for path in ("/", "/api/history", "/api/memory/export", "/metrics", "/openapi.json", "/?token=once"):
            assert (await http.get(path)).status_code == 401, path
        assert "access.toml" in (await http.post("/api/chat", json={"message": "Hi"})).json()["detail"]
        with pytest.raises(InvalidStatus, match="401"):
            await SocketCaller(http).__aenter__()
        assert (await http.get("/healthz")).status_code == 200
        assert (await http.get("/api/me", headers=bearer(member))).json()["user"] == "Ann"
        await http.get("/", params={"token": keys.spare_token})
        assert (await http.get("/api/me")).json()["owner"]


async def test_our_own_account_needs_none_unless_it_is_a_proxy(app):
    async with served(app) as http:
        assert (await http.get("/api/me")).json()["owner"]
        assert (await http.get("/api/me", headers={"via": "1.1 proxy"})).status_code == 401


async def test_a_members_link_means_that_member_until_it_is_revoked(app, http):
    _, token = await app.members.add("Ann")
    await http.get("/", params={"token": token})
    assert (await http.get("/api/me")).json()["user"] == "Ann"
    assert (await http.get("/api/settings")).status_code == 403

    await app.members.revoke("Ann")
    assert (await http.get("/api/history")).status_code == 401
    assert (await http.get("/", params={"token": token})).status_code == 401
    assert (await http.get("/", follow_redirects=True)).status_code == 200, "the owner's browser is not locked out"
    assert (await http.get("/api/me")).json()["owner"]


async def test_the_link_on_the_browsers_command_line_works_once_and_for_us_alone(app, keys, monkeypatch):
    async with served(app, OWNER) as http:
        with monkeypatch.context() as patch:
            patch.setattr(accounts, "_by_socket", lambda *_: False)
            assert (await http.get("/?token=once", headers={"connection": "close"})).status_code == 401
        assert (await http.get("/?token=once")).cookies[COOKIE] == OWNER
        assert (await http.get("/?token=once")).status_code == 401
        assert (await http.get("/api/me", headers=bearer(keys.spare_token))).status_code == 401


async def test_a_connection_that_is_reset_while_it_is_accepted_leaves_the_port_open(app, monkeypatch):
    loop = asyncio.get_running_loop()
    accept, faults = loop.sock_accept, [OSError(22, "The specified network name is no longer available")]

    async def accept_after_a_fault(listener):
        if faults:
            raise faults.pop()
        return await accept(listener)

    monkeypatch.setattr(loop, "sock_accept", accept_after_a_fault)
    async with served(app) as http:
        assert (await http.get("/api/me")).status_code == 200
    assert not faults
    with pytest.raises(httpx.ConnectError):
        httpx.get(str(http.base_url), trust_env=False)  # noqa: ASYNC210
