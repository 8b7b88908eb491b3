"""A card's `character_book`, read and written as SillyTavern does, since it made most of them."""

import copy
import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from voice_agent.persona.cards import reading
from voice_agent.persona.cards.reading import refusal
from voice_agent.persona.lore_keys import is_pattern, separate_keys
from voice_agent.persona.model import MAX_LORE_ENTRIES, LoreEntry, Persona

_LOGIC = ("any", "not_all", "not_any", "all")  # by SillyTavern's selectiveLogic
_DECORATOR = re.compile(r"^(@@@?)(\w+)[ \t]*(.*)\n?", re.MULTILINE)
_KNOWN_DECORATORS = ("activate", "dont_activate", "scan_depth", "additional_keys", "exclude_keys")
_LARGEST_ID = 900_000_000  # which leaves a persona room for new ones
# Of the fields of an entry in SillyTavern's own files, a card has these under other names or outside its extensions,
_OUTSIDE_EXTENSIONS = ("uid", "key", "keysecondary", "comment", "content", "constant", "selective", "order", "disable")
# and these in its extensions as they are. The rest are there in snake case.
_CAMEL_CASE = ("selectiveLogic", "useProbability")


def read_book(value: Any) -> dict[str, Any]:
    """The persona's lore fields."""
    book = reading.table(value)
    if len(entries_of(book)) > MAX_LORE_ENTRIES:
        raise refusal(f"This lorebook has more than the limit of {MAX_LORE_ENTRIES:,} entries.")
    return {
        "lore": [read_entry(raw) for raw in entries_of(book)],
        "lore_scan_depth": reading.number(book.get("scan_depth"), None, 0) or 2,
        "lore_budget": reading.number(book.get("token_budget"), None, 0) or None,
        "lore_recursive": reading.flag(book.get("recursive_scanning"), True),
    }


def write_book(value: Any, persona: Persona, imported: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    """The book with the persona's lore in it. An entry keeps whatever the persona has no field for.

    `imported` are the entries that came from standalone lorebooks.
    """
    book: dict[str, Any] = {"extensions": {}} | copy.deepcopy(reading.table(value))
    before = read_book(book)
    for key, name in (
        ("scan_depth", "lore_scan_depth"),
        ("token_budget", "lore_budget"),
        ("recursive_scanning", "lore_recursive"),
    ):
        if getattr(persona, name) != before[name]:
            _assign(book, key, getattr(persona, name))
    known = [*entries_of(book), *copy.deepcopy(imported)]
    originals = _pair(persona.lore, [(read_entry(raw), raw) for raw in known])
    book["entries"] = [
        _revise(*originals[index], entry) if index in originals else _write_entry(entry)
        for index, entry in enumerate(persona.lore)
    ]
    # SillyTavern files an entry that has no id under its place in the list, on top of one that has that id.
    if any("id" in raw for raw in book["entries"]):
        free = count(next_id([*known, *book["entries"]]))
        book["entries"] = [raw if "id" in raw else {"id": next(free)} | raw for raw in book["entries"]]
    return book


def next_id(entries: Iterable[dict[str, Any]]) -> int:
    return 1 + max((id for raw in entries if (id := _id(raw)) is not None), default=-1)


def without_id(entry: LoreEntry) -> LoreEntry:
    return entry.model_copy(update={"id": None})


def in_card_form(raw: dict[str, Any]) -> dict[str, Any]:
    """SillyTavern's own files have every option beside the keys, where a card has most of them in `extensions`."""
    if "keys" in raw:
        return raw
    written = _write_entry(read_entry(raw))
    options = {
        name if name in _CAMEL_CASE else re.sub("(?=[A-Z])", "_", name).lower(): value
        for name, value in raw.items()
        if name not in (*_OUTSIDE_EXTENSIONS, "extensions")
    }
    return written | {
        "content": reading.text(raw.get("content")),
        "selective": reading.flag(raw.get("selective"), False),
        "secondary_keys": _keys(raw.get("keysecondary")),
        "position": "after_char" if raw.get("position") else "before_char",
        "extensions": written["extensions"] | reading.table(raw.get("extensions")) | options,
    }


def _id(raw: dict[str, Any]) -> int | None:
    return reading.number(reading.first(raw.get("id"), raw.get("uid")), None, 0, _LARGEST_ID)


def entries_of(book: dict[str, Any]) -> list[dict[str, Any]]:
    entries = book.get("entries")
    listed = entries if isinstance(entries, list) else reading.table(entries).values()
    return [entry for entry in listed if isinstance(entry, dict)]


def _keys(value: Any) -> list[str]:
    return list(separate_keys(reading.texts(value)))


def read_entry(raw: dict[str, Any]) -> LoreEntry:
    """`use_regex` is ignored: SillyTavern sets it on every entry, and marks a real pattern with slashes."""
    extensions = reading.table(raw.get("extensions"))

    def option(*names: str) -> Any:
        return reading.first(*map(extensions.get, names), *map(raw.get, names))

    content = reading.text(raw.get("content"))
    decorators = _decorators(content)
    enabled = reading.flag(raw.get("enabled"), not reading.flag(raw.get("disable"), False))
    secondary = _keys(reading.first(raw.get("secondary_keys"), raw.get("keysecondary")))
    chance = option("probability") if reading.flag(option("useProbability"), True) else None
    return LoreEntry.model_validate(
        {
            "name": reading.text(raw.get("comment")) or reading.text(raw.get("name")),
            "keys": _keys(reading.first(raw.get("keys"), raw.get("key"))),
            "content": _DECORATOR.sub("", content),
            "secondary_keys": (secondary if reading.flag(raw.get("selective"), False) else [])
            + _keys(decorators.get("additional_keys")),
            "secondary_logic": _LOGIC[reading.number(option("selectiveLogic"), 0, 0, len(_LOGIC) - 1) or 0],
            "exclude_keys": _keys(decorators.get("exclude_keys")),
            "enabled": enabled and ("activate" in decorators or "dont_activate" not in decorators),
            "constant": reading.flag(raw.get("constant"), False) or "activate" in decorators,
            "case_sensitive": reading.flag(option("case_sensitive", "caseSensitive"), False),
            "whole_words": reading.flag(option("match_whole_words", "matchWholeWords"), True),
            "order": reading.number(reading.first(raw.get("insertion_order"), raw.get("order")), 100),
            "priority": reading.number(raw.get("priority"), None),
            "probability": reading.number(chance, 100, 0, 100),
            "scan_depth": reading.number(decorators.get("scan_depth", option("scan_depth", "scanDepth")), None, 0),
            "sticky": reading.number(option("sticky"), 0, 0),
            "group": reading.text(option("group")),
            "exclude_recursion": reading.flag(option("exclude_recursion", "excludeRecursion"), False),
            "prevent_recursion": reading.flag(option("prevent_recursion", "preventRecursion"), False),
            "id": _id(raw),
        }
    )


def _decorators(content: str) -> dict[str, str]:
    """One marked @@@ counts only if none of those since the last @@ is known."""
    found: dict[str, str] = {}
    settled = False
    for mark, name, value in _DECORATOR.findall(content):
        settled = settled and mark == "@@@"
        if not settled and name in _KNOWN_DECORATORS:
            found.setdefault(name, value)
            settled = True
    return found


def _write_entry(entry: LoreEntry) -> dict[str, Any]:
    exclusion = f"@@exclude_keys {','.join(entry.exclude_keys)}\n" if entry.exclude_keys else ""
    return {
        "keys": list(entry.keys),
        "content": exclusion + entry.content,
        "comment": entry.name,
        "enabled": entry.enabled,
        "constant": entry.constant,
        "insertion_order": entry.order,
        "selective": bool(entry.secondary_keys),
        "secondary_keys": list(entry.secondary_keys),
        "case_sensitive": entry.case_sensitive,
        "use_regex": any(map(is_pattern, entry.keys)),
        "extensions": {
            "selectiveLogic": _LOGIC.index(entry.secondary_logic),
            "case_sensitive": entry.case_sensitive,
            "match_whole_words": entry.whole_words,
            "probability": entry.probability,
            "useProbability": entry.probability < 100,
            "scan_depth": entry.scan_depth,
            "sticky": entry.sticky,
            "group": entry.group,
            "exclude_recursion": entry.exclude_recursion,
            "prevent_recursion": entry.prevent_recursion,
        },
    } | {name: value for name, value in (("priority", entry.priority), ("id", entry.id)) if value is not None}


_Original = tuple[LoreEntry, dict[str, Any]]


def _pair(entries: tuple[LoreEntry, ...], originals: list[_Original]) -> dict[int, _Original]:
    """Which of the card's entries each one was. Not every book has ids, so likeness may have to tell."""
    paired: dict[int, _Original] = {}
    unused = dict(enumerate(originals))
    for trait in ("", "id", "content", "keys", "name"):
        waiting: dict[Any, list[int]] = {}
        for position, (original, _) in unused.items():
            waiting.setdefault(getattr(original, trait, original), []).append(position)
        for index, entry in enumerate(entries):
            mark = getattr(entry, trait, entry)
            if index not in paired and mark not in (None, "", ()) and waiting.get(mark):
                paired[index] = unused.pop(waiting[mark].pop(0))
    if len(entries) == len(originals) and all(entry.id is None for entry in entries):  # it was rewritten in its place
        paired |= {index: original for index, original in unused.items() if index not in paired}
    return paired


def _revise(old: LoreEntry, raw: dict[str, Any], new: LoreEntry) -> dict[str, Any]:
    old, new = without_id(old), without_id(new)
    before, after = _write_entry(old), _write_entry(new)
    # A known decorator would override the edit, so what it said is written out as plain fields.
    decorated = old != new and bool(_decorators(reading.text(raw.get("content"))))
    lines = _DECORATOR.finditer(reading.text(raw.get("content")))
    unknown = "".join(line[0].rstrip() + "\n" for line in lines if line[2] not in _KNOWN_DECORATORS)
    for key in before | after:
        if key == "extensions":
            changed = {name: value for name, value in after[key].items() if decorated or value != before[key][name]}
            raw.update({key: reading.table(raw.get(key)) | changed} if changed else {})
        elif decorated or after.get(key) != before.get(key):
            _assign(raw, key, unknown + after[key] if key == "content" else after.get(key))
    return raw


def _assign(table: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        table.pop(key, None)
    else:
        table[key] = value
