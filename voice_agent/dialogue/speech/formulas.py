"""LaTeX as the plain signs that `tts.spoken` reads."""

import re

# What may stand between the dollar signs of a formula. A word ends it, since "$5 each" is money.
FORMULA = re.compile(
    r"(?:\\(?:text|mathrm)\{[^{}\n]*\}?|\\[A-Za-z]*|[A-Za-z]{1,3}(?![A-Za-z])|[-\d +*/=<>^_{}().,|'%])*"
)
_SIGNS = {"times": "×", "cdot": "×", "div": "÷", "pm": "±", "approx": "≈", "pi": "π", "infty": "∞", "sqrt": "√"}
_SIGNS |= {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "circ": "°"}
_LAYOUT = {"text", "mathrm", "mathbf", "boxed", "left", "right", "quad", "displaystyle", "begin", "end"}
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_GROUP = re.compile(r"(?<!frac)(?<!\})\{([^{}]*)\}")


def plain_formula(latex: str) -> str:
    """No longer than it was. A fraction gets the fraction slash, so that it is never taken for a date."""
    text, before = latex.replace("^\\circ", "°").replace("^{\\circ}", "°"), ""
    while text != before:
        before = text
        text = _FRACTION.sub(lambda found: f"{_term(found[1])}⁄{_term(found[2])}", text)
        text = _GROUP.sub(lambda found: f" {_term(found[1])}", text) if text == before else text
    text = re.sub(r"\\([A-Za-z]+)", lambda found: "" if found[1] in _LAYOUT else _SIGNS.get(found[1], found[1]), text)
    text = re.sub(r"\\[,;!]|[{}_|\\]", " ", text).replace("*", "×")
    return re.sub(r"(?<=[\^√]) | (?=%)", "", " ".join(text.split()))


def _term(text: str) -> str:
    return f"({text})" if re.search(r"(?<=.)[-+]", text) else text.strip()
