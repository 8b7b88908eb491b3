"""What is said, and what it is taken to mean. It is two in the afternoon of Wednesday 4 March 2026 unless stated."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_agent.features.reminders.reading import command_in
from voice_agent.features.reminders.setting import MOST_ITEMS
from voice_agent.nlu.tidying import tidy
from voice_agent.nlu.when import Unclear, resolve

LONDON = ZoneInfo("Europe/London")
NOW = datetime(2026, 3, 4, 14, tzinfo=LONDON)

# The words | month, day and time, or seconds from now | kind | subject
SET = """
Remind me in ten minutes to stretch. | 600 | reminder | stretch
remind me to stretch in 10 minutes | 600 | reminder | stretch
In 10 minutes, remind me to stretch. | 600 | reminder | stretch
Remind me, in 10 minutes, to stretch, please. | 600 | reminder | stretch
Hey Wren, could you remind me in half an hour to check the oven? | 1800 | reminder | check the oven
Ren remind me in 5 minutes to stretch | 300 | reminder | stretch
Remind me in an hour and a half to call Mum. | 5400 | reminder | call Mum
Remind me in one and a half hours to leave | 5400 | reminder | leave
Remind me in 1.5 hours to leave | 5400 | reminder | leave
Remind me in 2 hours and 15 minutes to leave | 8100 | reminder | leave
Remind me in a quarter of an hour to leave | 900 | reminder | leave
Remind me in three quarters of an hour to leave | 2700 | reminder | leave
Remind me in twenty-five minutes about the laundry | 1500 | reminder | the laundry
Remind me in a couple of minutes to stir | 120 | reminder | stir
Remind me in a minute to stir | 60 | reminder | stir
remind me in 5m to stir | 300 | reminder | stir
Remind me 20 minutes from now to stir | 1200 | reminder | stir
Remind me in 15 seconds that the tea is ready | 15 | reminder | the tea is ready
Remind me in ten minutes. | 600 | reminder |
Remind me at 8 p.m. to take my pills. | 03-04 20:00 | reminder | take my pills
Remind me to take my pills at 8pm. | 03-04 20:00 | reminder | take my pills
Remind me at 8.30 to lock up. | 03-04 20:30 | reminder | lock up
Remind me at 830 to lock up. | 03-04 20:30 | reminder | lock up
Remind me at eight oh five to lock up. | 03-04 20:05 | reminder | lock up
Remind me at eight forty-five a.m. to lock up. | 03-05 08:45 | reminder | lock up
Remind me at 17:45 to leave | 03-04 17:45 | reminder | leave
Remind me at quarter past six to leave | 03-04 18:15 | reminder | leave
Remind me at ten to eight to leave | 03-04 19:50 | reminder | leave
Remind me at a quarter to 12 tomorrow to leave | 03-05 11:45 | reminder | leave
Remind me at ten to call Bob | 03-04 22:00 | reminder | call Bob
Remind me at one to eat | 03-05 13:00 | reminder | eat
Remind me at midnight to sleep | 03-05 00:00 | reminder | sleep
Remind me tonight at 1 a.m. to sleep | 03-05 01:00 | reminder | sleep
Remind me tonight at 9 to read | 03-04 21:00 | reminder | read
Remind me tomorrow morning to buy milk. | 03-05 09:00 | reminder | buy milk
Remind me tomorrow at 3 to buy milk | 03-05 15:00 | reminder | buy milk
Remind me tomorrow to ring the bank at 10 | 03-05 10:00 | reminder | ring the bank
Tomorrow at 7 in the evening remind me to run | 03-05 19:00 | reminder | run
Remind me on Friday at noon to pay the rent. | 03-06 12:00 | reminder | pay the rent
Remind me on Wednesday at 9 a.m. to pay | 03-11 09:00 | reminder | pay
Remind me next Monday at 9 to pay | 03-09 09:00 | reminder | pay
Remind me on March 20th at 4 p.m. to pay | 03-20 16:00 | reminder | pay
Remind me on the first of April at 9 to pay | 04-01 09:00 | reminder | pay
Remind me in three days to water the fern | 03-07 14:00 | reminder | water the fern
Remind me in two days at 9 to water the fern | 03-06 09:00 | reminder | water the fern
Remind me at 5 to book a table at 8 p.m. | 03-04 17:00 | reminder | book a table at 8 p.m
Tomorrow, remind me at 5 to pay | 03-05 17:00 | reminder | pay
Remind me at 3 to ring Ada on Friday | 03-06 15:00 | reminder | ring Ada
Remind me at 9 p.m. about the exam tomorrow | 03-04 21:00 | reminder | the exam tomorrow
Remind me tomorrow afternoon at four to go | 03-05 16:00 | reminder | go
Remind me the day after tomorrow at 9 to go | 03-06 09:00 | reminder | go
Remind me in, uh, 10 minutes to go | 600 | reminder | go
Remind me in 10 to go | 600 | reminder | go
Remind me at 5 take out the bins | 03-04 17:00 | reminder | take out the bins
Remind me on 2026-03-09 at 14:00 to eat | 03-09 14:00 | reminder | eat
I want to be reminded at five to go | 03-04 17:00 | reminder | go
Would you mind setting a timer for 9 minutes? | 540 | timer |
Is it possible to set an alarm for 7? | 03-05 07:00 | alarm |
Why don't you remind me at 5 to call Ada | 03-04 17:00 | reminder | call Ada
Alarm for 7 am | 03-05 07:00 | alarm |
Set a timer for 1 minute 30 | 90 | timer |
小团十分钟后提醒我喝水 | 600 | reminder | 喝水
半个小时后提醒我看看饭好了没 | 1800 | reminder | 看看饭好了没
Remind me to look at 3 flats at 5 | 03-04 17:00 | reminder | look at 3 flats
Remind me to run for 20 minutes at 6 | 03-04 18:00 | reminder | run for 20 minutes
Remind me 10 minutes before the meeting at 3 | 03-04 14:50 | reminder | the meeting
Remind me of the meeting at 5 | 03-04 17:00 | reminder | the meeting
Don't let me forget to feed the cat at 6 | 03-04 18:00 | reminder | feed the cat
Tell me in ten minutes to stop. | 600 | reminder | stop
Set a reminder for 5 p.m. to call Ada | 03-04 17:00 | reminder | call Ada
Set a reminder to walk for 20 minutes at 5 | 03-04 17:00 | reminder | walk for 20 minutes
Remind me at five to ring 小雨 | 03-04 17:00 | reminder | ring 小雨
Remind me in an hour to cancel the alarm | 3600 | reminder | cancel the alarm
Wake me at seven. | 03-05 07:00 | alarm |
Wake me up at 6.30 tomorrow. | 03-05 06:30 | alarm |
Wake me at three | 03-04 15:00 | alarm |
Wake me up in 20 minutes | 1200 | alarm |
Set an alarm for 7 o'clock tomorrow morning | 03-05 07:00 | alarm |
Set a 7 a.m. alarm | 03-05 07:00 | alarm |
Set an alarm for ten minutes | 600 | alarm |
Set a timer for 90 seconds. | 90 | timer |
Set a 10-minute timer. | 600 | timer |
Can you start a five minute timer for the eggs? | 300 | timer | the eggs
Set a pasta timer for 12 minutes | 720 | timer | pasta
Set a timer for an hour and 20 minutes | 4800 | timer |
Timer, 3 minutes. | 180 | timer |
20 minute timer please | 1200 | timer |
十分钟后提醒我喝水 | 600 | reminder | 喝水
两三分钟后提醒我喝水 | 180 | reminder | 喝水
10分钟后，提醒我喝水。 | 600 | reminder | 喝水
１０分鐘後提醒我關火 | 600 | reminder | 关火
提醒我半小时后多喝一点水 | 1800 | reminder | 多喝一点水
团子，一个半小时以后提醒我收衣服 | 5400 | reminder | 收衣服
过一刻钟提醒我一下 | 900 | reminder |
两小时二十分钟后提醒我出门 | 8400 | reminder | 出门
请在二十五分钟之后提醒我休息好吗？ | 1500 | reminder | 休息
两点半提醒我开会 | 03-04 14:30 | reminder | 开会
三点一刻提醒我开会 | 03-04 15:15 | reminder | 开会
差十分八点提醒我出门 | 03-04 19:50 | reminder | 出门
提醒我晚上8点05分打电话 | 03-04 20:05 | reminder | 打电话
下午三点提醒我五点开会 | 03-04 15:00 | reminder | 五点开会
明天提醒我下午三点去取快递 | 03-05 15:00 | reminder | 去取快递
明天下午一点提醒我吃药 | 03-05 13:00 | reminder | 吃药
今晚九点提醒我给妈妈打电话 | 03-04 21:00 | reminder | 给妈妈打电话
今晚十二点提醒我睡觉 | 03-05 00:00 | reminder | 睡觉
下周三上午十点提醒我交报告 | 03-11 10:00 | reminder | 交报告
周五三点提醒我交报告 | 03-06 15:00 | reminder | 交报告
周日中午提醒我买菜 | 03-08 12:00 | reminder | 买菜
后天下午3点提醒我体检 | 03-06 15:00 | reminder | 体检
3月20号早上9:30提醒我交房租 | 03-20 09:30 | reminder | 交房租
五分钟后叫我关火 | 300 | reminder | 关火
十分钟后提醒我 review the PR | 600 | reminder | review the PR
明早八点叫我 | 03-05 08:00 | alarm |
明天早上7点半叫我起床。 | 03-05 07:30 | alarm |
七点叫醒我 | 03-05 07:00 | alarm |
帮我定一个明天早上六点的闹钟 | 03-05 06:00 | alarm |
设个闹钟，明早七点 | 03-05 07:00 | alarm |
倒计时五分钟 | 300 | timer |
帮我定一个90秒的计时器 | 90 | timer |
计时三分半 | 210 | timer |
"""

CHAT = """
That reminds me of my grandmother.
That reminds me, I have a meeting at five.
You remind me of my sister.
Remind me what your name is.
Remind me what we said on Friday at noon.
Remind me again how this works?
Remind me, who wrote Dune?
Remind me of your name.
Remind me about what we discussed.
These songs remind me of Friday nights.
Sunsets remind me of tomorrow.
My parents always remind me to eat at noon.
She said, remind me at five.
How do I set a timer on my oven?
I set an alarm for seven and slept through it.
I set off the smoke alarm.
Turn off the smoke alarm.
The alarm didn't wake me at seven.
Wake me up when September ends.
Don't remind me.
Tell me a story.
Tell me in 30 seconds what relativity is.
Tell me tomorrow.
Drop that, tell me a joke.
Call me Ada.
He's an old timer.
I need a new alarm clock.
Remind me about the plot of Dune.
八点叫我妈起床
叫我小明
以后叫我小明就行
你可以叫我老王
这首歌提醒我要珍惜时间
妈妈每天七点叫我起床
谢谢你提醒我
你提醒我了
提醒我一下你叫什么名字
老板叫我明天八点到
今天早上闹钟没响
我定了七点的闹钟
怎么取消手机的闹钟
明天告诉我答案
别叫我小明了
"""


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


def command(text):
    return command_in(tidy(text, ("Wren", "团子")))


def due(text, now=NOW):
    (item,) = command(text).items
    return resolve(item.when, now, item.kind == "alarm")[0].astimezone(now.tzinfo)


def test_complete_requests():
    def read(text, expected):
        if not (asked := command(text)) or asked.action != "set" or asked.unsure or not asked.items[0].when:
            return asked
        moment = f"{(due(text) - NOW).total_seconds():.0f}" if expected.isdigit() else f"{due(text):%m-%d %H:%M}"
        return [moment, asked.items[0].kind, asked.items[0].text]

    assert {text: got for text, *expected in rows(SET) if (got := read(text, expected[0])) != expected} == {}


async def test_ordinary_talk_is_left_alone(http):
    async def skill(text):
        return (await http.post("/api/chat", json={"message": text})).json().get("skill")

    assert [text for (text,) in rows(CHAT) if await skill(text) == "reminders"] == []
    assert await skill("Set a timer") == "reminders"


@pytest.mark.parametrize(
    ("action", "texts"),
    [
        ("list", "What reminders do I have?|List my timers.|Do I have any alarms set?|What are my reminders?"),
        ("list", "我有哪些提醒？|查看我的闹钟|我定了几个闹钟|有什么提醒吗"),
        (
            "left",
            "How long is left?|How much time is left on the timer?|How long's left on the pasta?|How much longer?",
        ),
        ("left", "还剩多久？|计时器还有多长时间"),
        ("cancel", "Cancel the timer.|Never mind, cancel my reminder to stretch.|Clear all timers"),
        ("cancel", "Don't remind me to stretch.|取消提醒|删除所有提醒|不用提醒我喝水了|明天不用叫我了"),
        ("stop", "Stop the timer|Turn off the 7 a.m. alarm|把明早的闹钟关掉"),
        ("snooze", "Snooze.|Snooze for ten minutes|Remind me again in five minutes.|五分钟后再提醒我"),
        ("extend", "Add five minutes to the timer"),
        ("move", "Move my alarm to eight|把闹钟改到八点"),
        (
            "set",
            "Remind me to stretch.|Set a timer.|Set a reminder|Wake me up tomorrow|提醒我喝水|定个闹钟|明天叫我起床",
        ),
    ],
)
def test_other_requests(action, texts):
    assert [text for text in texts.split("|") if not command(text) or command(text).action != action] == []


@pytest.mark.parametrize(
    ("text", "repeat"),
    [
        ("Remind me every day at 8 a.m. to take my pills", (time(8), tuple(range(7)))),
        ("Wake me at 7 every weekday", (time(7), tuple(range(5)))),
        ("Remind me every Monday and Thursday evening at 6:30 to run", (time(18, 30), (0, 3))),
        ("Remind me to drink water every 45 minutes", 2700),
        ("每天晚上十点提醒我吃药", (time(22), tuple(range(7)))),
        ("每周一三五早上七点叫我", (time(7), (0, 2, 4))),
        ("每周一三点提醒我开会", (time(15), (0,))),
        ("周一到周五早上七点半叫我起床", (time(7, 30), tuple(range(5)))),
        ("每隔一小时提醒我站起来", 3600),
    ],
)
def test_repeats(text, repeat):
    (item,) = command(text).items
    found = resolve(item.when, NOW, item.kind == "alarm")[1]
    assert ((found.at, found.weekdays) if found.at else found.interval) == repeat


@pytest.mark.parametrize(
    ("text", "trouble"),
    [
        ("Remind me today at 9 a.m. to eat", "past"),
        ("Remind me yesterday at noon to eat", "past"),
        ("今天上午九点提醒我开会", "past"),
        ("Set a timer for 0 seconds", "past"),
        ("Remind me in 999999999999 weeks to eat", "too_far"),
        ("Remind me on May 1st, 2031 at 9 to eat", "too_far"),
        ("Remind me on February 30th at 9 to eat", "no_such_time"),
        ("Remind me at 25:00 to eat", "no_such_time"),
        ("Remind me at 8:75 to eat", "no_such_time"),
        ("Remind me every month to pay", "no_day"),
        ("每个月一号提醒我交房租", "no_time"),
        ("Remind me every 5 seconds to blink", "odd_repeat"),
        ("Remind me on Friday to pay", "no_time"),
        ("Remind me on 3/9 at 4pm to eat", "date_order"),
        ("Remind me at 5pm IST to eat", "zone"),
        ("Remind me when I get home to eat", "no_time"),
        ("Wake me tomorrow morning", "no_time"),
    ],
)
def test_a_time_that_cannot_be_kept_is_not_guessed(text, trouble):
    with pytest.raises(Unclear, match=trouble):
        due(text)


def test_tomorrow_morning_said_after_midnight_is_the_coming_one():
    night = datetime(2026, 3, 5, 0, 30, tzinfo=LONDON)
    assert due("明早八点叫我", night) == night.replace(hour=8, minute=0)
    assert due("Remind me tomorrow at 3 p.m. to pay", night).day == 6


def test_summer_time_moves_neither_a_length_nor_an_hour():
    eve = datetime(2026, 3, 28, 23, tzinfo=LONDON)  # 01:00 will be 02:00
    assert due("Remind me in 3 hours to look", eve).isoformat() == "2026-03-29T03:00:00+01:00"
    assert due("Wake me at seven", eve).isoformat() == "2026-03-29T07:00:00+01:00"
    assert due("Wake me at 1:30 a.m.", eve).isoformat() == "2026-03-29T02:30:00+01:00"


@pytest.mark.parametrize("verb", ["cancel the alarm", "remind me"])
def test_lists_of_times_do_not_multiply(verb):
    asked = command(verb + " at 1 and 2 and 3 and 4 and 5 x" * 15)
    assert asked is None or len(asked.items) + len(asked.target.whens) <= MOST_ITEMS


WORDS = sorted({word for text, *_ in rows(SET) for word in (text.split() if text.isascii() else text)})


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.sampled_from(["remind me", "set a timer", "提醒我", "定个闹钟", ""]),
    st.lists(st.sampled_from(WORDS), max_size=9),
)
def test_any_words_give_a_future_time_or_a_reason(verb, words):
    text = " ".join([verb, *words]).strip()
    asked = command(text)
    for when in [item.when for item in asked.items] + [asked.when] if asked else []:
        try:
            assert resolve(when, NOW)[0] > NOW
        except Unclear as unclear:
            assert unclear.trouble
