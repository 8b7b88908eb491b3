"""Each day's weather and events, which follow from the town's seed and the date. Its seasons are northern."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from voice_agent.features.town.layout import Sky
from voice_agent.features.town.state import TICK, ScheduledEvent
from voice_agent.features.town.tick import Tick
from voice_agent.features.town.words import Text, both, clause, say
from voice_agent.features.town.world import at_clock, checksum, seeded_rng

FOUL: tuple[Sky, ...] = ("rain", "storm")
_SKIES: tuple[Sky, ...] = ("sunny", "cloudy", "windy", "fog", "rain", "storm", "snow")
_WINTER, _SUMMER, _BETWEEN = (22, 22, 14, 12, 12, 4, 14), (52, 20, 10, 3, 11, 4, 0), (34, 22, 14, 9, 17, 4, 0)
_TURNS = 0.45  # the share of days on which it changes
# What it is, what the day began as, and what it turned to.
_WORDS: dict[Sky, tuple[tuple[str, str], ...]] = {
    "sunny": (("clear", "晴"), ("the day began bright and clear", "一早天气晴朗"), ("the sun came out", "太阳出来了")),
    "cloudy": (("cloudy", "多云"), ("the day began grey and still", "一早天阴阴的"), ("it clouded over", "天转阴了")),
    "windy": (("windy", "刮风"), ("the day began blustery", "一早就刮着大风"), ("the wind got up", "起风了")),
    "fog": (("foggy", "有雾"), ("the day began in thick fog", "一早大雾弥漫"), ("fog rolled in", "起雾了")),
    "rain": (("raining", "下雨"), ("the day began with rain", "一早就下着雨"), ("it came on to rain", "下起了雨")),
    "storm": (("stormy", "暴风雨"), ("the day began with a storm", "一早就是暴风雨"), ("a storm broke", "暴风雨来了")),
    "snow": (("snowing", "下雪"), ("the day began with snow", "一早就飘着雪"), ("it began to snow", "下起了雪")),
}

LASTS = timedelta(minutes=90)
DAWN = 6  # the hour
_RESTS_DAYS = 18  # before an event, joy or mishap may come round again
_SETTLING = 0.06  # of the way back to where it began, that fondness goes each night


@dataclass(frozen=True)
class Weather:
    first: Sky
    later: Sky
    turns: int  # the hour


@lru_cache(maxsize=16)
def weather_on(seed: int, day: date) -> Weather:
    rng = seeded_rng(seed, day, "weather")
    odds = _WINTER if day.month in (12, 1, 2) else _SUMMER if day.month in (6, 7, 8) else _BETWEEN
    first, later = rng.choices(_SKIES, odds, k=2)
    return Weather(first, later if rng.random() < _TURNS or first == "storm" else first, rng.randint(11, 16))


def sky_at(seed: int, time: datetime) -> Sky:
    weather = weather_on(seed, time.date())
    return weather.later if time.hour >= weather.turns else weather.first


def sky_name(sky: Sky) -> Text:
    return say(*_WORDS[sky][0])


def dawned(sky: Sky) -> Text:
    return say(*_WORDS[sky][1])


def turned(sky: Sky) -> Text:
    return say(*_WORDS[sky][2])


def advance_day(tick: Tick) -> None:
    state, now = tick.state, tick.now
    if state.day != now.date():
        _new_day(tick)
    weather = weather_on(state.seed, now.date())
    if not now.minute and now.hour == DAWN:
        tick.record(tick.draft("weather", dawned(weather.first), 0.3, tells_when=True))
    if weather_turns(tick):
        tick.record(tick.draft("weather", turned(weather.later), 0.35))
    for each in state.happenings:
        if each.entry is None and each.time <= now:
            entry = tick.draft("event", each.what, 0.75, place=each.place, tone=each.tone, remark=each.remark)
            each.entry = tick.record(entry).id
    state.happenings = [each for each in state.happenings if now < each.time + LASTS]


def weather_turns(tick: Tick) -> bool:
    weather = weather_on(tick.state.seed, tick.now.date())
    return not tick.now.minute and tick.now.hour == weather.turns and weather.later != weather.first


def _new_day(tick: Tick) -> None:
    state, day = tick.state, tick.now.date()
    rng, state.day = seeded_rng(state.seed, day, "events"), day
    state.happened = {mark: last for mark, last in state.happened.items() if (day - last).days < _RESTS_DAYS}
    events = tick.world.layout.events
    wanted = rng.choice((1, 1, 2))
    for event in rng.sample(events, len(events)):
        start, end = at_clock(day, event.start), at_clock(day, event.end)
        time = start + rng.randrange(max(1, (end - start) // TICK)) * TICK
        suits = sky_at(state.seed, time) in (event.weather or [sky_at(state.seed, time)])
        suits &= day.month in (event.months or [day.month]) and time >= tick.now
        if wanted and suits and (mark := checksum(event.what.en)) not in state.happened:
            what, remark = clause(event.what), both(event.remark) if event.remark else None
            state.happenings.append(ScheduledEvent(time, event.place, what, both(event.doing), event.tone, remark))
            state.happened[mark], wanted = day, wanted - 1
    for id, mind in state.residents.items():
        for other, fondness in mind.fondness.items():
            mind.fondness[other] = round(fondness + _SETTLING * (tick.world.first_fondness(id, other) - fondness), 4)
