"""A GPT-SoVITS voice pack, laid out as they are shared."""

from tests.fakes.speech_server import tone
from tests.tts.listening import floats
from tts.audio import Audio

LINES = {
    "reference": "今天的天气还不错，出去走走吧。",
    "happy": "太好了，我们终于赢了！",
    "sad": "他已经很久没有回来了。",
}


def sound(seconds=4, hertz=220):
    return Audio(floats(tone(seconds, 16_000, hertz)), 16_000).wav()


def pack_contents():
    return {
        "小雪-e5.ckpt": b"early",
        "小雪-e15.ckpt": b"the gpt weights",
        "小雪_e8_s248.pth": b"the sovits weights",
        f"参考音频/【开心】{LINES['happy']}.wav": sound(hertz=300),
        f"参考音频/【中立_neutral】{LINES['reference']}.wav": sound(9.9),
        "参考音频/【恐惧】别过来，我真的很害怕！.wav": sound(hertz=350),
        f"参考音频/难过-{LINES['sad']}.WAV": sound(hertz=180),
        "使用说明.txt": "禁止商用".encode("gbk"),
    }


def write_pack(folder, contents=None):
    for name, data in (pack_contents() if contents is None else contents).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
