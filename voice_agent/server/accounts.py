"""Whether the other end of a loopback connection belongs to the account that runs this process.

Only the system can say. Where it will not, the answer is no, and the caller needs a token.
"""

import asyncio
import ipaddress
import os
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil

Endpoint = tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int]

# From sock_diag(7).
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_HEADER = struct.Struct("=IHHII")  # length, type, flags, sequence, port
_ANSWER = struct.Struct("=xB62xII")  # state, uid, inode
# A browser opens all its connections from one process, so that one is asked first.
_last_pid = 0


class SocketPeer:
    """The other end of one connection, looked up at most once. Ports are reused, so no answer may outlive it."""

    def __init__(self, theirs: Any, ours: Any) -> None:
        """Both are socket addresses."""
        self._ends = theirs, ours
        self._own: bool | None = None

    async def is_own_account(self) -> bool:
        if self._own is None:
            try:
                self._own = _by_socket(*self._ends)
            except OSError:
                self._own = await asyncio.to_thread(_by_process, *self._ends)
        return self._own


def _endpoint(address: Any) -> Endpoint:
    host = ipaddress.ip_address(address[0].partition("%")[0])
    return getattr(host, "ipv4_mapped", None) or host, address[1]


def _by_socket(theirs: Any, ours: Any) -> bool:
    """Linux names a socket's owner within microseconds. Other systems, and some sandboxes, raise OSError."""
    if sys.platform != "linux":
        raise OSError("only Linux has sock_diag")
    (source, source_port), (target, target_port) = _endpoint(theirs), _endpoint(ours)
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    query = (
        struct.pack("=BBxxi", family, socket.IPPROTO_TCP, -1)  # in any state
        + struct.pack("!HH16s16s", source_port, target_port, source.packed, target.packed)
        + struct.pack("=Iq", 0, -1)  # on any interface, with any cookie
    )
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(_HEADER.pack(_HEADER.size + len(query), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0) + query)
        answer = kernel.recv(4096, socket.MSG_DONTWAIT)
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        raise OSError("the kernel does not know the socket")
    state, uid, inode = _ANSWER.unpack_from(answer, _HEADER.size)
    # A closed socket has no inode, and may read as root's. With no exact match, a listener on that port is returned.
    return bool(inode) and state != _TCP_LISTEN and uid == os.geteuid()


def _by_process(theirs: Any, ours: Any) -> bool:
    """Look for the socket among this account's processes."""
    global _last_pid
    wanted = _endpoint(theirs), _endpoint(ours)

    def matching(connections: Iterable[Any]) -> list[Any]:
        return [each for each in connections if each.raddr and (_endpoint(each.laddr), _endpoint(each.raddr)) == wanted]

    # Windows lists every connection with its process. macOS does that only for root, so each process is asked.
    listed = sys.platform == "win32"
    pids = [each.pid for each in matching(psutil.net_connections("tcp"))] if listed else psutil.pids()[::-1]
    me = _account(psutil.Process())
    for pid in sorted(filter(None, pids), key=lambda pid: pid != _last_pid):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if _account(process) == me and (listed or matching(process.net_connections("tcp"))):
                _last_pid = pid
                return True
    return False


def _account(process: psutil.Process) -> object:
    if sys.platform == "win32":
        return process.username()
    return process.uids().effective
