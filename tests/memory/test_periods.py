from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.memory.rig import NOW
from voice_agent.memory.periods import find_periods


@pytest.mark.parametrize(
    ("texts", "first", "days"),
    [
        ("yesterday|last night|昨天|昨晚|on thursday|周四", "2026-04-16", 1),
        ("the day before yesterday|two days ago|前天|两天前", "2026-04-15", 1),
        ("上周三|上个星期三|上礼拜三|wednesday last week|april 8th|8 april|4月8号|四月八日", "2026-04-08", 1),
        ("上上周日", "2026-04-05", 1),
        ("last week|上周|a week ago", "2026-04-06", 7),
        ("last weekend|上周末", "2026-04-11", 2),
        ("last month|上个月|in march|march 2026|今年三月", "2026-03-01", 31),
        ("may 23, 2023|23rd of may 2023|2023-05-23|2023年5月23日|二〇二三年五月二十三号", "2023-05-23", 1),
        ("last summer|summer 2025|去年夏天", "2025-06-01", 92),
        ("last year|in 2025|去年", "2025-01-01", 365),
        ("february 29", "2024-02-29", 1),
    ],
)
def test_the_latest_period_named(texts, first, days):
    for text in texts.split("|"):
        periods, rest = find_periods(text, NOW)
        start, end = max(periods)
        assert (datetime.fromtimestamp(start, NOW.tzinfo).isoformat(), end - start) == (
            f"{first}T00:00:00+08:00",
            days * 86400,
        ), text
        assert rest.strip() in ("", "the", "on")


@pytest.mark.parametrize(
    "text", ["may i march on", "next tuesday", "下周三", "13月", "每周一", "2023-02-31", "下个星期五"]
)
def test_no_past_period(text):
    assert find_periods(text, NOW)[0] == []


def test_a_day_is_short_when_the_clocks_go_forward():
    [(start, end)], _ = find_periods("yesterday", datetime(2026, 3, 30, 9, tzinfo=ZoneInfo("Europe/London")))
    assert end - start == 23 * 3600
