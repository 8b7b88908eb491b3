import pytest

from tests.wiring import open_http
from voice_agent.server.access import MAX_BODY_BYTES


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example:8000"},
        {"host": "127.0.0.1.evil.example"},
        {"host": "evil.example@127.0.0.1"},
        {"host": "[::1"},
        {"origin": "http://evil.example"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"x-forwarded-for": "203.0.113.7"},
    ],
)
async def test_other_sites_are_refused(http, llm, headers):
    assert (await http.post("/api/chat", json={"message": "Hi"}, headers=headers)).status_code == 403
    assert (await http.get("/api/history", headers=headers)).status_code == 403
    assert llm.requests == []


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost:8000", "LOCALHOST", "[::1]:8000"])
async def test_our_own_page_gets_in(http, host):
    response = await http.get("/", headers={"host": host, "origin": f"http://{host}"})
    assert response.status_code == 200
    assert "default-src 'self'" in response.headers["content-security-policy"]


async def test_a_token_locks_all_but_health_and_static_files(app):
    async with open_http(app, token="sesame") as http:
        statuses = [
            (await http.get(path)).status_code for path in ("/healthz", "/static/index.html", "/", "/api/history")
        ]
        assert statuses == [200, 200, 401, 401]
        assert (await http.get("/api/history", headers={"authorization": "Bearer wrong"})).status_code == 401
        assert (await http.get("/api/history", headers={"authorization": "Bearer sesame"})).status_code == 200
        assert (await http.get("/?token=sesame", follow_redirects=True)).status_code == 200
        assert (await http.get("/api/history")).status_code == 200


async def test_a_huge_body_is_refused_with_or_without_a_length(http):
    async def chunks():
        for _ in range(3):
            yield b" " * (MAX_BODY_BYTES // 2)

    for content in (b" " * (MAX_BODY_BYTES + 1), chunks()):
        response = await http.post("/api/chat", content=content, headers={"content-type": "application/json"})
        assert (response.status_code, "limited to" in response.json()["detail"]) == (413, True)
