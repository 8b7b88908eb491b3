"""Naming a language, and telling which one a text is in."""

import re
from pathlib import Path

import pytest

from tts.clause import Clause, guess_language, reads
from tts.languages import LANGUAGES, language_code


def test_the_table_and_the_page_have_whispers_languages():
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    page = (Path(__file__).parents[2] / "web_client/js/ui/languages.js").read_text("utf-8")
    assert set(LANGUAGES) == set(_LANGUAGE_CODES) == set(re.search("`(.*?)`", page, re.DOTALL)[1].split())


@pytest.mark.parametrize(
    ("written", "code"),
    [("EN", "en"), (" zh_CN", "zh"), ("es-MX", "es"), ("Español", "es"), ("日本語", "ja"), ("zh-yue", "yue")],
)
def test_a_language_is_named_as_people_write_it(written, code):
    assert language_code(written) == code


@pytest.mark.parametrize("written", ["", "auto", "Klingon", "e"])
def test_anything_else_is_refused(written):
    with pytest.raises(ValueError, match="a language that Whisper knows"):
        language_code(written)


@pytest.mark.parametrize(
    ("text", "usual", "language"),
    [
        ("Hola, ¿cómo estás?", "en", "es"),
        ("Ich habe Hunger", "zh", "de"),
        ("Привіт, як справи?", "en", "uk"),
        ("Oh,", "es", "es"),
        ("What time is it?", "es", "en"),
        ("Pasta al dente at Café José", "en", "en"),
        ("Kaixo, zer moduz zaude da?", "eu", "eu"),
        ("OK!", "ja", "en"),
        ("42", "ja", "ja"),
        ("大丈夫？", "ja", "ja"),
        ("大丈夫？", "zh", "zh"),
        ("明天见", "ja", "zh"),
        ("目的地は東京です", "zh", "ja"),
        ("元気？", "en", "ja"),
        ("日语里“ありがとう”是谢谢的意思。", "en", "zh"),
        ("她说了一句ありがとう就走了", "ja", "zh"),
        ("中国語では「你好」と言います", "zh", "ja"),
        ("你食咗飯未呀", "en", "yue"),
        ("唔，多謝你。", "yue", "yue"),
        ("唔，我想想。", "zh", "zh"),
        ("我在用iPhone看YouTube", "en", "zh"),
        ("ᚠᚢᚦ", "en", "other"),
    ],
)
def test_a_text_is_in_the_usual_language_unless_it_shows_another(text, usual, language):
    assert guess_language(text, usual) == language


def test_a_voice_reads_its_own_language_and_what_could_not_be_told_from_it():
    assert reads("de", Clause("Super!", "en")) and reads("uk", Clause("Добре.", "ru"))
    assert not reads("en", Clause("¿Qué tal?", "es")) and not reads("zh", Clause("大丈夫？", "ja"))
