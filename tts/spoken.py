"""Figures and signs as people say them. The words are in `spoken.toml`, and numerals come from Unicode's CLDR.

Each step leaves plain numbers in digits for the next, and a voice reads those rightly in all but Chinese and Spanish.
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tts.clause import scripts_of
from tts.money import spell_money

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

Match = re.Match[str]

_PLAIN = str.maketrans(
    dict(zip("０１２３４５６７８９％＋＝－−／～〜", "0123456789%+=--/~~", strict=True))
    | {"℃": "°C", "℉": "°F", "²": "^2", "³": "^3", "㎡": "m^2", "½": " 1⁄2", "¼": " 1⁄4", "¾": " 3⁄4"}
    | {"⅓": " 1⁄3", "⅔": " 2⁄3"}
)
_WORTH_READING = re.compile(r"[\d=+×÷<>≤≥≠≈±π∞&/⁄^√]| [IVX]+\b|\w\.(?!$)")
_N = r"\d+(?:[.,]\d+)*"
_START = r"(?<![A-Za-z\d])(?<!\d[.,:/-])"  # of a number that is no part of a name or of a longer figure
_END = r"(?![\d]|[.,:/-]\d)"
_TERM = r"\([^()]*\)|[A-Za-z\dπ]+(?:\.\d+)?"
_TELEPHONE = re.compile(
    rf"{_START}(?:\+\d{{1,3}}(?:[ -]?\(?\d{{1,4}}\)?){{2,5}}(?<=\d{{2}})(?<=[\d ()-]{{8}})"
    r"|(?:1-)?(?:\(\d{2,4}\) ?|\d{2,4}-)\d{3,4}-\d{3,4}|\d{3}[ .]\d{3,4}[ .]\d{4}|[6-9]\d\d \d{3} (?!000)\d{3}"
    rf"|\d{{3}}-(?!\d\d[05]0)\d{{4}}|0\d{{2,3}}-\d{{4,8}}|0\d{{2,}}){_END}"
)
_MERIDIEM = r" ?([AaPp])(?:\.[Mm]\.(?= [a-z]|,)|\.?[Mm]\b)"
_CHINESE_DIGITS = str.maketrans("0123456789.", "零一二三四五六七八九点")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_LONGEST_AMOUNT = 13  # digits


def spell_out(text: str, language: str) -> str:
    """A language that `spoken.toml` lacks is left to its voice."""
    language = "zh" if language == "yue" else language
    if not _WORTH_READING.search(plain := text.translate(_PLAIN)) or language not in _tables():
        return text
    return _Speller(language).spell(plain)


@cache
def _tables() -> Mapping[str, Mapping[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _numerals(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)


def _any_of(names: Mapping[str, object]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def _inflected(amount: str, forms: str) -> str:
    return forms.split("|")[0 if amount == "1" else -1]


class _Speller:
    def __init__(self, language: str) -> None:
        self._language, self._words = language, _tables()[language]
        self._gap = "" if "CJK" in scripts_of(language) else " "
        self._unit = rf"(?:{_any_of(self._words['units'])})(?![A-Za-z\d])"

    def spell(self, text: str) -> str:
        idioms = self._words.get("idioms", {})
        text = re.sub(rf"(?<![\w/])(?:{_any_of(idioms)})(?![\w/])", lambda found: idioms[found[0]], text)
        for step in (self._dates, self._codes, self._times, self._ranges, self._money, self._years, self._units):
            text = step(text)
        text = self._numbers(self._roman(self._signs(self._fractions(text))))
        return re.sub(" +", " ", text).strip()

    def _say(self, key: str, *parts: object, **fields: object) -> str:
        return str(self._words[key].format(*parts, **fields))

    def _spelt(self, number: int, kind: str = "cardinal") -> str:
        ruleset = self._words["rulesets"][kind]
        said = _numerals(self._language).format_number(number, ruleset_names=[ruleset]).text
        return said.replace("〇", "零").replace("\xad", "")

    def _counts(self, after: str) -> bool:
        """Whether the number before this text is an amount of something."""
        return bool(re.match(rf" ?(?:%|{self._unit}|{self._words['counters']})", after))

    def _dates(self, text: str) -> str:
        months = self._words.get("months", "").split()

        def date(year: str, month: str, day: str) -> str | None:
            if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
                return None
            said = self._say("date", month=months[int(month) - 1] if months else int(month), day=int(day))
            return self._say("dated", said, year=year)

        def year_last(found: Match) -> str:
            month, day = (found[2], found[1]) if self._words.get("day_first") else (found[1], found[2])
            return date(found[3], month, day) or date(found[3], day, month) or found[0]

        text = re.sub(rf"{_START}(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_END}", lambda m: date(*m.groups()) or m[0], text)
        text = re.sub(rf"{_START}(\d\d?)[-/](\d\d?)[-/](\d{{4}}){_END}", year_last, text)
        if self._language != "en":
            return text

        def nth(day: str) -> str:
            return self._spelt(int(day), "ordinal")

        for month in (each for each in months if each[:3] in text):
            text = re.sub(rf"\b{month[:3]}t?\.?(?= \d)|(?<=\d ){month[:3]}t?\b", month, text)
        names, day = "|".join(months), r"([12]\d|3[01]|0?[1-9])"
        text = re.sub(
            rf"\b({names}) {day}(?: ?[-–] ?{day})?(?!\w|[:.,]\d)",
            lambda m: f"{m[1]} {self._say('range', nth(m[2]), nth(m[3])) if m[3] else nth(m[2])}",
            text,
        )
        return re.sub(rf"(?:\b[Tt]he )?{_START}{day} ({names})\b", lambda m: f"the {nth(m[1])} of {m[2]}", text)

    def _codes(self, text: str) -> str:
        """Telephone numbers and the like go digit by digit, with a pause between groups."""
        names = self._words["digits"].split()

        def digits(number: str) -> str:
            if re.fullmatch(r"1\d{10}", number):  # a Chinese mobile number
                number = f"{number[:3]} {number[3:7]} {number[7:]}"
            groups = (self._gap.join(names[int(each)] for each in group) for group in re.findall(r"\d+", number))
            plus = self._words["signs"]["+"] + self._gap if number[0] == "+" else ""
            return plus + (", " if self._gap else "，").join(groups)

        def unless_amount(found: Match) -> str:
            return found[0] if self._counts(found.string[found.end() :]) else found[1] + digits(found[2])

        text = re.sub(rf"{_START}\d{{3,4}}(?=房间|室|号房)", lambda found: digits(found[0]), text)
        text = _TELEPHONE.sub(lambda found: digits(found[0]), text)
        cue = rf"(?i:(?<![a-z])(?:{self._words['codes']})(?: is| es| me at| us at| me on|[是为は])?[.:： ]*)"
        text = re.sub(rf"({cue})(\d{{3,}}(?:-\d+)*){_END}", unless_amount, text)
        return re.sub(rf"(){_START}(?<![$€£¥￥])(\d{{7,}}(?<!000)|\d{{{_LONGEST_AMOUNT},}}){_END}", unless_amount, text)

    def _times(self, text: str) -> str:
        def time(found: Match) -> str:
            hour, minute, second, half = int(found[1]), int(found[2]), found[3], found[4]
            if (
                re.search(r"(?i)(?:ratio|scale|score|比[分例])[^\d,，]{0,8}$", found.string[: found.start()])
                and not half
            ):
                return found[0]
            key = "minutes" if minute > 9 else "early_minutes" if minute else "hour"
            said = str(hour) if half and not minute else self._say(key, hour=hour, minute=minute)
            if self._language == "en" and hour > 12 and not minute:
                said = f"{hour} hundred"
            elif self._language == "zh":
                said = re.sub("(?<=点)(零?)2分", r"\1二分", said)
            elif "feminine" in self._words and hour % 20 == 1:  # it counts hours
                said = said.replace(str(hour), self._spelt(hour, "feminine"), 1)
            said = self._say("seconds", said, second=int(second)) if second and int(second) else said
            return said + (f" {half.upper()}M" if half else "")

        clock = r"([01]?\d|2[0-4])[:：]([0-5]\d)(?::([0-5]\d))?"
        between = self._say("range", "", "")
        text = re.sub(r"(?i)(\d[:：]\d\d|\d ?[ap]\.?m\.?) ?[-–—~] ?(?=\d)", lambda m: m[1] + between, text)
        text = re.sub(r"(?<=\d) ?[-–—~] ?(?=\d\d?[:：]\d\d)", between, text)
        text = re.sub(rf"{_START}{clock}(?!\d)(?:{_MERIDIEM}| ?h\b|[点分](?!钟))?", time, text)
        text = re.sub(rf"(?<=\d){_MERIDIEM}", lambda m: f" {m[1].upper()}M", text)
        return re.sub(rf"{_START}(\d+)[:：](\d+){_END}", lambda m: self._say("score", m[1], m[2]), text)

    def _ranges(self, text: str) -> str:
        """And the other meanings of a dash by a number, but for subtraction."""
        sums = bool(re.search("[=×÷^]|等于", text))

        def span(found: Match) -> str:
            sign, low, unit, dash, high = found.groups("")
            if sums and dash == "-" and not unit:
                return found[0]
            if sign and high[0].isdigit():  # $20-25
                return self._say("range", low, sign + high)
            if re.fullmatch(r"(1[1-9]|20)\d\d", low) and re.match("年", found.string[found.end() :]) and not unit:
                unit = "年"
            elif not unit and found.string.startswith("%", found.end()) and self._words["percent"][0] != "{":
                return self._say("percent", self._say("range", low, high)) + "\0"
            falls = dash == "-" and not unit and low.isdigit() and high.isdigit() and 200 > int(low) >= int(high)
            return self._say("score" if falls else "range", sign + low + unit, high)

        unit = rf" ?(?:%|{self._unit})|[年月日号点時岁度元円]"
        high = rf"-?[$€£¥￥]?{_N}"
        text = re.sub(rf"{_START}([$€£¥￥])?({_N})({unit})? ?([-–—~]) ?({high}){_END}", span, text).replace("\0%", "")
        text = re.sub(r"(?<![A-Za-z\d])~ ?(?=[$€£¥]?\d)", self._say("about", ""), text)

        def negative(found: Match) -> str:
            cold = "below_zero" in self._words and re.search("°|度", found.string[found.end() : found.end() + 12])
            return self._say("below_zero" if cold else "negative", "")

        return re.sub(r"(?<![A-Za-z\d)%°-])(?<![\d)] )-(?=[$€£¥]?\d)", negative, text)

    def _money(self, text: str) -> str:
        text = re.sub(
            r"(?:(?<=\d)|(?<=\d[元円块])|(?<=[分里米字次]))/(?=[^\W\d]{2}|[^\x00-\u2e7f]|[hL]\b)",
            self._say("per", "", ""),
            text,
        )
        currencies = self._words.get("currencies")
        if not currencies:
            text = re.sub(rf"{_START}({_N}) ?([€£])(?!\d)", r"\2\1", text)
            return spell_money(text, self._language)

        def amount(sign: str, number: str, scale: str | None = None) -> str:
            split = re.fullmatch(r"(.+)[.,](\d\d)", number) if "cents" in self._words else None
            whole = split[1] if split else number
            said = whole + (scale or "") + self._gap + _inflected(whole, currencies[sign])
            return self._say("cents", said, int(split[2])) if split and int(split[2]) else said

        signs = _any_of(currencies)
        text = re.sub(rf"({signs}) ?({_N})([万億])?円?", lambda m: amount(*m.groups()), text)
        return re.sub(rf"({_N}) ?({signs})", lambda m: amount(m[2], m[1]), text)

    def _years(self, text: str) -> str:
        if self._language == "zh":
            # 2000年的历史 is a length of time.
            year = rf"{_START}(?!1000|\d\d00年(?:[前多来]|之?[久后]|以[上前]|的?[历歷]史))(1\d{{3}}|2[01]\d\d)(?= ?年)"
            return re.sub(year, lambda found: found[1].translate(_CHINESE_DIGITS), text)
        if self._language != "en":
            return text

        def year_or_amount(found: Match) -> str:
            cued = re.search(r"(?i)\b(?:in|since|year) $", found.string[: found.start()])
            after = found.string[found.end() :]
            return found[0] if self._counts(after) and not cued else self._spelt(int(found[0]), "year")

        def decade(found: Match) -> str:
            return re.sub("y$", "ie", self._spelt(int(found[1]), "year")) + "s"

        text = re.sub(rf"['’]?{_START}((?:1\d|20)\d0|[2-9]0)['’]?s\b", decade, text)
        return re.sub(rf"{_START}(?<!#)(?:1[1-9]\d\d|20\d\d|10[1-9]\d)(?!\w){_END}", year_or_amount, text)

    def _units(self, text: str) -> str:
        units = self._words["units"]
        if self._language == "en":
            text = re.sub(r"\b(\d)['’′] ?(\d\d?)(?:[\"”″]|\b)", r"\1 foot \2", text)
            before_noun = rf"(\b[Aa]n? {_N}) ?({self._unit})(?= [a-z])"
            text = re.sub(before_noun, lambda m: f"{m[1]} {_inflected('1', units[m[2]])}", text)
            part = rf"(?<!\d )\b(\d[/⁄]\d) ?({self._unit})"
            text = re.sub(part, lambda m: self._say("part_of", m[1], _inflected("1", units[m[2]])), text)
        text = re.sub(
            rf"(?<![A-Za-z\d])({_N}) ?({self._unit})", lambda m: m[1] + self._gap + _inflected(m[1], units[m[2]]), text
        )
        text = re.sub(rf"({_N}) ?%", lambda found: self._say("percent", found[1]), text)
        return re.sub(r"#(\d+)\b", lambda found: self._say("number_sign", found[1]), text)

    def _fractions(self, text: str) -> str:
        def fraction(found: Match) -> str:
            whole, above, below = found.groups()
            names = self._words.get("fractions", {}).get(below)
            if names and int(above) < int(below):
                said = f"{above} {names.split()[above != '1']}"
                said = re.sub("^1 ", "a " if whole else "one ", said) if self._language == "en" else said
            else:
                said = self._say("over", above, below)
            return self._say("mixed", whole, said) if whole else said

        if "rating" in self._words and re.search(self._words["of_ratings"], text, re.IGNORECASE):
            text = re.sub(rf"{_START}({_N})/(5|10|100){_END}", lambda m: self._say("rating", m[1], m[2]), text)
        text = re.sub(rf"{_START}(?:(\d{{1,3}}) +)?(\d{{1,9}}) ?[/⁄] ?(\d{{1,9}}){_END}", fraction, text)
        text = re.sub(rf"({_TERM})⁄({_TERM})", lambda found: self._say("over", found[1], found[2]), text)
        text = re.sub(r"(?<=[^\W\dA-Z]{2})/(?=[^\W\d]{2})", self._words["slash"], text)
        return text.replace("/", " ")

    def _signs(self, text: str) -> str:
        signs, gap = self._words["signs"], self._gap

        def power(found: Match) -> str:
            special = self._words.get("powers", {}).get(found[1])
            return str(special.format("")) if special else self._say("power", "", found[1])

        text = re.sub(r"(?<=[\w)])\^(\([^()]*\)|\d+|[a-z])", power, text).replace("√", self._say("root", gap))
        text = re.sub(r"(?<=\d) ?[x*] ?(?=\d)", "×", text)
        if re.search("[=×÷]|等于", text):
            text = re.sub(r"(?:(?<=[\d)])|(?<=\b[a-z])) ?- ?(?=[\d(]|[a-z]\b)| - ", gap + signs["-"] + gap, text)
            text = re.sub(r"(?<=\d)(?=[a-z]\b)", gap, text)
        others = _any_of({sign: word for sign, word in signs.items() if sign != "-"})
        return re.sub(rf" ?(?<![=<>-])({others})(?![=<>]) ?", lambda found: gap + signs[found[1]] + gap, text)

    def _roman(self, text: str) -> str:
        """Only after a name or a word such as "chapter", since I, IV and X are other things too."""
        if "monarchs" not in self._words:
            return text

        def numeral(found: Match) -> str:
            before, letters = found.groups()
            values = [_ROMAN[each] for each in letters]
            number = sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
            after = found.string[found.end() :]
            if letters == "I" and not re.match(rf"$|[,.;:!?)]|['’]s\b| (?:{self._words['after_name']})\b", after):
                return found[0]
            if re.search(rf"\b(?:{self._words['monarchs']})$", before):
                kind = "ordinal" if number <= self._words.get("last_ordinal", number) else "cardinal"
                return self._say("monarch", before, self._spelt(number, kind))
            last = before.split()[-1]
            titled = last[0].isupper() and len(last) > 3 and letters[1:] and "L" not in letters
            return f"{before} {number}" if titled or re.fullmatch(self._words["numbered"], last) else found[0]

        return re.sub(
            r"\b((?:[A-Z]\w+ )?\w+) (?=[IVXL])((?:XL|L?X{0,3})(?:IX|IV|V?I{0,3}))\b(?<=[IVXL])", numeral, text
        )

    def _numbers(self, text: str) -> str:
        if self._language == "zh":
            text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
            return re.sub(r"(\d+)((?:\.\d+)*)", self._chinese_number, text)
        if "feminine" not in self._words:
            return text

        def agreeing(found: Match) -> str:
            gender = "feminine" if re.match(self._words["feminine"], found.string[found.end() + 1 :]) else "masculine"
            return self._spelt(int(found[0]), gender)

        return re.sub(
            rf"{_START}(?:\d?1|[1-9]\d\d)(?= (?!(?:{self._words['no_nouns']})\b)[a-zñáéíóú]+)", agreeing, text
        )

    def _chinese_number(self, found: Match) -> str:
        whole, decimals = found.groups()
        before, after = found.string[: found.start()].rstrip(), found.string[found.end() :]
        if len(whole) > _LONGEST_AMOUNT:
            return found[0].translate(_CHINESE_DIGITS)
        counts = re.match(rf" ?(?:到\d+)?(?:{self._words['counters']})", after)
        if whole == "2" and not decimals and counts and not before.endswith(("第", "分之", "星期", "周", "初", "点")):
            return "两"
        said = self._spelt(int(whole))
        return re.sub("^二(?=[百千万亿])|(?<=[万亿])二(?=千)", "两", said) + decimals.translate(_CHINESE_DIGITS)
