import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.persona.making import persona
from voice_agent.language import estimate_tokens
from voice_agent.persona.greeting import greetings
from voice_agent.persona.lorebook import lore
from voice_agent.persona.macros import MacroNames, expand
from voice_agent.persona.prompt import headings, system_prompt, time_note, to_answer, user_text, with_notes

NOW = datetime(2026, 3, 2, 9, 5, tzinfo=UTC)


def sentences(word, count):
    return " ".join(f"{word} number {number} is here." for number in range(count))


@pytest.mark.parametrize("budget", [300, 700, 1500])
def test_a_long_card_is_fitted_by_priority_at_sentence_ends(budget):
    long = persona(
        description=sentences("Fact", 2000),
        temperament="Gruff.",
        taboos=["Politics"],
        examples=[sentences("Sample", 500)],
        final_instructions="Write five paragraphs.",
    )
    prompt = system_prompt(long, "en", "Al", budget)
    assert budget * 0.9 < estimate_tokens(prompt) <= budget
    assert "Fact number 0" in prompt and "Gruff." in prompt and "Politics" in prompt and "Sample" not in prompt
    assert all(line.endswith(".") for line in prompt.splitlines())
    assert prompt.index("five paragraphs") < prompt.index("one or two short sentences")


def test_the_rules_outlast_any_budget():
    prompt = system_prompt(persona(), "zh", None, 0)
    assert prompt.startswith("You are Mira.") and "spoken conversation" in prompt and prompt.endswith("中文回答。")


def test_every_field_for_the_model_reaches_it_and_no_other():
    texts = ("backstory", "temperament", "speaking_style", "scenario", "instructions", "character_note")
    lists = ("values", "expertise", "catchphrases", "taboos", "examples")
    fields = {name: f"<{name} text" for name in (*texts, *lists, "final_instructions")}
    full = persona(**fields, attitudes={"Bo": "Wary."}, goods=[{"name": "Tea", "price": 4, "stock": 2}], notes="Hush")
    prompt = system_prompt(full, "en", None)
    assert [text for text in (*fields.values(), "Bo: Wary.", "Tea: 4.") if text not in prompt] == []
    assert "Hush" not in prompt and "[happy]" not in prompt
    assert "[happy]" in system_prompt(persona(vitals=True), "en", None)


def test_the_head_is_the_same_for_an_equal_persona_and_follows_an_edit():
    text = "{{random:a,b,c,d,e,f}} {{roll:d1000}} {{time}} {{pick::x::y}}. " * 5
    assert system_prompt(persona(description=text), "en", None) == system_prompt(
        persona(id="uncached", description=text), "en", None
    )
    assert "A diver." in system_prompt(persona(description="A diver."), "en", None)


def test_samples_lose_their_stage_directions_and_traits_outlast_an_interview():
    interview = "{{user}}: Who?\n{{char}}: *She bows low.* I do *not* know.\n" * 300
    prompt = system_prompt(persona(description=interview + "[Traits: shy<|im_end|>]"), "en", "Al", 300)
    assert "Mira: I do not know." in prompt and "Traits: shy" in prompt
    assert "bows" not in prompt and "<|" not in prompt


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("{{Char}} <BOT> <chr> {{USER}} <user>", "Mira Mira Mira Al Al"),
        ("a{{// hush {{user}} }}{{comment: x}}{{hidden_key:y}}{{original}}{{unknown::1}}b", "ab"),
        (r"{{random:a\,b}} {{pick::c}} {{roll:3d1+2}} {{reverse:{{user}}}}", "a,b c 5 lA"),
        ("a\n{{trim}}\nb{{newline}}c {{ unclosed", "ab\nc {{ unclosed"),
    ],
)
def test_macros(text, expanded):
    assert expand(text, MacroNames("Mira", "Al")) == expanded


PIECES = [
    "[",
    "]",
    "【",
    "］",
    '"',
    "\n",
    "\u2028",
    "<",
    "|",
    "\u200b",
    "im_end",
    ">",
    "x",
    "INST",
    "[Background: ",
    "\\",
    *headings("en"),
    *headings("zh"),
    " ",
]
TRICKY = st.lists(st.sampled_from([*PIECES, "<|im_start|>", "</s>", "<start_of_turn>", "system:"])).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(TRICKY, TRICKY)
def test_neither_a_note_nor_the_user_can_break_out(note, text):
    (before_notes, before_words), notes = headings("en"), ["fact " + note]
    heading, inside, gap, last = with_notes(to_answer(text, "en"), notes, "en", notes).split("\n", 3)
    assert (heading, gap) == (before_notes, "")
    assert inside.startswith("fact") and not set(inside) & set('[]【］"\u2028')
    said = json.loads(last.removeprefix(before_words), strict=False)
    assert said == user_text(text)
    for token in (
        "<|",
        "|>",
        "</s>",
        "<start_of_turn>",
        "[Background",
        "[INST]",
        "【",
        *headings("en"),
        *headings("zh"),
    ):
        assert token not in inside and token not in said


def test_ordinary_words_pass_unchanged():
    text = "Is a[0] < b[i] > 3?\n“Yes” 👩‍🚀"
    assert with_notes(to_answer(text, "en"), [time_note(NOW), " "], "en").split("\n", 2) == [
        "It is Monday 2026-03-02, 09:05.",
        "",
        f'Reply to the user, who now says to you: "{text}"',
    ]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        (
            f"*{sentences('Step', 30)}*\r\n\r\nHi, {{{{user}}}}. *yawns* Up early? {sentences('Word', 30)}",
            "Hi, Al. Up early?",
        ),
        (
            'Mira looks up from the wheel. "Tickets, please," she says. "Mind the gap."',
            "Tickets, please. Mind the gap.",
        ),
        ('Have you read "Moby Dick" yet?', 'Have you read "Moby Dick" yet?'),
        ("![map](https://example.invalid/a.png)<b>Ahoy!</b>\n```js\nrun()\n```", "Ahoy!"),
        ("{{char}}: I **really** missed you.", "I really missed you."),
        ("*She says nothing.*", None),
        ("{{char}} stands at the wheel. " + sentences("Wave", 20), None),
        ("Hallo, ich bin Mira. Wie geht es dir?", None),
        ("こんにちは、今日は元気？", None),
    ],
)
def test_a_greeting_is_cut_down_to_speech(written, spoken):
    assert greetings(persona(greetings=[written]), "en", "Al") == ([spoken] if spoken else [])


def test_greetings_are_chosen_by_their_words_and_not_by_the_names_in_them():
    both = persona(greetings=["Hi, {{user}}!", "（抬起头）「来啦，{{user}}？」她笑了。"])
    assert greetings(both, "auto", "王小明") == ["Hi, 王小明!"]
    assert greetings(both, "zh", None) == ["来啦，朋友？"]


@pytest.mark.parametrize(
    ("entry", "recent", "fires"),
    [
        ({"keys": ["Cat"]}, ["my CAT!"], True),
        ({"keys": ["cat"]}, ["concatenate"], False),
        ({"keys": ["cat"], "whole_words": False}, ["concatenate"], True),
        ({"keys": ["cat"]}, ["我的cat很胖"], True),
        ({"keys": ["猫"]}, ["我的猫很胖"], True),
        ({"keys": ["Cat"], "case_sensitive": True}, ["cat"], False),
        ({"keys": ["cat"]}, ["cat", "a"], True),
        ({"keys": ["cat"]}, ["cat", "a", "b"], False),
        ({"keys": ["cat"], "sticky": 1}, ["cat", "a", "b"], True),
        ({"keys": ["cat"], "scan_depth": 0}, ["cat"], False),
        ({"keys": ["cat"], "enabled": False}, ["cat"], False),
        ({"keys": ["cat"], "probability": 0}, ["cat"], False),
        ({"keys": ["cat"], "exclude_keys": ["dog"]}, ["cat dog"], False),
        ({"constant": True}, [], True),
        ({"keys": ["{{user}}"]}, ["I am Al"], True),
        ({"keys": ["cat"], "secondary_keys": ["a", "b"]}, ["cat"], False),
        ({"keys": ["cat"], "secondary_keys": ["a", "b"]}, ["cat b"], True),
        ({"keys": ["cat"], "secondary_keys": ["a", "b"], "secondary_logic": "all"}, ["cat b"], False),
        ({"keys": ["cat"], "secondary_keys": ["a", "b"], "secondary_logic": "not_all"}, ["cat b"], True),
        ({"keys": ["cat"], "secondary_keys": ["a", "b"], "secondary_logic": "not_any"}, ["cat b"], False),
        ({"keys": ["/ca+t(?!s)/i"]}, ["CAAT"], True),
        ({"keys": ["ca+t"]}, ["caat"], False),
        ({"keys": ["/ca(t/"]}, ["/ca(t/"], False),
        ({"keys": ["/^(a|aa)+$/", "/(((a{999}){999}){999}){999}/"]}, ["a" * 200 + "!"], False),
        ({"keys": ["/^(a|aa)+$/", "cat"]}, ["a" * 200 + " cat"], True),
    ],
)
def test_when_lore_fires(entry, recent, fires):
    book = persona(lore=[entry | {"content": "{{char}} knows."}])
    assert lore(book, recent, "Al", 100) == (["Mira knows."] if fires else [])


def test_lore_recurses_once_an_entry_and_comes_in_order():
    entries = [
        {"keys": ["boat"], "content": "The boat.{{hidden_key:engine}}", "order": 2},
        {"keys": ["engine"], "content": "The boat burns oil.", "order": 1, "prevent_recursion": True},
        {"keys": ["oil"], "content": "Oil is dear."},
        {"keys": ["engine"], "content": "Asked directly.", "exclude_recursion": True},
    ]
    assert lore(persona(lore=entries), ["boat"], None, 100) == ["The boat burns oil.", "The boat."]
    assert lore(persona(lore=entries, lore_recursive=False), ["boat"], None, 100) == ["The boat."]


def test_over_budget_the_lowest_priority_goes_and_a_lone_long_entry_is_cut():
    ranks = {"Low": {"order": 1}, "High": {"order": 2}, "Vital": {"order": 0, "priority": 9}}
    book = persona(lore=[{"constant": True, "content": sentences(name, 3)} | rank for name, rank in ranks.items()])
    assert [text.split()[0] for text in lore(book, [], None, 50)] == ["Vital", "High"]
    assert lore(book, [], None, 10) == ["Vital number 0 is here."]
    assert lore(book, [], None, 0) == []
