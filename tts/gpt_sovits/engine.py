"""Speaks a GPT-SoVITS voice on whichever of its servers is best placed."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path

from tts.audio import Audio
from tts.clause import (
    MAX_CLAUSE_CHARACTERS,
    Clause,
    guess_language,
    only_scripts,
    sample_sentence,
    scripts_in,
    scripts_of,
    speakable,
)
from tts.errors import VoiceError
from tts.gpt_sovits.references import WriteFile, reference_for
from tts.gpt_sovits.request import SPEEDS, SPOKEN, SynthesisRequest, Weights
from tts.gpt_sovits.server import Server
from tts.gpt_sovits.turns import Priority
from tts.network import server_key
from tts.outages import QUICK_SECONDS, Outages
from tts.pacing import FAST_FACTOR, SHORTEST_CLAUSE, Pacing, head_start, held_back, pacing_for
from tts.spoken import spell_out
from tts.voice import GptSovitsVoice

# A server that spoke this voice so recently needs no warming.
_WARM_SECONDS = 120.0
# Servers within this ratio of the fastest take turns.
_COMPARABLE = 1.5


class Servers:
    """Every server in use, shared by all voices and calls."""

    def __init__(self, shared: Path, write_file: WriteFile) -> None:
        self.write_file = write_file
        self._shared = shared
        self._servers: dict[str, Server] = {}

    def get(self, url: str) -> Server:
        key = server_key(url)
        if key not in self._servers:
            self._servers[key] = Server(url, self._shared)
        return self._servers[key]

    async def close(self) -> None:
        for server in self._servers.values():
            await server.close()


def text_language(clause: Clause, voice: GptSovitsVoice) -> str:
    """`en` reads everything as English, while the other codes allow English within their own language."""
    hint = voice.text_language or ("yue" if voice.language == "yue" else None)
    if not scripts_in(clause.text):
        return hint or clause.language
    language = guess_language(clause.text, hint if hint in ("ja", "yue") else clause.language)
    return language if language in SPOKEN else clause.language


@dataclass(frozen=True)
class GptSovitsSynthesizer:
    pool: Servers
    outages: Outages
    voice: GptSovitsVoice

    @property
    def pacing(self) -> Pacing:
        servers = [server for server in self._servers() if self._key(server) not in self.outages] or self._servers()
        best = min(servers, key=_factor)
        spare = sum(server.speed is not None for server in servers) > 1
        return pacing_for(best.speed, streams=best.streams_within_phrases, spare_server=spare)

    def reads(self, clause: Clause) -> bool:
        return clause.language in SPOKEN

    async def warm(self) -> None:
        """Raises only if every server fails."""
        language = self.voice.text_language or self.voice.language
        request = await self._request(Clause(sample_sentence(language), language))
        results = await asyncio.gather(*(self._warm(server, request) for server in self._servers()))
        if all(results) and results[0]:
            raise results[0]

    async def stream(self, clause: Clause, *, patient: bool) -> AsyncGenerator[Audio, None]:
        request = await self._request(clause)
        priority = Priority.FIRST_CLAUSE if clause.first else Priority.CLAUSE
        untried = self._servers()
        failures: list[VoiceError] = []
        # Sampling is random, so a very short text that came back silent is worth a second try.
        retry = request.seconds < SHORTEST_CLAUSE
        while untried:
            server = _choose(untried, request)
            untried.remove(server)
            if not patient and (outage := self.outages.check(self._key(server))):
                failures.append(outage)
                continue
            began, heard = _now(), False
            lead = 0.0 if patient else head_start(server.speed, request.seconds)
            try:
                async with aclosing(held_back(server.stream(request, priority, patient=patient), lead)) as stream:
                    async for audio in stream:
                        heard = True
                        yield audio
            except VoiceError as error:
                if retry and error.code in ("silent_audio", "empty_audio") and not server.turns.load:
                    retry = False
                    untried.append(server)
                    continue
                if not patient:
                    self._failed(server, request, error, began)
                if heard:
                    raise
                failures.append(error)
            else:
                self.outages.end(self._key(server))
                return
        # A server that answered has more to say than one that is switched off.
        raise min(failures, key=lambda error: error.code == "server_unreachable")

    def _servers(self) -> list[Server]:
        return list(dict.fromkeys(map(self.pool.get, self.voice.urls)))

    def _key(self, server: Server) -> tuple[str, str]:
        """An edited voice starts with a clean record."""
        return server.url, repr(self.voice)

    async def _request(self, clause: Clause) -> SynthesisRequest:
        voice = self.voice
        language = text_language(clause, voice)
        text = only_scripts(spell_out(clause.text, language), scripts_of(language) | {"LATIN"})
        if not speakable(text):
            raise VoiceError("GPT-SoVITS cannot speak this language.", "no_voice")
        sample = voice.emotions.get((clause.emotion or "").casefold(), voice.reference)
        reference = await asyncio.to_thread(reference_for, sample, voice.path_map, self.pool.write_file)
        weights = (
            Weights(voice.gpt_weights, voice.sovits_weights) if voice.gpt_weights and voice.sovits_weights else None
        )
        speed = round(min(SPEEDS[1], max(SPEEDS[0], voice.speed * clause.pace)), 2)
        return SynthesisRequest(text[:MAX_CLAUSE_CHARACTERS], language, reference, weights, speed, voice.sampling)

    async def _warm(self, server: Server, request: SynthesisRequest) -> VoiceError | None:
        began = _now()
        if (
            server.cached == request.reference
            and server.weights.suit(request.weights)
            and began - server.last_used < _WARM_SECONDS
        ):
            return None
        try:
            await _rehearse(server, request)
            # A first request also loads dictionaries and the reference. If it was slow, time a second.
            if _factor(server) > FAST_FACTOR and not server.turns.load:
                server.speed = None
                await _rehearse(server, request)
        except VoiceError as error:
            self._failed(server, request, error, began)
            return error
        self.outages.end(self._key(server))
        return None

    def _failed(self, server: Server, request: SynthesisRequest, error: VoiceError, began: float) -> None:
        # The server is still occupied if it is reloading its models.
        if _now() - began > QUICK_SECONDS or server.turns.load:
            probe = replace(request, text=sample_sentence(request.language))
            self.outages.begin(self._key(server), error, lambda: _rehearse(server, probe, patient=False))


async def _rehearse(server: Server, request: SynthesisRequest, *, patient: bool = True) -> None:
    async for _ in server.stream(request, Priority.WARM_UP, patient=patient):
        pass


def _choose(servers: list[Server], request: SynthesisRequest) -> Server:
    """The least busy, counting a change of weights as two requests; then not a much slower one; then in turn."""
    fastest = min(map(_factor, servers))

    def cost(server: Server) -> tuple[int, bool, float]:
        load = server.turns.load + 2 * (not server.weights.suit(request.weights))
        slower = server.speed is not None and server.speed.factor > max(FAST_FACTOR, fastest * _COMPARABLE)
        return load, slower, server.last_used

    return min(servers, key=cost)


def _factor(server: Server) -> float:
    return server.speed.factor if server.speed else float("inf")


def _now() -> float:
    return asyncio.get_running_loop().time()
