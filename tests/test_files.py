"""Bytes as text, and the line of a value in a TOML file."""

import pytest

from voice_agent.errors import VoiceAgentError
from voice_agent.files import decode_text, read_text
from voice_agent.tomlfile import line_of

WESTERN = ["Renée’s café, Zoë", "Größe", "naïve", "São Paulo", "Åsa", "€5", "ação"]
CHINESE = ["王", "李玥", "刘喆", "打开app", 'a = "婷"', "AI助手", "你好", "是的", "今天天气真好。"]


@pytest.mark.parametrize(
    ("text", "encoding"), [*((each, "cp1252") for each in WESTERN), *((each, "gbk") for each in CHINESE)]
)
def test_western_text_and_gbk_are_told_apart(tmp_path, text, encoding):
    for content in (text, f"port = 8000\nuser_name = '{text}'\n"):
        (tmp_path / "file").write_bytes(content.encode(encoding))
        assert read_text(tmp_path / "file", 100) == content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["王", "€5", "½ × ¾", "¯\\_(ツ)_/¯", "🙂", "\ufffd", "Ada"])
def test_unicode_is_never_taken_for_something_else(name, encoding):
    assert decode_text(f"USER_NAME={name}\r\n".encode(encoding), "It") == f"USER_NAME={name}\n"


def test_one_bad_byte_does_not_garble_a_file_of_utf_8():
    with pytest.raises(VoiceAgentError, match=r"^It is UTF-8, but line 2 is damaged"):
        decode_text("今天天气真好。\n".encode() + b"caf\xe9\n", "It")


def test_what_is_not_text_is_refused():
    with pytest.raises(VoiceAgentError, match="not text"):
        decode_text(b"PK\x03\x04\0\0\0\0\xff\x81\0", "It")


TOML = """\
# name = "in a comment"
about = '''
name = "in a string"
'''
Name = "Mira"
[[lore]]
name = "first"
[lore.extra]
[[lore]]
"name" = "second"
[scenes.open]
inline = { next = 1 }
"""


@pytest.mark.parametrize(
    ("place", "line"),
    [
        (["name"], 5),
        (["lore", 0, "name"], 7),
        (["lore", 1, "name"], 10),
        (["lore", 1, "absent"], 9),
        (["scenes", "open", "inline", "next"], 12),
        (["absent"], 1),
    ],
)
def test_the_line_of_a_value(place, line):
    assert line_of(TOML, place) == line
