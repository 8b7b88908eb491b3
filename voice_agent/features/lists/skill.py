"""Lists by voice."""

from collections.abc import Sequence
from dataclasses import replace

from voice_agent import locales
from voice_agent.features.lists.reading import items_in, read
from voice_agent.features.lists.store import (
    BUILT_IN,
    MAX_ITEM_CHARACTERS,
    MAX_NAME_CHARACTERS,
    ItemList,
    ListChange,
    ListFull,
    ListItem,
    Lists,
    folded,
    key_of,
    title_of,
)
from voice_agent.language import join_text, listed
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.names import names_in
from voice_agent.nlu.support import was_said
from voice_agent.nlu.words import PUNCTUATION, has, pattern, tokens, trimmed, without
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError

MOST_READ = 20  # items; the page shows them all
_MOST_SOUNDED = 50  # items that are compared by sound, which is slow


class ListSkill(Skill):
    name = "lists"
    description = "Adds to, reads and edits the user's shopping list, to-do list, notes and other lists."
    ability = "keep lists and notes"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {
            "action": {"enum": ["add", "read", "tick", "untick", "remove", "clear", "lists"]},
            "list": {
                "type": "string",
                "maxLength": MAX_NAME_CHARACTERS,
                "description": "shopping, todo, notes, or the user's own name for it",
            },
            "items": {"type": "array", "items": {"type": "string", "maxLength": MAX_ITEM_CHARACTERS}, "maxItems": 50},
        },
        "required": ["action"],
    }
    samples = (
        ("put tea and jam, no, honey on the list", {"action": "add", "list": "shopping", "items": ["tea", "honey"]}),
        ("the bins are done, so that can go off my to-dos", {"action": "tick", "list": "todo", "items": ["bins"]}),
    )

    def __init__(self, lists: Lists) -> None:
        self._lists = lists

    def match(self, request: Request) -> Match | None:
        """An item can be anything, which leads the router astray, so a plain request to add one is always heard."""
        if has_correction(request.words) or not pattern("lists.noting", "lists.plainly").match(request.words):
            return None
        found = self.parse(request, "")
        return replace(found, confidence=found.confidence - 0.05) if found else None

    def parse(self, request: Request, intent: str) -> Match | None:
        found = read(request.words, request.talk, request.text)
        if found is None or pattern("lists.negations").match(request.words):
            return None
        if pattern("lists.not_ours").fullmatch(found.get("list", "")):
            return None
        # "Add rice too" is about a list only just after another request for one.
        goes_on = request.last_skill == self.name and has(request.words, "lists.plainly")
        if found["action"] == "add" and not found.get("named") and not goes_on:
            return None
        return Match(0.9 if found.get("named") else 0.7, found | {"parsed": True})

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        if arguments.get("asked") == "list":
            name = trimmed(request.words, ["lists.before_name"], ["lists.after_name"])
            # Above the same words read as a request for that list.
            confidence = 0.95 if key_of(name) in BUILT_IN or has(request.words, "lists.list") else 0.8
            return Match(confidence, {**arguments, "list": name}) if 0 < len(tokens(name)) <= 4 else None
        if request.text.rstrip().endswith(("?", "？")):
            return None
        if arguments["action"] == "add":
            note = key_of(arguments.get("list", "")) == "notes"
            return Match(0.8, {**arguments, "said": request.text.strip(PUNCTUATION) if note else request.words})
        return Match(0.8, {**arguments, "items": [request.words], "named": False})

    def check(self, request: Request, arguments: Arguments) -> bool:
        name, said = arguments.get("list", ""), request.words
        known = key_of(name) in BUILT_IN or was_said(name, said)
        return known and all(was_said(item, said, share=0.5) for item in arguments.get("items", ()))

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        action, lists = arguments["action"], await self._lists.all(request.user)
        name = trimmed(arguments.get("list", ""), [], ["lists.list"])
        chosen = _named(name, lists) if name else _understood(request, lists, arguments)
        if action == "lists":
            return Answer(_overview(request, lists))
        if action in ("add", "create"):
            return self._adding(request, arguments, chosen or ItemList(key_of(name), name))
        if name and not chosen:
            return Answer(request.line("lists.no_list", list=title_of(name, request.language)))
        if action in ("tick", "untick", "remove", "find") and not arguments.get("all"):
            return self._picking(request, arguments, [chosen] if chosen and name else _first(chosen, lists))
        if chosen is None:
            titles = listed(
                [title_of(each.name, request.language) for each in lists if each.items], request.language, "or"
            )
            return Ask(request.line("lists.which_list", lists=titles), {**arguments, "asked": "list"})
        title = title_of(chosen.name, request.language)
        if action == "read":
            return Answer(_contents(request, chosen))
        items = [item for item in chosen.items if item.done or action != "tidy"]
        whole = action == "delete" and chosen.key not in BUILT_IN
        if not items and not whole:
            return Answer(request.line("lists.none_ticked" if chosen.items else "lists.empty", list=title))
        action = "delete" if whole else {"tidy": "remove", "delete": "clear"}.get(action, action)
        doing = {"action": action, "list": chosen.name, "ids": [item.id for item in items]}
        question = request.line("lists.sure_clear", list=title) if action in ("clear", "delete") else ""
        # "Clear the list" is not enough to go on, unless it is plain which list.
        guessed = not name and (request.talk or not _just_spoken_of(request, lists))
        return Act(doing, question if guessed else "", question)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        action, name, user, ids = arguments["action"], arguments["list"], request.user, arguments.get("ids", ())
        try:
            if action == "add":
                change = await self._lists.add(user, name, arguments["items"])
            elif action in ("tick", "untick"):
                change = await self._lists.edit(user, name, ids, done=action == "tick")
            else:
                change = await self._lists.remove(user, name, ids, whole=action == "delete")
        except ListFull as full:
            raise SkillError(request.line(f"lists.too_many_{full.what}", most=full.most)) from full
        title, touched = title_of(name, request.language), change.after or change.before
        if action == "add":
            added = {folded(item.text) for item in change.after}
            there = [text for text in arguments["items"] if folded(text) not in added]
            line = "noted" if key_of(name) == "notes" else "added" if touched else "created"
            lines = [_line(request, line, touched, title) if touched or not there else ""]
            lines.append(
                request.line("lists.already", items=listed(there, request.language), list=title) if there else ""
            )
        elif not touched and action != "delete":
            raise SkillError(request.line("lists.gone"))
        else:
            missing = listed(arguments.get("missing", ()), request.language, "or")
            lines = [_line(request, f"did_{action}", touched, title)]
            lines.append(request.line("lists.not_there", items=missing, list=title) if missing else "")
        return Answer(join_text(lines), undo=change.packed())

    async def stands(self, request: Request, data: Arguments) -> bool:
        change, lists = ListChange.unpacked(data), await self._lists.all(request.user)
        touched = {item.id for item in (*change.before, *change.after)}
        found = [each for each in lists if each.key == key_of(change.name)]
        now = {item for each in found for item in each.items if item.id in touched}
        return now == set(change.after) and bool(found or not change.created)

    async def undo(self, request: Request, data: Arguments) -> Answer:
        change = ListChange.unpacked(data)
        try:
            await self._lists.revert(request.user, change)
        except ListFull as full:
            raise SkillError(request.line(f"lists.too_many_{full.what}", most=full.most)) from full
        title = title_of(change.name, request.language)
        if change.after and not change.before:
            return Answer(_line(request, "did_remove", change.after, title))
        return Answer(request.line("lists.restored", list=title))

    def _adding(self, request: Request, arguments: Arguments, to: ItemList) -> Ask | Act:
        items = [each for each in arguments.get("items", ()) if each.strip()] or items_in(
            arguments.get("said", ""), to.key
        )
        if items or (arguments["action"] == "create" and to.key not in BUILT_IN):
            return Act({"action": "add", "list": to.name, "items": items})
        title = title_of(to.name, request.language)
        question = request.line("lists.what_note") if to.key == "notes" else request.line("lists.what_add", list=title)
        return Ask(question, {"action": "add", "list": to.name})

    def _picking(self, request: Request, arguments: Arguments, lists: Sequence[ItemList]) -> Answer | Ask | Act | None:
        """The items are looked for in each of these lists in turn."""
        action, said, language = arguments["action"], arguments.get("items", ()), request.language
        if not said and not (said := _pointed_at(request, lists)):
            if arguments.get("parsed") and not arguments.get("named") and request.last_skill != self.name:
                return None
            return Ask(request.line("lists.which_item"), {**arguments, "asked": "item"})
        for by_sound, within in ((by_sound, each) for by_sound in (False, True) for each in lists):
            pool = [item for item in within.items if action in ("remove", "find") or item.done != (action == "tick")]
            whole = [text for text in said if any(folded(item.text) == folded(text) for item in pool)]
            parts = [part for text in said for part in ([text] if text in whole else items_in(text, within.key))]
            found = {part: _matching(part, pool, by_sound) for part in parts}
            if not any(found.values()):
                continue
            title, items = (
                title_of(within.name, language),
                list(dict.fromkeys(i for each in found.values() for i in each)),
            )
            if action == "find":
                return Answer(_line(request, "is_ticked" if all(i.done for i in items) else "is_there", items, title))
            if several := next((each for each in found.values() if len(each) > 1), None):
                choice = listed([item.text for item in several[:MOST_READ]], language, "or")
                return Ask(request.line("lists.which_of", items=choice), {"action": action, "list": within.name})
            missing = [part for part, each in found.items() if not each]
            doing = {"action": action, "list": within.name, "ids": [item.id for item in items], "missing": missing}
            sure = _line(request, "sure_remove", items, title) if action == "remove" else ""
            mean = request.line("lists.you_mean", items=listed([item.text for item in items], language))
            return Act(doing, mean if by_sound else "", sure)
        if arguments.get("parsed") and not arguments.get("named"):
            return None
        title = title_of(lists[0].name, language) if len(lists) == 1 else request.line("lists.any")
        return Answer(request.line("lists.not_there", items=listed(said, language, "or"), list=title))


def _named(name: str, lists: Sequence[ItemList]) -> ItemList | None:
    exact = next((each for each in lists if each.key == key_of(name)), None)
    alike = names_in(name, {index: [each.name] for index, each in enumerate(lists)}, by_sound=not exact)
    whole = (lists[each.key] for each in alike if each.sure and each.end - each.start == len(name))
    return exact or next(whole, None)


def _just_spoken_of(request: Request, lists: Sequence[ItemList]) -> ItemList | None:
    reply = request.last_reply.casefold() if request.last_skill == ListSkill.name else ""
    named = [each for each in lists if title_of(each.name, request.language).casefold() in reply]
    return named[0] if len(named) == 1 else None


def _understood(request: Request, lists: Sequence[ItemList], arguments: Arguments) -> ItemList | None:
    """Which one "the list" is. None if it could be several."""
    if spoken_of := _just_spoken_of(request, lists):
        return spoken_of
    shopping, todo, _ = lists[: len(BUILT_IN)]
    if arguments["action"] in ("add", "create"):
        first = arguments.get("said") or next(iter(arguments.get("items", ())), "")
        return todo if pattern("lists.tasks").match(trimmed(first, ["lists.before_item"])) else shopping
    used = [each for each in lists if each.items and each.key != "notes"] or [shopping]
    return used[0] if len(used) == 1 else None


def _pointed_at(request: Request, lists: Sequence[ItemList]) -> list[str]:
    """The one item that "it" can be: in the rest of the message, or else in the last reply."""
    for text in (request.talk, request.last_reply if request.last_skill == ListSkill.name else ""):
        items = [item.text for each in lists for item in each.items if text and _shares_a_word(item.text, text)]
        if items := [item for item in items if was_said(item, text)]:
            return items if len(items) == 1 else []
    return []


def _first(chosen: ItemList | None, lists: Sequence[ItemList]) -> list[ItemList]:
    return sorted(lists, key=lambda each: each is not chosen)


def _matching(said: str, items: Sequence[ListItem], by_sound: bool) -> list[ListItem]:
    """Those that are just these words, or else those that hold them all."""
    words = without(said, "lists.determiners", "lists.about")
    if not words:
        return []
    if has(words, "lists.last") and not without(words, "lists.last"):
        return list(items[-1:])
    if by_sound:
        alike = names_in(words, {item: [item.text] for item in items[-_MOST_SOUNDED:] if len(tokens(item.text)) < 4})
        return [each.key for each in alike if each.end - each.start == len(words)]
    holding = [item for item in items if was_said(words, item.text) and _shares_a_word(words, item.text)]
    same = [item for item in holding if was_said(without(item.text, "lists.determiners"), words)]
    return [item for item in items if folded(item.text) == folded(said)] or same or holding


def _shares_a_word(words: str, text: str) -> bool:
    """`was_said` goes by the first four letters, which would take "butter" for "buttons"."""
    theirs = [token[0].casefold() for token in tokens(text)]
    forms = {word + ending for word in theirs for ending in ("", "s", "es", "ed", "d", "ing")}
    ours = (token[0].casefold() for token in tokens(words))
    return any(word in forms or f"{word}s" in theirs or f"{word}es" in theirs for word in ours)


def _line(request: Request, key: str, items: Sequence[ListItem], title: str) -> str:
    return line_about(request.language, key, items, title)


def line_about(language: str, key: str, items: Sequence[ListItem], title: str) -> str:
    texts = [item.text for item in items[:MOST_READ]]
    if len(items) > MOST_READ:
        texts.append(locales.line(language, "lists.more", count=len(items) - MOST_READ))
    return locales.line(language, f"lists.{key}", items=listed(texts, language), list=title)


def _contents(request: Request, of: ItemList) -> str:
    title, left = title_of(of.name, request.language), [item for item in of.items if not item.done]
    if not left:
        return request.line("lists.all_ticked" if of.items else "lists.empty", list=title)
    if of.key != "notes":
        return _line(request, "contents", left, title)
    notes = [
        request.line("lists.note", text=item.text[0].upper() + item.text[1:].rstrip(".。"))
        for item in left[-MOST_READ:]
    ]
    return join_text([request.line("lists.your_notes" if len(left) <= MOST_READ else "lists.latest_notes"), *notes])


def _overview(request: Request, lists: Sequence[ItemList]) -> str:
    titles = [title_of(each.name, request.language) for each in lists if each.items or each.key not in BUILT_IN]
    return (
        request.line("lists.overview", lists=listed(titles, request.language)) if titles else request.line("lists.none")
    )
