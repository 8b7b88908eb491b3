import asyncio
import socket
from contextlib import asynccontextmanager

import pytest

from tests.fakes.hub import FakeHub
from tests.process import free_port
from voice_agent.model_store import ModelError, ModelStore

VOICE = "en_US-kristin-medium"
ONNX = f"rhasspy/piper-voices/en/en_US/kristin/medium/{VOICE}.onnx"


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "hf_hub_offline"):
        for spelling in (name, name.upper()):
            monkeypatch.delenv(spelling, raising=False)
    with FakeHub() as hub:
        hub.files |= {ONNX: b"w" * 20_000, f"{ONNX}.json": b"{}"}
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield lambda: asyncio.to_thread(ModelStore(tmp_path).fetch, VOICE)


@asynccontextmanager
async def socks_proxy(carried):
    """RFC 1928, with no login and for IPv4 only."""

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\5\0")
        request = await reader.readexactly(10)
        carried.append(target := (socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:])))
        far_reader, far_writer = await asyncio.open_connection(*target)
        writer.write(b"\5\0\0\1" + bytes(6))
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_download_goes_through_a_socks_proxy(fetch, monkeypatch):
    async with socks_proxy(carried := []) as url:
        monkeypatch.setenv("ALL_PROXY", url)
        assert (await fetch()).read_bytes() == b"w" * 20_000
    assert carried


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("ALL_PROXY", "socks5://me:sesame@127.0.0.1:{}", r"the proxy at 127.0.0.1:\d+ \(.*refused"),
        ("ALL_PROXY", "socks4://me:sesame@127.0.0.1:{}", "the proxy settings cannot be used"),
        ("SSL_CERT_FILE", "/no/such.pem", "SSL_CERT_FILE"),
    ],
)
async def test_the_real_cause_of_a_failure_is_named(fetch, monkeypatch, name, value, said):
    monkeypatch.setenv(name, value.format(free_port()))
    with pytest.raises(ModelError, match=said) as raised:
        await fetch()
    assert "sesame" not in str(raised.value)
