"""A message as its requests and the talk around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from voice_agent.language import has_han, join_text
from voice_agent.nlu.answers import calls_off
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.router import Route, Router, Routing
from voice_agent.nlu.tidying import bare, fluent, is_courtesy
from voice_agent.nlu.values import values_in
from voice_agent.nlu.words import PUNCTUATION, has, pattern, tokens

# A clause among others has more chances to look like a request, so it must look more like one.
LEAST_AMONG_TALK = 0.55
_LEAST_IF_NARRATED = 0.9
_SHORT = 12  # words; up to this, a message may be a request although no clause of it is
_MOST_CLAUSES = 24  # more are a monologue, and slow to read
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')


@dataclass(frozen=True)
class Part:
    words: str  # tidied
    routes: Sequence[Route]  # best first

    @property
    def doubtful(self) -> bool:
        """It holds a second thought that could not be applied."""
        return has_correction(self.words)


@dataclass(frozen=True)
class Split:
    requests: Sequence[Part] = ()
    talk: str = ""
    leanings: frozenset[str] = frozenset()  # the topics that any of it could be a request for


@dataclass(frozen=True)
class _RoutedClause:
    start: int
    end: int
    text: str
    new_sentence: bool
    reported: bool  # somebody else's words


async def split(message: str, names: Sequence[str], router: Router) -> Split:
    """`names` are what the persona may be called by."""
    text = fluent(message, names)
    clauses, whole = _clauses(text), bare(text)
    if not clauses or len(clauses) > _MOST_CLAUSES:
        return Split(talk=text)
    alone = len(clauses) == 1
    short = not alone and len(tokens(text)) <= _SHORT and not any(clause.reported for clause in clauses)
    texts = [*(bare(clause.text) for clause in clauses), *[whole] * short]
    found = await router.route(texts)
    found = [_unless_narrated(words, routing) for words, routing in zip(texts, found, strict=True)]
    own = [(clause, routing) for clause, routing in zip(clauses, found, strict=False) if not clause.reported]
    leanings = frozenset(topic for _, routing in own for topic in routing.leanings)
    routed = {
        clause: [each for each in routing.routes if each.confidence >= LEAST_AMONG_TALK] for clause, routing in own
    }
    if not alone and any(routed.values()):
        return replace(_grouped(text, clauses, [routed.get(clause, ()) for clause in clauses]), leanings=leanings)
    if (alone or short) and found[-1].routes and not _called_off(text):
        return Split([Part(whole, found[-1].routes)], "", leanings)
    return Split((), text, leanings)


def _unless_narrated(words: str, routing: Routing) -> Routing:
    """What starts as "he" or "my aunt" does is seldom a request, unless it goes on to one: "she's ill so remind me"."""
    if not pattern("speech.narration").match(words) or has(words, "speech.appeals") or len(tokens(words)) <= 3:
        return routing
    return replace(routing, routes=[route for route in routing.routes if route.confidence >= _LEAST_IF_NARRATED])


def compile_patterns() -> None:
    """It takes a tenth of a second, which the event loop would otherwise spend in the first turn."""
    for clause in _clauses(fluent("Um, wake me at 5, no, 6, sorry, the other one. OK, and never mind", ["A"])):
        _goes_on(clause, clause, _called_off(clause.text))


def _grouped(text: str, clauses: Sequence[_RoutedClause], routed: Sequence[Sequence[Route]]) -> Split:
    """Each clause starts a request, goes on with the one before, leads up to the one after, or is talk."""
    groups: list[tuple[_RoutedClause, Sequence[Route]]] = []
    for clause, routes in zip(clauses, routed, strict=True):
        last, last_routes = groups[-1] if groups else (None, ())
        if last and routes and _leads_up(last):
            pass
        elif last and last_routes and _goes_on(last, clause, bool(routes)):
            routes = last_routes
        elif not last or last_routes or routes or _leads_up(clause):
            groups.append((clause, routes))
            continue
        groups[-1] = replace(last, end=clause.end, text=text[last.start : clause.end]), routes
    requests = [Part(bare(clause.text), routes) for clause, routes in groups if routes and not _called_off(clause.text)]
    talk = (clause.text for clause, routes in groups if not routes or _called_off(clause.text))
    return Split(requests, join_text(talk).strip(" ,，"))


def _goes_on(request: _RoutedClause, clause: _RoutedClause, routed: bool) -> bool:
    words = bare(clause.text)
    if has_correction(join_text([request.text, clause.text])) or (calls_off(words) and not routed):
        return True
    own = has(words, "speech.own_things")
    if routed and own:
        return False
    if _is_fragment(words):
        return True
    if pattern("speech.subjects").match(words):
        # "Remind me to say that I'm late and I'm sorry" has no pause.
        return request.text.rstrip()[-1] not in PUNCTUATION and not has(request.text, "speech.joiners")
    return not clause.new_sentence and not own


def _leads_up(clause: _RoutedClause) -> bool:
    words = bare(clause.text)
    opens = _is_fragment(words) or pattern("speech.conditions").match(words)
    return bool(opens) and "?" not in clause.text and not has(words, "speech.own_things")


def _is_fragment(words: str) -> bool:
    """Such as "at five", "for the rice" or "ten minutes"."""
    values = values_in(words)
    link = pattern("speech.links").match(words)
    if link and not pattern("speech.articles").fullmatch(link[0]):
        return True
    return bool(values) and len(tokens(words)) - sum(len(tokens(value.text)) for value in values) <= 1


def _called_off(text: str) -> bool:
    """As in "set a timer, oh, never mind"."""
    *earlier, last = re.split("[,.，。]", text.strip(PUNCTUATION))
    for found in pattern("answers.withdrawals").finditer(last):
        if found.end() == len(last) and not is_courtesy(last[: found.start()]):
            return True
    return calls_off(last) and not all(is_courtesy(each) or calls_off(each) for each in earlier)


def _clauses(text: str) -> list[_RoutedClause]:
    """Courtesies that stand alone are left out, but a "no wait" stays with the words after it."""
    quoted = [range(each.start() + 1, each.end()) for each in _QUOTED.finditer(text)]
    clauses: list[_RoutedClause] = []
    start, new_sentence = 0, True
    for gap in [*_gaps().finditer(text), None]:
        end, ends_sentence = (gap.start("joiner") if gap["joiner"] else gap.end(), gap["stop"]) if gap else (None, "")
        if gap and (
            any(gap.start() in each for each in quoted) or not (ends_sentence or _may_start(text[gap.end() :]))
        ):
            continue
        words = text[start:end].rstrip()
        takes_back = clauses and has(words, "speech.corrections", "speech.hesitations")
        if gap and takes_back and is_courtesy(words):
            continue
        if takes_back or not is_courtesy(words):
            reported = bool(clauses and not new_sentence and _reports(clauses[-1])) or bool(_QUOTED.match(words))
            clauses.append(_RoutedClause(start, start + len(words), words, new_sentence, reported))
        start, new_sentence = gap.end() if gap else 0, bool(ends_sentence)
    return clauses


def _may_start(text: str) -> bool:
    """Chinese puts the time first and the verb later, so there any clause may."""
    opening = pattern("speech.starters", "speech.subjects", "speech.openings")
    return has_han(text[:1]) or bool(opening.match(text))


def _reports(clause: _RoutedClause) -> bool:
    words = clause.text.rstrip(PUNCTUATION)
    return clause.reported or any(each.end() == len(words) for each in pattern("speech.reporting").finditer(words))


@cache
def _gaps() -> re.Pattern[str]:
    joiner = f"(?P<joiner>{pattern('speech.joiners').pattern})"
    stop = r"(?P<stop>[!?。！？]+|(?<!\b[ap]\.m)(?<!\b[dm]r)(?<!\bmrs)(?<!\bst)\.+(?= ))"
    return re.compile(
        rf"(?:{stop}|[,;，；]|(?={pattern('speech.joiners').pattern})) *(?:{joiner}[ ,，]*)?", re.IGNORECASE
    )
