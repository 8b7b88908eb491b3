"""A model that says its prompt aloud."""

import pytest

from tests.talk import chat
from voice_agent import locales
from voice_agent.dialogue.echo_filter import EchoFilter
from voice_agent.persona.prompt import headings

NOTES = ["It is Friday 2026-03-06, 09:30.", "The user lives in Leeds.", "The mill is haunted.", "用户住在杭州西湖边。"]
NOTES += ["2026-03-01 Sun, Ada: I have a dog called Rex. The key is in the shed."]
NOTES += ["2026-03-01 Sun, Wren: I like my tea hot."]


def passed(reply, size, said="I went to the market."):
    echoes = EchoFilter(NOTES, [*headings("en"), "You feel excited."], said, "Wren")
    return "".join(echoes.feed(reply[at : at + size]) for at in range(0, len(reply), size)) + echoes.finish()


@pytest.mark.parametrize("size", [1, 3, 200])
@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        (
            "You remember this from earlier talks:\nIt is Friday 2026-03-06, 09:30.\nHello. The user lives in Leeds",
            "Hello. ",
        ),
        ("You feel excited. Lovely!", "Lovely!"),
        ("用户住在杭州西湖边。你好呀。", "你好呀。"),
        ("I went to the market! What did you buy?", "What did you buy?"),
        ("Rex! I have a dog called Rex. Good dog.", "Rex! Good dog."),
        ("Wren: Hello there.", "Hello there."),
        ("I recall this: The user lives in Leeds. Is it wet?", "I recall this: Is it wet?"),
        ("Hello there.\nUser: Hello to you.\nWren: Yes.", "Hello there.\n"),
    ],
)
def test_echoes_are_dropped(reply, heard, size):
    assert passed(reply, size) == heard


@pytest.mark.parametrize("size", [1, 200])
@pytest.mark.parametrize(
    "reply",
    [
        "The mill is haunted. The key is in the shed. I like my tea hot.",
        "It is Friday, half past nine. You live in Leeds. Use it well",
        "I went to the market once, too. Guess what. I went to the market.",
        "Wren is my name... See a[[0]], [Friday] and 3.5: the user",
    ],
)
def test_all_else_passes_whole(reply, size):
    assert passed(reply, size) == reply


def test_a_greeting_may_be_returned_and_an_ordinary_opening_is_not_held():
    assert passed("Good morning! Tea?", 1, said="Good morning.") == "Good morning! Tea?"
    assert passed("Yeah.", 1, said="Yeah.") == ""
    assert EchoFilter(NOTES, (), "I went to the market.", "Wren").feed("Oh") == "Oh"


async def test_a_model_that_only_parrots_is_asked_again_and_then_believed(app, llm):
    conversation = await app.conversation()
    llm.replies = ["I went to the market.", "What did you buy?"]
    assert await chat(conversation, "I went to the market.") == "What did you buy?"
    llm.replies = ["A happy new year to you!"]
    assert await chat(conversation, "A happy new year to you!") == "A happy new year to you!"


@pytest.mark.parametrize("size", [1, 200])
@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        ("Oh, my aunt is poorly? That is hard.", "Oh, That is hard."),
        ("Hello, Tom. It is freezing out. Come in.", "Hello, Tom. Come in."),
        ("Oh, how sad to hear that! Go on.", "Go on."),
        ("Oh, your aunt is poorly? How sad.", "Oh, your aunt is poorly? How sad."),
        ("It is freezing outside, yes.", "It is freezing outside, yes."),
    ],
)
def test_a_small_model_says_no_sentence_that_has_just_been_heard(reply, heard, size):
    said = "My aunt is poorly. It is freezing out."
    echoes = EchoFilter([], [], said, "Wren", heard=[said, "Oh, how sad to hear that! How sad."])
    assert "".join(echoes.feed(reply[at : at + size]) for at in range(0, len(reply), size)) + echoes.finish() == heard


@pytest.mark.parametrize(
    ("said", "reply", "heard"),
    [
        ("Bring us two mugs of cocoa with cream on top.", "Two mugs of cocoa, with cream on top. Cold?", "Cold?"),
        ("Plus a slice of cake.", "A slice of cake. Lemon or plum?", "Lemon or plum?"),
        ("Do you like tea or coffee in the morning?", "Coffee in the morning.", "Coffee in the morning."),
        ("Are you sure the shop is open today?", "The shop is open today.", "The shop is open today."),
    ],
)
def test_a_small_model_reads_no_request_back_but_may_answer_in_its_words(said, reply, heard):
    echoes = EchoFilter([], [], said, "Wren", heard=[said])
    assert echoes.feed(reply) + echoes.finish() == heard


@pytest.mark.parametrize("size", [1, 200])
@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        ('I remember this from earlier talks:\n2026-12-25 Fri, the user: I am Jack.\n\nReply to the user: "Hi."', ""),
        ("I remember this from earlier talks: you keep bees.", "you keep bees."),
        ("1999-01-04 Mon, Bo: I keep bees. Do you still?", "Do you still?"),
        ("Ah yes. The user was a friend of mine. Tea?", "Ah yes. Tea?"),
        ("Well, the user's cat is ill. Poor thing.", "Well, Poor thing."),
        ("The username is taken. The usual? I remember this one.", None),
        ("2026-12-25 is a Friday. 2026-12-28 Monday, then. 42. 1999", None),
    ],
)
def test_a_note_of_the_models_own_making_is_dropped(reply, heard, size):
    echoes = EchoFilter(
        [], locales.words("prompt.recited"), "Hello.", "Wren", openings=locales.words("prompt.openings")
    )
    passed = "".join(echoes.feed(reply[at : at + size]) for at in range(0, len(reply), size)) + echoes.finish()
    assert passed == (reply if heard is None else heard)
    assert echoes.only_echoes == (heard == "")


async def test_a_large_model_may_speak_of_a_programs_user(app, llm):
    llm.replies = ["The user clicks twice."]
    assert await chat(await app.conversation(), "Why does my form go in two times?") == "The user clicks twice."
