import base64
import io
import json
import tempfile
from pathlib import Path

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.persona.making import as_charx, as_json, as_png, asset, card, document_in, new_library, picture, texts_in
from voice_agent.persona.cards import export_card, images, import_card
from voice_agent.persona.cards.images import bare
from voice_agent.persona.editing import create_persona, update_persona

FORMS = [(spec, container) for spec in ("v2", "v3") for container in ("png", "json")]
SEEDED = settings(derandomize=True, max_examples=20, deadline=None, database=None)
PIECES = [
    "a",
    "猫",
    " ",
    "\r\n",
    "\n",
    '"',
    '"""',
    "'''",
    "\\",
    "\x1b",
    "\ud83d",
    "😀",
    "{{char}}",
    "<START>",
    "@@x",
    ",",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
TEXTS = st.lists(TEXT, max_size=3)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
EXTENSIONS = st.dictionaries(TEXT, JSON, max_size=2)
CARD_ENTRY = st.fixed_dictionaries(
    {"keys": TEXTS, "content": TEXT, "extensions": EXTENSIONS},
    optional=dict.fromkeys(["enabled", "insertion_order", "selective", "secondary_keys", "x"], JSON),
)
CARD_DATA = st.fixed_dictionaries(
    dict.fromkeys(["description", "personality", "scenario", "first_mes", "mes_example", "system_prompt"], TEXT)
    | {"alternate_greetings": TEXTS, "extensions": EXTENSIONS, "x_unknown": JSON},
    optional={"character_book": st.fixed_dictionaries({"entries": st.lists(CARD_ENTRY, max_size=2), "name": JSON})},
)
LORE = st.fixed_dictionaries(
    {"content": TEXT},
    optional={"keys": TEXTS, "exclude_keys": TEXTS, "enabled": st.booleans(), "priority": st.integers(-5, 5)},
)
FIELDS = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(["description", "backstory", "temperament", "character_note", "notes"], TEXT)
    | dict.fromkeys(["greetings", "examples", "taboos", "deflections"], TEXTS)
    | {
        "lore": st.lists(LORE, max_size=3),
        "lore_scan_depth": st.integers(0, 3),
        "language": st.sampled_from(["en", "zh"]),
        "vitals": st.booleans(),
        "attitudes": st.dictionaries(st.sampled_from(["Bo", "a.b", '猫 "x"']), TEXT),
    },
)


def content(persona):
    """All that a persona is, wherever its folder."""
    pictures = {"avatar": persona.avatar, **persona.sprites}
    files = {name: bare(path.read_bytes()) for name, path in pictures.items() if path and path.exists()}
    return persona.model_dump(exclude={"avatar", "sprites"}) | {"pictures": files}


def elsewhere(directory, exported, name=None):
    other = new_library(directory / "elsewhere")
    return other.get(import_card(other, exported, name).id)


@SEEDED
@given(CARD_DATA, st.sampled_from([as_json, as_png, as_charx]), st.sampled_from(FORMS))
def test_a_card_comes_out_as_it_went_in(data, pack, form):
    with tempfile.TemporaryDirectory() as directory:
        library = new_library(Path(directory))
        import_card(library, pack(card(**data) | {"x_top": 1}))
        exported = document_in(export_card(library, "mira", *form))
    assert {key: exported["data"][key] for key in data} == data
    assert (exported["spec"], exported["x_top"]) == (f"chara_card_{form[0]}", 1)


@SEEDED
@given(st.none() | CARD_DATA, FIELDS, FIELDS, st.sampled_from(FORMS))
def test_an_edited_persona_comes_back_the_same(data, first, second, form):
    with tempfile.TemporaryDirectory() as directory:
        library = new_library(Path(directory, "here"))
        if data:
            import_card(library, as_json(card(**data)))
        else:
            create_persona(library, {"name": "Mira"} | first)
        update_persona(library, "mira", second)
        returned = elsewhere(Path(directory), export_card(library, "mira", *form))
        assert content(returned) == content(library.get("mira"))


@pytest.mark.parametrize(("id", "form"), list(zip(["wren", "tuanzi", "barnaby", "barnaby"], FORMS, strict=True)))
def test_a_bundled_persona_round_trips(library, tmp_path, id, form):
    returned = elsewhere(tmp_path, export_card(library, id, *form), "Twin")
    assert content(returned) == content(library.get(id)) | {"id": "twin", "name": "Twin"}


def test_edits_reach_the_standard_fields_and_spare_the_rest(library):
    entries = [
        {"keys": ["a"], "content": "Gone.", "id": 1},
        {"keys": ["b"], "content": "@@depth 2\n@@dont_activate\nOld.", "id": 2, "extensions": {"x": 1}},
        {"keys": ["c"], "content": "Same.\r\n", "id": 3},
    ]
    import_card(library, as_json(card(scenario="A\r\nB", character_book={"entries": entries}) | {"name": "Mira"}))
    lore = [{"keys": ["b"], "content": "New."}, {"keys": ["c"], "content": "Same."}, {"content": "Added."}]
    update_persona(library, "mira", {"name": "Cap", "backstory": "Born at sea.", "greetings": ["A", "B"], "lore": lore})
    exported = document_in(export_card(library, "mira", "v2", "json"))
    data = exported["data"]
    assert (exported["name"], data["name"], data["scenario"]) == ("Cap", "Cap", "A\r\nB")
    assert (data["first_mes"], data["alternate_greetings"]) == ("A", ["B"])
    assert data["description"] == "{{char}} pilots a ferry.\nBorn at sea."
    edited, same, added = data["character_book"]["entries"]
    assert (edited["id"], edited["content"], edited["extensions"]["x"]) == (2, "@@depth 2\nNew.", 1)
    assert (same, added["content"]) == (entries[2], "Added.")


def test_an_edit_made_in_another_program_beats_our_extension(library, tmp_path):
    create_persona(library, {"name": "Mira", "description": "A pilot.", "backstory": "Born at sea.", "voice": "low"})
    document = json.loads(export_card(library, "mira", "v2", "json"))
    document["data"]["description"] = "A diver."
    returned = elsewhere(tmp_path, as_json(document))
    assert (returned.description, returned.backstory, returned.voice) == ("A diver.", "", "low")


def test_an_extension_from_a_newer_version_is_passed_along_unread(library):
    extensions = {"voice_agent": {"version": 2, "fields": {"voice": "low"}}}
    assert "newer version" in import_card(library, as_json(card(extensions=extensions))).warnings[0]
    assert library.get("mira").voice is None
    assert document_in(export_card(library, "mira", "v3", "png"))["data"]["extensions"] == extensions


@pytest.mark.parametrize("form", FORMS)
def test_every_file_of_an_archive_survives(library, tmp_path, form):
    files = {
        "i.png": picture(1),
        "j.png": picture(2),
        "song.mp3": b"music",
        "module.bin": b"code",
        "深/" * 40 + "x": b"far",
    }
    assets = [
        asset("icon", "main", "embeded://i.png"),
        asset("emotion", "joy", "embeded://j.png"),
        asset("x_audio", "song", "embeded://song.mp3"),
        asset("background", "sea", "https://example.invalid/sea.png"),
    ]
    import_card(library, as_charx(card("v3", assets=assets), files))
    exported = export_card(library, "mira", *form)
    assert content(elsewhere(tmp_path, exported)) == content(library.get("mira"))
    data = document_in(export_card(new_library(tmp_path / "elsewhere"), "mira", "v3", "json"))["data"]
    assert [each["name"] for each in data["assets"]][:4] == ["main", "joy", "song", "sea"]
    assert data["assets"][3] == assets[3]
    carried = [each["uri"].partition(",")[2] for each in data["assets"][:3]]
    carried += data["extensions"]["voice_agent"]["files"].values()
    assert sorted(map(base64.b64decode, carried)) == sorted(files.values())


def test_a_png_keeps_its_pixels_and_its_asset_chunks(library):
    document = card("v3", assets=[asset("emotion", "sad", "__asset:0")])
    import_card(library, picture(9, [("ccv3", as_json(document)), ("chara-ext-asset_:0", picture(4))]))
    assert library.get("mira").sprites["sad"].read_bytes() == picture(4)
    exported = export_card(library, "mira", "v3", "png")
    assert exported.startswith(picture(9)[:-12])
    assert texts_in(exported)["chara-ext-asset_:0"] == picture(4)
    assert json.loads(texts_in(exported)["chara"])["spec"] == "chara_card_v2"
    assert document_in(exported)["data"]["assets"] == document["data"]["assets"]


def test_new_pictures_reach_the_export(library, tmp_path):
    import_card(library, as_charx(card("v3", assets=[asset("emotion", "joy", "embeded://j")]), {"j": picture(2)}))
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 32, 16, "yuvj420p"
    encoder.time_base = 1
    jpeg = bytes(encoder.encode(av.VideoFrame(32, 16, "yuvj420p"))[0])
    (library.directory / "mira/new.jpg").write_bytes(jpeg)
    update_persona(library, "mira", {"avatar": "new.jpg", "sprites": {"sad": "new.jpg"}})
    exported = export_card(library, "mira", "v3", "png")
    assert content(elsewhere(tmp_path, exported))["pictures"] == {"avatar": jpeg, "sad": jpeg}
    with av.open(io.BytesIO(exported)) as image:
        assert next(image.decode(video=0)).width == 32


@pytest.mark.parametrize("kind", ["JPEG", "GIF", "WEBP", "AVIF"])
def test_a_portrait_becomes_a_png_unless_it_is_damaged_or_too_large(kind, monkeypatch):
    Image.new("RGB", (30, 20), "red").save(file := io.BytesIO(), kind)
    converted = Image.open(io.BytesIO(images.as_png(file.getvalue())))
    assert (converted.format, converted.size) == ("PNG", (30, 20))
    assert converted.getpixel((5, 5))[0] > 240
    assert bare(images.as_png(file.getvalue()[:30])) is None
    monkeypatch.setattr(images, "MAX_PIXELS", 599)
    assert bare(images.as_png(file.getvalue())) is None
