"""Which addresses a call may use."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from aiortc import RTCIceCandidate, RTCIceServer
from aiortc.sdp import candidate_from_sdp

from voice_agent.transport.aiortc_internals import patch_ice


@dataclass(frozen=True)
class IceConfig:
    hosts: Sequence[str] = ()  # none means loopback and the machine's own addresses
    servers: Sequence[str] = ()  # stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT

    def apply(self) -> None:
        """For the whole process."""
        patch_ice(self._choose_hosts)

    def _choose_hosts(self, own: list[str]) -> list[str]:
        """aioice leaves loopback out of `own`."""
        if self.hosts:
            return list(self.hosts)
        # A STUN server cannot be reached from loopback, and every call would wait 5 s for its answer.
        return own if own and any(url.startswith("stun:") for url in self.servers) else ["127.0.0.1", *own]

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
