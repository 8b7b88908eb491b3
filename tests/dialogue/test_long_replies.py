import pytest

from tests.fakes.llm_server import Fault, chunk
from tests.talk import chat
from voice_agent.dialogue.filters import WholeSentences
from voice_agent.dialogue.prompt import MOST_REPLY_TOKENS, REPLY_TOKENS
from voice_agent.language import estimate_tokens
from voice_agent.llm import LanguageModel

ASKED = "Tell me a long story."
STORY = " ".join(f"On day {day} the seal swam on." for day in range(40))


def cut(text):
    return [text, chunk("length")]


async def test_a_story_has_the_room_that_the_context_leaves(app, llm, monkeypatch):
    monkeypatch.setattr(LanguageModel, "context_tokens", 32_000)
    llm.replies = [STORY * 5]
    assert await chat(await app.conversation(), ASKED) == STORY * 5
    assert [request["max_tokens"] for request in llm.requests] == [MOST_REPLY_TOKENS]


async def test_in_a_small_context_it_goes_on_from_its_last_whole_sentence(app, llm, monkeypatch):
    monkeypatch.setattr(LanguageModel, "context_tokens", 1536)
    llm.replies = [cut(f"{STORY} Then Mr. Gull"), "Then she was home."]
    conversation = await app.conversation()
    assert await chat(conversation, ASKED) == f"{STORY} Then she was home."
    *_, asked, told, _ = llm.requests[1]["messages"]
    assert ASKED in asked["content"] and told["content"].endswith("On day 39 the seal swam on.")
    for request in llm.requests:
        assert sum(estimate_tokens(each["content"]) for each in request["messages"]) + request["max_tokens"] <= 1536


async def test_a_model_with_nothing_to_add_is_no_failure(app, llm, monkeypatch):
    monkeypatch.setattr(LanguageModel, "context_tokens", 1536)
    llm.replies = [cut(STORY), "", ""]
    assert await chat(await app.conversation(), ASKED) == STORY


@pytest.mark.parametrize("context", [1536, 32_000])
async def test_a_reply_that_never_ends_is_bounded_and_stops_after_a_sentence(app, llm, monkeypatch, context):
    monkeypatch.setattr(LanguageModel, "context_tokens", context)
    llm.replies = [cut(f"{STORY} And then")]
    assert (await chat(await app.conversation(), ASKED)).endswith("swam on.")
    assert MOST_REPLY_TOKENS - REPLY_TOKENS < sum(each["max_tokens"] for each in llm.requests) <= MOST_REPLY_TOKENS


async def test_a_server_that_ignores_the_limit_is_not_asked_to_go_on(app, llm, monkeypatch):
    monkeypatch.setattr(LanguageModel, "context_tokens", 1536)
    llm.replies = [["on. The seal swam " * 20, Fault.ENDLESS]]
    assert (await chat(await app.conversation(), ASKED)).endswith("swam on.")
    assert len(llm.requests) == 1


@pytest.mark.parametrize("size", [1, 7, 5000])
@pytest.mark.parametrize(
    ("whole", "rest"),
    [(STORY + ' She said, "Wait!"', " It was 3.5 miles to"), ("海豹又游了一天。" * 30 + "她说：“到了！”", "然后")],
)
def test_only_the_token_limit_loses_an_unfinished_sentence(whole, rest, size):
    for cut_short in (True, False):
        sentences, text = WholeSentences(lambda cut_short=cut_short: cut_short), whole + rest
        passed = "".join(sentences.feed(text[at : at + size]) for at in range(0, len(text), size)) + sentences.finish()
        assert passed == (whole if cut_short else text)


@pytest.mark.parametrize(
    ("said", "speed", "days"),
    [("Lovely weather.", 40, 5), ("Lovely weather.", 4000, 40), ("Go on, what happened?", 40, 40), (ASKED, 40, 40)],
)
async def test_a_small_model_is_kept_from_running_on_unless_more_is_wanted(app, llm, monkeypatch, said, speed, days):
    monkeypatch.setattr(LanguageModel, "reads_ahead", True)
    monkeypatch.setattr(LanguageModel, "prompt_tokens_per_second", speed)
    llm.replies = [STORY]
    reply = await chat(await app.conversation(), said)
    assert STORY.startswith(reply) and reply.endswith(f"On day {days - 1} the seal swam on.")


@pytest.mark.parametrize(("speed", "second"), [(200, "Take a coat."), (30, "The fog is coming in again. Take a coat.")])
async def test_a_repeated_sentence_is_dropped_unless_that_costs_seconds(app, llm, monkeypatch, speed, second):
    monkeypatch.setattr(LanguageModel, "reads_ahead", True)
    monkeypatch.setattr(LanguageModel, "prompt_tokens_per_second", speed)
    llm.replies = ["The fog is coming in again.", "The fog is coming in again. Take a coat."]
    conversation = await app.conversation()
    await chat(conversation, "Lovely weather.")
    assert await chat(conversation, "Off I trot.") == second
