import os
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.persona.making import new_library, write
from voice_agent.errors import VoiceAgentError
from voice_agent.persona import library
from voice_agent.persona.editing import create_persona, delete_persona, update_persona
from voice_agent.persona.greeting import greetings
from voice_agent.persona.library import default_persona, system_locale

MIRA = 'name = "Mira"\ndescription = "A ferry pilot."\n'


def test_the_bundled_personas_are_sound(library):
    found = {each.summary.id: each.summary.problem for each in library.listings()}
    assert found == {"barnaby": None, "tuanzi": None, "wren": None}
    assert library.get(None).id == "wren"
    assert library.get("团子").vitals
    assert library.get("BARNEY").scenes.moves("closed") == ("open", "restocking")
    for persona in map(library.get, found):
        spoken = greetings(persona, "en", None) + greetings(persona, "zh", None)
        assert sorted(spoken) == sorted(persona.greetings)
    assert not library.directory.exists()


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (MIRA, "en"),
        ('name = "Mira"\ndescription = "一位渡船船长。"', "zh"),
        ('name = "Mira"\ndescription = "Her boat is called 小鱼 and she loves it."', "en"),
        (MIRA + 'greetings = "上船啦，{{user}}！"', "zh"),
        (MIRA + 'Language = "zh-CN"', "zh"),
    ],
)
def test_a_name_and_a_sentence_are_enough(library, text, language):
    write(library, "anything", text)
    assert (library.get("MIRA").id, library.get("mira").language) == ("mira", language)


def test_an_edit_of_the_same_length_is_seen_at_once(library):
    for number in range(10):
        write(library, "mira", f'name = "Mira"\ndescription = "Version {number}."')
        assert library.get("mira").description == f"Version {number}."


def test_a_file_written_after_its_folder_was_seen_is_found(library):
    (library.directory / "mine").mkdir(parents=True)
    assert library.get("wren").name == "Wren"
    write(library, "mine", 'id = "wren"\nname = "Robin"')
    assert library.get("wren").name == "Robin"


@pytest.mark.parametrize(
    ("addition", "expected"),
    [
        ('language = "Klingon"', "line 3: language: "),
        ('greeting = "Hi"', "line 3: greeting: there is no such name; did you mean greetings?"),
        ('backstory = """\nvitals = 1\n"""\nvitals = "often"', "line 6: vitals: "),
        ('[[lore]]\ncontent = "a"\n\n[[lore]]\ncontent = "b"\norder = "first"', "line 8: lore.1.order: "),
        ('[[goods]]\nname = "Tea"', "line 3: goods.0.price: it is required"),
        ('[scenes.states.open]\nnote = "x"\nnext = ["shut"]', "line 5: scenes.states.open.next: "),
        ('avatar = "../../secret.png"', "line 3: avatar: "),
        ("voice = amy\n", "at line 3, column 9), in voice"),
        ('backstory = """never closed\nvitals = true\n', "Unterminated string (at the end of the file, line 4)"),
    ],
)
def test_a_broken_edit_keeps_the_last_good_version_and_says_where(library, addition, expected):
    write(library, "mira", MIRA)
    good = library.get("mira")
    path = write(library, "mira", MIRA.replace("ferry", "barge") + addition)
    for each in (library, new_library(library.directory)):
        assert each.get("mira") == good
        assert str(path) in each.problem("mira") and expected in each.problem("mira")
    write(library, "mira", MIRA.replace("ferry", "barge"))
    assert (library.get("mira").description, library.problem("mira")) == ("A barge pilot.", None)


def test_a_file_that_was_never_good_is_listed_and_harms_no_other(library):
    write(library, "mira", "version = 2\n" + MIRA)
    write(library, "wren", "name = ")
    with pytest.raises(VoiceAgentError, match="newer voice-agent"):
        library.get("mira")
    assert library.get("wren").name == "Wren"
    assert {each.summary.id for each in library.listings() if each.summary.problem} == {"mira", "wren"}


def test_an_id_survives_a_new_name_a_new_folder_and_the_loss_of_the_index(library):
    path = write(library, "first", MIRA)
    library.get("mira")
    write(library, "first", MIRA.replace("Mira", "Captain"))
    path.parent.rename(library.directory / "second")
    assert library.get("captain").id == "mira"
    shutil.rmtree(library.directory / ".work")
    write(library, "a", MIRA)
    assert new_library(library.directory).get("mira").name == "Captain"


def test_a_copied_folder_never_takes_over_its_originals_id(library):
    path = write(library, "mira", 'id = "mira"\n' + MIRA)
    library.get("mira")
    shutil.copytree(path.parent, library.directory / "a")
    write(library, "a", 'id = "mira"\nname = "Twin"')
    assert (library.get("mira").name, library.get("twin").id) == ("Mira", "twin")
    update_persona(library, "twin", {"voice": "low"})
    delete_persona(library, "mira", None)
    assert new_library(library.directory).get("twin").id == "twin"


def test_a_crowd_is_neither_parsed_at_start_nor_visited_at_each_turn(library, monkeypatch):
    for number in range(40):
        path = write(library, f"p{number}", f'name = "Number {number}"')
        os.utime(path, (1, 1))
    library.listings()
    os.utime(library.directory, (1, 1))
    parsed, visited, loads, stat = [], [], tomllib.loads, Path.stat
    monkeypatch.setattr(tomllib, "loads", lambda text: parsed.append(text) or loads(text))
    restarted = new_library(library.directory)
    assert len(restarted.listings()) == 43
    first = restarted.get("number 7")
    assert [text for text in parsed if "Number" in text] == ['name = "Number 7"']
    monkeypatch.setattr(Path, "stat", lambda path, **options: visited.append(path) or stat(path, **options))
    assert restarted.get("number 7") is first
    assert len(visited) == 3


def test_changes_by_another_process_are_seen(library):
    other = new_library(library.directory)
    library.get("wren")
    create_persona(other, {"name": "Mira"})
    update_persona(other, "wren", {"voice": "low"})
    assert (library.get("mira").name, library.get("wren").voice) == ("Mira", "low")
    delete_persona(other, "mira", None)
    with pytest.raises(VoiceAgentError, match="no persona named 'mira'"):
        library.get("mira")


def test_of_racing_writers_one_gets_the_name(library):
    def attempt(_):
        try:
            return create_persona(new_library(library.directory), {"name": "Mira"})
        except VoiceAgentError as error:
            return error.code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(attempt, range(4))) == ["mira", "name_taken", "name_taken", "name_taken"]


def test_saving_keeps_comments_and_the_fields_not_sent(library):
    lore = "".join(f'\n[[lore]]\ncontent = "{each}"  # about {each}\n' for each in "abc")
    path = write(library, "mira", f'# Mine\n{MIRA}Voice = "low"  # gruff\nvalues = [\n  "Calm",  # always\n]\n{lore}')
    changes = {"name": "米拉", "voice": "high", "description": None, "backstory": 'One\n"two"', "values": ["Calm"]}
    update_persona(library, "mira", changes | {"lore": [{"content": "a"}, {"content": "c"}]})
    text = path.read_text(encoding="utf-8")
    for kept in ("# Mine", 'Voice = "high"  # gruff', "# always", '"a"  # about a', '"c"  # about c'):
        assert kept in text
    saved = library.get("米拉")
    assert (saved.id, saved.language, saved.description, saved.backstory) == ("mira", "en", "", 'One\n"two"')


def test_saving_does_not_overwrite_an_unfinished_edit(library):
    write(library, "mira", MIRA)
    library.get("mira")
    path = write(library, "mira", MIRA + "backstory = 'A long")
    with pytest.raises(VoiceAgentError, match="unfinished edit"):
        update_persona(library, "mira", {"voice": "low"})
    assert path.read_text().endswith("A long")


@pytest.mark.parametrize(
    ("name", "id"),
    [("CON", "con-persona"), ("../../up", "up"), ("C:\\a*b?", "c-a-b"), ("…", "persona"), ("小 明", "小-明")],
)
def test_any_name_makes_a_safe_folder(library, name, id):
    assert create_persona(library, {"name": name}) == id
    assert (library.directory / id / "persona.toml").is_file()
    assert library.get(id).name == name


def test_a_newcomer_does_not_inherit_a_deleted_personas_id(library):
    delete_persona(library, create_persona(library, {"name": "Mira"}), None)
    assert create_persona(library, {"name": "Mira"}) == "mira-2"


@pytest.mark.parametrize(
    ("locale", "id"),
    [("zh_CN.UTF-8", "tuanzi"), ("zh-Hant-TW", "tuanzi"), ("en_GB", "wren"), ("de_DE", "wren"), (None, "wren")],
)
def test_the_first_persona_follows_the_locale(locale, id):
    assert default_persona(locale) == id


def test_the_locale_comes_from_the_variables_and_then_the_system(monkeypatch, tmp_path):
    preferences = tmp_path / "Library/Preferences/.GlobalPreferences.plist"
    preferences.parent.mkdir(parents=True)
    preferences.write_bytes(library.plistlib.dumps({"AppleLanguages": ["zh-Hans-CN", "en"]}))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(library, "_windows_locale", lambda: None)
    for name, value in {"LANGUAGE": "", "LC_ALL": "C.UTF-8", "LC_MESSAGES": "", "LANG": "en_GB.UTF-8"}.items():
        monkeypatch.setenv(name, value)
    assert system_locale() == "en_GB.UTF-8"
    monkeypatch.delenv("LANG")
    assert system_locale() == "zh-Hans-CN"
