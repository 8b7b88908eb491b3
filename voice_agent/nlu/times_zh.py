"""Times and lengths of time in Mandarin, in simplified characters or digits."""

import re

from voice_agent.nlu.numbers import number_of
from voice_agent.nlu.time_phrases import Phrase, Rule, find
from voice_agent.nlu.when import EVERY_DAY, WEEKEND, WORKDAYS, Part, When

_SECONDS = {"秒": 1, "分": 60, "刻": 900, "小": 3600, "钟": 3600, "天": 86400} | dict.fromkeys("周星礼", 7 * 86400)
_DAYS = {"昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_PARTS: dict[str, Part] = {"凌晨": "am", "清晨": "morning", "早上": "morning", "早晨": "morning", "一早": "morning"}
_PARTS |= {"上午": "morning", "中午": "noon", "下午": "afternoon", "傍晚": "evening", "晚上": "night", "夜里": "night"}
_PARTS |= {"半夜": "night", "深夜": "night", "早": "morning", "晨": "morning", "晚": "night", "夜": "night"}

NUMBER = r"(?:\d{1,12}(?:\.\d{1,3})?|[零〇一二两俩三四五六七八九十百]{1,6})"
_UNIT = "(?:秒钟?|分钟?|刻钟|小时|钟头|天|周(?![一二三四五六日末])|星期(?![一二三四五六日])|礼拜)"
_PIECE = f"(?P<count>{NUMBER}|半|几)个?(?P<half>半)?个?(?P<unit>{_UNIT})(?P<more>半)?"
LENGTH = rf"(?<![\d.点-])(?:{re.sub('P<[a-z]+>', ':', _PIECE)}[零又]?){{1,4}}"
_SMALL = r"(?:\d{1,2}|[二三四五]?十[一二三四五六七八九]?|[零〇]?[一二两三四五六七八九]|零)"
_WEEK = "(?:周|星期|礼拜)"
_WEEKDAY = "[一二三四五六日天1-7]"
_PART = f"(?:{'|'.join(part for part in _PARTS if len(part) > 1)})"
_SHORT = "(?P<part>[早晚](?![上晨饭餐点]))?"


def seconds_in(length: str) -> float:
    return sum(
        ((0.5 if piece["count"] == "半" else number_of(piece["count"])) + 0.5 * bool(piece["half"] or piece["more"]))
        * _SECONDS[piece["unit"][0]]
        for piece in re.finditer(_PIECE, length)
    )


def _minutes(text: str | None) -> int:
    if not text:
        return 0
    return 30 if text == "半" else round(number_of(text.rstrip("刻分钟")) * (15 if "刻" in text else 1))


def _clock(match: re.Match[str]) -> When:
    said = match.groupdict()
    minute = _minutes(said.get("minute")) - _minutes(said.get("short") or said.get("shy"))
    part = _PARTS.get(said.get("part") or "") or ("am" if re.fullmatch(r"0\d", said["hour"]) else None)
    return When(hour=round(number_of(said["hour"])), minute=minute, part=part)


def _named_days(text: str) -> tuple[int, ...]:
    days = sorted({min("一二三四五六日天1234567".index(each) % 8, 6) for each in re.findall(_WEEKDAY, text)})
    return tuple(range(days[0], days[-1] + 1) if re.search("[到至]", text) else days)


def _part(match: re.Match[str]) -> When:
    return When(part=_PARTS.get(match["part"] or ""))


def _weekday(match: re.Match[str]) -> When:
    weeks = None if match["which"] is None else match["which"].count("下")
    return When(weekday=5 if match["day"] == "末" else _named_days(match["day"])[0], weeks=weeks)


def _date(match: re.Match[str]) -> When:
    year, month, day = (round(number_of(match[name])) if match[name] else None for name in ("year", "month", "day"))
    return When(year=year, month=month, day=day, months=match["which"].count("下") if match["which"] else None)


_OFF = f"(?:[一三13]刻|{_SMALL}分钟?)"
# 三点一起 and 八点十个 have no minutes in them.
_MINUTE = (
    rf"(?P<minute>半|{_OFF}|(?:\d{{1,2}}|[二三四五]?十[一二三四五六七八九]?|[零〇][一二三四五六七八九])(?![个起]))"
)
_RULES: list[Rule] = [
    (f"每个?月|每年|每?隔[一]?[天周]|每{NUMBER}个月", lambda _: When(every=0)),
    (
        f"每个?{_WEEK}{_WEEKDAY}(?:[、,，和到至]{_WEEK}?{_WEEKDAY}(?![点\\d])|{_WEEK}{_WEEKDAY}|[三四五](?![点十])){{0,6}}"
        f"|{_WEEK}{_WEEKDAY}[到至]{_WEEK}?{_WEEKDAY}",
        lambda match: When(weekdays=_named_days(match[0])),
    ),
    ("(?:每个?)?工作日", lambda _: When(weekdays=WORKDAYS)),
    ("每个?周末", lambda _: When(weekdays=WEEKEND)),
    (f"每个?{_WEEK}", lambda _: When(weekdays=())),
    (f"(?:每[天日]|天天|每(?=[早晚])){_SHORT}", lambda match: When(weekdays=EVERY_DAY) | _part(match)),
    ("每个?(小时|钟头|分钟)", lambda match: When(every=_SECONDS[match[1][0]])),
    (f"每[隔过]?({LENGTH})", lambda match: When(every=seconds_in(match[1]))),
    (f"提前({LENGTH})", lambda match: When(early=seconds_in(match[1]))),
    (f"(?:再?[过等]|在)?({LENGTH})(?:左右)?[以之过]?后", lambda match: When(seconds=seconds_in(match[1]))),
    (f"(?<!点)再?[过等]({LENGTH})", lambda match: When(seconds=seconds_in(match[1]))),
    (
        rf"(?:(?P<year>20\d\d)年)?(?:(?P<month>{_SMALL})月|(?P<which>下|这|本)个?月)?(?P<day>{_SMALL})[号日](?![线楼门房])",
        _date,
    ),
    (f"(?:(?P<which>下下|下|这|本)个?)?{_WEEK}(?P<day>{_WEEKDAY}|末)", _weekday),
    (f"下个?{_WEEK}", lambda _: When(weeks=1)),
    ("下个?月", lambda _: When(months=1)),
    (
        "(?P<day>大后|[昨今明后])(?:天|日|儿个?|(?=[早晚]))(?P<part>[早晚](?![上晨饭餐点])|(?<=今)夜)?",
        lambda match: When(days=_DAYS[match["day"]]) | _part(match),
    ),
    (rf"(?P<part>{_PART})?(?P<hour>\d{{1,2}})[:：](?P<minute>\d\d)分?", _clock),
    (
        # 多喝一点水 is no time: 一点 needs something beside it that makes it one.
        f"(?P<part>{_PART})?(?:差(?P<short>{_OFF}))?(?!(?<=[^\\W§我在到个十午上晨夜里分刻])一点(?!钟|半|整))(?P<hour>{_SMALL})[点时](?![儿点])钟?"
        f"(?:整(?!理)|差(?P<shy>{_OFF})|过?{_MINUTE})?(?:左右)?",
        _clock,
    ),
    ("午夜", lambda _: When(hour=12, minute=0, part="night")),
    (f"(?P<part>{_PART})", _part),
]


def times_in(text: str) -> list[Phrase]:
    return find(_RULES, text)
