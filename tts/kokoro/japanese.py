"""Japanese to Kokoro's symbols, from OpenJTalk's reading of each word. It needs the `japanese` extra."""

import re
import unicodedata

import pyopenjtalk

_PHONES = dict(
    pair.split("=")
    for pair in "u=ɯ U=ɯ I=i A=a E=e O=o g=ɡ z=ʣ j=ʥ sh=ɕ ch=ʨ ts=ʦ f=ɸ y=j r=ɾ w=β N=ɴ cl=ʔ ny=ɲ hy=ç ky=kʲ gy=ɡʲ "  # noqa: SIM905
    "by=bʲ py=pʲ my=mʲ ry=ɾʲ ty=tʲ dy=dʲ fy=ɸʲ kw=kᵝ gw=ɡᵝ pau= sil= sp= unk=".split()
)
# How a sound changes beside its neighbours, in order.
_CHANGES = (
    ("ni", "ɲi"),
    ("hi", "çi"),
    ("([kɡbpmɾtdɸv])i", r"\1ʲi"),
    ("ʣɯ", "zɯ"),
    ("([szʦɕʥʨɲçʲ])ɯ", r"\1ɨ"),
    ("([aieo])\\1|([ɯɨ])ɯ", r"\1\2ː"),
    ("ɴ(?=[mpb])", "m"),
    ("ɴ(?=[kɡ])", "ŋ"),
    ("ɴ(?=[ɲʨʥ])", "ɲ"),
    ("ɴ(?=[ntdɾz])", "n"),
)


def japanese(text: str) -> str:
    said = ""
    for word in pyopenjtalk.g2p_mapping(text):
        sound = "".join(_PHONES.get(phone, phone) for phone in word["phonemes"])
        for pattern, change in _CHANGES:
            sound = re.sub(pattern, change, sound)
        mark = re.sub(r"[^,.!?;:…“”]", "", unicodedata.normalize("NFKC", word["surface"]).replace("...", "…"))
        # An ending belongs to its verb, and a doubled consonant to the sound after it.
        joined = word["pos"] == "助動詞" or said.endswith("ʔ")
        said += ("" if joined else " ") + (sound or mark)
    return said
