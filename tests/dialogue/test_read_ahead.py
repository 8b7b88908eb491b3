"""What the model is given to read before the user has finished."""

import asyncio
from datetime import timedelta

import pytest

from tests.dialogue.phone import Phone
from tests.support import until
from tests.talk import chat, have_said, notes_shown, tail
from voice_agent.dialogue.profile import Profile
from voice_agent.llm import NEXT_WORDS, LanguageModel
from voice_agent.llm.messages import alternate


def flat(messages):
    return "\n".join(each["content"] for each in messages).partition(NEXT_WORDS)[0]


def left_to_read(read, llm):
    prompt = flat(llm.requests[-1]["messages"])
    assert prompt.startswith(read[-1])
    return prompt.removeprefix(read[-1])


@pytest.fixture
def read(monkeypatch):
    """The prompts that a slow embedded model was given to read. It never gets to the end of one with "slowly"."""

    async def warm(_, messages):
        prompts.append(flat(alternate(messages)))
        if "slowly" in prompts[-1]:
            try:
                await asyncio.Event().wait()
            finally:
                prompts.append("stopped")

    prompts = []
    monkeypatch.setattr(LanguageModel, "reads_ahead", True)
    monkeypatch.setattr(LanguageModel, "prompt_tokens_per_second", 100)
    monkeypatch.setattr(LanguageModel, "warm", warm)
    return prompts


@pytest.fixture
async def phone(app):
    phone = Phone(await app.conversation())
    phone.recognizer.has_time = True
    yield phone
    await phone.call.close()


async def test_only_the_last_words_are_left_although_the_minute_changes(app, llm, read, monkeypatch):
    conversation, now = await app.conversation("local", "barnaby"), app.now().replace(second=59)
    await have_said(conversation, "A kestrel nests in the barn.", *["Hello."] * 25)
    monkeypatch.setattr(Profile, "now", lambda _: now)
    await conversation.warm()
    await conversation.warm("I saw the kestrel again this mor")
    assert read[1].startswith(read[0].partition("\n\nReply")[0]) and "barn" in read[1]
    now += timedelta(seconds=2)
    await chat(conversation, "I saw the kestrel again this morning.")
    assert left_to_read(read, llm) == ' morning."'


async def test_the_last_words_can_still_bring_up_a_memory(app, llm, read):
    conversation = await app.conversation()
    await have_said(conversation, "A kestrel nests in the barn.", *["Hello."] * 25)
    await conversation.warm("I was wondering, what did I say ab")
    await chat(conversation, "I was wondering, what did I say about the kestrel?")
    assert "barn" in tail(llm)


@pytest.mark.parametrize("forgotten", [True, False])
async def test_what_was_read_is_not_kept_once_forgotten_or_for_other_words(app, llm, read, forgotten):
    conversation = await app.conversation()
    await have_said(conversation, "A kestrel nests in the barn.", *["Hello."] * 25)
    await conversation.warm("I saw the kestrel ag")
    assert "barn" in read[-1]
    if forgotten:
        await conversation.forget([each.id for each in await conversation.log.latest(100) if "barn" in each.text])
    await chat(conversation, "I saw the kestrel again." if forgotten else "Lovely weather today.")
    assert "barn" not in str(notes_shown(llm))


async def test_a_caption_is_read_until_the_final_transcription_begins(phone, read):
    phone.recognizer.transcripts += ["I walked slowly to the", "I walked slowly to the shop."]
    await phone.run(1.6, loud=True)
    await until(lambda: read and read[-1].endswith('"I walked slowly to'))
    transcribe, transcribed = phone.recognizer.transcribe, asyncio.Event()

    async def slow(*args, **options):
        await transcribed.wait()
        return await transcribe(*args, **options)

    phone.recognizer.transcribe = slow
    await phone.run(0.2)
    await until(lambda: read[-1] == "stopped")
    transcribed.set()
    await phone.run_until("speaking")


async def test_a_reply_is_read_while_it_plays(phone, llm, read):
    llm.replies = ["Oh, well. One two three four five six. The end."]
    await phone.say("Hello.")
    await phone.synthesized(3)
    await phone.run_until("speaking")
    await phone.run(1.5)
    await until(lambda: read and f"Hello.\n{llm.replies[0]}\n" in read[-1])
    assert phone.state == "speaking"


async def test_a_server_at_a_url_is_asked_nothing_for_a_caption(phone, llm, monkeypatch):
    async def warm(_, messages):
        warmed.append(messages)

    warmed = []
    monkeypatch.setattr(LanguageModel, "warm", warm)
    phone.recognizer.transcripts += ["I walked to", "I walked to the shop and", "I walked to the shop and back."]
    await phone.run(3.2, loud=True)
    await phone.run_until("speaking")
    assert (warmed, len(llm.requests)) == ([[]], 1)
