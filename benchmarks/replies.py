"""What kind of company a language model is, over scripted conversations through the real pipeline.

    uv run python -m benchmarks.replies smollm2-360m [--url URL] [--set tuning|held-out] [--only NAME...]

It prints every reply, then counts for the model's first attempt (`raw`) and for what the user got (`heard`).
Replies are sampled, so the counts vary a little from run to run.
"""

import argparse
import asyncio
import json
import tempfile
import tomllib
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import reply_scores as scores
from tests.wiring import open_app
from voice_agent.app import App
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.dialogue.conversation import Conversation
from voice_agent.persona.greeting import greetings
from voice_agent.storage.messages import Message, MessageLog

Script = dict[str, Any]
SCRIPTS = tomllib.loads((Path(__file__).with_name("data") / "replies.toml").read_text("utf-8"))["conversations"]
AGO = timedelta(days=9)


async def begin(app: App, script: Script) -> Conversation:
    """With the script's past in memory and nothing else, and the greeting that opens a call."""
    conversation = await app.conversation(None, script.get("persona"))
    profile = conversation.profile()
    owners = conversation.user, profile.persona.id
    await app.memory.forget_all(*owners)
    await conversation.resume()
    past = set()
    for text in script.get("past", ()):
        message = conversation.new_message("user", text)
        message = replace(message, time=message.time - AGO)
        past.add(message.id)
        await conversation.save(message, ())
        if learning := app.memory.learn_from(*owners, message):
            await learning

    # The past is left out of the history, as it would be after days of talk, so only recall can bring it back.
    async def latest(count: int, **options: Any) -> list[Message]:
        return [each for each in await MessageLog.latest(conversation.log, count, **options) if each.id not in past]

    conversation.log.latest = latest  # type: ignore[method-assign, assignment]
    await conversation.save(conversation.new_message("assistant", greetings(profile.persona, "en", None)[0]), ())
    return conversation


def judge(reply: str, turn: Script, script: Script, notes: str, earlier: list[str]) -> list[str]:
    verdicts = {
        "copied": scores.copies(reply, notes),
        "parroted": scores.parrots(reply, turn["say"]),
        "repeated": scores.repeats(reply, earlier),
        "as_user": scores.speaks_as_user(reply, script["theirs"]),
        "wrong_length": scores.wrong_length(reply, turn.get("long", False)),
        "fact_used": "fact" in turn and scores.uses(reply, turn["fact"]),
    }
    return [name for name, found in verdicts.items() if found]


async def measure(app: App, scripts: list[Script]) -> dict[str, object]:
    counts: Counter[str] = Counter()
    raw: Counter[str] = Counter()
    heard: Counter[str] = Counter()
    lengths = []
    for script in scripts:
        print(f"\n# {script['name']}")
        conversation = await begin(app, script)
        for turn in script["turns"]:
            earlier = [each.text for each in await conversation.log.latest(20) if each.role == "assistant"]
            exchange = pipeline.ask(conversation, turn["say"])
            exchange.commit()
            reply = "".join([chunk async for chunk in write_reply(exchange)])
            if not exchange.trace.sent:
                raise SystemExit(f"The model was not asked about {turn['say']!r}, which got: {reply}")
            first = exchange.trace.sent[0]
            assert first.body
            notes = "".join(first.body["messages"][-1]["content"].rsplit(turn["say"], 1))
            raw_verdicts, verdicts = (judge(each, turn, script, notes, earlier) for each in (first.reply, reply))
            raw.update(raw_verdicts)
            heard.update(verdicts)
            counts.update(exchanges=1, asked_again=len(exchange.trace.sent) > 1, fact_cases="fact" in turn)
            counts.update(fact_in_prompt="fact" in turn and scores.uses(notes, turn["fact"]))
            lengths += [] if turn.get("long") else [len(scores.words(reply))]
            print(f"> {turn['say']}\n  {reply!r} {verdicts or ''}", flush=True)
            if first.reply.strip() != reply.strip():
                print(f"  raw: {first.reply!r} {raw_verdicts or ''}")
    return {**counts, "median_words": median(lengths), "raw": dict(raw), "heard": dict(heard)}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--url", help="a server to use in place of the embedded one")
    parser.add_argument("--set", choices=("tuning", "held-out"))
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the names of some conversations")
    args = parser.parse_args()
    sets = {
        name: [each for each in SCRIPTS if each.get("held_out", False) == (name == "held-out")]
        for name in ([args.set] if args.set else ["tuning", "held-out"])
    }
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        async with open_app(Path(folder), llm_model=args.model, llm_url=args.url) as app:
            await app.llm.start()
            await app.memory.load_embedder()
            for name, scripts in sets.items():
                if chosen := [each for each in scripts if not args.only or each["name"] in args.only]:
                    figures[name] = await measure(app, chosen)
    print(json.dumps(figures))


if __name__ == "__main__":
    asyncio.run(main())
