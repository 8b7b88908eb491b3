"""A GPT-SoVITS voice as people share them: a .ckpt, a .pth and reference clips. The weights are only copied."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from tts.clause import speakable
from tts.clips import Clip, prepare_clip
from tts.errors import VoiceError, brief
from tts.gpt_sovits.request import SPOKEN
from tts.voice import MAX_CLIP_BYTES
from voice_agent.files import read_head, read_text
from voice_agent.voices.clip_names import emotion_in, read_name
from voice_agent.voices.drafts import VoiceDraft, gpt_sovits_draft, sample_settings
from voice_agent.voices.pack_files import SOUNDS, pack_files
from voice_agent.voices.voicefile import language_code, transcript_language

# The stock models, and what training leaves behind.
_NOT_A_VOICE = re.compile(r"s1bert|s1v\d|s2[GD]|[GD]_\d|epoch=|pretrained", re.IGNORECASE)
# As in Mia-e15.ckpt and Mia_e8_s248.pth.
_EPOCH = re.compile(r"[-_]e(\d+)(?:_s\d+)?(?:_l\d+)?", re.IGNORECASE)
_MAX_LIST_BYTES = 10_000_000
# Of the clips for one emotion. A pack may hold thousands.
_MOST_TRIED = 20

Files = Mapping[PurePosixPath, Path]
# Gives a clip's transcript, in a language or in whichever it hears.
Transcribe = Callable[[Clip, str | None], Awaitable[str]]


@dataclass(frozen=True)
class PackClip:
    name: str
    path: Path
    emotion: str | None
    transcript: str | None
    language: str | None


@dataclass(frozen=True)
class PackReading:
    """`transcripts` has the one for the usual clip under "reference", and the others under their emotions."""

    draft: VoiceDraft
    transcripts: Mapping[str, str]
    notes: Sequence[str]


async def read_pack(
    source: Path, scratch: Path, transcribe: Transcribe, name: str, url: str | Sequence[str], **options: Any
) -> PackReading:
    """The draft names files in `scratch`. With no `name`, it takes that of the weights. See `gpt_sovits_draft`."""
    files = await asyncio.to_thread(pack_files, source, scratch)
    # Weights that the user names are on the server already.
    weights = {} if options.get("gpt_weights") or options.get("sovits_weights") else _weights(files)
    clips = await asyncio.to_thread(_clips, files)
    given = options.pop("language", None)
    notes: list[str] = []

    async def first_usable(candidates: Sequence[PackClip]) -> tuple[PackClip, Clip]:
        found, clip = await asyncio.to_thread(_first_usable, candidates)
        if clip.cut or not found.transcript:
            found = replace(found, transcript=await transcribe(clip, found.language or given))
            if not speakable(found.transcript or ""):
                raise VoiceError(f"No words were heard in {found.name}. Name it after its words.", "transcript_missing")
            notes.append(f"Whisper wrote the transcript of {found.name}, so check it.")
        return replace(found, language=found.language or given or transcript_language(found.transcript or "")), clip

    wanted = language_code(given or "")
    order = {"calm": 0, None: 1}
    clips.sort(key=lambda each: (bool(wanted) and _language(each) != wanted, order.get(each.emotion, 2)))
    usual, clip = await first_usable(clips)
    chosen = {"reference": (usual, clip)}
    for emotion in dict.fromkeys(each.emotion for each in clips):
        if emotion and emotion not in ("calm", "other"):
            alike = [each for each in clips if each.emotion == emotion]
            try:
                chosen[emotion] = await first_usable(sorted(alike, key=lambda each: _language(each) != usual.language))
            except VoiceError as error:
                notes.append(f"There is no clip for {emotion}. {error}")
    name = name or next((_voice_name(each) for each in weights.values()), "")
    options |= {key: f"{key.removesuffix('_weights')}{path.suffix.lower()}" for key, path in weights.items()}
    draft = gpt_sovits_draft(name, url, clip, usual.transcript or "", usual.language, **options)
    samples = {key: sample_settings(clip, each.transcript or "", each.language) for key, (each, clip) in chosen.items()}
    del samples["reference"]
    contents: dict[str, bytes | Path] = {clip.filename: clip.wav for _, clip in chosen.values()}
    contents |= {options[key]: files[path] for key, path in weights.items()}
    draft = VoiceDraft({**draft.settings, **({"emotions": samples} if samples else {})}, contents)
    return PackReading(draft, {key: each.transcript or "" for key, (each, _) in chosen.items()}, notes)


def _weights(files: Files) -> dict[str, PurePosixPath]:
    """Those of the last epoch. A pack of clips alone has none."""
    found = {}
    for key, suffix in (("gpt_weights", ".ckpt"), ("sovits_weights", ".pth")):
        names = [name for name in files if name.suffix.lower() == suffix]
        names = [name for name in names if not _NOT_A_VOICE.match(name.name)] or names
        if len({(name.parent, _voice_name(name)) for name in names}) > 1:
            listed = brief(", ".join(map(str, names)))
            raise VoiceError(f"The pack holds several voices: {listed}. Unpack it, and give one's folder.", "bad_file")
        if names:
            found[key] = max(names, key=lambda name: int(epoch[1]) if (epoch := _EPOCH.search(name.stem)) else 0)
    if len(found) == 1:
        (only,) = found.values()
        lacking = ".pth" if "gpt_weights" in found else ".ckpt"
        raise VoiceError(f"The pack has {brief(only.name)}, but not the {lacking} file that goes with it.", "bad_file")
    return found


def _voice_name(weights: PurePosixPath) -> str:
    return _EPOCH.sub("", weights.stem)[:80]


def _clips(files: Files) -> list[PackClip]:
    """Those with a transcript come first. It is from a .list file, else a text file beside the clip, else its name."""
    listed = {}
    beside = {name.with_suffix(""): path for name, path in files.items() if name.suffix.lower() in (".lab", ".txt")}
    for name, path in files.items():
        if name.suffix.lower() == ".list":
            for line in read_text(path, _MAX_LIST_BYTES).splitlines():
                # The path is that on the trainer's computer: path|speaker|language|text.
                if len(parts := [part.strip() for part in line.split("|", 3)]) == 4:
                    written = PurePosixPath(parts[0].strip('"').replace("\\", "/").casefold())
                    listed[written.parent.name, written.stem] = listed["", written.stem] = parts[1:]
    clips = []
    for name, path in files.items():
        if name.suffix.lower() in SOUNDS:
            named, stem = read_name(name), name.stem.casefold()
            row = listed.get((name.parent.name.casefold(), stem)) or listed.get(("", stem))
            speaker, language, text = row or ("", "", "")
            if not text and (sidecar := beside.get(name.with_suffix(""))):
                text = " ".join(read_text(sidecar).split())
            code = language_code(language) if language_code(language) in SPOKEN else None
            emotion = named.emotion or emotion_in(speaker)
            clips.append(PackClip(brief(name.name, 80), path, emotion, text or named.transcript, code))
    if not clips:
        raise VoiceError("The pack has no reference clip. Put a recording of 3 to 10 seconds in it.", "bad_file")
    return sorted(clips, key=lambda clip: not clip.transcript)


def _language(clip: PackClip) -> str | None:
    return clip.language or (transcript_language(clip.transcript) if clip.transcript else None)


def _first_usable(candidates: Sequence[PackClip]) -> tuple[PackClip, Clip]:
    """One that need not be cut, for preference, since its transcript then holds."""
    cut, failures = [], []
    for candidate in candidates[:_MOST_TRIED]:
        try:
            clip = prepare_clip(read_head(candidate.path, MAX_CLIP_BYTES), keep_whole=True)
        except VoiceError as error:
            failures.append(VoiceError(f"{candidate.name}: {error}", error.code))
            continue
        if not clip.cut:
            return candidate, clip
        cut.append((candidate, clip))
    if not cut:
        raise failures[0]
    return cut[0]
