"""What a user wants to be called. The name reaches the prompt through the profile."""

from voice_agent.language import has_han
from voice_agent.nlu.support import was_said
from voice_agent.nlu.values import values_in
from voice_agent.nlu.words import has, pattern, tokens, trimmed
from voice_agent.skills.api import Act, Answer, Arguments, Match, Request, Skill
from voice_agent.skills.vocabulary import stray_words
from voice_agent.storage.preferences import MAX_NAME_CHARACTERS, PreferenceStore

_MOST_WORDS = 4
_MOST_CHARACTERS = 6  # of a Chinese name
_LEADS = ("call_me.leads", "call_me.plain_leads")


class CallMe(Skill):
    name = "call_me"
    description = "Changes the name that you call the user by, when they ask for that."
    ability = "call them by another name"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"name": {"type": "string", "maxLength": MAX_NAME_CHARACTERS}},
        "required": ["name"],
    }
    samples = (("call me Rob, I mean Robin", {"name": "Robin"}),)
    last_counts = True

    def __init__(self, preferences: PreferenceStore) -> None:
        self._preferences = preferences

    def parse(self, request: Request, intent: str) -> Match | None:
        words = request.words
        if not (leads := list(pattern(*_LEADS).finditer(words))):
            return Match(0.9, {"not": ""}) if has(words, "call_me.usual") else None
        before, after = words[: leads[0].start()], words[leads[-1].end() :]
        if has(after, "call_me.usual"):
            return Match(0.9, {"not": ""})
        # "They call me Red" and "call me crazy, but..." ask for nothing.
        if stray_words(before, "call_me.before", "call_me.lasting", "call_me.stop") or has(after, "call_me.but"):
            return None
        if pattern("call_me.but").match(request.talk):
            return None
        name = trimmed(pattern("call_me.rather").split(after)[0], ["call_me.as"], ["call_me.after"]).strip(
            "\"'“”‘’「」"
        )
        if len(leads) == 1 and has(before, "call_me.stop"):
            return Match(0.9, {"not": "" if pattern("call_me.that").fullmatch(name) or not name else name})
        if not _may_be_name(name):
            return None
        known = name[0].isupper() or has(name, "call_me.titles")
        sure = known or has(words, "call_me.plain_leads", "call_me.lasting") or len(leads) > 1
        return Match(0.9, {"name": name, "sure": sure})

    def check(self, request: Request, arguments: Arguments) -> bool:
        return _may_be_name(arguments["name"].strip()) and was_said(arguments["name"], request.words)

    async def consider(self, request: Request, arguments: Arguments) -> Act | None:
        if "not" in arguments:
            called = (await self._preferences.of(request.user).load()).name
            return Act({"name": None}) if called and arguments["not"].casefold() in ("", called.casefold()) else None
        name = " ".join(arguments["name"].split())
        name = " ".join(word[0].upper() + word[1:] for word in name.split()) if name.islower() else name
        return Act({"name": name}, "" if arguments.get("sure") else request.line("call_me.shall_i", name=name))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        before = await self._preferences.of(request.user).change(name=(name := arguments["name"]))
        line = request.line("call_me.will", name=name) if name else request.line("call_me.wont", name=before.name)
        return Answer(line, undo={"name": before.name, "after": name})

    async def stands(self, request: Request, data: Arguments) -> bool:
        name = (await self._preferences.of(request.user).load()).name
        return bool(data.get("after", name) == name)

    async def undo(self, request: Request, data: Arguments) -> Answer:
        return await self.act(request, data, "")


def _may_be_name(name: str) -> bool:
    """Not "tomorrow", "a taxi" or "when you're done"."""
    most = _MOST_CHARACTERS if has_han(name) else _MOST_WORDS
    if not 0 < len(tokens(name)) <= most or len(name) > MAX_NAME_CHARACTERS:
        return False
    if pattern("call_me.no_names").match(name) or has(name, "call_me.no_words"):
        return False
    return all(value.kind == "number" and value.text != name for value in values_in(name))
