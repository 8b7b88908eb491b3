import pytest
from sqlalchemy import event

from voice_agent.server import monitoring


@pytest.mark.parametrize("own_account", [True, False])
async def test_it_is_not_ready_while_writes_fail_and_recovers_by_itself(app, http, monkeypatch, own_account):
    monkeypatch.setattr(monitoring, "TRIAL_WRITE_S", 0)
    assert (await http.get("/healthz")).status_code == 200
    pragma = "PRAGMA query_only = {}".format
    engine = await app.database.read(lambda connection: connection.engine)
    refusing = True
    event.listen(engine.pool, "checkout", lambda connection, *_: connection.execute(pragma(int(refusing))))

    answer = await http.get("/healthz", headers={} if own_account else {"via": "1.1 proxy"})
    assert (answer.status_code, answer.json()["status"], answer.json()["code"]) == (503, "failed", "storage")
    assert (str(app.settings.data_dir) in answer.text) == own_account
    refusing = False
    assert (await http.get("/healthz")).json()["status"] == "ready"
