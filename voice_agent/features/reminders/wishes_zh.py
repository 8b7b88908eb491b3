"""Requests in Mandarin. A rule that is in doubt leaves the words to ordinary chat."""

import re
from dataclasses import replace
from itertools import islice

from voice_agent.features.reminders.store import Kind
from voice_agent.features.reminders.wish import MOST_VERBS, Action, Wish
from voice_agent.nlu.numbers import number_of
from voice_agent.nlu.time_phrases import choose
from voice_agent.nlu.times_zh import LENGTH, NUMBER, seconds_in, times_in
from voice_agent.nlu.when import When

_STOPS = "，,。.！!？?；;：: 、"
_POLITE = (
    "(?:你好|好的|那个|对了|请|麻烦|你|您|能不能|可不可以|可以|能|帮我|帮忙|给我|替我|记得|别忘了|不要忘了|一定|要|再|就|也|那|嗯|哦|嘿|喂"
    "|我想|我要|在|到|的时候|时|都|准时|先|来|把|现在|[等待过]一?会儿?|稍后| )*"
)
_THANKS = f"(?:[{_STOPS}吧啊呀哦啦哈呗]|好吗|好不好|可以吗|行吗|谢谢你?|吗)+$"
_REPORTED = re.compile(r"(?:说|问|翻译|如果|要是)[^，,。]{0,2}[，,：:]?$|[“「\"]")
_ITEM = "(?:[计定记]时器?|倒[计记]时|闹[钟铃中]|提醒(?:事项)?)"
_KIND = f"(?P<kind>{_ITEM})"
_SET = "(?:设置|设定|创建|添加|开始|[设定订]|[加来开上调](?=一?个))(?:一?个|一下)?"
_VERB = re.compile(
    "(?P<remind>提醒(?:一?下)?我们?(?:一下|一声)?)|(?P<wake>[叫喊](?:醒我|我(?:起床|起来)))"
    "|(?P<call>(?:[叫喊]|通知|告诉)我(?![妈爸哥姐弟妹爷奶儿女老朋同的们])(?:一下|一声)?)"
    f"|{_SET}(?P<label>[^，,。]{{0,14}}?)的?{_KIND}(?!我)"
    "|(?P<time>倒[计记]时|[计定记]时)(?:一下)?"
)
_A_QUESTION = re.compile("什么|怎么|为啥|哪|谁|多少|是不是|几[点号]|[了过]没")
_LIST = re.compile(
    f"(?:我|今天|明天|现在|都|还|一共)*(?:设了|定了|设置了|有没有|有)(?:哪些|什么|几个|多少个?|啥)?{_KIND}(?:和{_ITEM})?呢?"
    f"|(?:查看|查询|查|看看|看|列出|列|说说|念|告诉我)(?:一下)?(?:我的|所有的?|全部的?)*{_ITEM}(?:列表)?"
    f"|(?:我的)?{_ITEM}(?:列表|都?有(?:哪些|什么)|是几点的?|[定设]的?几点)"
)
_LEFT = re.compile(
    "(?P<which>.{0,12}?)还(?:剩下?|有|要)(?:多久|多长时间|多少时间|几分钟|多少分钟|多少秒|(?<=剩)多少)(?:响|到|结束)?呢?"
)
_OFF = "(?:取消|删除|删掉|删了|关掉|关闭|关了|停止|停掉|清空|清除|去掉)掉?(?:一下)?"
_CANCEL = (
    re.compile(f"{_OFF}(?P<which>.{{0,30}}?){_KIND}了?"),
    re.compile(f"(?P<which>.{{0,30}}?){_KIND}(?P<all>都|全部|全都)?给?(?:{_OFF}|不要|不用)了?"),
)
_NO_LONGER = re.compile("(?P<before>.{0,12}?)(?:不用|不要|别)再?(?P<verb>提醒|叫醒?)我(?P<after>.{0,20}?)了")
_CHANGE = re.compile(f"(?:暂停|修改).{{0,8}}{_KIND}|.{{0,12}}{_ITEM}(?:改[到成为]|推迟|延长|暂停).{{0,12}}")


def wish_in(text: str) -> Wish | None:
    text = re.sub(_THANKS, "", re.sub(r"(?<![A-Za-z]) +| +(?![A-Za-z])", "", text))
    starts = [0, *(mark.end() for mark in re.finditer("[，,。！!？?]", text))][:8]
    for start in reversed(starts):
        if not _REPORTED.search(text[:start]) and (wish := _command(re.sub(f"^{_POLITE}", "", text[start:]))):
            return wish
    return next(filter(None, (_setting(text, verb) for verb in islice(_VERB.finditer(text), MOST_VERBS))), None)


def reply_in(text: str, kind: Kind | None) -> tuple[When, str]:
    """The time in an answer to 什么时候, where 十分钟 will do, and the words that are left."""
    text = re.sub(f"^(?:[那就嗯 ，,]|大概)+|{_THANKS}", "", text)
    if kind == "timer" and re.fullmatch(NUMBER, text):
        text += "分钟"
    if re.fullmatch(LENGTH, text):
        return When(seconds=seconds_in(text)), ""
    when, _, rest = choose(times_in(text), text, (0, 0))
    return when, subject_of(rest)


def subject_of(text: str) -> str:
    return re.sub(f"^(?:[{_STOPS}]|的时候|一下|提醒我|叫我|记得|在$)+|{_THANKS}", "", text)


def selection_in(text: str, kind: Kind | None = None, action: Action = "cancel") -> Wish:
    """Which of the pending ones the words point to."""
    when, _, rest = choose(times_in(text), text, (0, 0))
    if not when and (length := re.search(LENGTH, rest)):
        when, rest = When(seconds=seconds_in(length[0])), rest.replace(length[0], "")
    nth = re.search("第([一二三四五六七八九十]|[1-9])个?", rest)
    latest = "刚才|刚刚|最后一?个|上一个"
    everything = "所有|全部|全都|两个都|都"
    words = re.sub(f"{latest}|{everything}|第.个?|[那这]个|我的|[设定]的|取消|{_THANKS}", "", rest).strip(
        "的了" + _STOPS
    )
    place = round(number_of(nth[1])) - 1 if nth else None
    return Wish(action, kind, words, when, bool(re.search(everything, rest)), place, bool(re.search(latest, rest)))


def _kind_of(words: str) -> Kind | None:
    return (
        "reminder"
        if "提醒" in words
        else "alarm"
        if "闹" in words
        else "timer"
        if re.search("[计定记]时", words)
        else None
    )


def _command(text: str) -> Wish | None:
    if match := re.fullmatch(f"{_OFF}提醒我(.+)", text):
        return selection_in(match[1], "reminder")
    if _LIST.fullmatch(text):
        return Wish("list", _kind_of(text), when=choose(times_in(text), text, (0, 0))[0])
    if match := _LEFT.fullmatch(text):
        return selection_in(re.sub(_KIND, "", match["which"]), _kind_of(text), "left")
    for pattern in _CANCEL:
        if (match := pattern.fullmatch(text)) and not re.search("[他她]|怎么|已经|忘|提醒我|叫我", match["which"]):
            which = match["which"] + (match.groupdict().get("all") or "")
            return selection_in(which, _kind_of(match["kind"]), "stop" if re.search("[关停]", text) else "cancel")
    if match := _NO_LONGER.fullmatch(text):
        wish = selection_in(match["before"] + match["after"].removesuffix("起床"))
        return replace(wish, kind=None) if wish.when or (match["verb"] == "提醒" and wish.text) else None
    return Wish("change", _kind_of(text)) if _CHANGE.fullmatch(text) and not re.search("[提叫]醒?我", text) else None


def _setting(text: str, verb: re.Match[str]) -> Wish | None:
    kind: Kind = _kind_of(verb["kind"] or verb["time"] or "") or ("alarm" if verb["wake"] else "reminder")
    phrases = times_in(text)
    if (verb["kind"] or verb["time"]) and (kind == "timer" or not phrases) and (length := re.search(LENGTH, text)):
        lead, label, rest = (
            re.sub(f"{length[0]}[以之]?后?的?", "", part)
            for part in (text[: verb.start()], verb["label"] or "", text[verb.end() :])
        )
        if _earlier(lead) is None or _A_QUESTION.search(rest):
            return None
        return Wish("set", kind, subject_of(rest) or label.strip("的"), When(seconds=seconds_in(length[0])))
    label = ""
    when, lead, rest = choose(phrases, text, verb.span("kind") if verb["kind"] else verb.span())
    if verb["kind"] and (doing := re.search(f"{_SET}([^，,。]*)$", lead)):
        lead, label = lead[: doing.start()], doing[1].strip("的")
    earlier, subject = _earlier(lead), subject_of(rest)
    if earlier is None and verb["remind"] and when.seconds and len(lead) <= 4:
        earlier = ""  # the persona's name, in characters of Whisper's choosing
    asks = _A_QUESTION.search(rest) and not (verb["remind"] and when.timed and phrases[0].start < verb.start())
    if earlier is None or asks or re.match("[的了过]", subject) or re.search("[了过]", label):
        return None
    if verb["call"]:
        # 叫我小明 gives a name, and 明天告诉我答案 asks for one.
        if not (when.timed or (when and not subject and "告诉" not in verb[0])) or subject.endswith("就行"):
            return None
        kind = "reminder" if subject or when.seconds or not re.match("[叫喊]", verb[0]) else "alarm"
    if not when and (verb["time"] or verb["kind"]) and (subject or label):
        return None
    if verb["remind"] and when and not subject and lead.endswith("再"):
        return Wish("again", when=when)
    if verb["remind"] and not subject and len(earlier) > 2:
        subject = re.sub("^我?(?:要|得|需要)?", "", earlier)
    return Wish("set", kind, subject or label, when)


def _earlier(lead: str) -> str | None:
    """The clauses before a request. None if the verb has a subject of its own, as in 妈妈每天提醒我."""
    earlier, clause = re.split("[，,。！!？?；;](?!.*[，,。！!？?；;])", f"，{lead}", maxsplit=1)
    if _REPORTED.search(earlier) or not re.fullmatch(_POLITE, clause):
        return None
    return earlier.strip(_STOPS)
