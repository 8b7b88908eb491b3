import json

import pytest

from tests.persona.making import as_json, as_png, card, document_in, new_library, persona
from tests.skills.rig import say
from tests.talk import tail
from tests.wiring import open_http
from voice_agent.errors import VoiceAgentError
from voice_agent.language import estimate_tokens
from voice_agent.llm import LanguageModel
from voice_agent.persona.cards import export_card, import_card, import_lorebook
from voice_agent.persona.editing import update_persona
from voice_agent.persona.file import fields_of
from voice_agent.persona.lorebook import lore

ENTRY = {"keysecondary": [], "selective": True, "order": 100, "disable": False, "position": 4, "depth": 2}
WORLD = {
    "entries": {
        "0": ENTRY | {"uid": 0, "key": ["mill"], "content": "The mill burned.", "groupWeight": 70},
        "7": ENTRY | {"uid": 7, "key": ["磨坊"], "content": "磨坊烧了。", "comment": "Mill", "disable": True},
    }
}


@pytest.fixture
def library(tmp_path):
    return new_library(tmp_path / "personas")


def sentences(word, count):
    return " ".join(f"{word} number {number} is here." for number in range(count))


def exported(library):
    data = document_in(export_card(library, "mira", "v2", "json"))["data"]
    assert "voice_agent" not in data["extensions"]
    return data["character_book"]["entries"]


def edit_lore(library, change):
    entries = fields_of(library.get("mira"))["lore"]
    update_persona(library, "mira", {"lore": change(entries)})


@pytest.mark.parametrize(("context", "least", "most"), [(2048, 150, 400), (4096, 700, 900), (32_000, 7000, 7900)])
async def test_lore_gets_a_share_of_the_context(app, llm, monkeypatch, context, least, most):
    monkeypatch.setattr(LanguageModel, "context_tokens", context)
    entries = [{"keys": ["pass"], "content": sentences(f"Lore{index}", 10)} for index in range(120)]
    update_persona(app.personas, "mira", {"lore": entries})
    await say(app, "What of the pass?")
    assert least < sum(estimate_tokens(line) for line in tail(llm).split("\n") if line.startswith("Lore")) < most
    request = llm.requests[-1]
    assert sum(estimate_tokens(each["content"]) for each in request["messages"]) + request["max_tokens"] <= context


@pytest.mark.parametrize("length", [25, 2000])
@pytest.mark.parametrize("order", [1, 500])
def test_a_long_entry_is_cut_and_does_not_block_the_rest(length, order):
    short = [{"constant": True, "content": sentences(name, 3)} for name in ("Ash", "Elm", "Oak")]
    book = persona(lore=[{"constant": True, "content": sentences("Long", length), "order": order}, *short])
    found = lore(book, [], None, 200)
    assert {text.split()[0] for text in found} == {"Long", "Ash", "Elm", "Oak"}
    assert 180 < sum(map(estimate_tokens, found)) <= 200 and all(text.endswith("here.") for text in found)


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("ferry, boat,", ("ferry", "boat")),
        (["渡船，小船、码头", "quay"], ("渡船", "小船", "码头", "quay")),
        (["/a{1,2}/i, /b/, 1,000 ships"], ("/a{1,2}/i", "/b/", "1,000 ships")),
        (["{{random:a,b}}, c", "/x/a,z/"], ("{{random:a,b}}", "c", "/x/a,z/")),
    ],
)
def test_keywords_typed_with_commas_are_separate_keys(typed, keys):
    entry = persona(lore=[{"content": "x", "keys": typed, "secondary_keys": typed}]).lore[0]
    assert entry.keys == entry.secondary_keys == keys


@pytest.mark.parametrize("ids", [({"id": 4}, {"id": 2}), ({}, {})])
def test_an_entry_that_was_rewritten_keeps_its_id_position_and_extensions(library, ids):
    rest = {"position": "after_char", "extensions": {"depth": 9}}
    entries = [{"keys": ["a"], "content": "A."} | ids[0], {"keys": ["b"], "content": "B."} | ids[1] | rest]
    import_card(library, as_json(card(character_book={"entries": entries})))
    edit_lore(library, lambda old: [old[0], old[1] | {"keys": ["c"], "content": "C.", "name": "See"}])
    assert exported(library) == [entries[0], entries[1] | {"keys": ["c"], "content": "C.", "comment": "See"}]


def test_a_new_entry_takes_nothing_from_a_deleted_one(library):
    entries = [{"keys": [key], "content": key, "id": id, "position": "after_char"} for id, key in enumerate("ab")]
    import_card(library, as_json(card(character_book={"entries": entries})))
    edit_lore(library, lambda old: [old[1], {"content": "New."}])
    kept, new = exported(library)
    assert kept == entries[1] and new["id"] == 2 and "position" not in new


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_lorebook_is_added_once_and_exported_with_its_options(library, encoding):
    import_card(library, as_json(card(character_book={"entries": [{"id": 0, "keys": ["a"], "content": "Own."}]})))
    file = json.dumps(WORLD, ensure_ascii=False, indent=1).replace("\n", "\r\n").encode(encoding)
    counts = [import_lorebook(library, file, "Mira") for _ in range(2)]
    assert [(each.added, each.skipped) for each in counts] == [(2, 0), (0, 2)]
    assert lore(library.get("mira"), ["a mill, 磨坊"], None, 100) == ["Own.", "The mill burned."]
    edit_lore(library, lambda old: [old[0], old[1] | {"keys": ["ruin"], "content": "It fell."}, old[2]])
    own, mill, chinese = exported(library)
    assert [each["id"] for each in (own, mill, chinese)] == [0, 8, 7]
    assert (mill["keys"], mill["content"], chinese["enabled"], chinese["comment"]) == (
        ["ruin"],
        "It fell.",
        False,
        "Mill",
    )
    assert mill["extensions"].items() >= {"position": 4, "depth": 2, "group_weight": 70}.items()


@pytest.mark.parametrize(
    "pack",
    [lambda book: as_json({"spec": "lorebook_v3", "data": book}), lambda book: as_png(card(character_book=book))],
)
def test_a_v3_lorebook_or_a_cards_goes_into_a_bundled_persona(library, pack):
    before = library.get("wren").lore
    import_lorebook(library, pack({"entries": [{"keys": ["mill"], "content": "It burned."}]}), "wren")
    assert library.get("wren").lore[:-1] == before and library.get("wren").lore[-1].content == "It burned."


@pytest.mark.parametrize("file", [b"[]", b'{"entries": {}}', b'{"entries": 3}', b'{"entries": {', as_json(card())])
def test_a_file_with_no_lore_is_refused_and_changes_nothing(library, file):
    with pytest.raises(VoiceAgentError) as refusal:
        import_lorebook(library, file, "wren")
    assert refusal.value.code == "bad_file" and not library.listing("wren").own


async def test_the_route_names_the_persona(app):
    async with open_http(app) as http:
        added = await http.post("/api/personas/import/lorebook?into=Mira", content=as_json(WORLD))
        assert added.json() == {"id": "mira", "added": 2, "skipped": 0}
        assert (await http.post("/api/personas/import/lorebook?into=nobody", content=as_json(WORLD))).status_code == 404
