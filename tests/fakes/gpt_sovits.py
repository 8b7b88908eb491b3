"""GPT-SoVITS's three kinds of server as they behave on the wire, with tones for speech."""

import asyncio
import io
import re
import wave
import zlib
from pathlib import Path

import av
import numpy as np

from tests.fakes.speech_server import FakeHttpServer, now, tone, wav_header

STOCK_WEIGHTS = ("stock.ckpt", "stock.pth")
_RATES = {"v3": 24_000, "v4": 48_000}
_V1_LANGUAGES = ["auto", "en", "zh", "ja", "all_zh", "all_ja"]
_LANGUAGES = [*_V1_LANGUAGES, "auto_yue", "yue", "ko", "all_yue", "all_ko"]
_SPLITS = {"cut0": "", "cut1": "", "cut2": "", "cut3": "。", "cut4": ".", "cut5": ",.;?!、，。？！；：…"}
_LEADING_SILENCE = 0.06
_CHUNK_SECONDS = 0.64


def pitch_of(reference, weights=STOCK_WEIGHTS):
    """The hertz at which a reference path and a pair of weights speak."""
    return 400.0 + 10 * (zlib.crc32(repr((str(reference), tuple(weights))).encode()) % 200)


def speech_seconds(text):
    return 0.22 * len(re.findall(r"[\u3040-\ud7af]", text)) + 0.3 * len(re.findall(r"[A-Za-z']+|\d", text))


def encoded(samples, rate, container, codec, layout="mono"):
    """16-bit samples, interleaved if stereo, as a whole file."""
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, 48_000 if codec == "libopus" else rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", layout)
        frame.sample_rate = rate
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            output.mux(packet)
    return file.getvalue()


class FakeGptSovits(FakeHttpServer):
    """`api` is current, tagged or legacy, and `factor` the time taken for each second of speech.

    References are read from this machine's disk, or with `mounts` only from {server's folder: ours}; `files` adds
    {path: seconds}. Weights whose path has "missing" in it do not load.

    `fault` applies to every synthesis, and `faults` to the next few in turn:
    - inference, inference_midway: as when out of memory, before any audio or after some
    - unspeakable: the phonemizer finds nothing. silence: a proper answer of zeros
    - abort, abort_midway: the connection drops. stall, stall_midway: nothing more comes
    - error: a plain-text 500. garbage: a 200 that is not audio

    `oldest` is a tag of 2024 or early 2025. `media` (wav, int32, ogg or aac) stands for the legacy server's flags.
    """

    def __init__(self, api="current", *, model="v2", factor=0.0, level=0.3, mounts=None, files=None, **options):
        super().__init__()
        self.api, self.model, self.factor, self.level = api, model, factor, level
        self.mounts, self.files = mounts, files or {}
        self.fault = options.pop("fault", None)
        self.faults = list(options.pop("faults", ()))
        self.oldest = options.pop("oldest", False)
        self.media = options.pop("media", "wav")
        self.locale = options.pop("locale", "en")
        self.schema = options.pop("schema", True)
        self.default_reference = options.pop("default_reference", None)
        self.load_seconds = options.pop("load_seconds", 0.0)
        self.read_size = options.pop("read_size", self.read_size)
        assert not options, options
        self.weights = list(STOCK_WEIGHTS)
        self.remembered = list(STOCK_WEIGHTS)
        self.has_models = True
        self.reloads = self.overlaps = 0
        self.syntheses = []
        self._working = 0
        self._cached = None
        self._event_loop = asyncio.Lock()

    @property
    def rate(self):
        return _RATES.get(self.model, 32_000)

    @property
    def texts(self):
        return [request.body["text"] for request in self.syntheses]

    @property
    def switches(self):
        return [request for request in self.requests if request.path.startswith("/set_")]

    async def answer(self, request, reply):
        # Unstreamed synthesis and loading weights block the real server's event loop.
        async with self._event_loop:
            pass
        legacy = self.api == "legacy"
        if request.path == "/control":
            self._server.close()
        elif request.path == "/openapi.json" and self.schema:
            fields = {"text": {}, **({"min_chunk_length": {}} if self.api == "current" else {})}
            paths = ["/", "/change_refer", "/set_model"] if legacy else ["/tts", "/set_gpt_weights"]
            schemas = {} if legacy else {"TTS_Request": {"properties": fields}}
            reply.whole(200, {"paths": {path: {} for path in paths}, "components": {"schemas": schemas}})
        elif request.path in (["/set_model"] if legacy else ["/set_gpt_weights", "/set_sovits_weights"]):
            await self._set_weights(request, reply)
        elif request.path == ("/" if legacy else "/tts"):
            if refusal := self._validate_legacy(request.body) if legacy else self._validate(request.body):
                return reply.whole(*refusal)
            self.syntheses.append(request)
            self.overlaps += self._working > 0
            self._working += 1
            try:
                await self._synthesize(request, reply, self.faults.pop(0) if self.faults else self.fault)
            finally:
                self._working -= 1
        else:
            reply.whole(404, {"detail": "Not Found"})
        return None

    async def _set_weights(self, request, reply):
        body = request.body
        if self.api == "legacy":
            wanted = {0: body.get("gpt_model_path"), 1: body.get("sovits_model_path")}
        else:
            wanted = {int("sovits" in request.path): body.get("weights_path")}
        self.overlaps += self._working > 0
        async with self._event_loop:
            await asyncio.sleep(self.load_seconds)
        for index, path in wanted.items():
            self.remembered[index] = path
            if not path or "missing" in path:
                cause = f"[Errno 2] No such file or directory: '{path}'"
                if self.api == "legacy":
                    return reply.whole(400, {"code": 400, "message": cause})
                return reply.whole(400, {"message": "change weight failed", "Exception": cause})
            self.weights[index] = path
        self.has_models = self.has_models or self.weights == self.remembered
        return reply.whole(200, {"code": 0, "message": "Success"} if self.api == "legacy" else {"message": "success"})

    def _validate(self, body):
        mode = body.get("streaming_mode", False)
        for name, value in body.items():
            if value is None or (name == "streaming_mode" and self.api == "tagged" and mode not in (0, 1)):
                return 422, {"detail": [{"type": "bool_parsing", "loc": ["body", name]}]}
        languages = _V1_LANGUAGES if self.model == "v1" else _LANGUAGES
        for name in ("ref_audio_path", "text", "text_lang", "prompt_lang"):
            if not body.get(name):
                return 400, {"message": f"{name} is required"}
            if name.endswith("_lang") and body[name].lower() not in languages:
                return 400, {"message": f"{name}: {body[name]} is not supported in version {self.model}"}
        if body.get("media_type", "wav") not in ("wav", "raw", "ogg", "aac"):
            return 400, {"message": f"media_type: {body['media_type']} is not supported"}
        if body.get("text_split_method", "cut5") not in _SPLITS:
            return 400, {"message": f"text_split_method:{body['text_split_method']} is not supported"}
        if mode not in (0, 1, 2, 3):
            return 400, {"message": "the value of streaming_mode must be 0, 1, 2, 3(int) or true/false(bool)"}
        return None

    def _validate_legacy(self, body):
        if "text" not in body:
            return 500, b"Internal Server Error", "text/plain"
        if not self._legacy_reference(body):
            return 400, {"code": 400, "message": "未指定参考音频且接口无预设"}
        return None

    def _legacy_reference(self, body):
        given = all(body.get(name) for name in ("refer_wav_path", "prompt_text", "prompt_language"))
        return body["refer_wav_path"] if given else self.default_reference

    async def _synthesize(self, request, reply, fault):
        request.weights = tuple(self.weights)
        if fault == "error":
            reply.whole(500, b"Internal Server Error", "text/plain")
        elif fault == "garbage":
            reply.whole(200, b"<html>Welcome to nginx</html>", "text/html")
        elif self.api == "legacy":
            await self._legacy(request, reply, fault)
        elif request.body.get("streaming_mode"):
            await self._streamed(request, reply, fault)
        else:
            async with self._event_loop:
                await self._unstreamed(request, reply, fault)

    async def _unstreamed(self, request, reply, fault):
        body = request.body
        if body.get("batch_size", 1) < 1:
            await asyncio.Event().wait()
        if (cause := self._setup(body)) is not None:
            return reply.whole(400, {"message": "tts failed", "Exception": cause})
        if fault in ("abort", "abort_midway"):
            return None
        chunks = [] if fault in ("inference", "inference_midway", "unspeakable") else self._chunks(body, fault)
        data = b"".join([await self._compute(chunk) for chunk in chunks])
        rate = self.rate if data or self.oldest else 16_000
        data = data or bytes(2 * rate)
        return reply.whole(200, wav_header(rate, len(data)) + data, "audio/wav")

    async def _streamed(self, request, reply, fault):
        reply.begin("audio/wav")
        if self._setup(request.body) is not None:
            return
        header = wav_header(32_000 if self.oldest else self.rate)
        chunks = [] if fault == "unspeakable" else self._chunks(request.body, fault)
        for index, chunk in enumerate(chunks):
            due = fault if fault and index == fault.endswith("_midway") else ""
            if due.startswith("inference"):
                reply.send((header if self.oldest else header and wav_header(16_000)) + bytes(32_000))
                await self._reload(request)
                return
            if due.startswith("stall"):
                await request.gone.wait()
            if due.startswith("abort") or request.hung_up:
                return
            reply.send(header + await self._compute(chunk))
            request.first_audio = request.first_audio or now()
            header = b""
        reply.end()

    async def _reload(self, request):
        # The real server reloads only when it next asks its generator for a chunk, which it does if still connected.
        await asyncio.sleep(0.02)
        if not request.hung_up:
            await asyncio.sleep(self.load_seconds)
            self.reloads += 1
            self.has_models = not any("missing" in path for path in self.remembered)

    async def _legacy(self, request, reply, fault):
        body, streams = request.body, self.media in ("ogg", "aac")
        reply.begin(f"audio/{self.media if streams else 'wav'}")
        reference = self._legacy_reference(body)
        known = str(body.get("text_language")).lower() in _LANGUAGES
        if fault and fault.startswith("stall"):
            await request.gone.wait()
        if not known or self._seconds(reference) is None or fault not in (None, "silence", "unspeakable"):
            return
        settings = {"text": body["text"], "ref_audio_path": reference, "text_split_method": "cut0"}
        chunks = (
            [] if fault == "unspeakable" else self._chunks({**settings, "speed_factor": body.get("speed", 1)}, fault)
        )
        data = b""
        for chunk in chunks:
            if streams and request.hung_up:
                return
            data += await self._compute(chunk)
            if streams:
                codec = ("ogg", "libopus") if self.media == "ogg" else ("adts", "aac")
                reply.send(encoded(chunk[0], self.rate, *codec))
                request.first_audio = request.first_audio or now()
        if not streams:
            wide = self.media == "int32"
            data = (np.frombuffer(data, "<i2").astype("<i4") << 16).tobytes() if wide else data
            reply.send(wav_header(self.rate, len(data), 32 if wide else 16) + data)
            request.first_audio = now()
        reply.end()

    def _setup(self, body):
        """The exception's text, if the request fails before inference."""
        path, english = body["ref_audio_path"], self.locale == "en"
        if not self.has_models:
            return "'NoneType' object has no attribute 'model'"
        if self.model in _RATES and not body.get("prompt_text"):
            return "prompt_text cannot be empty when using SoVITS_V3"
        if path != self._cached:
            if (seconds := self._seconds(path)) is None:
                return f"{path} not exists"
            if not 3 <= seconds <= 10:
                outside = "Reference audio is outside the 3-10 second range, please choose another one!"
                return outside if english else "参考音频在3~10秒范围外，请更换！"
            self._cached = path
        if body.get("prompt_text") and not body["prompt_text"].strip("\n"):
            return "string index out of range"
        if body["text"] in (" ", "..."):
            return "Please enter valid text." if english else "请输入有效文本"
        return None if (body["text_lang"] + body["prompt_lang"]).islower() else ""

    def _seconds(self, path):
        if path in self.files:
            return self.files[path]
        for there, here in ({"": ""} if self.mounts is None else self.mounts).items():
            local = Path(str(here) + path.removeprefix(there))
            if path.startswith(there) and local.is_file():
                with wave.open(str(local)) as reader:
                    return reader.getnframes() / reader.getframerate()
        return None

    def _chunks(self, body, fault):
        """Each chunk's samples, and the seconds of speech in it."""
        marks = _SPLITS[body.get("text_split_method", "cut5")]
        fragments = re.split(f"\n|(?<=[{re.escape(marks)}])" if marks else "\n", body["text"])
        interval = max(body.get("fragment_interval", 0.3), 0.01 * (self.api == "tagged"))
        within = body.get("streaming_mode") in (2, 3) and self.model not in _RATES
        pitch, level = pitch_of(body["ref_audio_path"], self.weights), self.level * (fault != "silence")
        chunks = []
        for seconds in filter(None, map(speech_seconds, fragments)):
            speech = tone(seconds / body.get("speed_factor", 1), self.rate, pitch, level)
            step = round(_CHUNK_SECONDS * self.rate) if within else len(speech)
            for start in range(0, len(speech), step):
                piece = speech[start : start + step]
                before = round(_LEADING_SILENCE * self.rate) * (start == 0)
                # Sized from the checkpoint's nominal rate, whatever the model's own.
                after = round(interval * 32_000) * (start + step >= len(speech))
                chunks.append((np.pad(piece, (before, after)), len(piece) / self.rate))
        return chunks

    async def _compute(self, chunk):
        await asyncio.sleep(chunk[1] * self.factor)
        return chunk[0].tobytes()
