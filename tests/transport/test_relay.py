"""A call through a real coturn on loopback."""

import asyncio
import shutil
import subprocess
from contextlib import asynccontextmanager, closing

import numpy as np
from aiortc import RTCConfiguration, RTCIceServer, RTCPeerConnection
from aiortc.rtcconfiguration import RTCBundlePolicy, RTCIceTransportPolicy

from tests import caller as calling
from tests.fakes.llm_server import FakeLlm
from tests.process import free_port
from tests.server.served import OWNER, bearer, fake_speech, served
from tests.support import unavailable
from tests.wiring import open_app
from voice_agent.transport import aiortc_internals, ice


@asynccontextmanager
async def coturn(folder):
    program = shutil.which("turnserver") or unavailable("no turnserver: install coturn")
    port = free_port()
    flags = f"-n --listening-ip=127.0.0.1 --relay-ip=127.0.0.1 --listening-port={port} --allow-loopback-peers --no-cli"
    flags += " --no-tls --no-dtls --relay-threads=1 --lt-cred-mech --realm=test --log-file=stdout"
    files = [f"--pidfile={folder / 'pid'}", f"--db={folder / 'turndb'}"]
    process = await asyncio.create_subprocess_exec(
        program, *flags.split(), *files, "--user=ann:p@ss", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while process.returncode is None:
            try:
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                break
            except ConnectionError:
                await asyncio.sleep(0.02)
        yield port
    finally:
        process.kill()
        await process.wait()


class Tap(asyncio.DatagramProtocol):
    """Stands between one client and coturn, and counts the bytes that are relayed each way."""

    def __init__(self, port):
        self._relay, self._client = ("127.0.0.1", port), None
        self.relayed = {"up": 0, "down": 0}

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, data, sender):
        down = sender == self._relay
        self._client = self._client if down else sender
        if data[0] & 0xC0 == 0x40:  # TURN's ChannelData, as against its own requests
            self.relayed["down" if down else "up"] += len(data)
        self._transport.sendto(data, self._client if down else self._relay)


async def test_a_caller_who_can_use_only_the_relay_is_heard_and_answered(tmp_path, monkeypatch, no_leaked_tasks):
    async with coturn(tmp_path) as port, FakeLlm(["Loud and clear."]) as llm:
        settings = {"llm_url": llm.url, "ice_hosts": "127.0.0.1", "ice_servers": f"turn:ann:p%40ss@127.0.0.1:{port}"}
        loop = asyncio.get_running_loop()
        transport, tap = await loop.create_datagram_endpoint(lambda: Tap(port), ("127.0.0.1", 0))
        async with open_app(tmp_path, **settings) as app, served(app, OWNER) as http:
            fake_speech(app).transcripts.append("Can you hear me?")
            assert (await http.get("/api/ice-servers")).status_code == 401
            http.headers.update(bearer(OWNER))
            [server] = (await http.get("/api/ice-servers")).json()
            assert server == {"urls": f"turn:127.0.0.1:{port}", "username": "ann", "credential": "p@ss"}

            tapped = RTCIceServer(**server | {"urls": f"turn:127.0.0.1:{transport.get_extra_info('sockname')[1]}"})
            relay_only = RTCConfiguration([tapped], RTCIceTransportPolicy.RELAY, RTCBundlePolicy.MAX_BUNDLE)
            monkeypatch.setattr(calling, "RTCPeerConnection", lambda _: RTCPeerConnection(relay_only))
            with closing(transport):
                async with calling.Caller(http, requestData={"resume": True}) as caller:
                    assert "typ host" not in caller.peer.localDescription.sdp
                    assert "typ relay" in caller.peer.remoteDescription.sdp, "the server has its own allocation"
                    caller.play((0.5 * np.sin(np.arange(24_000) * 2 * np.pi * 440 / 48_000)).astype(np.float32))
                    await caller.expect("user-transcription", final=True, text="Can you hear me?")
                    await caller.expect("bot-started-speaking")
                    stats = (await caller.peer.getStats()).values()
    [carried] = [each for each in stats if each.type == "transport"]
    assert tap.relayed["up"] >= carried.bytesSent > 5000
    assert tap.relayed["down"] >= carried.bytesReceived > 5000


def test_a_stun_server_is_not_asked_from_loopback(monkeypatch):
    monkeypatch.setattr(aiortc_internals, "_own_addresses", lambda *_: ["192.168.1.5"])
    monkeypatch.setattr(aiortc_internals.aioice.ice, "get_host_addresses", None)
    for servers, addresses in (((), ["127.0.0.1", "192.168.1.5"]), (["stun:a.example?transport=udp"], ["192.168.1.5"])):
        config = ice.IceConfig((), servers)
        config.apply()
        assert aiortc_internals.aioice.ice.get_host_addresses(True, True) == addresses
    assert config.ice_servers()[0].urls == "stun:a.example"
