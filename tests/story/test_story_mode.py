import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dialogue.phone import Phone
from tests.fakes.engines import FakeSpeaker
from tests.persona.making import persona
from tests.skills.rig import outcomes, say
from tests.talk import tail
from tts.pacing import Pacing
from voice_agent.dialogue.events import ClauseStarted
from voice_agent.dialogue.greeting import greet
from voice_agent.dialogue.speech.clauses import ClauseCutter
from voice_agent.dialogue.speech.script import StoryScript
from voice_agent.dialogue.speech.text import SpeechText
from voice_agent.persona.editing import update_persona
from voice_agent.persona.narration import is_narrated

STARRED = persona(story=True, greetings=["*She looks up from the wheel and wipes the spray from her eyes.* Hello."])
PROSE = persona(story=True, greetings=['Mira looks up from the wheel and wipes her eyes. "Hello there," she says.'])
FOR_REAL = "Do you want that done for real, outside the story?"


@pytest.mark.parametrize(
    ("text", "narrated"),
    [
        (STARRED.greetings[0], True),
        (PROSE.greetings[0], True),
        ("Mira leans on the rail and watches the river go by.", True),
        ("_The door creaks open, and a cold wind follows the stranger in._ Shut that!", True),
        ("（她放下手里的书，抬头看着你）你来啦。", True),
        ("她放下手里的书，抬头看着你。“你来啦。”", True),
        ("*waves* Hi! How can I help?", False),
        ("Hello! I am **very** glad to see you, and I have **a great many things to tell you about**.", False),
        ('"Hello world!"\n\nIn C that is:\n```c\nint *first = 0; puts("hi"); int *second_of_the_two = 0;\n```', False),
        ('Have you read "Dune"? My sister says that she has read it five times over.', False),
        ("", False),
    ],
)
def test_which_cards_are_written_with_narration(text, narrated):
    assert is_narrated(text, "Mira") == narrated


def lines(who, chunks):
    """Each clause, with a > before narration."""
    script, speech = StoryScript(who), SpeechText()
    for chunk in chunks:
        speech.feed(script.feed(chunk))
    speech.feed(script.finish())
    speech.finish()
    cutter, pacing = ClauseCutter(speech, "en"), Pacing(math.inf, 0, 30, True)
    assert len(speech.written) == len(script.written)
    return [">" * script.narrates(each.sources) + each.text for each in iter(lambda: cutter.next(pacing), None)]


SCENES = [
    (STARRED, "*Arrows fly. She ducks.* Get down! *sighs*", [">Arrows fly.", ">She ducks.", "Get down!", ">sighs"]),
    (STARRED, "Wait *she grabs your arm* not yet.", ["Wait", ">she grabs your arm", "not yet."]),
    (STARRED, "I do *not* like **this**.", ["I do not like this."]),
    (STARRED, "*Night falls.\n\nThe fire dies.* Sleep.", [">Night falls.", ">The fire dies.", "Sleep."]),
    (STARRED, "_He bows._ (A bell rings.) Go.", [">He bows.", ">A bell rings.", "Go."]),
    (STARRED, 'It is 3 * 4 on the "Heron". *She never stops', ['It is 3 × 4 on the "Heron".', ">She never stops"]),
    (STARRED, "（她叹了口气）好吧。*转身*走！", [">她叹了口气", "好吧。", ">转身", "走！"]),
    (PROSE, 'She turns. "Stay *back*," she says. “Now!”', [">She turns.", "Stay back,", ">she says.", "Now!"]),
    (PROSE, "她回头。「别动。」风停了。", [">她回头。", "别动。", ">风停了。"]),
    (persona(), "*She ducks.* Get down!", ["Get down!"]),
]


@pytest.mark.parametrize(("who", "text", "expected"), SCENES)
def test_narration_is_said_in_clauses_of_its_own(who, text, expected):
    assert lines(who, [text]) == lines(who, text) == expected


@settings(max_examples=150)
@given(st.sampled_from([STARRED, PROSE]), st.lists(st.sampled_from([*'**_"“()（ \n.`猫', "ab", "cd "]), max_size=14))
def test_it_is_the_same_however_the_text_is_split(who, pieces):
    assert lines(who, pieces) == lines(who, ["".join(pieces)])


async def test_a_scene_is_spoken_whole_in_two_voices_with_its_lore_in_the_prompt(app, llm):
    update_persona(app.personas, "mira", {"narrator_voice": "deep"})
    llm.replies = ["*An arrow splits the door. She drags you behind the bar.* Stay down!"]
    phone, narrator = Phone(await app.conversation()), FakeSpeaker()
    phone.speaker.preferring = {"deep": narrator}.get
    phone.call.start(greet=True)
    await phone.run_until("speaking")
    await phone.run_until("idle")
    await phone.say("Tell me about the pass.")
    await phone.run_until("speaking")
    await phone.run_until("idle")
    await phone.call.close()
    narration = [
        "Rain drums on the roof as Mira wipes down the bar and looks you over.",
        *("An arrow splits the door.", "She drags you behind the bar."),
    ]
    assert [each.text for each in narrator.clauses] == narration
    assert [each.text for each in phone.speaker.clauses] == ["What will it be, Al?", "Stay down!"]
    assert {each.text for each in phone.seen(ClauseStarted)} > set(narration)
    opening, _, reply = await phone.history()
    assert opening[1].startswith("*Rain drums") and reply[1] == llm.replies[0]
    head = llm.requests[0]["messages"][0]["content"]
    assert "between asterisks" in head and "one or two short" not in head and "tools" not in llm.requests[0]
    assert "*She lowers her voice.* Bandits hold the pass." in tail(llm)
    assert greet(await app.conversation()) is None


@pytest.mark.parametrize(
    "text",
    [
        "*I drop a coin on the bar.* Wake me up at 6 am.",
        '"Set a timer for five minutes," I tell the gunner.',
        "Remind me to thank the king.",
        "What was that?",
        "（我把钱放在柜台上）明天早上六点叫我起床。",
        "*I whisper* be quiet for ten minutes",
    ],
)
async def test_fiction_does_nothing_and_the_character_may_promise_anything(app, llm, text):
    llm.replies = ["I'll wake you, and I've set the timer."]
    assert await say(app, text) == llm.replies[0]
    assert await outcomes(app) == []


@pytest.mark.parametrize(("answer", "done"), [("Yes.", [("reminders", "done")]), ("No.", []), ("*I go upstairs.*", [])])
async def test_plain_words_set_an_alarm_only_after_a_yes(app, answer, done):
    assert await say(app, "Wake me up at 6 am.") == FOR_REAL
    assert await outcomes(app) == []
    await say(app, answer)
    assert await outcomes(app) == done


@pytest.mark.parametrize(
    "text",
    [
        "OOC: set a timer for ten minutes",
        "Mira, out of character, set a timer for ten minutes.",
        "Set a timer for ten minutes, for real.",
        "*I draw my sword and wait.* ((set a timer for ten minutes))",
        "(OOC set a timer for ten minutes)",
        "戏外：定一个十分钟的计时器",
    ],
)
async def test_out_of_character_a_request_is_done_at_once(app, text):
    await say(app, text)
    assert await outcomes(app) == [("reminders", "done")]


async def test_the_volume_needs_no_question_and_a_skills_own_question_can_be_answered(app):
    await say(app, "Speak louder.")
    await say(app, "OOC: set a timer")
    await say(app, "Ten minutes.")
    assert await outcomes(app) == [("volume", "done"), ("reminders", "done")]


async def test_a_reply_ends_where_the_model_takes_the_users_part(app, llm):
    llm.replies = ["Al: Make it two.", "*She pours.* All done, Al.\nAl: Thanks!\nMira: Any time."]
    assert (await say(app, "An ale.")).strip() == "*She pours.* All done, Al."
