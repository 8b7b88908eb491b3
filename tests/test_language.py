from datetime import date

import pytest

from voice_agent.nlu.dates import chinese_hour, english_date
from voice_agent.nlu.numbers import number_of

NUMBERS = {
    "1,250.5": 1250.5,
    "Twenty-first": 21,
    "a hundred and five": 105,
    "two hundred thousand": 200_000,
    "three dozen": 36,
    "十五": 15,
    "一百五": 150,
    "一百零五": 105,
    "两千五": 2500,
    "零五": 5,
    "二〇二三": 2023,
    "十打": 120,
    "两三": 3,
    "三五": 5,
    "二三十": 30,
    "十七八": 18,
}


@pytest.mark.parametrize(("said", "value"), NUMBERS.items())
def test_numbers_as_they_are_said(said, value):
    assert number_of(said) == value


def test_dates_and_hours_as_they_are_said():
    endings = [english_date(date(2026, 3, day)).split()[-1] for day in (1, 2, 3, 4, 11, 13, 21, 22, 31)]
    assert endings == ["1st", "2nd", "3rd", "4th", "11th", "13th", "21st", "22nd", "31st"]
    assert [chinese_hour(hour) for hour in (0, 2, 12, 14, 23)] == [
        "凌晨零点",
        "凌晨两点",
        "中午12点",
        "下午两点",
        "晚上11点",
    ]
