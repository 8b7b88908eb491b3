import json

import pytest
from typer.testing import CliRunner

from tests.persona.making import as_png, card, document_in
from voice_agent.cli.personas import cli


@pytest.fixture
def personas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "card.png").write_bytes(as_png(card()))
    env = {"VOICE_AGENT_DATA_DIR": str(tmp_path / "data"), "VOICE_AGENT_PERSONA": "wren"}
    return lambda *arguments: CliRunner(env=env).invoke(cli, arguments)


def test_import_list_show_and_export(personas, tmp_path):
    assert personas("import", "card.png").stdout == "mira\n"
    assert str(personas("import", "card.png").exception).endswith("another name, with --name.")
    assert personas("import", "card.png", "--name", "Twin").stdout == "twin\n"
    listed = json.loads(personas("list", "--json").stdout)
    assert [each["id"] for each in listed if not each["bundled"]] == ["mira", "twin"]
    assert [line.split()[1] for line in personas("list").stdout.splitlines() if line[0] == "*"] == ["wren"]
    assert json.loads(personas("show", "TWIN", "--json").stdout)["fields"]["avatar"] == "original-card.png"
    assert 'name = "Twin"' in personas("show", "twin").stdout

    assert personas("export", "twin", "-o", "out.JSON", "--spec", "V2").exit_code == 0
    exported = document_in((tmp_path / "out.JSON").read_bytes())
    assert (exported["spec"], exported["data"]["name"]) == ("chara_card_v2", "Twin")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("import", "absent.png"), "Cannot read absent.png"),
        (("import", "."), "is not a file"),
        (("show", "nobody"), "There are: barnaby, wren, tuanzi."),
        (("export", "wren", "-o", "wren.txt"), "should end in .png or .json"),
        (("export", "wren", "-o", "card.png"), "already exists"),
        (("export", "wren", "-o", "absent/wren.png"), "Cannot write"),
    ],
)
def test_failures_are_explained(personas, tmp_path, arguments, message):
    assert message in str(personas(*arguments).exception)
    assert (tmp_path / "card.png").read_bytes() == as_png(card())
