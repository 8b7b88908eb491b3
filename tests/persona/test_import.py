import json
import socket
import zipfile

import pytest

from tests.persona.making import as_charx, as_json, as_png, asset, card, data_uri, picture
from voice_agent.errors import VoiceAgentError
from voice_agent.persona import editing
from voice_agent.persona.cards import charx, import_card
from voice_agent.persona.lorebook import lore
from voice_agent.persona.prompt import system_prompt


def imported(library, content, name=None):
    return library.get(import_card(library, content, name).id)


@pytest.mark.parametrize(
    "content",
    [
        as_json(card()["data"]),
        as_json(
            {"char_name": "Mira", "char_persona": "{{char}} pilots a ferry.", "char_greeting": "All aboard, {{user}}!"}
        ),
        as_json(card(character_book=None, tags="a, b", personality=None) | {"name": "Stale"}),
        as_json(card("v3") | {"spec_version": "3.7"}),
        json.dumps(card()).encode("utf-16"),
        json.dumps(card()).encode("utf-8-sig"),
        b"```json\n" + as_json(card()) + b"\n```\n",
        as_png(card()),
        picture(0, [("chara", as_json(card(name="Old"))), ("CCV3", as_json(card("v3"))), ("ccv3", b"{}")]),
        as_charx(card("v3")),
        b"\xff\xd8\xff a picture in front" + as_charx(card("v3")),
    ],
    ids=["v1", "pygmalion", "v2", "newer", "utf-16", "bom", "fenced", "png", "ccv3-wins", "charx", "charx-after-jpeg"],
)
def test_each_form_gives_the_same_persona(library, content):
    mira = imported(library, content)
    assert (mira.id, mira.name, mira.greetings) == ("mira", "Mira", ("All aboard, {{user}}!",))
    assert "Mira pilots a ferry." in system_prompt(mira, "en", None)


def test_the_fields_arrive(library):
    document = card(
        nickname="Cap",
        personality="Gruff\r\nbut fair \ud83d\x1b",
        alternate_greetings="Ahoy!",
        mes_example="<START>\r\n{{char}}: One.\r\n<start>\r\n{{char}}: Two.",
        system_prompt="{{original}} Be nautical.",
        creator_notes="Not for the model",
        extensions={"depth_prompt": {"prompt": "It is foggy."}},
    )
    mira = imported(library, as_json(document))
    assert (mira.temperament, mira.greetings[1]) == ("Gruff\nbut fair \ufffd", "Ahoy!")
    prompt = system_prompt(mira, "en", None)
    assert all(text in prompt for text in ("\nBe nautical.", "Cap: One.\nCap: Two.", "It is foggy."))
    assert "Not for the model" not in prompt


@pytest.mark.parametrize(
    ("entry", "said", "fires"),
    [
        ({"keys": ["c.t"], "use_regex": True}, "cat", False),
        ({"keys": [], "use_regex": True, "constant": True}, "", True),
        ({"keys": ["cat"], "selective": True, "secondary_keys": []}, "cat", True),
        ({"keys": ["cat"], "selective": False, "secondary_keys": ["dog"]}, "cat", True),
        ({"keys": ["cat"], "selective": True, "secondary_keys": ["dog"]}, "cat", False),
        (
            {"keys": ["cat"], "selective": True, "secondary_keys": ["dog"], "extensions": {"selectiveLogic": 2}},
            "cat",
            True,
        ),
        ({"keys": ["Cat"], "extensions": {"case_sensitive": True}}, "cat", False),
        ({"keys": ["cat"], "extensions": {"probability": 0, "useProbability": False}}, "cat", True),
        ({"key": "dog, cat", "order": "7"}, "cat", True),
        ({"key": ["cat"], "disable": True}, "cat", False),
        ({"content": "@@depth 4\n@@@activate\nFact."}, "", True),
        ({"content": "@@scan_depth 4\n@@@activate\nFact."}, "", False),
        ({"keys": ["cat"], "content": "@@dont_activate\r\nFact."}, "cat", False),
    ],
)
def test_lorebooks_behave_as_their_editor_meant(library, entry, said, fires):
    mira = imported(library, as_json(card(character_book={"entries": {"0": {"content": "Fact."} | entry}})))
    assert lore(mira, [said], None, 100) == (["Fact."] if fires else [])


def test_the_portrait_and_sprites_arrive_and_nothing_is_fetched(library):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assets = [
            asset("icon", "other", "embeded://assets/a.png"),
            asset("icon", "main", "embeded://assets/b.png"),
            asset("emotion", "joy", "embedded://assets/a.png"),
            asset("expression", "Anger-2", data_uri(picture(3))),
            asset("emotion", "sad", f"http://127.0.0.1:{server.getsockname()[1]}/sad.png"),
            asset("emotion", "tired", "embeded://assets/page.png"),
            asset("emotion", "calm", "embeded://../persona.toml"),
        ]
        files = {"assets/a.png": picture(1), "assets/b.png": picture(2), "assets/page.png": b"<html>"}
        result = import_card(library, as_charx(card("v3", assets=assets), files))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    mira = library.get("mira")
    assert mira.avatar.read_bytes() == picture(2)
    assert {name: path.read_bytes() for name, path in mira.sprites.items()} == {
        "happy": picture(1),
        "angry": picture(3),
    }
    assert len(result.warnings) == 2 and "not fetched: 1" in result.warnings[0]


REFUSED = {
    "is empty": b"",
    "no character card in it": picture(),
    "Chat apps": b"\xff\xd8\xff\xe0 a photograph",
    "PNG is cut short": as_png(card())[:-30],
    "PNG is damaged": as_png(card()).replace(b"IDATx", b"IDATy"),
    "cut short at line 1": as_json(card())[:-9],
    "archive is damaged or cut short": as_charx(card())[:-30],
    "not a character card, which is": b"name: Mira",
    "JSON is not a character card": as_json({"name": "pkg", "description": "A package", "version": "1"}),
    "lorebook with no character": as_json({"spec": "lorebook_v3", "data": {"entries": []}}),
    "has no name": as_json(card(name=" ")),
    "nested too deeply": b"[" * 100_000,
    "limit of 64 deep": as_json(card(extensions=json.loads("[" * 70 + "]" * 70))),
    "limit of 5,000 entries": as_json(card(character_book={"entries": [{}] * 5001})),
    "limit of 5,000 assets": as_json(card(assets=[{}] * 5001)),
    "no card.json": as_charx(None, {"other.txt": b""}),
    "outside its folder: '../x'": as_charx(card(), {"../x": b""}),
    "outside its folder: '/x'": as_charx(card(), {"/x": b""}),
    "outside its folder: 'C:/x'": as_charx(card(), {"C:\\x": b""}),
    "unusual compression": as_charx(card(), compression=zipfile.ZIP_BZIP2),
    "'Wren' is taken": as_json(card(name="Wren")),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_says_why_and_leaves_nothing(library, tmp_path, message):
    with pytest.raises(VoiceAgentError) as refusal:
        import_card(library, REFUSED[message])
    assert message in str(refusal.value)
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "lock"] == []


def test_an_archive_cannot_unpack_past_the_limit_even_by_lying(library, monkeypatch):
    monkeypatch.setattr(charx, "MAX_UNPACKED_BYTES", 50_000)
    bomb = as_charx(card(), {"zeros": bytes(70_000)})
    with pytest.raises(VoiceAgentError, match="unpacks to more"):
        import_card(library, bomb)
    with pytest.raises(VoiceAgentError, match="damaged"):
        import_card(library, bomb.replace((70_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))


def test_a_taken_name_needs_another(library):
    first = imported(library, as_json(card()))
    with pytest.raises(VoiceAgentError, match="is taken"):
        import_card(library, as_json(card(name="MIRA", description="Another.")))
    assert imported(library, as_json(card(description="Another.")), "Mira!").id == "mira-2"
    assert library.get("mira") == first


def test_a_full_disk_leaves_no_half_persona(library, monkeypatch):
    def write(path, data):
        if path.name == "persona.toml":
            raise OSError(28, "No space left on device")
        path.write_bytes(data)

    monkeypatch.setattr(editing, "write_atomically", write)
    with pytest.raises(VoiceAgentError, match="No space left"):
        import_card(library, as_png(card()))
    assert list(library.directory.rglob("*.png")) == [] and len(library.listings()) == 3
