"""Keeping a model from saying that it has done what no skill did. No I/O.

After a plain errand, such as "wake me at six", the whole reply is held and judged. Any other reply streams, and is
stopped only at words such as "I've set a reminder".
"""

import re
from collections.abc import Sized

import regex

from voice_agent.skills.api import Request
from voice_agent.skills.words import OPENING

_TIMED = r"(?:timer|alarm|reminder|countdown)s?"
_ERRAND = re.compile(
    rf"{OPENING}(?:(?:remind|wake|ping|nudge|alert|notify) me(?: up)?"
    r" (?:to|in|at|on|by|when|before|after|every|tomorrow|tonight|later|next|this|that i)\b"
    rf"|(?:set|start|make|create|add|put|schedule|cancel|delete|stop|snooze)\b.{{0,30}}\b{_TIMED}\b"
    r"|don't let me forget|(?:send|write) (?:\w+ ){0,3}(?:text|message|e ?mail) to\b"
    r"|send (?:\w+ ){0,3}(?:text|e ?mail)\b|(?:text|email) my\b"
    r"|(?:turn|switch) (?:on|off) (?:the|my)\b|(?:add|put)\b.{1,60}\b(?:to|on|in) my (?:\w+ )?(?:calendar|list)"
    r"|(?:book|order) me an?\b|search (?:the web|online|the internet)|(?:change|switch) your voice|undo\b"
    r"|(?![^我]*[他她妈爸总没])(?:(?:.{0,14}[点半钟分后天早晚上午时候] ?)?"
    r"(?:记得|别忘了)?(?:提醒|叫醒)一?下?我(?![了的们想])"
    r"|.{0,12}(?:点|点半|点钟|分|后)叫我(?![了的])"
    r"|(?:设置?|定|订|取消|关掉).{0,12}(?:闹钟|提醒|计时器?|定时器)"
    r"|发一?[个条封]?(?:短信|邮件|微信)|(?:打开|关掉|关上).{0,4}(?:灯|空调)"
    r"|上网[搜查]|换一?个声音|撤销))"
)
_DENIAL = re.compile(
    r"\b(?:can ?not|unable|not able|no way)\b|\b(?:can't|couldn't|haven't|don't have|wish i)\b"
    r"|不能|没法|无法|做不到|办不到|不了|没有?办法|还没",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    r"\b(?:sure|ok|okay|done|alright|all right|of course|certainly|absolutely|yes|no problem|got it|you got|on it|will"
    r"|set|sent|added|booked|ordered|turned|switched|changed|cancell?ed|started|noted|scheduled)\b|'ll\b|i've"
    r"|好|已|会|没问题|放心|收到|记[住下]|包在|交给我|到时|行|可以|当然",
    re.IGNORECASE,
)
_CLAIM = regex.compile(
    r"\bI(?:['’]ll| will)(?: be sure to| make sure to)? "
    r"(?:remind you (?:to|at|in|on|when|then|tomorrow|later)|wake you)\b"
    rf"|\bI(?:['’]ve| have| just)? (?:set|started|scheduled|cancell?ed) (?:up )?"
    rf"(?:an?|the|your|that) (?:[\w-]+ ){{0,2}}{_TIMED}\b"
    rf"|\b{_TIMED} (?:is |has been )?(?:set|scheduled) for\b"
    r"|\bI['’]ve (?:switched|changed) (?:to )?(?:[\w'’]+ ){1,2}voice\b|已经换成[^，。！？]{1,12}的声音"
    r"|我(?:到时候?)?会(?:准时|按时|记得)?(?:提醒你|叫醒你|叫你起床)"
    r"|(?:已经?|帮你|为你)(?:设置?|定)[好了]+[^，。！？]{0,10}(?:闹钟|提醒|计时)|(?:闹钟|提醒|计时器)已?经?(?:设置?|定)好",
    regex.IGNORECASE,
)
# Thanks or a question after an action, and so no new request.
_ABOUT_IT = re.compile(
    r"\b(?:thanks?|cheers|did you|have you|will you remember|when|what)\b"
    r"|^\W*(?:ok|okay|great|good|perfect|好的?|嗯)\W*$"
    r"|谢|了[吗没]|几点|什么时候",
    re.IGNORECASE,
)
_LONGEST_HELD = 600  # characters; a longer reply is no bare "will do"


class ClaimFilter:
    def __init__(self, request: Request, skills_on: bool, just_acted: bool, calls: Sized = ()) -> None:
        """`just_acted` says that a skill has lately done something, which the model may truthfully speak of.

        `calls` is where the model's tool calls arrive. Their result is to be said in place of any promise.
        """
        self._calls = calls
        self.errand = bool(_ERRAND.match(request.plain))
        self.stopped = False
        self._request = request
        self._skills_on = skills_on
        self._watching = not (just_acted and not self.errand and _ABOUT_IT.search(request.text))
        self._holding = self.errand
        self._held = ""

    def notes(self, has_tools: bool) -> list[str]:
        if not self.errand:
            return []
        if has_tools:
            return ["Nothing gets done unless you call a tool. If none fits, say that you cannot do it."]
        return ["You cannot do what is asked here, and nothing has been done. Say so."]

    def feed(self, chunk: str) -> str:
        self._held += chunk
        if self._holding and len(self._held) < _LONGEST_HELD:
            return ""
        self._holding = False
        found = _CLAIM.search(self._held, partial=True) if self._watching else None
        cut = found.start() if found else len(self._held)
        passed, self._held = self._held[:cut], self._held[cut:]
        if found and not found.partial:
            self.stopped, self._held = True, ""
            return passed + self._correction()
        return passed

    def finish(self) -> str:
        held, self._held = self._held, ""
        if not self._holding:
            return held
        if self._calls:
            return ""
        agrees = _ASSENT.search(held) and not _DENIAL.search(held) and not _only_asks(held)
        return self._correction() if agrees or _CLAIM.search(held) else held

    def _correction(self) -> str:
        pick = self._request.pick
        if not self._skills_on:
            return pick(
                "I haven't done that, because my skills are switched off.", "这件事我没有办，因为技能已经关掉了。"
            )
        return pick(
            "I haven't actually done that just now. If it's something I can do, try asking in other words.",
            "其实我刚才并没有办这件事。如果是我会做的事，请换个说法再试试。",
        )


def _only_asks(text: str) -> bool:
    """As in "Sure, at what time?"."""
    return bool(re.fullmatch(r"(?:\W*\w+[.!。！])?[^.!。！]*[?？]\W*", text)) and "?" not in text.rstrip()[:-1]
