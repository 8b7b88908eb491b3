"""A turn from words to words. Calls, /api/chat and the terminal all go through `respond`."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from voice_agent import locales
from voice_agent.dialogue.continuation import ReplySoFar, to_its_end
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.echo_filter import EchoFilter, OnlyEchoes
from voice_agent.dialogue.events import StatusChanged
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.filters import Brevity, EmotionTags, FilterChain, Spacer, WholeSentences
from voice_agent.dialogue.prompt import Material
from voice_agent.errors import VoiceAgentError
from voice_agent.guard import ReplyFilter
from voice_agent.llm import ChatMessage, CompletionRecord, ContextOverflow, LlmError, ToolCall, retrying
from voice_agent.memory import Recollection
from voice_agent.nlu.words import has
from voice_agent.persona.life import Moment, Status, describe_action
from voice_agent.persona.prompt import as_note, headings
from voice_agent.storage.messages import Message

MAX_MESSAGE_CHARACTERS = 4000


async def respond(exchange: Exchange) -> AsyncGenerator[str, None]:
    """The reply's words, as they come. It may run on a draft, so all that it does waits in `Exchange.on_commit`."""
    conversation, skills = exchange.conversation, exchange.skills
    spacer = Spacer(partial(exchange.trace.reached, "first_word"))
    with conversation.memory.idle.held():
        # The guard may turn the message away.
        if exchange.deflection:
            yield spacer.line(exchange.deflection)
            return

        # A skill may answer it. One that acts does so only after the commit.
        done = await skills.answer(exchange.on_waiting) if skills else None

        # Scene and mood take it in, while memory is searched. They may have a fixed line for it.
        moment, material = (exchange.moment, None) if exchange.moment else await _take_in(exchange, bool(done))
        exchange.moment = moment
        exchange.on_commit(conversation.remembering.report)
        if moment.script:
            yield spacer.line(_scripted(exchange, moment.script))
            return

        # The model answers what is left, and may call tools.
        if done is None or (skills and skills.leaves_rest):
            if done:
                yield spacer.line(_scripted(exchange, done.line))
            material = material or await _look_up(exchange)
            calls: list[ToolCall] | None = [] if skills else None
            notes = [*moment.notes, *(skills.notes() if skills else ())]
            async with aclosing(to_its_end(partial(_ask_model, exchange, notes, material, calls))) as words:
                async for chunk in words:
                    yield spacer.chunk(chunk)
            spacer.end_part()
            done = await skills.answer_calls(calls, exchange.on_waiting) if skills and calls else None

        # Code reports what was done. The model words a skill's findings, or answers the talk around a request.
        if done and done.line:
            yield spacer.line(_scripted(exchange, done.line))
        if done and done.notes:
            material = material or await _look_up(exchange)
            async with aclosing(to_its_end(partial(_ask_model, exchange, done.notes, material, None))) as words:
                async for chunk in words:
                    yield spacer.chunk(chunk)
            spacer.end_part()
        if done and done.question:
            yield spacer.line(_scripted(exchange, done.question))
        exchange.written = spacer.text


def _ask_model(
    exchange: Exchange, notes: Sequence[str], material: Material, calls: list[ToolCall] | None, so_far: ReplySoFar
) -> AsyncGenerator[str, None]:
    """The model's words, filtered. It may call tools only if there is a list for its `calls`."""
    llm, builder = exchange.conversation.llm, exchange.conversation.prompt
    limit = builder.limit
    prompt: list[ChatMessage] = []
    told, said = so_far.text, exchange.text  # what it goes on from, and the words that it may not open with

    def build() -> list[ChatMessage]:
        return builder.build(exchange.profile, exchange.text, notes, material, told, cue=not exchange.question)

    async def attempt() -> AsyncGenerator[str, None]:
        nonlocal prompt
        prompt, exchange.recalled = build(), material.recalled.matched
        receipt = exchange.trace.asking(material.history, material.recalled.ids, material.recalled.matched)
        echoes = _echo_filter(exchange, material, said)
        chain = FilterChain(_filters(exchange, receipt, echoes, calls))
        tokens = min(so_far.tokens_left, builder.reply_tokens(prompt))
        stream = llm.stream(prompt, max_tokens=tokens, calls=None if told else calls, receipt=receipt)
        async with aclosing(stream):
            async for chunk in stream:
                if exchange.trace.spoiled:
                    return
                if passed := chain.feed(chunk):
                    yield passed
                if chain.stopped:
                    break
        if calls and chain.stopped:
            calls.clear()
        rest = chain.finish()
        if echoes.only_echoes and not (calls or told):
            raise OnlyEchoes(echoes.parroted)
        if receipt.finish == "length" and not (chain.stopped or calls or exchange.trace.spoiled):
            so_far.reached_limit(tokens)
        if rest:
            yield rest

    def recover(error: LlmError) -> bool:
        """Whether another prompt is worth a try."""
        nonlocal material, said
        if isinstance(error, OnlyEchoes):
            # A second sample seldom parrots the user or plays their part again, and is then better than silence.
            if said and (error.parroted or exchange.profile.persona.story):
                said = ""
                return True
            had_memories, material = bool(material.recalled.lines), replace(material, recalled=Recollection())
            return had_memories
        return isinstance(error, ContextOverflow) and builder.shrink(prompt, build, limit)

    return retrying(attempt, recover)


def _filters(
    exchange: Exchange, receipt: CompletionRecord, echoes: EchoFilter, calls: list[ToolCall] | None
) -> list[ReplyFilter]:
    conversation = exchange.conversation
    return [
        *([Brevity()] if _is_small_talk(exchange) else ()),
        WholeSentences(lambda: receipt.finish in ("length", "cut_off")),
        EmotionTags(partial(_express, exchange)),
        echoes,
        *([exchange.skills.claim_filter(calls)] if exchange.skills else ()),
        conversation.guard.after(conversation.guard_context(exchange.profile)),
        *([exchange.last_filter()] if exchange.last_filter else ()),
    ]


def _is_small_talk(exchange: Exchange) -> bool:
    """For the embedded model on a CPU: whether nothing suggests that the user wants to hear much."""
    llm, profile = exchange.conversation.llm, exchange.profile
    known = locales.section(profile.language, "length", "words")
    if not (llm.reads_ahead and llm.slow and known) or profile.persona.story:
        return False
    return not has(exchange.text, "length.more", "claims.fiction")


def _echo_filter(exchange: Exchange, material: Material, said: str) -> EchoFilter:
    profile = exchange.profile
    cues = [*headings(profile.language), *locales.words("prompt.recited")]
    cues += exchange.moment.notes if exchange.moment else ()
    shown = map(as_note, [exchange.conversation.prompt.time_note(profile, material), *material.recalled.lines])
    player = profile.user_name if profile.persona.story else None
    crawls = exchange.conversation.llm.crawls  # it may repeat itself, since a dropped sentence is seconds of silence
    recent = [each.heard_text for each in material.history[-4:] if each.role == "user" or not crawls]
    heard = [said, *recent] if said and _is_small_talk(exchange) else []
    openings = [each for each in locales.words("prompt.openings") if each not in said.casefold()] if heard else []
    return EchoFilter(shown, cues, said, profile.persona.name, player or "", heard, openings)


def _scripted(exchange: Exchange, line: str) -> str:
    """The persona's own lines are no recital of its prompt, but the owner's blocked terms hold for them too."""
    conversation = exchange.conversation
    guard = conversation.guard.after(replace(conversation.guard_context(exchange.profile), system_prompt=""))
    return guard.feed(line) + guard.finish()


async def _take_in(exchange: Exchange, answered: bool) -> tuple[Moment, Material | None]:
    """If a skill has `answered` the words, they are no care action as well."""
    conversation, profile, material = exchange.conversation, exchange.profile, None
    feel = partial(conversation.life.consider, conversation.user, profile.persona, exchange.text, profile.language)
    if answered:
        moment = replace(await feel(), script=None, refused=False, action=None)
    else:
        moment, material = await asyncio.gather(feel(), _look_up(exchange))
    if not exchange.repeat:
        _feel(exchange, moment)
    return moment, material


async def _look_up(exchange: Exchange) -> Material:
    with exchange.trace.timing("look_up"):
        return await exchange.conversation.prompt.look_up(exchange.profile, exchange.text, exchange.without)


def _feel(exchange: Exchange, moment: Moment) -> None:
    life, user = exchange.conversation.life, exchange.conversation.user
    exchange.on_commit(lambda: _announce(exchange, life.commit(user, exchange.profile.persona, moment)))


def _express(exchange: Exchange, emotion: str) -> None:
    life, user = exchange.conversation.life, exchange.conversation.user
    if emotion != exchange.tagged:
        exchange.tagged = emotion
        exchange.on_commit(lambda: _announce(exchange, life.express(user, exchange.profile.persona, emotion)))


async def _announce(exchange: Exchange, change: Awaitable[Status]) -> None:
    exchange.conversation.publish(StatusChanged(exchange.profile.persona.id, await change))


def ask(conversation: Conversation, text: str) -> Exchange:
    return Exchange(conversation, conversation.new_message("user", text))


def say(conversation: Conversation, line: str, emotion: str = "calm") -> Exchange:
    """A fixed line that nobody asked for."""
    return Exchange(conversation, None, Moment(script=line, emotion=emotion))


def revise(
    conversation: Conversation, question: Message, text: str, answers: Sequence[Message], repeat: bool
) -> Exchange:
    """Ask an earlier question again, perhaps in other words, in place of the answers that it had."""
    revised = replace(question, text=text, heard=len(text))
    return Exchange(conversation, revised, None, [answer.id for answer in answers], question.text, repeat)


async def act(conversation: Conversation, action: str) -> Exchange:
    """A pressed button, such as feed. One that the scene forbids is a conflict, in the persona's words."""
    profile = conversation.profile()
    moment = await conversation.life.consider(conversation.user, profile.persona, "", profile.usual_language, action)
    if moment.refused:
        raise VoiceAgentError(moment.script or f"{action} is not possible now.", "conflict")
    deed = describe_action(action, profile.persona.name, profile.usual_language)
    exchange = Exchange(conversation, conversation.new_message("user", deed), moment)
    _feel(exchange, moment)
    return exchange
