"""Every language has the keys and fields that English has."""

from string import Formatter

import pytest

from voice_agent import locales


def fields(line):
    variants = [line] if isinstance(line, str) else line
    return {name for variant in variants for _, name, _, _ in Formatter().parse(variant) if name}


@pytest.mark.parametrize("language", [each for each in locales.languages() if each != "en"])
@pytest.mark.parametrize("topic", [each for each in locales.topics() if each not in ("glossary", "recall")])
def test_a_language_has_the_keys_and_fields_of_english(language, topic):
    for name in ("examples", "words", "lines"):
        assert set(locales.section(language, topic, name)) == set(locales.section("en", topic, name))
    english, own = (dict(locales.section(each, topic, "lines")) for each in ("en", language))
    if topic == "prompt":  # English has to name the language that it stands in for
        del english["speak"], own["speak"]
    assert {key: fields(line) for key, line in own.items()} == {key: fields(line) for key, line in english.items()}


@pytest.mark.parametrize("language", sorted(set(locales.folders()) - set(locales.languages())))
def test_a_language_without_parsers_has_no_line_or_field_that_english_lacks(language):
    for topic in set(locales.topics()) - {"dates"}:
        english = locales.section("en", topic, "lines")
        for key, line in locales.section(language, topic, "lines").items():
            assert fields(line) == fields(english[key]) - {"language"}, key


@pytest.mark.parametrize("language", locales.languages())
def test_no_sentence_is_an_example_of_two_topics(language):
    owners = {}
    for topic in locales.topics():
        for sentences in locales.section(language, topic, "examples").values():
            for sentence in sentences:
                owners.setdefault(sentence.casefold().strip(".?!。？！"), set()).add(topic)
    assert {sentence: topics for sentence, topics in owners.items() if len(topics) > 1} == {}


def test_english_stands_in_and_a_field_stays_text():
    assert locales.line("fr", "skills.unmet", words="{x}") == 'I haven\'t done "{x}".'
    assert locales.line("zh", "skills.done") == "办好了。"
    assert {"um", "嗯"} <= set(locales.words("speech.fillers"))
