import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.records import read_lines

ZONE = ZoneInfo("Asia/Shanghai")
HEADER = {"user_name": "Al", "character_name": "Mira", "create_date": "2023-6-19 @14h 00m 05s 7ms", "chat_metadata": {}}


def said(text, date="June 19, 2023 2:20pm", **more):
    return {"name": "Mira", "is_user": False, "is_system": False, "send_date": date, "mes": text} | more


def file(*lines):
    return "\r\n".join(json.dumps(each) for each in (HEADER, *lines)).encode("utf-8-sig")


def read(*lines):
    return read_lines(file(*lines), ZONE, {"user": "you", "assistant": "it"})[0]


@pytest.mark.parametrize(
    "date",
    [
        *("June 19, 2023 2:20pm", "Jun 19, 2023 02:20 PM", "2023-06-19T06:20:00.000Z", "2023-06-19 14:20:00"),
        *("2023-6-19 @14h 20m 00s 0ms", "2023-6-19@14h20m00s", "2023-06-19@14h20m00s000ms"),
        *(1687155600000, "1687155600000", 1687155600),
    ],
)
def test_each_spelling_of_a_date(date):
    assert read(said("Hello.", date))[0].time == datetime(2023, 6, 19, 6, 20, tzinfo=UTC)


def test_the_chat_keeps_its_order_its_chosen_swipes_and_its_hidden_messages():
    records = read(
        said("Undated.", None),
        said("First.", swipes=["First.", "Second."], swipe_id=1),
        said("Mine.", "June 19, 2023 12:05am", name="Al", is_user=True, is_system=True),
        said("Type /help.", name="SillyTavern System", is_system=True, extra={"type": "generic"}),
        said(" "),
        said("Edited.", swipes=["One.", "Two."], swipe_id=0),
        said("Last.", swipes=["Last."], swipe_id=1),
    )
    assert [each.text for each in records] == ["Undated.", "Second.", "Mine.", "Edited.", "Last."]
    assert [(each.role, each.speaker) for each in records[1:3]] == [("assistant", "Mira"), ("user", "Al")]
    assert records[0].time == datetime(2023, 6, 19, 14, 0, 5, 7000, ZONE)


@pytest.mark.parametrize("line", [said("Hi.", "Smarch 1, 2023 2:20pm"), said("Hi.", 10**30), said({"a": 1})])
def test_a_bad_line_is_named(line):
    with pytest.raises(VoiceAgentError, match=r"Line 3 .*Nothing was imported"):
        read(said("Fine."), line)


async def test_it_can_be_recalled_and_a_longer_copy_adds_only_the_rest(app):
    first, later = said("The key is under the anvil."), said("Goodnight.")
    assert (await app.memory.import_lines("local", "mira", file(first))).added == 1
    assert (await app.memory.import_lines("local", "mira", file(first, later))).added == 1
    assert (await app.memory.search("local", "mira", "anvil"))[0].item.text == first["mes"]
