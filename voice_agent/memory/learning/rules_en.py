"""Facts that English states plainly.

Every pattern must match a whole clause from its start. That is what keeps out "she thinks I like jazz" and "I don't
live in Leeds".
"""

import re
from collections.abc import Iterator

from voice_agent.memory.learning.facts import (
    DATE_CUES,
    FAMILY_CUES,
    FOOD_CUES,
    PET_CUES,
    PLAN_CUES,
    TASTE_CUES,
    Fact,
    Rules,
)
from voice_agent.nlu.dates import MONTHS, WEEKDAYS

_MOST_CHARACTERS = 160  # in a clause; a longer one is a story, and is left to the model
_SENTENCE = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|St)\.|\.(?=\w)|[^.!?;\n。！？；])+[.!?？]*")
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')
_CLAUSE_BREAK = re.compile(
    r"(?:\s*[,:，—–]\s*|\s+-\s+|\s+(?:and|but|so|because|though)\s+)(?:(?:and|but|so)\s+)?"
    r"(?=(?:I|my|we|our|call|what|what's|how|who|where|when|why|which|do|did|can|could|is|are|you|please|nice|it's)\b"
    r"|(?:(?:next|this|on|in) \w+|tomorrow|tonight),? (?:I|we)\b)",
    re.IGNORECASE,
)
# In "I live in Leeds and work as a nurse", the second clause borrows its subject.
_SAME_SUBJECT = re.compile(
    r"(\bI\b[^,]{1,80}?),? and (?=(?:live in|work (?:as|at|for)|love|hate|plan to) )", re.IGNORECASE
)
_FILLERS = re.compile(
    r"(?:(?:hi|hello|hey)(?: there| [\w-]+(?=,))?[, ]+|(?:oh|well|so|um+|uh+|ok|okay|yes|yeah|no|and|but|also|actually"
    r"|anyway|honestly|sorry|please|by the way|btw|you know|guess what|(?:remember|don't forget)(?: that)?)[,: ]+)*",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:if|unless|suppose|supposing|imagine|pretend|hypothetically|let's say|wish|maybe|perhaps|might|dreamt|dreamed"
    r"|in (?:my|a|the|this) (?:dream|story|game|novel)|said|says|wrote|asked|told me|translate|repeat)\b",
    re.IGNORECASE,
)
_JOKE = re.compile(r"\b(?:just|only) (?:kidding|joking)\b|\bjk\b", re.IGNORECASE)
_TAG_QUESTION = re.compile(r",\s*(?:right|no|yes|correct|(?:do|don't|am|aren't|is|isn't) (?:I|it))\W*$", re.IGNORECASE)
_TRAILER = re.compile(
    r"(?:,? (?:now|too|as well|though|actually|by the way|a lot|very much|so much|any ?more|these days|at all"
    r"|please))+$",
    re.IGNORECASE,
)
_CONTRACTIONS = {"i'm": "I am", "im": "I am", "i've": "I have", "i'll": "I will", "we're": "we are", "don't": "do not"}
_CONTRACTIONS |= {"name's": "name is", "birthday's": "birthday is", "gonna": "going to", "can't": "cannot"}
_THIRD_PERSON = {"my": "their", "our": "their", "me": "them", "us": "them", "myself": "themselves", "mine": "theirs"}
_THIRD_PERSON |= {"i am": "they are", "i was": "they were", "i": "they", "we": "they"}

_NOT_A_NAME = re.compile(
    r"(?:not|no|a|an|the|so|very|really|just|still|also|too|on|in|at|to|of|off|out|up|by|for|from|with|and|or|when|what"
    r"|that|this|it|you|your|my|back|later|tomorrow|tonight|today|now|soon|again|anytime|sometime|after|before|here|home"
    r"|crazy|old|hard|long|short|common|secret|wrong|none|spelt|fine|good|great|ok|okay|well|sorry|sure|done|ready|busy"
    r"|happy|sad|sick|ill|cold|hot|hungry|angry|tired|bored|sleepy|lonely|late|lost|new|free|glad|alone|awake|single"
    r"|pregnant|dead"
    r"|american|canadian|australian|indian|german|french|dutch|irish|italian|korean|russian|mexican|greek|swiss|thai"
    r"|welsh|brazilian|asian|african|european|muslim|catholic|christian|hindu|buddhist|vegan|(?:mon|tues|wednes|thurs"
    r"|fri|satur|sun)day|\w{3,}(?:ing|ish|ese)|\w{4,}[ic]an|\w{5,}ed)",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"(?:it|that|this|these|those|you|your|him|her|them|what|how|when|where|the (?:way|idea|sound|look)"
    r"|to (?:think|say|admit|ask|tell)|not|no|nothing|nobody|both|either|one)\b",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"(?:go|bed|sleep|be|say|ask|tell you|need|let|think|check|head|hang up|log off|leave|try that|do (?:it|that))\b"
    r"(?! to (?!bed|sleep|the (?:bath|rest)room))",
    re.IGNORECASE,
)
_MONTH = "|".join(MONTHS)
_DAY = f"(?:{'|'.join(WEEKDAYS)})"
_FUTURE = re.compile(
    rf"\b(?:tomorrow|tonight|(?:next|this) (?:week|weekend|month|year|spring|summer|autumn|fall|winter|evening"
    rf"|{_MONTH})|(?:next |this |on )?{_DAY}|(?:in|on) (?:the \w+ of )?(?:{_MONTH})"
    r"|in (?:a|\w+) (?:day|week|month|year)s?)\b",
    re.IGNORECASE,
)
_DATE = re.compile(rf"\d|\b(?:{_MONTH}|{_DAY}|today|tomorrow|next week)\b", re.IGNORECASE)
_ONLY_ONE = "wife|husband|partner|girlfriend|boyfriend|fiancee?|mother|mum|mom|father|dad|boss"
_KIN = (
    rf"(?:(?:little|big|older|younger|twin|best) )?(?:{_ONLY_ONE}|(?:sister|brother|son|daughter|kid|friend|cousin)s?"
    r"|child|children|grand(?:mother|father|ma|pa|son|daughter)|aunt|uncle|niece|nephew)"
)
_SAME_KIN = {"mum": "mother", "mom": "mother", "dad": "father"}
_PET = r"(?:dog|cat|kitten|rabbit|hamster|parrot|bird|horse|tortoise|turtle|snake|guinea pig)s?|pupp(?:y|ies)|goldfish"
_JOB = (
    r"teacher|nurse|doctor|engineer|developer|programmer|student|lawyer|designer|writer|chef|cook|driver|scientist"
    r"|accountant|artist|musician|manager|farmer|dentist|architect|researcher|professor|journalist|pilot|librarian"
    r"|electrician|plumber|carpenter|mechanic|therapist|pharmacist|photographer|vet|baker|analyst|consultant"
)
_COUNT = r"an?|one|two|three|four|five|six|\d"
_REALLY = r"(?:(?:really|also|just|absolutely|truly|still|do|now|actually|currently|recently|quite) )*"

_RULES = Rules(re.IGNORECASE)


def english_facts(text: str) -> Iterator[Fact]:
    return _RULES.facts(() if _JOKE.search(text) else _statements(text))


def _statements(text: str) -> Iterator[str]:
    for sentence in _SENTENCE.findall(_QUOTATION.sub(_title_only, text.replace("’", "'"))):
        if _UNREAL.search(sentence) or _TAG_QUESTION.search(sentence):
            continue
        clauses = _CLAUSE_BREAK.split(_SAME_SUBJECT.sub(r"\1 and I ", " ".join(sentence.split())))
        for clause in clauses[:-1] if re.search("[?？]", sentence) else clauses:
            words = _FILLERS.sub("", clause, count=1).strip(" .!,").split()
            if len(clause) <= _MOST_CHARACTERS:
                yield _TRAILER.sub("", " ".join(_CONTRACTIONS.get(word.lower(), word) for word in words))


def _title_only(quotation: re.Match[str]) -> str:
    """A quoted title is part of what the user says. Quoted speech is someone else's."""
    return "" if re.search(r"\b(?:I|my)\b|[.!?]", quotation[0], re.IGNORECASE) else quotation[0][1:-1]


def _theirs(text: str) -> str:
    pattern = rf"\b(?:{'|'.join(_THIRD_PERSON)})\b"
    return re.sub(
        pattern, lambda word: word[0] if word[0] == "US" else _THIRD_PERSON[word[0].lower()], text, flags=re.I
    )


def _name_in(text: str, capital: bool = False) -> str | None:
    """`capital` is for wordings in which only a capital letter tells a name from an adjective."""
    words = re.split(r",| and | from ", text)[0].split()
    plain = all(re.fullmatch(r"[^\W\d_]+(?:[.'-][^\W\d_]+)*\.?", word) for word in words)
    if not (0 < len(words) <= 3 and plain) or words[0].endswith("'s"):
        return None
    titled = all(word[0].isupper() and not word.isupper() for word in words)
    doubtful = any(_NOT_A_NAME.fullmatch(word) for word in words)
    # After "my name is", capitals vouch for Manish and Li An.
    if (not titled or doubtful) if capital else (doubtful and not titled):
        return None
    return " ".join(word[0].upper() + word[1:] for word in words)


@_RULES.add(
    r"(?:my (?:first |full |real )?name is|I am called|I go by|(?:you can |just |everyone )?calls? me|(I am)) (.+)"
)
def _name(match: re.Match[str]) -> Fact | None:
    name = _name_in(match[2], capital=bool(match[1]))
    return Fact(f"The user's name is {name}.", "general", "name", importance=1) if name else None


@_RULES.add(r"I am (?:(allergic to) (.+)|(?:an? )?(vegetarian|vegan|pescatarian|diabetic|coeliac|lactose intolerant))")
def _diet(match: re.Match[str]) -> Fact | None:
    if match[3]:
        subject = "diet" if match[3].lower().endswith("an") else f"health:{match[3].lower()}"
        return Fact(f"The user is {match[3].lower()}.", "scenario", subject, FOOD_CUES, 0.8)
    if _VAGUE.match(match[2]):
        return None
    return Fact(f"The user is allergic to {match[2]}.", "scenario", f"allergy:{match[2].lower()}", FOOD_CUES, 0.9)


@_RULES.add(
    rf"I {_REALLY}(?:(like|love|enjoy|adore|prefer|am (?:really )?into|am a (?:big |huge )?fan of)"
    r"|hate|dislike|detest|cannot stand|do not (?:really |much )?(?:like|enjoy)|no longer (?:like|enjoy)) (.+)"
)
def _taste(match: re.Match[str]) -> Fact | None:
    if _VAGUE.match(match[2]) or re.search(r"\byou\b", match[2], re.IGNORECASE):
        return None
    thing = _theirs(re.split(",? but ", match[2])[0])
    text = f"The user {'likes' if match[1] else 'dislikes'} {thing}."
    return Fact(text, "scenario", f"taste:{thing.lower().removeprefix('the ').removesuffix('s')}", TASTE_CUES, 0.6)


@_RULES.add(r"my favou?rite (\w+(?: \w+)?) (is|are) (.+)")
def _favourite(match: re.Match[str]) -> Fact | None:
    kind = match[1].lower().replace("color", "colour")
    text = f"The user's favourite {match[1]} {match[2]} {_theirs(match[3])}."
    return None if _VAGUE.match(match[3]) else Fact(text, "scenario", f"favourite:{kind}", TASTE_CUES, 0.6)


@_RULES.add(rf"(?:my|our) ((?:(?:{_KIN})'s )?birthday|(?:wedding )?anniversary) is (?!not)(.+)")
def _date(match: re.Match[str]) -> Fact | None:
    subject = match[1].lower().removeprefix("wedding ")
    text = f"The user's {match[1]} is {match[2]}."
    return Fact(text, "scenario", subject, DATE_CUES, 0.8) if _DATE.search(match[2]) else None


@_RULES.add(r"I was born ((?:on|in) .+)")
def _born(match: re.Match[str]) -> Fact:
    subject = "birthday" if match[1].startswith("on") else "birth" if _DATE.search(match[1]) else "birthplace"
    return Fact(f"The user was born {match[1]}.", "scenario", subject, DATE_CUES, 0.8)


@_RULES.add(r"I (?:am ([\w-]+) years old|(?:am|(?:just )?turned) (\d\d))")
def _age(match: re.Match[str]) -> Fact:
    return Fact(f"The user is {match[1] or match[2]} years old.", "scenario", "age", DATE_CUES, 0.7)


@_RULES.add(
    rf"(?:I|we) (?:have )?{_REALLY}(?:live in|(?:am|are) {_REALLY}(?:living|based) in|moved to) "
    r"(?!fear|hope|denial|the (?:moment|past|present|next|other)|a world|my (?:own )?head)(.+)"
)
def _home(match: re.Match[str]) -> Fact | None:
    place = _theirs(re.sub(r" (?:last \w+|yesterday|recently|(?:a|\w+) \w+ ago)$", "", match[1]))
    return None if _VAGUE.match(place) else Fact(f"The user lives in {place}.", "general", "home", importance=0.8)


@_RULES.add(r"I (?:am (?:originally )?from|come from|grew up in) (.+)")
def _origin(match: re.Match[str]) -> Fact | None:
    text = f"The user is from {_theirs(match[1])}."
    return None if _VAGUE.match(match[1]) else Fact(text, "scenario", "origin", ("hometown", "grew up", "老家"), 0.7)


@_RULES.add(
    rf"(?:I {_REALLY}work as|my job is) (an? .+)"
    rf"|I am (an? (?!(?:bad|good|great|terrible) )(?:\w+ )?(?:{_JOB})(?: (?:at|in|for) .+)?)"
)
def _job(match: re.Match[str]) -> Fact:
    return Fact(f"The user works as {_theirs(match[1] or match[2])}.", "general", "job", importance=0.8)


@_RULES.add(rf"I {_REALLY}work ((?:at|for|in) (?!night|\d|the (?:morning|evening)|hours|it\b|you\b).+)")
def _employer(match: re.Match[str]) -> Fact:
    return Fact(f"The user works {_theirs(match[1])}.", "general", "employer", importance=0.7)


@_RULES.add(rf"(?:my|our) (?:({_KIN})|({_PET}))(?:'s name is| is called| is named|( is|,?(?= \w+,? \w+s\b))) (.+)")
def _named(match: re.Match[str]) -> Fact | None:
    beside = match[3] in ("", ",")  # my dog Rex loves the beach
    who = (match[1] or match[2]).lower()
    name = _name_in(match[4].split()[0] if beside else match[4], capital=match[3] is not None)
    if name is None:
        return None
    subject = f"kin:{_SAME_KIN.get(who, who)}" if re.fullmatch(_ONLY_ONE, who) else f"kin:{who}:{name.lower()}"
    cues = (who, *(FAMILY_CUES if match[1] else PET_CUES))
    return Fact(f"The user's {who} is called {name}.", "scenario", subject, cues, 0.8)


@_RULES.add(
    rf"(?:I|we) (?:also |just )?(?:have got|have|own|adopted|got) "
    rf"((?:{_COUNT}) (?:[\w-]+ ){{0,2}}?(?:({_KIN})|({_PET}))(?:(?:,| (?:named|called|and|who)) .+)?)"
)
def _household(match: re.Match[str]) -> Fact | None:
    if re.search(r"\bhot dog|\b(?:of|for|with|from|about) (?:\w+ )?(?:" + (match[2] or match[3]) + ")", match[1]):
        return None
    cues = ((match[2] or match[3]).lower(), *(FAMILY_CUES if match[2] else PET_CUES))
    return Fact(f"The user has {_theirs(match[1])}.", "scenario", None, cues, 0.7)


@_RULES.add(
    rf"(?:(.{{3,24}}?),? )??(?:(?:I|we) {_REALLY}(?:(?:plan|intend|have decided|decided|promised?) to"
    r"|(?:am|are) planning to|((?:am|are) going to|will|want to|hope to))"
    r"|my plan (?:for [\w ]+ )?is to) (?!not|never)(.+)"
)
def _plan(match: re.Match[str]) -> Fact | None:
    when, weak, deed = match[1], match[2], match[3]
    dated = bool(_FUTURE.search(match[0]))
    if (when and not _FUTURE.match(when)) or re.search(r"\byou\b", deed, re.IGNORECASE):
        return None
    if weak and (_PASSING.match(deed) or not (dated or ("going" in weak and len(deed.split()) > 2))):
        return None
    # In "going to Lisbon" and "going to the dentist", going is the deed.
    travel = "go to " if weak and "going" in weak and re.match(r"[A-Z]|(?:the|an?|my) ", deed) else ""
    return _planned(f"plans to {travel}{deed}", when)


@_RULES.add(
    r"(?:(.{3,24}?),? )??(?:I|we) (?:(?:am|are) (?!feeling|being)(\w{2,}ing .+)"
    r"|have (?:got )?((?:an?|my) (?!feeling).+))"
)
def _appointment(match: re.Match[str]) -> Fact | None:
    when = match[1]
    dated = _FUTURE.search(match[0]) or (match[2] or "").startswith("planning ")
    if not dated or (when and not _FUTURE.match(when)) or re.match("going to (?:bed|sleep|be)", match[2] or ""):
        return None
    return _planned(f"has a plan: {match[2] or match[3]}", when)


def _planned(what: str, when: str | None) -> Fact:
    when = f" {when[0].lower()}{when[1:]}" if when else ""
    return Fact(f"The user {_theirs(what)}{when}.", "scenario", None, PLAN_CUES, 0.7)
