"""The time and the date. Models get them in every prompt, so this skill is no tool."""

import asyncio
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from voice_agent.nlu.dates import chinese_hour, english_date, english_time, weekday_name
from voice_agent.skills.api import Answer, Arguments, Match, Request, Skill
from voice_agent.skills.words import Phrases

_ASKING = r"(?:(?:do you know|do you happen to know|tell me|remind me) )"
_NOW = r"(?: (?:right )?now)?"
_ZH_ASKING = "(?:知道|知不知道|告诉我|看看|看一下)?"
_TIME = Phrases(
    rf"(?:{_ASKING}?(?:what time is it|what(?:'s| is) the (?:current )?time)|{_ASKING}what (?:time it|the time) is"
    rf"|(?:tell me|give me|do you (?:have|know)|have you got) the (?:current )?time)"
    rf"{_NOW}(?: in (?P<place>.+?))?{_NOW}",
    f"{_ZH_ASKING}(?:现在|这会儿?)?(?:是|都)?几点钟?了|{_ZH_ASKING}(?:现在|这会儿?)是?(?:几点钟?|什么时[间候]了?)",
    "报一?下?时间?",
    f"{_ZH_ASKING}(?:现在)?(?P<place>.{{2,5}}?)(?:那边|时间)?(?:现在)?是?几点钟?了?",
)
_DAY = r"(?P<day>today|tomorrow|yesterday)"
_DATE = Phrases(
    rf"{_ASKING}?what (?:day|date)(?: of the (?:week|month))? (?:is it|it is)(?: {_DAY})?",
    rf"{_ASKING}?what (?:day|date)(?: of the (?:week|month))? (?:is|was|was it|will it be) {_DAY}",
    rf"(?:what(?:'s| is| was)|tell me|do you know) (?:the date(?: {_DAY})?)|what (?:month|year) is it",
    rf"(?:what(?:'s| is| was)|tell me|do you know) {_DAY}'s date",
    f"{_ZH_ASKING}(?P<day>今天|明天|后天|昨天)是?(?:(?:几月)?几[号日]|(?:星期|礼拜|周)几|的?日期(?:是什么|是多少)?)+了?",
    f"{_ZH_ASKING}(?:现在是?几月份?(?:几[号日])?|今年是?(?:哪一?|几几)年)了?",
)
_OFFSETS = {"tomorrow": 1, "yesterday": -1, "明天": 1, "后天": 2, "昨天": -1}
# Places that are not in a zone's name, under the city that is.
_OTHER_NAMES = {
    "shanghai": "beijing,china,北京,上海,中国,国内",
    "hong kong": "香港",
    "taipei": "台北",
    "tokyo": "东京,日本",
    "seoul": "korea,首尔,韩国",
    "singapore": "新加坡",
    "kolkata": "india,delhi,mumbai,印度",
    "sydney": "悉尼",
    "moscow": "莫斯科",
    "berlin": "germany,柏林,德国",
    "paris": "france,巴黎,法国",
    "london": "england,britain,the uk,伦敦,英国",
    "new york": "boston,纽约",
    "toronto": "多伦多",
    "vancouver": "温哥华",
    "los angeles": "california,san francisco,seattle,洛杉矶,旧金山",
}


class Clock(Skill):
    name = "clock"
    description = "Tells the time and the date."

    def match(self, request: Request) -> Match | None:
        for kind, phrases in (("date", _DATE), ("time", _TIME)):
            if (found := phrases.read(request.plain)) is not None:
                return Match(0.9, {"kind": kind, **found})
        return None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | None:
        if arguments["kind"] == "date":
            return Answer(_date(request, arguments.get("day")))
        if (place := arguments.get("place")) is None:
            english, chinese = _time(request.now)
            return Answer(request.pick(f"It's {english}.", f"现在是{chinese}。"))
        if (zone := (await asyncio.to_thread(_zones)).get(place)) is None:
            return None
        there = request.now.astimezone(ZoneInfo(zone))
        english, chinese = _time(there)
        if there.date() != request.now.date():
            english, chinese = f"{english} on {weekday_name(there)}", weekday_name(there, "zh") + chinese
        return Answer(request.pick(f"It's {english} in {place.title()}.", f"{place}现在是{chinese}。"))


def _time(now: datetime) -> tuple[str, str]:
    return english_time(now.hour, now.minute), chinese_hour(now.hour) + (f"{now.minute}分" if now.minute else "整")


def _date(request: Request, word: str | None) -> str:
    offset = _OFFSETS.get(word or "", 0)
    day = request.now + timedelta(days=offset)
    opening = {0: "It's", 1: "Tomorrow is", -1: "Yesterday was"}.get(offset)
    return request.pick(
        f"{opening} {english_date(day)}, {day.year}.",
        f"{word or '今天'}是{day.year}年{day.month}月{day.day}日，{weekday_name(day, 'zh')}。",
    )


@cache
def _zones() -> dict[str, str]:
    zones = {zone.rpartition("/")[2].replace("_", " ").lower(): zone for zone in sorted(available_timezones())}
    return zones | {name: zones[city] for city, names in _OTHER_NAMES.items() for name in names.split(",")}
