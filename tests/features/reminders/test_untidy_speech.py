"""Generated requests with fillers, second thoughts and second requests: what was meant, or a question."""

import random
from datetime import timedelta

from voice_agent.features.reminders.feature import reminders_of

MINUTES = {"four": 4, "ten": 10, "fifteen": 15, "twenty-five": 25, "7": 7, "12": 12, "45": 45}
HOURS = {"3 p.m.": 15, "four pm": 16, "5pm": 17, "6 p.m.": 18, "seven in the evening": 19, "9:00 PM": 21}
HAN_MINUTES, HAN_HOURS = {"五": 5, "十": 10, "二十五": 25, "40": 40}, {"下午三点": 15, "下午5点": 17, "晚上八点": 20}
DEEDS = ("call the vet", "move my car", "write a thank you card", "buy 2 stamps", "turn off the oven")
HAN_DEEDS = ("关火", "给妈妈打电话", "取快递")
# A sentence, its kind, and the values of its time
ENGLISH = [
    ("set a timer for {time} minutes", "timer", MINUTES),
    ("start a {time} minute timer", "timer", MINUTES),
    ("remind me in {time} minutes to {deed}", "reminder", MINUTES),
    ("remind me to {deed} in {time} minutes", "reminder", MINUTES),
    ("remind me at {time} to {deed}", "reminder", HOURS),
    ("remind me to {deed} at {time}", "reminder", HOURS),
    ("set an alarm for {time}", "alarm", HOURS),
]
MANDARIN = [
    ("定一个{time}分钟的计时器", "timer", HAN_MINUTES),
    ("{time}分钟后提醒我{deed}", "reminder", HAN_MINUTES),
    ("{time}提醒我{deed}", "reminder", HAN_HOURS),
    ("定个{time}的闹钟", "alarm", HAN_HOURS),
]
CORRECTIONS = (", no wait, ", ", sorry, ", ", I mean ", ", actually no, make it ", " no ", ", or rather ", ". No, ")


def request(rng, han, now):
    """Its words, and what it means."""
    sentence, kind, values = rng.choice(MANDARIN if han else ENGLISH)
    (said, wrong), deed = rng.sample(sorted(values), 2), rng.choice(HAN_DEEDS if han else DEEDS)
    by_length = values in (MINUTES, HAN_MINUTES)
    marker = rng.choice(("，不对，", "，哦不，", "，我是说") if han else CORRECTIONS)
    unit = ("分钟" if han else rng.choice(("", " minutes"))) * by_length
    text = rng.choice(
        [
            sentence.format(time=said, deed=deed),
            sentence.format(time=wrong + unit * (not han or rng.random() < 0.5) + marker + said, deed=deed),
            sentence.format(time=wrong, deed=deed) + marker + said + unit,
        ]
    )
    due = now + timedelta(minutes=values[said]) if by_length else now.replace(hour=values[said])
    return text, (kind, due, deed * (kind == "reminder"))


def message(rng, now):
    han = rng.random() < 0.3
    requests = [request(rng, han, now) for _ in range(rng.choice((1, 1, 2)))]
    text = rng.choice(("，然后", "，还有", "。") if han else (" and ", ", and then ", ". Also ", ", oh and ")).join(
        words for words, _ in requests
    )
    if han:
        text = rng.choice(("", "嗯，", "那个，帮我", "呃")) + text + rng.choice(("", "吧", "，谢谢"))
    else:
        words = text.split()
        for _ in range(rng.randrange(3)):
            words.insert(rng.randrange(len(words)), rng.choice(("um", "uh,", "er,", "um,")))
        text = rng.choice(("", "Hey, can you ", "Okay so ", "Could you please ")) + " ".join(words)
        text += rng.choice(("", ".", " please", ", thanks."))
    return text, {meant for _, meant in requests}


async def test_the_result_is_what_was_meant_or_a_question(app, tell, llm, clock):
    llm.replies, rng, understood, wrong, count = ["Hm."], random.Random(14), 0, {}, 120
    for user in map(str, range(count)):
        text, meant = message(rng, clock.now)
        reply = await tell(text, user)
        got = {(each.kind, each.due, each.text.replace(",", "")) for each in await reminders_of(app).pending(user)}
        understood += got == meant
        if got != meant and not (got < meant and reply.endswith(("?", "？"))):
            wrong[text] = reply
    assert wrong == {}
    assert understood >= 0.8 * count
