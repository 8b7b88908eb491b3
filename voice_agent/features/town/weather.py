"""The town's own weather, which follows from its seed and the date. Its seasons are northern."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache

from voice_agent.features.town.layout import Sky
from voice_agent.features.town.words import Text, say
from voice_agent.features.town.world import dice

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


@dataclass(frozen=True)
class Weather:
    first: Sky
    later: Sky
    turns: int  # the hour


@lru_cache(maxsize=16)
def weather_on(seed: int, day: date) -> Weather:
    rng = dice(seed, day, "weather")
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
