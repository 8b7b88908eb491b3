"""Times in words. It is two in the afternoon of Wednesday 4 March 2026, in London, unless stated."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_agent.nlu.repeats import next_time
from voice_agent.nlu.times import times_in, zone_in
from voice_agent.nlu.when import Unclear, resolve

LONDON = ZoneInfo("Europe/London")
NOW = datetime(2026, 3, 4, 14, tzinfo=LONDON)

LENGTHS = """
ten minutes | 600
1 hour 20 | 4800
an hour and 20 | 4800
an hour twenty five | 5100
a minute and a half | 90
two and a half hours | 9000
half an hour | 1800
a half hour | 1800
1 hour, 10 minutes and 30 seconds | 4230
1h 30m | 5400
a hundred and twenty seconds | 120
another five minutes | 300
another minute | 60
five more minutes | 300
45-minute | 2700
一个半小时 | 5400
半个钟头 | 1800
三分半 | 210
一小时零五分钟 | 3900
1小时10分钟30秒 | 4230
一点五小时 | 5400
三刻钟 | 2700
"""

# The words | its first three times, then "end" if it stops there
TIMES = """
in 24 hours | 03-05 14:00
at 132pm | 03-05 13:32
at four hundred am | 03-05 04:00
at 8-30 pm | 03-04 20:30
at 6.4.5 tomorrow morning | 03-05 06:45
at half seven | 03-04 19:30
at 05:00 | 03-05 05:00
twelve o clock on saturday | 03-07 12:00
on april twenty at 9 | 04-20 09:00
on twenty fifth may at five pm | 05-25 17:00
on Friday, March 6th at 9 | 03-06 09:00
on 25/3 at 9 | 03-25 09:00
on 3/25/27 at 9 | 03-25 09:00
a week from today at five | 03-11 17:00
a week on Friday at five | 03-13 17:00
in two weeks on Friday at 9 | 03-20 09:00
this time tomorrow | 03-05 14:00
at the end of the month at 9 | 03-31 09:00
on Christmas Eve at noon | 12-24 12:00
at 5pm EST | 03-04 22:00
at 9 am Tokyo time | 03-05 00:00
at 3 pm in New York | 03-04 20:00
北京时间明天早上九点 | 03-05 01:00
八点差五分 | 03-04 19:55
下个月五号上午九点 | 04-05 09:00
明晚八点 | 03-05 20:00
at 8 am and 8 pm | 03-05 08:00 + 03-04 20:00
at one and two in the morning | 03-05 01:00 + 03-05 02:00
tomorrow at 8, 12 and 4 | 03-05 08:00 + 03-05 12:00 + 03-05 16:00
on Monday and Friday at 9 | 03-09 09:00 + 03-06 09:00
in 10 minutes and in an hour | 03-04 14:10 + 03-04 15:00
every day at 8 and 8 | 03-05 08:00, 03-06 08:00, 03-07 08:00 + 03-04 20:00, 03-05 20:00, 03-06 20:00
twice a day at 9 am and 6 pm | 03-05 09:00, 03-06 09:00, 03-07 09:00 + 03-04 18:00, 03-05 18:00, 03-06 18:00
every morning and evening | 03-05 09:00, 03-06 09:00, 03-07 09:00 + 03-04 19:00, 03-05 19:00, 03-06 19:00
每天早上八点和晚上八点 | 03-05 08:00, 03-06 08:00, 03-07 08:00 + 03-04 20:00, 03-05 20:00, 03-06 20:00
on weekdays at 7 and weekends at 9 | 03-05 07:00, 03-06 07:00, 03-09 07:00 + 03-07 09:00, 03-08 09:00, 03-14 09:00
on the 1st of every month at 9 am | 04-01 09:00, 05-01 09:00, 06-01 09:00
every 15th at 9 | 03-15 09:00, 04-15 09:00, 05-15 09:00
every second Sunday of the month at 9 | 03-08 09:00, 04-12 09:00, 05-10 09:00
monthly on the 31st at 9 | 03-31 09:00, 04-30 09:00, 05-31 09:00
on the last day of every month at 9 | 03-31 09:00, 04-30 09:00, 05-31 09:00
every three months on the 10th at 9 | 03-10 09:00, 06-10 09:00, 09-10 09:00
on the first Monday of every month at 9 | 04-06 09:00, 05-04 09:00, 06-01 09:00
on the last Friday of the month at 9 | 03-27 09:00, 04-24 09:00, 05-29 09:00
每个月十号上午九点 | 03-10 09:00, 04-10 09:00, 05-10 09:00
每月最后一天晚上八点 | 03-31 20:00, 04-30 20:00, 05-31 20:00
every year on March 3rd at 10 am | 03-03 10:00, 03-03 10:00, 03-03 10:00
每年五月一号早上九点 | 05-01 09:00, 05-01 09:00, 05-01 09:00
every other Tuesday at 7 pm | 03-10 19:00, 03-24 19:00, 04-07 19:00
every two weeks on Friday at 9 | 03-06 09:00, 03-20 09:00, 04-03 09:00
每隔一周的周五上午九点 | 03-06 09:00, 03-20 09:00, 04-03 09:00
every other day at 9 | 03-05 09:00, 03-07 09:00, 03-09 09:00
每隔一天早上九点 | 03-05 09:00, 03-07 09:00, 03-09 09:00
every week at 5 pm | 03-04 17:00, 03-11 17:00, 03-18 17:00
every day except Friday and Sunday at 8 am | 03-05 08:00, 03-07 08:00, 03-09 08:00
every day at 8 but not on weekends | 03-05 08:00, 03-06 08:00, 03-09 08:00
除了周五每天早上八点 | 03-05 08:00, 03-07 08:00, 03-08 08:00
Friday to Monday at 8 | 03-06 08:00, 03-07 08:00, 03-08 08:00
every Friday night at 1 | 03-07 01:00, 03-14 01:00, 03-21 01:00
every day at 8 starting Monday | 03-09 08:00, 03-10 08:00, 03-11 08:00
从下周一开始每天早上八点 | 03-09 08:00, 03-10 08:00, 03-11 08:00
every day next week at 8 | 03-09 08:00, 03-10 08:00, 03-11 08:00
every day until Friday at 8 | 03-05 08:00, 03-06 08:00, end
every day at 8 for two days | 03-05 08:00, 03-06 08:00, end
连续两天每天早上八点 | 03-05 08:00, 03-06 08:00, end
every hour until 4 pm | 03-04 15:00, 03-04 16:00, end
每隔一小时直到下午四点 | 03-04 15:00, 03-04 16:00, end
every half hour for the next hour | 03-04 14:30, 03-04 15:00, end
every two hours from ten to four | 03-04 16:00, 03-05 10:00, 03-05 12:00
every hour between 9 and 10 on weekends | 03-07 09:00, 03-07 10:00, 03-08 09:00
every 6 hours starting at 8 pm | 03-04 20:00, 03-05 02:00, 03-05 08:00
every day at 9 am New York time | 03-05 14:00, 03-06 14:00, 03-07 14:00
"""


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


def whole(text):
    """The one phrase that accounts for every word."""
    (phrase,) = times_in(text)
    assert text[phrase.start : phrase.end] == text
    return phrase


def first_times(when, now=NOW):
    due, repeat = resolve(when, now)
    dues = [due]
    while repeat and dues[-1] and len(dues) < 3:
        dues.append(next_time(repeat, dues[-1].astimezone(now.tzinfo)))
    return ", ".join(f"{each.astimezone(now.tzinfo):%m-%d %H:%M}" if each else "end" for each in dues)


@pytest.mark.parametrize(("text", "seconds"), rows(LENGTHS))
def test_lengths(text, seconds):
    assert whole(text).when.length == int(seconds)


@pytest.mark.parametrize(("text", "expected"), rows(TIMES))
def test_times_and_repeats(text, expected):
    assert " + ".join(map(first_times, whole(text).whens)) == expected


@pytest.mark.parametrize(
    ("text", "trouble"),
    [
        ("on 3/9 at 4pm", "date_order"),
        ("at 5pm IST", "zone"),
        ("at 5pm Narnia time", "zone"),
        ("at 5 or 6", "two_times"),
        ("at 5 pm, 6 pm", "two_times"),
        ("three times a day", "no_times"),
        ("每天两次", "no_times"),
        ("every month at 9", "no_day"),
        ("every year at 9", "no_day"),
        ("next week at 9", "no_day"),
        ("on Monday, March 6th at 9", "no_such_time"),
        ("every weekend except Saturday and Sunday at 9", "odd_repeat"),
        ("every day at 8 until yesterday", "past"),
    ],
)
def test_what_cannot_be_told_is_not_guessed(text, trouble):
    with pytest.raises(Unclear, match=trouble):
        resolve(whole(text).when, NOW)


@pytest.mark.parametrize(
    ("text", "sure"),
    [
        ("look at 3 flats at 5", ["at 5"]),
        ("you may wait a moment for the second coat", []),
        ("多喝一点水，三点一起去坐二号线", ["三点"]),
        ("下午三点五点开会", ["下午三点", "五点"]),
    ],
)
def test_it_says_which_words_are_surely_times(text, sure):
    assert [text[each.start : each.end] for each in times_in(text) if not each.weak] == sure


def test_places():
    found = [zone_in(text) for text in ("the time in Los Angeles now", "现在东京几点", "the time in bed")]
    assert found == [("America/Los_Angeles", 12, 23), ("Asia/Tokyo", 2, 4), None]


def test_summer_time_moves_neither_a_length_nor_an_hour():
    eve = datetime(2026, 3, 28, 23, tzinfo=LONDON)  # 01:00 will be 02:00
    said = ("in 3 hours", "in 24 hours", "in one day", "at 7 am", "at 1:30 a.m.")
    assert [first_times(whole(text).when, eve) for text in said] == [
        *("03-29 03:00", "03-30 00:00", "03-29 23:00", "03-29 07:00", "03-29 02:30")
    ]
    # In autumn half past one comes twice, and is rung once.
    daily, first = resolve(whole("every day at 1:30 am").when, NOW)[1], datetime(2026, 10, 25, 0, 30, tzinfo=UTC)
    assert next_time(daily, first.astimezone(LONDON)) - first == timedelta(hours=25)


def test_a_leap_day_is_kept_each_year():
    due, yearly = resolve(whole("every year on February 29th at 9").when, NOW)
    assert [f"{each:%Y-%m-%d}" for each in (due, next_time(yearly, due))] == ["2027-02-28", "2028-02-29"]


WORDS = sorted({word for text, _ in rows(TIMES + LENGTHS[1:]) for word in (text.split() if text.isascii() else text)})


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*WORDS, "0", "99", "999999999999"]), max_size=9), st.sampled_from([" ", ""]))
def test_any_words_give_a_future_time_or_a_reason(words, space):
    for when in (when for phrase in times_in(space.join(words)) for when in phrase.whens):
        try:
            assert resolve(when, NOW)[0] > NOW
        except Unclear as unclear:
            assert unclear.trouble
