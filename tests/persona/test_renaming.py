"""The name that a renamed persona leaves behind."""

from tests.wiring import open_app, open_http


async def test_the_old_name_is_free_and_each_keeps_its_own_id(tmp_path):
    async with open_app(tmp_path) as app, open_http(app) as http:
        await http.post("/api/personas", json={"name": "Mira"})
        await http.put("/api/personas/mira", json={"name": "Luna"})
        assert app.personas.get("Mira").name == "Luna"
        assert (await http.post("/api/personas", json={"name": "Mira"})).json()["id"] == "mira-2"
        assert [app.personas.get(each).id for each in ("mira", "Mira", "Luna")] == ["mira", "mira-2", "mira"]
        # Restoring the original would make two of them.
        await http.put("/api/personas/barnaby", json={"name": "Basil"})
        assert (await http.post("/api/personas", json={"name": "Barnaby"})).json()["code"] == "name_taken"
