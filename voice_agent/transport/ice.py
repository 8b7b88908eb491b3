"""Which addresses a call may use."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import aioice.ice
from aiortc import RTCIceCandidate, RTCIceServer
from aiortc.sdp import candidate_from_sdp

_own_addresses = aioice.ice.get_host_addresses
_request = aioice.ice.StunProtocol.request
# aioice gives each check that a caller is still there 0.5 s, so a busy machine or a slow link would end a working
# call. Here a check is sent three times over 3.5 s, and a caller who has vanished is still given up in about 35 s.
_CONSENT_RESENDS, _CONSENT_FAILURES = 2, 4


async def _patient_request(*arguments: Any, retransmissions: int | None = None, **options: Any) -> Any:
    options["retransmissions"] = _CONSENT_RESENDS if retransmissions == 0 else retransmissions
    return await _request(*arguments, **options)


@dataclass(frozen=True)
class IceConfig:
    hosts: Sequence[str] = ()  # none means loopback and the machine's own addresses
    servers: Sequence[str] = ()  # stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT

    def apply(self) -> None:
        """aioice has no setting for its addresses, and leaves loopback out, so this is process-wide."""

        def addresses(use_ipv4: bool, use_ipv6: bool) -> list[str]:
            if self.hosts:
                return list(self.hosts)
            own: list[str] = _own_addresses(use_ipv4, use_ipv6)
            # A STUN server cannot be reached from loopback, and every call would wait 5 s for its answer.
            return own if own and any(url.startswith("stun:") for url in self.servers) else ["127.0.0.1", *own]

        aioice.ice.get_host_addresses = addresses
        aioice.ice.StunProtocol.request = _patient_request  # type: ignore[method-assign]
        aioice.ice.CONSENT_FAILURES = _CONSENT_FAILURES

    def ice_servers(self) -> list[RTCIceServer]:
        servers = []
        for url in self.servers:
            scheme, _, rest = url.partition(":")
            login, _, address = rest.rpartition("@")
            address = address.partition("?")[0] if scheme == "stun" else address  # which takes no transport
            user, _, password = login.partition(":")
            servers.append(RTCIceServer(f"{scheme}:{address}", unquote(user) or None, unquote(password) or None))
        return servers

    def admits(self, candidate: RTCIceCandidate) -> bool:
        """Whether to try a caller's address.

        An mDNS name would cost a second and a multicast query; the caller's own checks reveal that address anyway.
        """
        try:
            address = ipaddress.ip_address(candidate.ip)
        except ValueError:
            return False
        loopback_only = bool(self.hosts) and all(ipaddress.ip_address(host).is_loopback for host in self.hosts)
        return address.is_loopback or not loopback_only or bool(self.servers)

    def without_unusable(self, sdp: str) -> str:
        """With its candidates gone, an offer's end-of-candidates would fail the call before any check arrived."""
        lines = [
            line
            for line in sdp.splitlines()
            if line != "a=end-of-candidates"
            and (not line.startswith("a=candidate:") or self.admits(parse_candidate(line[2:])))
        ]
        return "\r\n".join(lines) + "\r\n"


def parse_candidate(text: str) -> RTCIceCandidate:
    """Raises ValueError."""
    try:
        return candidate_from_sdp(text.removeprefix("candidate:"))
    except (AssertionError, IndexError) as error:
        raise ValueError("an ICE candidate has too few fields") from error
