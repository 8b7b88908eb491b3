import numpy as np
from aiortc.codecs.opus import OpusDecoder
from aiortc.jitterbuffer import JitterFrame

from voice_agent.transport import audio_out
from voice_agent.transport.audio_out import FRAME, PacedTrack


async def test_silence_is_not_encoded_and_sound_after_it_starts_on_time(monkeypatch):
    monkeypatch.setattr(audio_out, "_TAIL_FRAMES", 6)
    tone = 0.5 * np.sin(np.arange(FRAME) * 2 * np.pi / 96).astype(np.float32)
    sounding = [True] * 3 + [False] * 12 + [True] * 3
    frames = iter(sounding)
    track, decoder = audio_out.OpusTrack(PacedTrack(lambda _: tone * next(frames))), OpusDecoder()

    packets = [JitterFrame(bytes(sent := await track.recv()), sent.pts) for _ in sounding]
    decoded = [decoder.decode(packet)[0].to_ndarray() for packet in packets]
    peaks = [np.abs(frame / 32768).max() for frame in decoded]

    assert [packet.timestamp for packet in packets] == list(range(0, len(sounding) * FRAME, FRAME))
    assert len({packet.data for packet in packets[8:15]}) == 1
    assert max(peaks[8:15]) < 0.002
    assert min(peaks[:3] + peaks[15:]) > 0.3
