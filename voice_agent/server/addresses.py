"""Where the server can be reached, and the links that let people in."""

import ipaddress
import re
import secrets
import socket
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import quote

import psutil
import tomlkit
from pydantic import Field, TypeAdapter, ValidationError

from voice_agent.configuration import write_private
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel, IsoTime
from voice_agent.settings import Secret, Settings, Url
from voice_agent.storage.members import Member
from voice_agent.tomlfile import first_problem, read_toml

FILE_NAME = "access.toml"
FORMAT_VERSION = 1
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# Containers' bridges, virtual machines and VPNs, which a phone on the Wi-Fi cannot reach.
_VIRTUAL = re.compile(
    r"docker|br-|bridge|veth|virbr|lx[cd]br|cni|podman|vmnet|vmware|vbox|virtualbox|u?tun|tap|tailscale|wg|zt", re.I
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def own_addresses(version: int = 4) -> list[str]:
    """This machine's, with the likeliest to be the home network's first. Nothing is sent to find out."""
    family, states = socket.AF_INET if version == 4 else socket.AF_INET6, psutil.net_if_stats()
    found = [
        (name, ipaddress.ip_address(each.address.partition("%")[0]))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == family and (name not in states or states[name].isup)
    ]
    ranked = [
        (bool(_VIRTUAL.match(name)), not address.is_private, not str(address).startswith("192.168."), str(address))
        for name, address in found
        if not (address.is_loopback or address.is_link_local)
    ]
    return list(dict.fromkeys(each[-1] for each in sorted(ranked, key=lambda each: each[:-1])))


def hosts(settings: Settings) -> list[str]:
    """What other machines may call this one."""
    if settings.host not in _EVERY_ADDRESS:
        return [settings.host]
    return own_addresses() + (own_addresses(6) if settings.host == "::" else [])


def serves_tls(settings: Settings) -> bool:
    return settings.tls_cert is not None or not is_loopback(settings.host)


def origin(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def local_origin(settings: Settings) -> str:
    """For a browser on this machine, which trusts plain HTTP on loopback and so needs no certificate."""
    host = _EVERY_ADDRESS.get(settings.host, settings.host)
    return origin("http" if is_loopback(host) else "https", host, settings.port)


def public_origin(settings: Settings) -> str:
    """For a phone. If the server keeps to loopback, it is where one will find it once it does not."""
    if settings.public_url:
        return settings.public_url.rstrip("/")
    found = own_addresses() if is_loopback(settings.host) else hosts(settings)
    return origin("https", found[0], settings.port) if found else local_origin(settings)


def link(origin: str, token: str | None) -> str:
    return f"{origin}/?token={quote(token, safe='')}" if token else f"{origin}/"


class MemberInfo(ApiModel):
    name: str
    issued: IsoTime = Field(description="When their link was made.")
    persona: str | None = Field(description="The id of the persona that they talk to.")

    @classmethod
    def of(cls, member: Member) -> Self:
        return cls(name=member.name, issued=member.issued, persona=member.persona_id)


class Invitation(MemberInfo):
    token: str = Field(description="It is shown only this once.")
    link: str = Field(description="The page's address, with the token in it.")
    qr: str = Field(description="The link as a QR code, in an SVG data: URL.")


def invitation(member: Member, token: str, origin: str) -> Invitation:
    import segno

    address = link(origin, token)
    picture = segno.make_qr(address).svg_data_uri(light="white", omitsize=True)
    return Invitation(**dict(MemberInfo.of(member)), token=token, link=address, qr=picture)


@dataclass(frozen=True)
class AccessFile:
    """What `access.toml` holds."""

    token: Secret | None = None  # the owner's, made at the first start
    address: Url | None = None  # where the last start off loopback could be reached, for the links that commands make


def read_access_file(data_dir: Path) -> AccessFile:
    path = data_dir / FILE_NAME
    try:
        return TypeAdapter(AccessFile).validate_python(read_toml(path, FORMAT_VERSION) if path.exists() else {})
    except ValidationError as error:
        raise VoiceAgentError(f"{path}: {': '.join(first_problem(error))}.", "bad_file") from error


def owner_token(settings: Settings) -> str | None:
    """What a server with these settings asks of everyone, if anything."""
    return settings.token if is_loopback(settings.host) else lasting_token(settings)


def lasting_token(settings: Settings) -> str | None:
    """The one in the settings, or else one that is made and kept."""
    before = read_access_file(settings.data_dir)
    stored = before if is_loopback(settings.host) else replace(before, address=public_origin(settings))
    if not (settings.token or stored.token):
        # 192 bits. A right token is never rate-limited, so only its length keeps it from being guessed.
        stored = replace(stored, token=secrets.token_hex(24))
    if stored != before:
        values = {"version": FORMAT_VERSION} | {name: value for name, value in asdict(stored).items() if value}
        write_private(settings.data_dir / FILE_NAME, tomlkit.dumps(values).encode())
    return settings.token or stored.token
