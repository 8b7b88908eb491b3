"""Short conversations, through the whole turn. It is two in the afternoon of Wednesday 4 March 2026."""

import itertools

from voice_agent.features.reminders.feature import reminders_of

# Messages, with / between them | what is pending afterwards: its day and time, * if it repeats, and its subject
SETTING = """
Set a timer for twenty minutes, no wait, thirty | 04 14:30
Wake me up at 7, no 7.30, no wait, 8. | 05 08:00
Remind me on Thursday, sorry, Friday at 2 p.m. to pick up the prescription. | 06 14:00 pick up the prescription
Okay so remind me tomorrow at like 9.30 to, uh, email the landlord. | 05 09:30 email the landlord
Said a timer for five minutes. | 04 14:05
Timer for the potatoes, 35 minutes. | 04 14:35 the potatoes
Set a second timer for 5 minutes. | 04 14:05
Set a timer until 3 pm. | 04 15:00
Set two timers, one for 5 minutes and one for 12 minutes. | 04 14:05; 04 14:12
Set a timer for 10 minutes and an alarm for 7. | 04 14:10; 05 07:00
Set a timer for 10 minutes / And another one for 25 for the bread. | 04 14:10; 04 14:25 the bread
Set a timer for 10 minutes / Cancel the timer and set one for 20 minutes. | 04 14:20
Remind me to call Sam at 5 and to feed the cat at 6. | 04 17:00 call Sam; 04 18:00 feed the cat
Remind me at 8 to take my pills and again at 10. | 04 20:00 take my pills; 04 22:00 take my pills
Remind me daily at 7 am and 7 pm to feed him | 04 19:00* feed him; 05 07:00* feed him
Remind me to water the plants twice a day. / 8 and 6 | 04 18:00* water the plants; 05 08:00* water the plants
Remind me to write a thank you card on Sunday at 11. | 08 11:00 write a thank you card
Remind me the first of the month at 9 to pay the nursery. | 01 09:00* pay the nursery
Remind me monthly to test the smoke alarm. / The 5th / 10 am | 05 10:00* test the smoke alarm
Remind me at 9 p.m. Tokyo time to join the call. | 04 20:00 join the call
Remind me at 5 pm Narnia time to call / Tokyo | 04 16:00 call
Remind me on 5/6 at 4 pm to renew it / The 5th of June | 05 16:00 renew it
Remind me on 5/6 at 4 pm to renew it / The first one | 06 16:00 renew it
I need to ring the bank at four, can you remind me? | 04 16:00 ring the bank
I've got a dentist appointment tomorrow at 3. Remind me an hour before. | 05 14:00 a dentist appointment
Don't let me forget the parking meter in 45 minutes. | 04 14:45 the parking meter
Remind me when I get home to call Pat. / In two hours | 04 16:00 call Pat
我四点要开会，提前十分钟提醒我 | 04 15:50 开会
明天早上七点半，不对，八点叫我起床。 | 05 08:00
八点提醒我吃药，九点提醒我睡觉 | 04 20:00 吃药; 04 21:00 睡觉
定个五分钟的计时器，再定一个十分钟的 | 04 14:05; 04 14:10
下周二下午两点提醒我开会，提前半小时 | 10 13:30 开会
纽约时间晚上八点提醒我看比赛 | 05 09:00 看比赛
"""

CHANGING = """
Set a timer for 10 minutes / Take two minutes off. | 04 14:08
Set a timer for 10 minutes / Give it another 3 minutes. | 04 14:13
Set a timer for 10 minutes / Extend it by 5. | 04 14:15
Set a timer for 10 minutes / No, I said 20. | 04 14:20
Set a timer for 10 minutes / Call it laundry. | 04 14:10 laundry
Set a timer for 10 minutes / Never mind, cancel that. |
Egg timer, 6 minutes / Set a rice timer for 20 minutes / Add 2 minutes to the eggs. | 04 14:08 Egg; 04 14:20 rice
Set a timer for 10 minutes / Set a timer for 20 minutes / Cancel the timer / The 20 minute one | 04 14:10
Set a timer for 10 minutes / Set a timer for 20 minutes / Cancel both. |
Set an alarm for 7 / Set a timer for 5 minutes / When is my alarm? / Cancel it | 04 14:05
Set an alarm for 7 / Set an alarm for 8 / Delete all alarms except the 7 o'clock one. | 05 07:00
Set an alarm for 7 a.m. / Push it back half an hour. | 05 07:30
Set an alarm for 7 a.m. / Make it 15 minutes earlier. | 05 06:45
Set an alarm for 7 a.m. / Change my alarm from 7 to 7.30. | 05 07:30
Set an alarm for 7 / No, 7 p.m. | 04 19:00
Set an alarm for 7 / Make that every weekday. | 05 07:00*
Wake me at 7 every day / Don't wake me tomorrow | 06 07:00*
Wake me at 7 every day / No alarm tomorrow, please. | 06 07:00*
Wake me at 7 every day / You needn't wake me tomorrow, I'm sleeping in. | 06 07:00*
Wake me at 7 every day / Wake me at 9 tomorrow instead. | 05 09:00; 06 07:00*
Wake me at 7 every day / Cancel tomorrow's alarm. | 06 07:00*
Wake me at 7 every day / I'm off tomorrow. Cancel my alarm. | 06 07:00*
Wake me at 7 every day / Don't wake me on Thursdays. | 06 07:00*
Wake me at 7 every day / Turn off my alarm until Monday. | 09 07:00*
Wake me at 7 every day / Pause my alarm for a week. | 12 07:00*
Wake me at 7 every day / Move tomorrow's alarm to 9. | 05 09:00; 06 07:00*
Wake me at 7 every day / Change my alarm to 6.30. | 05 06:30*
Remind me at 5 to call the dentist / Actually, move the dentist one to tomorrow. | 05 17:00 call the dentist
Remind me at 5 to call the dentist / Change the reminder to say call the doctor. | 04 17:00 call the doctor
Remind me tomorrow at 5 to call Mum / Postpone it by a day. | 06 17:00 call Mum
定个十分钟的计时器 / 减两分钟 | 04 14:08
定个十分钟的计时器 / 改成十五分钟 | 04 14:15
定个十分钟的计时器 / 算了，取消吧 |
定个煮面计时器八分钟 / 把计时器改名为面条 | 04 14:08 面条
明早七点叫我 / 八点叫我起床 / 取消闹钟 / 第二个 | 05 07:00
Remind me at 6 to call Jo / Remind me at 7 to cook / Move the Jo one to 8 | 04 19:00 cook; 04 20:00 call Jo
明早七点叫我 / 提前二十分钟 | 05 06:40
每天七点叫我起床 / 明天别叫我了 | 06 07:00*
下午五点提醒我给妈妈打电话 / 改到明天 | 05 17:00 给妈妈打电话
"""

# The last message changes nothing | the end of the reply to it
UNCHANGED = """
Remind me on 3/9 at 4 pm to renew it | Is that March 9th or September 3rd?
Remind me in 5 to 10 minutes to check | Which time do you mean?
Remind me every day at 7 except holidays to pack lunch | When should I remind you?
Remind me at 7 to water the lawn unless it rains | : water the lawn unless it rains?
Remind me to call Mum at 5, I mean Dad | ?
My flight is on Friday, so wake me at 4.30 | Shall I set the alarm on Friday, March 6th at 4:30 AM?
Set a timer for 1:30 | For how long?
Wake me every day at 7 / Don't wake me up | Shall I cancel the alarm every day at 7 AM?
Set a timer for 10 minutes / Take 20 minutes off the timer | It has only 10 minutes left.
Set a timer for 10 minutes / Don't cancel the timer | Hm.
Set a timer for 10 minutes / Stop | .
Set a timer for 10 minutes / Let's call it a day | Hm.
Set a timer for 10 minutes / I joined a gym / It is dear / Cancel it | Hm.
Set a timer for 10 minutes / Pause it / I like otters / Tell a story / Continue | Hm.
"""


def rows(table):
    split = (line.rpartition("|") for line in table.strip().splitlines())
    return [(said.strip().split(" / "), expected.strip()) for said, _, expected in split]


async def pending(app, user):
    def shown(each):
        return f"{each.due.astimezone(app.timezone):%d %H:%M}{'*' * bool(each.repeat)} {each.text}".strip()

    return "; ".join(map(shown, await reminders_of(app).pending(user)))


async def test_what_is_meant_is_set_without_the_model(app, tell, llm):
    llm.replies, got = ["Hm."], []
    for user, (messages, _) in enumerate(rows(SETTING)):
        for message in messages:
            await tell(message, str(user))
        got.append((messages, await pending(app, str(user))))
    assert got == rows(SETTING)


async def test_each_change_is_made_and_can_be_undone(app, tell, llm):
    llm.replies = ["Hm."]
    for user, (messages, expected) in zip(map(str, itertools.count()), rows(CHANGING), strict=False):
        for message in messages:
            before = await reminders_of(app).pending(user)
            await tell(message, user)
        assert (messages, await pending(app, user)) == (messages, expected)
        await tell("Undo that", user)
        assert (messages, await reminders_of(app).pending(user)) == (messages, before)


async def test_what_is_not_plain_changes_nothing(app, tell, llm):
    llm.replies = ["Hm."]
    for user, (messages, ending) in zip(map(str, itertools.count()), rows(UNCHANGED), strict=False):
        for message in messages:
            before = await reminders_of(app).pending(user)
            reply = await tell(message, user)
        assert (messages, reply[-len(ending) :], await reminders_of(app).pending(user)) == (messages, ending, before)


async def test_a_paused_timer_keeps_its_time(app, tell, clock, http):
    await tell("Set a timer for 10 minutes")
    clock.move(minutes=4)
    assert await tell("Pause the timer") == "Paused, with 6 minutes left."
    clock.move(hours=1)
    (shown,) = (await http.get("/api/reminders")).json()
    assert (shown["due"][11:16], shown["paused"], await reminders_of(app).due("local")) == ("15:10", True, [])
    assert await tell("Add a minute") == "Okay, that leaves 7 minutes."
    assert await tell("Resume") == "It's running again, with 7 minutes left."
    clock.move(minutes=2)
    assert await tell("Start the timer over") == "Timer set for 11 minutes."
    assert await pending(app, "local") == "04 15:17"


async def test_the_day_ahead_is_told_from_reminders_and_plans(tell, llm):
    llm.replies = ["Hm."]
    assert await tell("What have I got on tomorrow?") == "I know of nothing for you tomorrow."
    for said in (
        "Remind me every Thursday at 10 to pay the cleaner",
        "Remind me on Friday at 9 to ring Ada",
        "I have a job interview tomorrow at 3.",
        "I'm going to Lisbon next week.",
    ):
        await tell(said)
    expected = "Here is what you have tomorrow. 10 AM, pay the cleaner. 3 PM, a job interview."
    assert await tell("What have I got on tomorrow?") == expected
    assert await tell("我后天有什么安排？") == "3月6日周五的安排：上午9点，ring Ada。"
    # With no question mark, the question itself is not on the agenda.
    assert await tell("我后天有什么安排") == "3月6日周五的安排：上午9点，ring Ada。"
    assert await tell("What shall I do on Saturday?") == "Hm."
