"""Every use of aiortc's and aioice's private parts. Read it against their source before raising either's version."""

import asyncio
from collections.abc import Callable
from typing import Any

import aioice.ice
from aiortc import RTCRtpReceiver, RTCRtpTransceiver

from voice_agent.transport.audio_in import Microphone, ReorderBuffer

_own_addresses = aioice.ice.get_host_addresses
_request = aioice.ice.StunProtocol.request
# aioice gives each check that a caller is still there 0.5 s, so a busy machine or a slow link would end a working
# call. Here a check is sent three times over 3.5 s, and a caller who has vanished is still given up in about 35 s.
_CONSENT_RESENDS, _CONSENT_FAILURES = 2, 4


async def _patient_request(*arguments: Any, retransmissions: int | None = None, **options: Any) -> Any:
    options["retransmissions"] = _CONSENT_RESENDS if retransmissions == 0 else retransmissions
    return await _request(*arguments, **options)


def patch_ice(choose_hosts: Callable[[list[str]], list[str]]) -> None:
    """`choose_hosts` is given this machine's addresses. aioice has no settings for these, so it is process-wide."""
    aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: choose_hosts(_own_addresses(use_ipv4, use_ipv6))
    aioice.ice.StunProtocol.request = _patient_request  # type: ignore[method-assign]
    aioice.ice.CONSENT_FAILURES = _CONSENT_FAILURES


def divert_packets(receiver: RTCRtpReceiver, microphone: Microphone) -> None:
    """In place of aiortc's jitter buffer, and of the queue to its decoding thread."""
    receiver._RTCRtpReceiver__jitter_buffer = ReorderBuffer()  # type: ignore[attr-defined]
    receiver._RTCRtpReceiver__decoder_queue = microphone  # type: ignore[attr-defined]


def negotiated_codec(transceiver: RTCRtpTransceiver) -> str:
    """Its name in lower case. It is known once the offer has been read."""
    return transceiver._codecs[0].name.lower()


def report_unless_hung_up(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """For the loop. aiortc sends again, from tasks that nobody awaits, to a caller who has just been given up."""
    sender = task.get_coro() if isinstance(task := context.get("future"), asyncio.Task) else None
    resending = getattr(sender, "__qualname__", "").startswith("RTCSctpTransport.")
    if not (resending and isinstance(context.get("exception"), ConnectionError)):
        loop.default_exception_handler(context)
