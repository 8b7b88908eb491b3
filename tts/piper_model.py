"""The only module that imports `piper`, which is GPL. Everything here blocks."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
from piper import PhonemeType, PiperConfig, PiperVoice
from piper.phonemize_espeak import ESPEAK_DATA_DIR

from tts.audio import Audio
from tts.errors import VoiceError, brief
from tts.espeak_data import readable_folder
from tts.piper_graph import split
from tts.runtime import Inference, open_session

_MAX_CONFIG_BYTES = 1_000_000
# About 15 s of speech. A run's memory grows with its length.
_MAX_PHONEMES = 250
# In latent frames of about 12 ms. The first piece is small, so that it comes soon; later ones grow, since each is
# decoded with a margin on both sides. The decoder reaches less far than that margin, so the joins are exact.
_FIRST_PIECE, _LARGEST_PIECE, _MARGIN = 20, 160, 14
# The last frames of an opening sound much like what follows them, so they wait until that is known.
_HELD_BACK = 6


@dataclass(frozen=True)
class Opening:
    """The start of a clause, made while the rest is still being written."""

    ids: list[int]
    cut: int  # how many of them are said
    frames: Any  # the latent frames of those
    pieces: Iterator[Audio]

    def cut_in(self, whole: list[int]) -> int:
        """The same place in the whole clause, where the same words may be said a little differently."""
        changes = SequenceMatcher(None, self.ids, whole[: len(self.ids) + 8], autojunk=False).get_opcodes()
        _, start, _, new_start, new_end = next(change for change in changes if change[2] >= self.cut)
        return min(new_start + self.cut - start, new_end)


class PiperModel:
    def __init__(self, path: Path) -> None:
        try:
            with path.with_name(path.name + ".json").open("rb") as settings:
                config = PiperConfig.from_dict(json.loads(settings.read(_MAX_CONFIG_BYTES)))
            halves = split(path)
            session, *decoder = map(open_session, (halves.front, halves.decoder) if halves else (path,))
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise VoiceError(f"{path} is not a Piper voice that loads: {brief(error)}", "piper_failed") from error
        # Piper would fetch it unasked, on the thread that every Piper voice speaks on.
        if config.phoneme_type == "pinyin" and not (path.parent / "g2pW" / "g2pw.onnx").exists():
            raise VoiceError(f"{path} needs the g2pW folder of pronunciation data beside it.", "piper_failed")
        self._timed = bool(halves and halves.timed)
        self._decoder = decoder[0] if decoder else None
        self._voice = PiperVoice(session, config, readable_folder(ESPEAK_DATA_DIR), download_dir=path.parent)

    def sentences(self, text: str) -> list[list[int]]:
        """Phoneme ids, one list for each run of the model."""
        try:
            # Piper reads [[...]] as raw phonemes.
            found = self._voice.phonemize(re.sub(r"[\[\]]", " ", text))
            return [self._voice.phonemes_to_ids(piece) for sentence in found for piece in _bounded(sentence)]
        except Exception as error:  # Each language has its own phonemizer, with its own errors.
            raise VoiceError(f"Piper could not read the text: {brief(error)}", "piper_failed") from error

    def open(self, text: str, speed: float, speaker: int | None, run: Inference) -> Opening | None:
        """All but the last of a clause's first words. None if this model, or these words, cannot be cut."""
        found = self.sentences(text) if self._timed else []
        spaces = self._voice.config.phoneme_id_map.get(" ", [])
        cuts = [index + 1 for index, each in enumerate(found[0]) if each in spaces] if len(found) == 1 else []
        if not cuts:
            return None
        # The words are followed by themselves, unheard, or their melody would fall as at the end of a sentence.
        ids = found[0]
        frames, rest, ends = self._front([*ids[:-1], *spaces, *ids[1:]], speed, speaker, run)
        cut = int(ends[cuts[-1] - 1])
        return Opening(ids, cuts[-1], frames[..., :cut], self._pieces(frames, rest, 0, max(0, cut - _HELD_BACK), run))

    def synthesize(
        self, ids: list[int], speed: float, speaker: int | None, run: Inference, after: Opening | None = None
    ) -> Iterator[Audio]:
        """Each piece is made when it is asked for. A model that could not be split gives just one.

        `after` an opening, it goes on from there. The two are joined before the decoder, so the sound has no seam.
        """
        frames, rest, ends = self._front(ids, speed, speaker, run)
        if self._decoder is None:
            yield Audio(frames.reshape(-1), self._voice.config.sample_rate)
            return
        start = 0
        if after:
            start = max(0, after.frames.shape[-1] - _HELD_BACK)
            frames = np.concatenate([after.frames, frames[..., int(ends[after.cut_in(ids) - 1]) :]], axis=-1)
        yield from self._pieces(frames, rest, start, frames.shape[-1], run)

    def _front(self, ids: list[int], speed: float, speaker: int | None, run: Inference) -> tuple[Any, list[Any], Any]:
        """The latent frames, the decoder's other inputs, and the frame at which each id ends, if that is known."""
        config = self._voice.config
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array([config.noise_scale, config.length_scale / speed, config.noise_w_scale], np.float32),
        }
        if speaker is not None and speaker >= config.num_speakers:
            message = f"This Piper model has no speaker {speaker}; its last is {config.num_speakers - 1}."
            raise VoiceError(message, "piper_failed")
        if config.num_speakers > 1:
            inputs["sid"] = np.array([config.default_speaker_id if speaker is None else speaker], np.int64)
        frames, *rest = run.infer(self._voice.session, inputs)
        return (frames, rest[:-1], rest[-1].reshape(-1).cumsum()) if self._timed else (frames, rest, None)

    def _pieces(self, frames: Any, rest: list[Any], start: int, end: int, run: Inference) -> Iterator[Audio]:
        assert self._decoder
        names, size = [each.name for each in self._decoder.get_inputs()], _FIRST_PIECE
        while start < end:
            lead, size = min(start, _MARGIN), min(size, end - start)
            window = frames[..., start - lead : start + size + _MARGIN]
            samples = run.infer(self._decoder, dict(zip(names, [window, *rest], strict=True)))[0].reshape(-1)
            hop = len(samples) // window.shape[-1]
            yield Audio(samples[lead * hop : (lead + size) * hop], self._voice.config.sample_rate)
            start, size = start + size, min(2 * size, _LARGEST_PIECE)


def espeak_phonemes(text: str, accent: str) -> str:
    """IPA with punctuation, in Unicode's decomposed form. `accent` is espeak's name for it, such as en-us."""
    # A voice with no model. Going through it takes Piper's lock on espeak, of which a process has one.
    config = PiperConfig(0, 1, 0, accent, {}, PhonemeType.ESPEAK)
    reader = PiperVoice(None, config, readable_folder(ESPEAK_DATA_DIR))
    return " ".join("".join(sentence) for sentence in reader.phonemize(re.sub(r"[\[\]]", " ", text)))


def _bounded(phonemes: list[str]) -> list[list[str]]:
    pieces = []
    while len(phonemes) > _MAX_PHONEMES:
        # Words end in a space, and pinyin syllables in a tone digit.
        ends = [index + 1 for index, each in enumerate(phonemes[:_MAX_PHONEMES]) if each == " " or each.isdigit()]
        cut = ends[-1] if ends else _MAX_PHONEMES
        pieces.append(phonemes[:cut])
        phonemes = phonemes[cut:]
    return [*pieces, phonemes] if phonemes else pieces
