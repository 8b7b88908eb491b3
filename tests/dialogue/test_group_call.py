"""Group calls, from the microphone to each persona's voice, prompt and history."""

import json
from datetime import datetime

import pytest

from tests.dialogue.phone import Phone
from tests.support import until
from tests.wiring import open_http
from voice_agent.call.session import Session
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.dialogue.events import GroupChanged, MessageSaved
from voice_agent.features.town import record
from voice_agent.features.town.state import Entry, Resident
from voice_agent.features.town.words import say
from voice_agent.transport import rtvi
from voice_agent.transport.controls import ClientState, control

JOHN = "en_US-john-medium"


class Voice:
    """Notes who said what, and leaves the sound to the phone's speaker."""

    def __init__(self, phone, choose):
        self._phone, self._choose = phone, choose
        self.pacing, self.warm, self.voice = phone.speaker.pacing, phone.speaker.warm, "fake"

    def speak(self, clause):
        self._phone.voiced.append((self._choose()[0], clause.text))
        return self._phone.speaker.speak(clause)


class GroupPhone(Phone):
    def __init__(self, app, conversation, resume):
        super().__init__(conversation)
        conversation.listeners.remove(self.call.emit)
        self.voiced = []
        parts = (self.recognizer, lambda choose, _: Voice(self, choose), app.calls.add, self.events.append)
        self.call = Session(conversation, *parts)
        self.guests = app.guests
        self.call.start(greet=not resume)

    async def command(self, name, **data):
        raw = json.dumps({"label": "rtvi-ai", "type": "client-message", "data": {"t": name, "d": data}})
        await control(self.call, ClientState(), rtvi.parse(raw).body, self.guests)

    async def hear_out(self):
        """Until a reply has played, and everyone with cause has followed it."""
        await self.run_until("speaking")
        await self.run_until("idle")
        while self.guests.of(self.call) and (following := self.call.party.moderator._round) and not following.done():
            await self.run(0.02)

    async def ask(self, text):
        """The lines that answer it, as the page gets them."""
        before = len(await self.lines())
        await self.say(text)
        await self.hear_out()
        await self.run(1.5)
        return (await self.lines())[before + 1 :]

    async def lines(self):
        return [f"{each.speaker}: {each.heard_text}" for each in await self.call.conversation.log.latest(100)]


@pytest.fixture
async def phone(app):
    phone = GroupPhone(app, await app.conversation(), resume=True)
    await phone.command("invite", persona="Barnaby")
    await phone.hear_out()
    yield phone
    await phone.call.close()


def prompt(llm):
    return json.dumps(llm.requests[-1]["messages"], ensure_ascii=False)


async def write(conversation, text):
    exchange = pipeline.ask(conversation, text)
    exchange.commit()
    return [chunk async for chunk in write_reply(exchange)]


async def test_the_one_named_answers_in_its_own_voice_and_keeps_the_floor(app, phone, llm):
    await app.change_settings({"voice": "en_US-kristin-medium"})
    llm.replies = ["One.", "Two.", "Three.", "Four.", "Five.", "Six."]
    assert await phone.ask("How are you?") == ["Wren: One."]
    assert await phone.ask("Barnabee, how is the shop?") == ["Barnaby: Two."]
    assert "You are Barnaby." in prompt(llm)
    assert "Wren said: One." in prompt(llm)
    assert "One." not in [each["content"] for each in llm.requests[-1]["messages"] if each["role"] == "assistant"]
    assert await phone.ask("Is it busy?") == ["Barnaby: Three."]
    assert await phone.ask("What do you both think?") == ["Barnaby: Four.", "Wren: Five."]
    assert [voice == JOHN for voice, _ in phone.voiced] == [True, False, True, True, True, False]
    assert phone.seen(GroupChanged)[-1] == GroupChanged(("barnaby",), "wren")
    assert len(llm.requests) == 5


async def test_what_is_private_stays_so_and_the_call_is_remembered(app, llm):
    wren, barnaby = await app.conversation(), await app.conversation(None, "barnaby")
    await write(wren, "My sister is called Ottoline.")
    phone = GroupPhone(app, wren, resume=True)
    await phone.command("invite", persona="barnaby")
    await phone.hear_out()
    await phone.command("regenerate")
    await phone.hear_out()
    await write(barnaby, "My password is marzipan.")
    await phone.ask("Barnaby, what is my sister called?")
    assert "Ottoline" not in prompt(llm)
    llm.replies = ["I once had a pet heron."]
    await phone.ask("Wren, my dog is called Biscuit.")
    assert "marzipan" not in prompt(llm) + str(phone.seen(MessageSaved))
    await phone.call.close()

    llm.replies = ["Hello."]
    await write(barnaby, "Hello again.")
    assert "Biscuit" in prompt(llm)
    assert "group call" not in prompt(llm)
    barnaby_recalls = await barnaby.remembering.recall(barnaby.profile(), "Who had a pet heron?", (), 200)
    assert "Wren: I once had a pet heron." in " ".join(barnaby_recalls.lines)


async def test_others_speak_up_only_with_cause_and_not_for_ever(app, phone, llm, monkeypatch):
    monkeypatch.setattr(Session, "clock", 0)  # the phone's own runs on while the model is waited for
    llm.replies = ["Barnaby, do you agree?", "Wren, do you?"] * 4
    assert [line[0] for line in await phone.ask("Is it late?")] == ["W", "B", "W"]
    llm.replies = ["No idea.", "Try rye."] * 4
    assert [line[0] for line in await phone.ask("How do I bake bread?")] == ["W", "B"]
    assert len(await phone.ask("And how do I slice bread?")) == 1, "three remarks in a minute"

    state = record.found(1, datetime(2026, 1, 1))  # noqa: DTZ001
    own = say("I saw a seal steal a herring", "我看见海豹偷鱼")
    state.residents["barnaby"] = Resident("shop", fresh=[Entry(1, state.time, "event", own, 0.8, own={"barnaby": own})])
    monkeypatch.setattr(record, "load", lambda _: state)
    monkeypatch.setattr(Session, "clock", 60)
    assert len(await phone.ask("I like a good herring.")) == 1
    assert len(await phone.ask("I hear that a seal took a herring.")) == 2
    assert "You were there: I saw a seal" in prompt(llm)


async def test_speaking_over_a_guest_stops_it_and_those_who_were_to_follow(phone, llm):
    llm.replies = ["Wren knows one two three four five six seven eight nine ten eleven zebra.", "Right."]
    await phone.say("Barnaby, tell me a tale.")
    await phone.run_until("speaking")
    await phone.run(1.5)
    await phone.say("Wren, how are you?")
    await phone.hear_out()
    assert "Barnaby said: Wren knows" in prompt(llm)
    assert "zebra" not in prompt(llm)
    assert (await phone.call.conversation.log.latest(3))[0].interrupted

    llm.replies = ["Barnaby would know. Wouldn't you say?", "Good."] * 2
    await phone.say("Is it late?")
    await phone.run_until("speaking")
    await phone.run_until("idle")
    await phone.run(1.2)
    assert await phone.ask("Never mind that.") == ["Wren: Good."]
    assert len(llm.requests) == 4


async def test_a_guest_wakes_a_dozing_call(phone, llm):
    phone.call.set_mode("wake")
    assert await phone.ask("Pass the salt. Barnaby, how are you?") == ["Barnaby: Hello there."]
    assert "salt" not in prompt(llm)


async def test_guests_outlast_a_dropped_call_but_not_into_a_new_one(app, phone):
    await phone.call.close()
    for resume, guests in ((True, [("barnaby",)]), (False, []), (True, [])):
        again = GroupPhone(app, await app.conversation(), resume)
        assert [event.guests for event in again.seen(GroupChanged)] == guests
        assert app.voices._piper.spare == len(guests)
        await again.call.close()


async def test_guests_come_and_go_by_route_by_voice_and_by_becoming_the_host(app, phone):
    async with open_http(app) as http:
        assert await phone.ask("Barnaby, you can go now.") == ["Barnaby: Goodbye for now."]
        await until(lambda: not app.guests.of(phone.call))
        assert (await phone.ask("Invite Barnaby to the call."))[0] == "Wren: I'll fetch Barnaby."
        assert (await http.put("/api/call/guests/团子")).json() == {"guests": ["barnaby", "tuanzi"]}
        assert phone.call.party.profile().language == "auto"
        assert (await http.delete("/api/call/guests/tuanzi")).json() == {"guests": ["barnaby"]}
        refused = [await http.put(f"/api/call/guests/{each}") for each in ("wren", "nobody", "tuanzi?user=ann")]
        assert [each.status_code for each in refused] == [409, 404, 409]
        phone.call.switch(await app.conversation(None, "barnaby"))
        assert (await http.get("/api/call/guests")).json() == {"guests": []}


async def test_what_one_forgets_of_the_call_all_forget(app, phone):
    await phone.ask("My dog is called Biscuit.")
    barnaby = await app.conversation(None, "barnaby")
    await barnaby.forget([(await barnaby.log.latest(2))[0].id])
    while "Biscuit" in " ".join(await phone.lines()):
        await phone.run(0.02)
    assert "Biscuit" not in str(await app.memory.search(barnaby.user, "wren", "My dog Biscuit"))


async def test_a_deleted_guest_answers_no_more_and_leaves(app, phone):
    async with open_http(app) as http:
        await http.post("/api/personas", json={"name": "Odile", "voice": JOHN})
        await phone.command("invite", persona="Odile")
        await phone.hear_out()
        assert (await phone.ask("Odile, how are you?"))[0].startswith("Odile: ")
        (await http.delete("/api/personas/odile")).raise_for_status()
    assert (await phone.ask("Odile, are you there?"))[0].startswith("Wren: ")
    await until(lambda: app.guests.of(phone.call) == ["barnaby"])
