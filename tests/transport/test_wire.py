import json

import pytest
from aiortc.rtp import RtpPacket
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.transport import rtvi
from voice_agent.transport.audio_in import REORDER_DEPTH, ReorderBuffer
from voice_agent.transport.ice import IceConfig


def releases(numbers):
    buffer = ReorderBuffer()
    packets = [RtpPacket(sequence_number=number % 65536, timestamp=number, payload=b"x") for number in numbers]
    return [[frame.timestamp for frame in buffer.add(packet)[1]] for packet in packets]


def test_packets_in_order_are_not_held_even_across_the_wrap():
    assert releases(range(65534, 65538)) == [[65534], [65535], [65536], [65537]]


def test_a_late_packet_is_waited_for_and_a_repeated_one_is_dropped():
    assert releases([1, 3, 4, 2, 3, 5]) == [[1], [], [], [2, 3, 4], [], [5]]


def test_a_lost_packet_delays_the_rest_only_briefly():
    later = list(range(3, 4 + REORDER_DEPTH))
    assert releases([1, *later, later[-1] + 1])[-2:] == [later, [later[-1] + 1]]


def test_a_sender_may_restart_its_numbering():
    assert releases([5000, 10, 11]) == [[5000], [10], [11]]


@given(st.lists(st.tuples(st.floats(0, 3), st.booleans()), min_size=1, max_size=60))
def test_jitter_and_loss_never_break_the_order(fates):
    arrivals = sorted((number + delay, number) for number, (delay, kept) in enumerate(fates, 1) if kept)
    tail = range(len(fates) + 1, len(fates) + 8)
    out = [number for batch in releases([0, *(number for _, number in arrivals), *tail]) for number in batch]
    assert out == [0, *sorted(number for _, number in arrivals), *tail]


@pytest.mark.parametrize("raw", ["ping: 1700000000000", b"\xff\x00", "[]", "[" * 9999, '{"type": "send-text"}'])
def test_what_is_not_rtvi_is_ignored(raw):
    assert rtvi.parse(raw) is None


@pytest.mark.parametrize(
    ("kind", "data", "said"),
    [
        ("send-text", {"content": "x" * 4001}, "4000"),
        ("send-text", None, "content"),
        ("dtmf", {}, "dtmf"),
        ("client-message", {"t": "hold", "d": 7}, "dictionary"),
        ("client-message", {"t": ["odd"]}, "odd"),
    ],
)
def test_a_bad_request_says_what_is_wrong(kind, data, said):
    request = rtvi.parse(json.dumps({"label": "rtvi-ai", "type": kind, "id": "7", "data": data}))
    assert (request.id, said in request.body) == ("7", True)


def test_mdns_names_and_end_of_candidates_are_stripped():
    lines = [f"a=candidate:1 1 udp 1 {host} 9 typ host" for host in ("abc.local", "192.0.2.1", "127.0.0.1")]
    sdp = "\r\n".join(["v=0", *lines, "a=end-of-candidates"])
    assert IceConfig().without_unusable(sdp).splitlines() == ["v=0", *lines[1:]]
    assert IceConfig(["127.0.0.1"]).without_unusable(sdp).splitlines() == ["v=0", lines[2]]


def test_a_turn_url_carries_its_login():
    (server,) = IceConfig(servers=["turn:ada:p%40ss@127.0.0.1:3478"]).ice_servers()
    assert (server.urls, server.username, server.credential) == ("turn:127.0.0.1:3478", "ada", "p@ss")
