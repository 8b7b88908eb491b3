"""One microphone: where it holds a voice other than our own, and its most recent sound."""

import numpy as np

from voice_agent.asr import Samples
from voice_agent.asr.buffer import AudioBuffer
from voice_agent.asr.echo import EchoDetector
from voice_agent.asr.vad import FRAME, NoiseGate, VoiceDetector


class AudioInput:
    def __init__(self, detector: VoiceDetector) -> None:
        self.echo = EchoDetector()
        self.buffer = AudioBuffer()
        self.began_to_fade = False  # a voice did, in the frame that the last samples completed
        self._detector = detector
        self._noise_gate = NoiseGate()
        self._pending = np.zeros(0, np.float32)

    def hear(self, samples: Samples) -> list[float]:
        """The probability of the user's voice in each frame that these samples complete."""
        self._pending = np.concatenate([self._pending, samples])
        probabilities, was_fading = [], self._detector.fading
        while len(self._pending) >= FRAME:
            frame, self._pending = self._pending[:FRAME], self._pending[FRAME:]
            probabilities.append(self._pass_over(frame) if self._noise_gate.holds(frame) else self._judge(frame))
            self._noise_gate.learn(probabilities[-1], self.echo.sounding)
        self.began_to_fade = self._detector.fading and not was_fading
        return probabilities

    def _pass_over(self, frame: Samples) -> float:
        self.echo.pass_over()
        self._detector.pass_over()
        self.buffer.append(frame)
        return 0.0

    def _judge(self, frame: Samples) -> float:
        echo = self.echo.is_echo(frame)
        # Neither the detector nor Whisper should hear our own words.
        frame = np.zeros_like(frame) if echo else frame
        self.buffer.append(frame)
        # Music or a sneeze may pass for a whisper, and should not pause a reply.
        (probability,) = self._detector.feed(frame, whispers=not self.echo.sounding)
        return 0.0 if echo else probability
