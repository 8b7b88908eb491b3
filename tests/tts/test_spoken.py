"""What a voice is given for figures, signs, formulas, faces and markup, from the written reply on."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dialogue.test_speech_text import said
from tts.spoken import spell_out

CASES = {
    "en": {
        "Built in 1874, for 1500 people.": "Built in eighteen seventy-four, for 1500 people.",
        "The 1990s and the '80s": "The nineteen nineties and the eighties",
        "At 6:00, 9:05 a.m. or 9am-5:30pm": "At 6 o'clock, 9 oh 5 AM or 9 AM to 5 30 PM",
        "20-25 eggs, 30–40% or $20-25": "20 to 25 eggs, 30 to 40 percent or 20 to 25 dollars",
        "1/2 of it, 1 1/2 cups and ¾ tsp": "one half of it, 1 and a half cups and 3 quarters of a teaspoon",
        "I'd rate it 8/10, 24/7": "I'd rate it 8 out of 10, twenty-four seven",
        "Henry VIII and Elizabeth I ruled": "Henry the eighth and Elizabeth the first ruled",
        "World War II, Chapter IV": "World War 2, Chapter 4",
        "Henry I think needs The IV in size XL": "Henry I think needs The IV in size XL",
        "He is 5'10\" and paid 4€ for a 5m rope": "He is 5 foot 10 and paid 4 euros for a 5 meter rope",
        r"In C:\Users\bob T_T orz now": "In C: Users bob now",
        "-3℃~5℃": "minus 3 degrees Celsius to 5 degrees Celsius",
        "Call 911 or 555-0132": "Call nine one one or five five five, zero one three two",
        "100-1000 of COVID-19 in 3.11.2": "100 to 1000 of COVID-19 in 3.11.2",
        "On 2027-03-05 or 5 Nov": "On March fifth twenty twenty-seven or the fifth of November",
        "So $2x = 10$ and 10 - 3 = 7": "So 2 x equals 10 and 10 minus 3 equals 7",
        r"\frac{10}{2} or \(x^2 + \sqrt{16}\)": "10 over 2 or x squared plus the square root of 16",
        "$5-$10/month or $3.50": "5 dollars to 10 dollars per month or 3 dollars and 50 cents",
        f'Hi <span style="{"color: red; " * 30}"\n id=a>Tom</span> &amp; Jo': "Hi Tom and Jo",
        "A<!-- b > c --> <style>p { margin: 0 }</style>cat": "A cat",
        r"Oh ¯\_(ツ)_/¯ well (20°C)": "Oh well (20 degrees Celsius)",
    },
    "zh": {
        "2027年2月2日，有2000年的历史": "二零二七年二月二日， 有两千年的历史",
        "等3-5分钟买2个给第2名": "等三到五分钟买两个给第二名",
        "2020-2025年花了2200元": "二零二零年到二零二五年花了两千二百元",
        "手机13812345678": "手机幺三八，幺二三四，五六七八",
        "-3℃~5℃和30-40%": "零下三摄氏度到五摄氏度和百分之三十到四十",
        "2:02的比分3:2": "两点零二分的比分三比二",
        r"$2x = 10$和\frac{10}{2}": "二x等于十和二分之十",
        "在302房间打120": "在三零二房间打幺二零",
        "晚安啦(づ￣3￣)づ": "晚安啦",
        "好耶ヽ(✿ﾟ▽ﾟ)ノ走吧o(*￣▽￣*)ブ": "好耶 走吧",
    },
    "es": {
        "A la 1:30 o a las 6:00": "A la una y 30 o a las 6 en punto",
        "1 hora y 21 años y 200 casas": "una hora y veintiún años y doscientas casas",
        "Felipe VI y el siglo XX": "Felipe sexto y el siglo 20",
        "El 05/03/2027 a 3,50 €": "El 5 de marzo de 2027 a 3 euros con 50",
    },
    "ja": {"6:00に3〜5分と1/2と¥1,200です(＾▽＾)": "6時に3から5分と2分の1と1,200円です"},
    "de": {"Um 6:00 Uhr": "Um 6:00 Uhr"},
}


@pytest.mark.parametrize(
    ("language", "written", "spoken"), [(language, *case) for language in CASES for case in CASES[language].items()]
)
def test_it_is_said_as_people_say_it(language, written, spoken):
    assert said(list(written)) == said([written])
    assert " ".join(spell_out(clause, language) for clause in said([written])) == spoken


PIECES = [*'0129 -~:/.,%$¥^=x(){}\\<>&;年个I￣づ"\n', "\\frac", "$$", "°C", "Henry ", "2027", "<a b=", "9" * 14, "pm"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join), st.sampled_from(["en", "zh", "es", "ja"]))
def test_any_jumble_is_read_alike_however_it_arrives(written, language):
    assert said(list(written)) == said([written])
    spoken = spell_out(written, language)
    assert "\0" not in spoken and not (language == "zh" and set(spoken) & set("0123456789"))
