"""HTTPS, its certificates, and the links that lead to it."""

import ipaddress
import json
import os
import socket
import ssl
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
from cryptography import x509
from cryptography.x509 import verification
from typer.testing import CliRunner

from tests.server.served import OWNER, SocketCaller, bearer, fake_speech, served
from tests.wiring import open_app
from voice_agent.cli import cli
from voice_agent.cli.serve import announce
from voice_agent.errors import VoiceAgentError
from voice_agent.server import addresses, certificates
from voice_agent.settings import Settings

NOW = datetime.now(UTC)
LAN = "192.168.1.20"


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """Addresses for links and certificates. Nothing is sent to them."""
    found = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.9", "wlan0": LAN, "eth1": "169.254.1.1"}
    interfaces = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in found.items()}
    monkeypatch.setattr(addresses.psutil, "net_if_addrs", lambda: interfaces)
    monkeypatch.setattr(addresses.psutil, "net_if_stats", lambda: {"eth0": SimpleNamespace(isup=False)})


def read(path):
    return x509.load_pem_x509_certificate(path.read_bytes())


def verify(data_dir, address, at=NOW):
    """By the rules that browsers keep to."""
    policy = verification.PolicyBuilder().store(verification.Store([read(data_dir / "tls/authority.crt")])).time(at)
    policy.build_server_verifier(x509.IPAddress(ipaddress.ip_address(address))).verify(
        read(data_dir / "tls/server.pem"), []
    )


async def test_one_port_serves_https_to_phones_and_plain_http_to_scripts_and_proxies(tmp_path):
    async with open_app(tmp_path, host="0.0.0.0", ice_hosts="127.0.0.1") as app, served(app, OWNER) as http:
        fake_speech(app)
        trust = ssl.create_default_context(cadata=(await http.get("/api/certificate", headers=bearer(OWNER))).content)
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        async with httpx.AsyncClient(
            base_url=http.base_url.copy_with(scheme="https"), verify=trust, trust_env=False
        ) as https:
            opened = await https.get(f"/?token={OWNER}", extensions={"sni_hostname": LAN})
            assert "Secure" in opened.headers["set-cookie"]
            assert (await https.post("/api/members", json={"name": "Ann"})).json()["link"].startswith(f"https://{LAN}:")
        async with SocketCaller(http, OWNER, ssl=trust) as caller:
            assert caller.received("bot-ready")

        phone = {"host": f"{LAN}:8000"}
        led = await http.get("/?token=abc", headers=phone)
        assert (led.status_code, led.headers["location"]) == (307, f"https://{LAN}:8000/?token=abc")
        for path, headers in (("/", {}), ("/api/history", phone), ("/", phone | {"x-forwarded-proto": "https"})):
            assert (await http.get(path, headers=headers | bearer(OWNER))).status_code == 200


async def test_your_own_certificate_is_served_and_a_bad_one_is_explained(tmp_path):
    own, other = (certificates.local_certificate(tmp_path / name, [], NOW) for name in ("own", "other"))
    async with open_app(tmp_path, tls_cert=own, ice_hosts="127.0.0.1") as app, served(app) as http:
        trust = ssl.create_default_context(cafile=own.with_name("authority.crt"))
        async with httpx.AsyncClient(verify=trust, trust_env=False) as https:
            assert (await https.get(http.base_url.copy_with(scheme="https"))).status_code == 200
    assert not (tmp_path / "tls").exists()

    for files, cause in (
        ({"tls_cert": tmp_path / "gone.pem"}, "no file"),
        ({"tls_cert": own.with_name("authority.crt")}, "its own private key"),
        ({"tls_cert": own, "tls_key": other}, "its own private key"),
        ({"tls_key": own}, "needs tls_cert"),
    ):
        with pytest.raises(VoiceAgentError, match=cause):
            certificates.server_context(Settings(data_dir=tmp_path, **files))


def test_the_certificate_is_kept_until_it_nears_its_end_or_the_address_changes(tmp_path):
    def issue(address, at=NOW):
        server = read(certificates.local_certificate(tmp_path, [address, "小明的电脑.local", "a b.local"], at))
        verify(tmp_path, address, at)
        return server, read(tmp_path / "tls/authority.crt")

    first, authority = issue(LAN)
    assert first.not_valid_after_utc - first.not_valid_before_utc < timedelta(398)
    assert issue(LAN, NOW + timedelta(300)) == (first, authority)
    moved, later = issue("10.1.2.3"), issue("10.1.2.3", NOW + timedelta(380))
    assert len({first, moved[0], later[0]}) == 3
    assert moved[1] == later[1] == authority, "a phone that trusts it goes on doing so"

    (tmp_path / "tls/server.pem").write_text("torn")
    assert issue(LAN)[1] == authority
    assert issue("203.0.113.7")[1] != authority
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (tmp_path / "tls").iterdir()} == {0}


def test_the_authority_cannot_vouch_for_the_internet(tmp_path):
    certificates.local_certificate(tmp_path, [LAN], NOW)
    name = x509.IPAddress(ipaddress.ip_address("203.0.113.7"))
    authority = certificates._load(tmp_path / "tls/authority.pem")
    certificates._save(tmp_path / "tls/server.pem", certificates._new_server(authority, [name], NOW))
    with pytest.raises(verification.VerificationError, match="constraint"):
        verify(tmp_path, "203.0.113.7")


async def test_the_phones_link_outlives_a_restart_and_your_own_token_stays_out_of_a_log(tmp_path, capsys):
    async def start(**flags):
        async with open_app(tmp_path, host="0.0.0.0", port=8123, **flags) as app:
            token = addresses.owner_token(app.settings)
            announce(app, token)
        return token, capsys.readouterr().err

    token, printed = await start()
    assert f"https://{LAN}:8123/?token={token}\n" in printed
    assert "try 172.17.0.1 as" in printed
    assert "█" in printed
    assert await start() == (token, printed)
    if os.name == "posix":
        assert (tmp_path / "access.toml").stat().st_mode & 0o077 == 0

    token, printed = await start(token="sesame")
    assert (token, "sesame" in printed, "█" in printed, "enough to guess" in printed) == ("sesame", False, False, True)
    assert addresses.owner_token(Settings(data_dir=tmp_path)) is None


def test_the_members_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def members(*arguments):
        result = CliRunner().invoke(cli, ["members", *arguments, "--data-dir", str(tmp_path)], catch_exceptions=False)
        return result.stdout

    assert members("add", "Ann").startswith(f"https://{LAN}:8000/?token=member-")
    addresses.owner_token(Settings(data_dir=tmp_path, host="0.0.0.0", port=8123))
    assert json.loads(members("renew", "ann", "--json"))["link"].startswith(f"https://{LAN}:8123/"), "where it last ran"
    assert members("list").split()[1:] == ["Ann"]
    members("revoke", "Ann")
    assert json.loads(members("list", "--json")) == []
