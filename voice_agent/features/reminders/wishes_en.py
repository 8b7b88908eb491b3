"""Requests in English. A rule that is in doubt leaves the words to ordinary chat."""

import re
from dataclasses import replace
from itertools import islice

from voice_agent.features.reminders.store import Kind
from voice_agent.features.reminders.wish import MOST_VERBS, Action, Wish
from voice_agent.nlu.numbers import ORDINALS
from voice_agent.nlu.time_phrases import Phrase, choose
from voice_agent.nlu.times_en import LENGTH, seconds_in, times_in
from voice_agent.nlu.when import When

_POLITE = (
    r"(?:(?:hey|hi|ok|okay|oh|um+|uh+|so|and|also|then|now|well|yes|yeah|no|actually|alright|just|please|quickly"
    r"|(?:can|could|would|will) (?:you|we)|(?:i(?: need| want|'d like| would like) you|remember|be sure|make sure"
    r"|don't forget|i want|i need|i'd like) to|go ahead and|let's|help me)\b[ ,.!]*)*"
)
# A request begins a clause: "they never remind me to eat" is none.
_CLAUSE = re.compile(rf"(?:^|(?P<earlier>.*)(?:[,.!?;] | so | and (?=(?:can|could|please)\b))){_POLITE}", re.I)
_REPORTED = re.compile(
    r"\b(?:said|says|say|saying|asked|told \w+|tell \w+|translate|if i|like|don't|never)\W*$|[\"“]", re.I
)
# Whisper may spell the persona's name any way it likes.
_A_NAME = re.compile(
    rf"(?:hey |ok |okay )?(?!(?:you|they|these|those|i|we|he|she|it|that|don't|never|not|to|who|why|\w+s)\b)"
    rf"\w+ {_POLITE}",
    re.I,
)
_THANKS = r"(?:[ ,.!?]+(?:please|thanks|thank you|for me|okay|ok|will you|would you|can you|could you))*[ ,.!?;:]*$"
_KIND = r"(?P<kind>timer|countdown|alarm(?: clock)?|reminder)"
_SET = (
    r"(?:set|said|sit|start|create|add|make|put on|put|schedule|give me|i need|i want|i'd like"
    r"|(?:can|could) i (?:get|have))"
)
_REMIND = re.compile(
    r"\b(?:(?P<remind>remind (?:me|us)|be reminded|don't let me(?= forget))"
    r"|(?P<wake>wake (?:me|us)(?: up)?|get me up)"
    r"|(?P<tell>(?:tell|ping|nudge|alert|notify|warn|call) me|let me know)"
    rf"|(?:{_SET}(?: me| up)? |^(?=(?:alarm|reminder) (?:at|for|in) ))"
    rf"(?:(?:an?|my|the|another|one) )?(?:new )?(?P<label>(?:[\w.:'-]+ ){{0,6}}?){_KIND})\b(?!')",
    re.I,
)
_FOR_A_LENGTH = re.compile(rf"(?:\b(?:for|of|to|in) )?({LENGTH})", re.I)
_ARTICLES = r"(?i)\b(?:me|up|an?|my|the|another|one|new|quick)\b"
# "Remind me on 3/9 at four to pay" must be asked about, and not set for four today.
_UNREAD_TIME = re.compile(
    r"(?:(?:and )?(?:on|at|in|next|this|later|soon|after|before|every|when (?:i|we))\b[^,]{0,40}?"
    r"|(?-i:[A-Z]{1,2}[SDM]?T|UTC)|\w+ time),? (?=to |about )",
    re.I,
)
_BARE_TIMER = re.compile(rf"(?:an? )?({LENGTH}) timer|(?:timer|count ?down|time me),?(?: for| from)? ({LENGTH})", re.I)
_A_QUESTION = re.compile(r"(?:what|who|where|why|how|which|whether|if|when)\b", re.I)
_ITEMS = r"(?:timer|alarm|reminder)s?"
_LIST = re.compile(
    rf"(?:(?:what|which|how many)(?: are| is|'s)?(?: all)?(?: my| the)?(?: \w+)? (?:timer|alarm|reminder)s"
    rf"|what(?:'s| is) my(?: next)? {_ITEMS}"
    rf"|(?:list|show|read|check|tell|give)(?: me| out)?(?: all)?(?: of)?(?: my| the)?(?: pending| upcoming)? {_ITEMS}"
    rf"|(?:do i have|have i got|are there|is there|did i set|did you set|have you set)"
    rf" (?:any|an?|my|the) {_ITEMS}|(?:any|my) {_ITEMS}"
    rf"|(?:what time|when)(?: is|'s) (?:my|the)(?: \w+)? {_ITEMS}|is (?:my|the) {_ITEMS}(?= set| on| running))"
    rf"(?: (?:and|or) {_ITEMS})?"
    rf"(?: (?:do|did|i|have|got|are|is|there|set|running|pending|on|for|today|tomorrow|now|right|coming|up)\b)*"
    r"|what(?:'s| is) on my reminders?(?: list)?|what (?:did|have) i ask(?:ed)? you to remind me(?: of| about)?",
    re.I,
)
_LEFT = re.compile(
    r"(?:(?:how (?:long|much time|much longer|many (?:more )?(?:minutes|seconds))|what(?:'s| is)(?: the time)?)"
    r"(?:'s| is| are| do i have| have i got| is there)?(?: left| remaining| remains| to go)|time (?:left|remaining)"
    r"|how (?:much )?long(?:er)?(?= on| until| till)|how much longer)"
    r"(?: (?:on|for|until|till|in|before) (?:my |the |that )?(?P<which>.*?)(?: goes off)?)?",
    re.I,
)
_CANCEL = re.compile(
    r"(?:cancel|council|counsel|delete|remove|clear|stop|kill|scrap|dismiss"
    r"|(?:turn|switch|shut) off|get rid of|forget(?: about)?"
    rf"|never ?mind|i don't need) (?P<before>(?:[\w.:'-]+ ){{0,7}}?)(?P<kind>{_ITEMS})"
    rf"(?P<both> (?:and|or) (?:my )?{_ITEMS})?"
    r"(?P<after>(?: (?:to|for|about|at|on|that|i|you|called|named|tomorrow|today|tonight|any ?more|now)\b.*)?)",
    re.I,
)
_NO_LONGER = re.compile(
    r"(?:don't|do not|(?:no need|you don't (?:need|have)) to|stop) (remind|wake|wak)(?:ing)? me(?: up)?(.*)", re.I
)
_CHANGE = re.compile(
    rf"(?:change|move|reschedule|pause|resume|extend|add {LENGTH} to) (?:my|the|that) (?:[\w.:-]+ ){{0,3}}{_KIND}"
    rf"(?: (?:to|by|for) .*)?",
    re.I,
)
_SNOOZE = re.compile(rf"snooze(?: it| that| the \w+)?(?: for)?(?: another)?(?: ({LENGTH}))?", re.I)
_SNOOZE_S = 300
_GLUE = re.compile(r"^(?:[ ,.:;-]|(?:please|that|to|about|of|for|called|named|saying|forget|remind me|and)\b)+", re.I)
_DETERMINERS = (
    r"\b(?:all|every|both|of|my|the|that|this|those|them|one|ones|i|you|just|set|any ?more|now|cancel|please)\b"
)


def wish_in(text: str) -> Wish | None:
    text = re.sub(_THANKS, "", text, flags=re.I)
    # "Never mind, cancel the timer": the last sentence or clause may hold it.
    starts = [0, *(mark.end() for mark in re.finditer(r"[,.!?] ", text))][:8]
    for start in starts:
        if not _REPORTED.search(text[:start]) and (
            wish := _command(re.sub(f"^{_POLITE}", "", text[start:], flags=re.I))
        ):
            return wish
    return next(filter(None, (_setting(text, verb) for verb in islice(_REMIND.finditer(text), MOST_VERBS))), None)


def reply_in(text: str, kind: Kind | None) -> tuple[When, str]:
    """The time in an answer to "when?", where "ten minutes" and "seven" will do, and the words that are left."""
    text = re.sub(
        rf"^{_POLITE}(?:(?:make it|how about|maybe|say|let's say|about|around) )*|{_THANKS}", "", text, flags=re.I
    )
    if kind == "timer" and re.fullmatch(LENGTH, f"{text} minutes", re.I):
        text += " minutes"
    attempts = [f"in {text.removeprefix('for ').removeprefix('For ')}", text, f"at {text}"]
    found = (choose(times_in(each), each, (0, 0)) for each in attempts if each is text or _starts_with_time(each))
    when, _, rest = next((each for each in found if each[0]), (When(), "", text))
    return when, subject_of(rest)


def subject_of(text: str) -> str:
    return _GLUE.sub("", re.sub(_THANKS, "", text, flags=re.I)).replace(" ,", ",")


def selection_in(text: str, kind: Kind | None = None, action: Action = "cancel") -> Wish:
    """Which of the pending ones the words point to."""
    when, _, rest = choose(times_in(text), text, (0, 0))
    if not when and (length := re.search(LENGTH, rest, re.I)):
        when, rest = When(seconds=seconds_in(length[0])), rest.replace(length[0], "")
    words = re.sub(_DETERMINERS, " ", rest.lower()).strip(" ,.!?")
    place = ORDINALS.index(words) if words in ORDINALS else 0 if words == "next" else None
    latest = words in ("last", "latest") or bool(re.search(r"\bjust set\b|^that\W*$", text, re.I))
    everything = bool(re.search(r"\b(?:all|every|both|everything)\b", rest, re.I))
    words = "" if place is not None or latest or words == "everything" else subject_of(words)
    return Wish(action, kind, words, when, everything, place, latest)


def _starts_with_time(text: str) -> bool:
    return any(phrase.start == 0 for phrase in times_in(text))


def _kind_of(words: str) -> Kind | None:
    named = {name for name in ("timer", "alarm", "reminder") if name in words.lower().replace("countdown", "timer")}
    # People call all three reminders.
    return "timer" if named == {"timer"} else "alarm" if named == {"alarm"} else "reminder" if named else None


def _command(text: str) -> Wish | None:
    if _LIST.fullmatch(text):
        return Wish("list", _kind_of(text) or "reminder", when=choose(times_in(text), text, (0, 0))[0])
    if match := _LEFT.fullmatch(text):
        which = re.sub(_ITEMS, "", match["which"] or "", flags=re.I)
        return selection_in(which, _kind_of(text), "left")
    if (match := _CANCEL.fullmatch(text)) and not re.search(
        r"\b(?:smoke|fire|car|oven|burglar|setting) ", match["before"]
    ):
        wish = selection_in(f"{match['before']}{match['after']}".strip(), _kind_of(match["kind"]))
        plural = match["kind"].lower().endswith("s")
        if not plural and re.match(r"stop|dismiss|\w+ off", text, re.I):
            return replace(wish, action="stop")
        return replace(wish, all=wish.all or plural, kind=None if match["both"] else wish.kind)
    if (match := _NO_LONGER.fullmatch(text)) and re.match(r" (?:to|about|at|tomorrow)\b", match[2]):
        return replace(selection_in(match[2].strip()), kind=None if match[1].lower() == "remind" else "alarm")
    if match := _CHANGE.fullmatch(text):
        return Wish("change", _kind_of(match["kind"]))
    if match := _SNOOZE.fullmatch(text):
        return Wish("again", when=When(seconds=seconds_in(match[1]) if match[1] else _SNOOZE_S))
    if match := _BARE_TIMER.fullmatch(text):
        return Wish("set", "timer", when=When(seconds=seconds_in(match[1] or match[2])))
    return None


def _setting(text: str, verb: re.Match[str]) -> Wish | None:
    kind: Kind = _kind_of(verb["kind"] or "") or ("alarm" if verb["wake"] else "reminder")
    phrases = times_in(text)
    if verb["kind"]:
        if re.search(r"\b(?:off|on|in|of|to|the|smoke|fire|car|burglar)\b", verb["label"], re.I):
            return None
        if (kind == "timer" or not phrases) and (length := _FOR_A_LENGTH.search(text, verb.start())):
            phrases = [Phrase(*length.span(), When(seconds=seconds_in(length[1])))]
    when, lead, rest = choose(phrases, text, verb.span("kind") if verb["kind"] else verb.span())
    label = ""
    if verb["kind"] and (doing := re.search(rf"\b{_SET}\b(?!.*\b{_SET}\b)", lead, re.I)):
        lead, label = lead[: doing.start()].strip(), re.sub(_ARTICLES, "", lead[doing.end() :]).strip()
    if (earlier := _earlier(lead, bool(when))) is None:
        return None
    rest = re.sub(r"^[ ,.]*again\b", "", rest).strip(" ,.")
    if not verb["tell"] and (unread := _UNREAD_TIME.match(rest)):
        return Wish("set", kind, subject_of(rest[unread.end() :]))
    beside = any(phrase.end <= verb.start() or phrase.start <= verb.end() + 2 for phrase in phrases)
    if not _is_request(verb, when, rest, beside):
        return None
    subject = subject_of(rest) or label
    if verb["remind"] and subject.lower() in ("", "it", "then", "this"):
        if re.search(r"\bagain\b", text[verb.start() :], re.I):
            return Wish("again", when=when) if when else None
        # "I need to ring the bank, remind me at four."
        subject = re.sub(rf"^{_POLITE}(?:i(?: need|'ve got| have) to|i must|i have)? ?", "", earlier, flags=re.I)
        subject = subject.strip(" ,.") if " " in earlier else ""
    return Wish("set", kind, subject, when)


def _is_request(verb: re.Match[str], when: When, rest: str, beside: bool) -> bool:
    """`beside` says that the time stands next to the verb, as it does not in "remind me what we said at noon"."""
    deed = re.match(r"(?:please )?(?:to|not to|forget)\b", rest, re.I)
    if verb["tell"]:
        return bool(when and deed) or (when.timed and not rest)
    if verb["wake"]:
        return bool(when) or not rest
    if verb["kind"]:
        return bool(when) or (
            "clock" not in verb["kind"] and bool(not rest or deed or re.match("about |for |that ", rest))
        )
    if deed or not rest or (beside and when.timed):
        return True
    if _A_QUESTION.match(re.sub("^(?:about|of) ", "", rest)):
        return False
    if when:
        return when.timed or beside or not rest.startswith("of ")
    return bool(re.match(r"about (?!.*\b(?:of|you|your|yourself)\b)|that (?:I|we)\b", rest, re.I))


def _earlier(lead: str, timed: bool) -> str | None:
    """The clauses before a request. None if what comes before the verb makes it no request."""
    lead = f"{lead} ".lstrip(" ,")
    if '"' in lead or not (match := _CLAUSE.fullmatch(lead)):
        return "" if timed and _A_NAME.fullmatch(lead) else None
    return None if _REPORTED.search(match["earlier"] or "") else match["earlier"] or ""
