import httpx
import pytest

from tests.persona.making import as_charx, as_png, asset, card, document_in, picture
from voice_agent.app import App
from voice_agent.configuration import Configuration
from voice_agent.server.api import create_api
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig


@pytest.fixture
def start(tmp_path):
    """A client of the real application, with no engine loaded."""

    def start(persona="wren"):
        flags = {"data_dir": tmp_path, "models_dir": tmp_path / "models", "persona": persona}
        api = create_api(App(Configuration(flags, {}, tmp_path / ".env")), ConnectionManager(IceConfig([])))
        return httpx.AsyncClient(transport=httpx.ASGITransport(api), base_url="http://127.0.0.1/api")

    return start


async def test_editing_a_bundled_persona_makes_a_copy_that_delete_removes(start, tmp_path):
    http = start()
    before = (await http.get("/personas/wren")).json()
    assert (await http.put("/personas/wren", json=before["fields"])).json() == before
    assert (await http.delete("/personas/wren")).status_code == 409

    after = (await http.put("/personas/wren", json={"voice": "low"})).json()
    assert after["fields"] == before["fields"] | {"voice": "low"}
    listed = [each for each in (await http.get("/personas")).json() if each["id"] == "wren"]
    assert [(each["voice"], each["bundled"], each["own"], each["active"]) for each in listed] == [
        ("low", True, True, True)
    ]
    assert (await http.get(after["avatar"].removeprefix("/api"))).headers["content-type"] == "image/svg+xml"

    assert (await http.delete("/personas/wren")).status_code == 204
    assert (await http.get("/personas/wren")).json() == before
    assert len(list(tmp_path.glob("personas/.trash/wren.*/persona.toml"))) == 1


async def test_scenes_and_goods_can_be_edited(start):
    http = start()
    fields = (await http.get("/personas/barnaby")).json()["fields"]
    fields["goods"][1]["price"] = 6
    fields["scenes"]["schedule"][0]["start"] = "09:00"
    fields["scenes"]["states"]["event"]["permits"] = []
    assert (await http.put("/personas/barnaby", json=fields)).json()["fields"] == fields


async def test_the_persona_in_use_cannot_be_deleted(start):
    http = start("mira")
    assert (await http.get("/personas")).status_code == 200
    created = await http.post("/personas", json={"name": "Mira", "description": "A ferry pilot."})
    assert (created.status_code, created.json()["active"], created.json()["avatar"]) == (201, True, None)
    assert (await http.delete("/personas/mira")).status_code == 409
    assert (await start().delete("/personas/mira")).status_code == 204
    assert (await http.get("/personas/mira")).status_code == 404


@pytest.mark.parametrize(
    ("changes", "status", "detail"),
    [
        ({"name": " "}, 422, "name: "),
        ({"name": None}, 422, "name: it is required."),
        ({"name": "BARNABY"}, 409, "is taken"),
        ({"id": "other"}, 422, "id: it cannot be changed"),
        ({"colour": "red"}, 422, "colour: there is no such name."),
        ({"lore": [{"keys": ["a"]}]}, 422, "lore.0.content: "),
        ({"avatar": "../other/avatar.png"}, 422, "own folder"),
        ({"avatar": "C:\\avatar.png"}, 422, "own folder"),
        ({"avatar": "persona.toml"}, 422, "name of a picture"),
        ({"sprites": {"happy": "/avatar.png"}}, 422, "own folder"),
    ],
)
async def test_a_bad_change_is_explained_and_saves_nothing(start, tmp_path, changes, status, detail):
    response = await start().put("/personas/wren", json=changes)
    assert response.status_code == status and detail in response.json()["detail"]
    assert not (tmp_path / "personas/wren").exists()


async def test_a_missing_picture_or_a_link_out_of_the_folder_is_no_picture(start, tmp_path):
    http = start()
    assert (await http.post("/personas", json={"name": "Mira", "avatar": "a.png"})).json()["avatar_kind"] is None
    (tmp_path / "private.png").write_bytes(picture(7))
    try:
        (tmp_path / "personas/mira/a.png").symlink_to(tmp_path / "private.png")
    except OSError:
        pytest.skip("This account may not make links.")
    assert (await http.get("/personas/mira")).json()["avatar"] is None
    assert (await http.get("/personas/mira/avatar")).status_code == 404
    assert "assets" not in (await http.get("/personas/mira/export?format=json")).json()["data"]


async def test_a_card_goes_in_and_out(start):
    http = start()
    assets = [asset("icon", "main", "embeded://a"), asset("emotion", "joy", "embeded://b")]
    charx = as_charx(card("v3", assets=assets), {"a": b"<svg><script>run()</script></svg>", "b": picture(5)})
    response = await http.post("/personas/import", params={"name": '米拉 "x"\r\n/'}, content=charx)
    mira = response.json()
    assert (response.status_code, mira["id"], mira["avatar_kind"], mira["warnings"]) == (201, "米拉-x", "svg", [])
    assert "sandbox" in (await http.get(mira["avatar"].removeprefix("/api"))).headers["content-security-policy"]
    assert (await http.get(mira["sprites"]["happy"].removeprefix("/api"))).content == picture(5)

    exported = await http.get("/personas/米拉-x/export?spec=v2&format=png")
    assert exported.headers["content-disposition"].endswith("filename*=UTF-8''%E7%B1%B3%E6%8B%89-x.png")
    assert document_in(exported.content)["spec"] == "chara_card_v2"
    assert (await http.get("/personas/wren/export?format=gif")).status_code == 422


async def test_import_takes_a_large_card_and_refuses_with_a_status(start):
    http = start()
    large = as_png(card(extensions={"padding": "x" * 1_500_000}))
    responses = [await http.post("/personas/import", content=body) for body in (large, large, picture())]
    assert [response.status_code for response in responses] == [201, 409, 422]
    assert (await http.post("/personas/import", files={"file": large})).status_code == 400
