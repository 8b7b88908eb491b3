"""Changing a persona's face, through the routes and in its file."""

import io

import pytest
from PIL import Image

from tests.persona.making import as_charx, as_json, asset, card, data_uri, document_in, picture
from tests.vrm import glb, make_vrm
from tests.wiring import open_app, open_http
from voice_agent.persona.faces import MAX_VRM_BYTES

WREN = "/api/personas/wren"
VRM = {"extensions": {"VRMC_vrm": {}}}


@pytest.fixture
async def http(tmp_path):
    async with open_app(tmp_path) as app, open_http(app) as client:
        yield client


async def put(http, content, **params):
    return (await http.put(f"{WREN}/face", content=content, params=params)).raise_for_status().json()


async def test_each_new_face_is_the_one_shown(http):
    first = (await http.get(WREN)).json()
    # Larger than a persona's text may be, as any real model is.
    model = make_vrm() + bytes(9_000_000)
    shown = await put(http, model)
    assert (await http.get(shown["vrm"])).content == model
    assert (shown["avatar_kind"], shown["fields"]["backstory"]) == ("svg", first["fields"]["backstory"])
    assert "model.vrm" not in str(document_in((await http.get(f"{WREN}/export")).content))

    sprites = [asset("emotion", "joy", data_uri(picture(1))), asset("emotion", "neutral", data_uri(picture(2)))]
    shown = await put(http, as_charx(card("v3", assets=sprites)))
    assert (shown["name"], shown["vrm"], set(shown["sprites"])) == ("Wren", None, {"happy", "calm"})
    assert (await http.get(shown["sprites"]["happy"])).content == picture(1)

    again = await put(http, picture(3), emotion="happy")
    assert [(await http.get(again["sprites"][each])).content for each in ("happy", "calm")] == [picture(3), picture(2)]

    shown = await put(http, picture(4))
    assert ((await http.get(shown["avatar"])).content, shown["sprites"]) == (picture(4), {})
    assert len({first["face_revision"], again["face_revision"], shown["face_revision"]}) == 3


REFUSED = {
    "cut short": make_vrm()[:-100],
    "no VRM data": glb({"asset": {"version": "2.0"}}),
    "damaged": glb([]),
    "other files": glb(VRM | {"images": [{"uri": "skin.png"}]}),
    "KHR_draco": glb(VRM | {"extensionsRequired": ["KHR_draco_mesh_compression"]}),
    "no pictures": as_json(card()),
    "not a picture": b"Dear diary",
}


async def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(http):
    for cause, content in REFUSED.items():
        response = await http.put(f"{WREN}/face", content=content)
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text
    assert (await http.put(f"{WREN}/face?emotion=smug", content=picture())).status_code == 422
    assert not (await http.get(WREN)).json()["own"]


async def test_a_model_named_in_the_file_is_checked_when_it_is_fetched(http, tmp_path):
    (folder := tmp_path / "personas" / "mira").mkdir(parents=True)
    (folder / "persona.toml").write_text("name = 'Mira'\nvrm = 'models\\Mira.VRM'\n")
    url = (await http.get("/api/personas/mira")).json()["vrm"]
    assert "There is no file" in (await http.get(url)).json()["detail"]

    (model := folder / "models" / "Mira.VRM").parent.mkdir()
    model.write_bytes(make_vrm(0))
    assert (await http.get(url)).content == make_vrm(0)
    with model.open("r+b") as file:
        file.truncate(MAX_VRM_BYTES + 1)
    assert (await http.get(url)).json() == {"detail": "A VRM model is limited to 100 MB.", "code": "too_large"}
    assert "own folder" in (await http.put("/api/personas/mira", json={"vrm": "../other.vrm"})).json()["detail"]


async def test_every_earlier_face_comes_back_and_other_edits_stay(http):
    async def restore(face):
        return (await http.post(f"{WREN}/faces/{face['id']}/restore")).raise_for_status().json()

    original = (await http.get(f"{WREN}/avatar")).content
    assert (await http.get(f"{WREN}/faces")).json() == []
    await put(http, picture(1))
    await put(http, picture(2), emotion="happy")
    await put(http, picture(3))
    await http.put(WREN, json={"backstory": "Edited."})
    with_sprite, portrait, bundled = (await http.get(f"{WREN}/faces")).json()
    assert (with_sprite["sprites"], bundled["original"]) == (1, True)
    assert (await http.get(portrait["picture"])).content == picture(1)

    shown = await restore(with_sprite)
    assert [(await http.get(url)).content for url in (shown["avatar"], shown["sprites"]["happy"])] == [
        picture(1),
        picture(2),
    ]
    shown = await restore(bundled)
    assert ((await http.get(shown["avatar"])).content, shown["fields"]["backstory"]) == (original, "Edited.")
    earlier = (await http.get(f"{WREN}/faces")).json()
    assert [(await http.get(each["picture"])).content for each in earlier] == [picture(1), picture(3), picture(1)]
    assert (await http.post(f"{WREN}/faces/none/restore")).status_code == 404


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "GIF", "SVG"])
async def test_a_damaged_picture_is_refused(http, kind):
    whole = b'<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/><circle r="5"/></svg>'
    if kind != "SVG":
        Image.linear_gradient("L").save(file := io.BytesIO(), kind)
        whole = file.getvalue()
    for emotion in ({}, {"emotion": "sad"}):
        response = await http.put(f"{WREN}/face", content=whole[: len(whole) * 2 // 3], params=emotion)
        assert (response.status_code, "damaged" in response.json()["detail"]) == (422, True)
    assert (await http.get((await put(http, whole))["avatar"])).content == whole
