"""Rewrites amounts of money the way they are said: espeak reads $3.50 as "dollar three point five zero"."""

import re

_ENGLISH = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "¥": ("yen", "yen", "", ""),
    "￥": ("yuan", "yuan", "", ""),
}
_CHINESE = {"$": "美元", "€": "欧元", "£": "英镑", "¥": "元", "￥": "元"}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_AMOUNT = r"(?:US(?=\$))?([$€£¥￥]) ?(\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.(\d+))?"
_IN_ENGLISH = re.compile(_AMOUNT + r"(?: (thousand|million|billion|trillion)\b|(k|m|bn?)\b)?", re.IGNORECASE)
_IN_CHINESE = re.compile(_AMOUNT + r"([百千万亿]*)(?:[美欧]?元|英镑)?")


def spell_money(text: str, language: str) -> str:
    if language == "en":
        return _IN_ENGLISH.sub(_english, text)
    if language == "zh":
        return _IN_CHINESE.sub(_chinese, text)
    return text


def _english(match: re.Match[str]) -> str:
    sign, whole, fraction, scale, abbreviation = match.groups("")
    one, many, small_one, small_many = _ENGLISH[sign]
    whole = whole or "0"
    number = f"{whole}.{fraction}" if fraction else whole
    if scale or abbreviation:
        return f"{number} {scale or _SCALES[abbreviation.lower()]} {many}"
    if len(fraction) > 2 or (fraction and not small_one):
        return f"{number} {many}"
    units = f"{whole} {one if whole == '1' else many}"
    cents = int(fraction.ljust(2, "0"))
    if not cents:
        return units
    change = f"{cents} {small_one if cents == 1 else small_many}"
    return change if whole == "0" else f"{units} and {change}"


def _chinese(match: re.Match[str]) -> str:
    sign, whole, fraction, scale = match.groups("")
    number = f"{whole.replace(',', '') or 0}.{fraction.rstrip('0')}".rstrip(".")
    return f"{number}{scale}{_CHINESE[sign]}"
