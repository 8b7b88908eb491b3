import tomllib

import pytest
from pydantic import ValidationError

from tests.life.world import SHOP, SHOP_TOML
from voice_agent.persona.model import Persona
from voice_agent.persona.scenes import Hours, Scenes
from voice_agent.tomlfile import first_problem


def test_the_shopkeepers_moves():
    assert {state: set(SHOP.moves(state)) for state in SHOP.states} == {
        "open": {"closed", "restocking", "event"},
        "closed": {"open", "restocking"},
        "restocking": {"open", "closed"},
        "event": {"open", "closed"},
    }


def test_scenes_survive_being_written_out():
    assert Scenes(**SHOP.model_dump(mode="json")) == SHOP


def test_hours_may_be_written_several_ways():
    hours = Hours(**tomllib.loads('state = "a"\ndays = ["Friday-mon", "wed"]\nstart = 08:30:00\nend = "9:00"'))
    assert (hours.days, hours.start, hours.end) == (("mon", "wed", "fri", "sat", "sun"), "08:30", "09:00")


@pytest.mark.parametrize(
    ("old", "new", "field", "reason"),
    [
        ('default = "closed"', 'default = "shut"', "default", "no state named 'shut'"),
        ('default = "closed"', 'timezone = "Mars/Olympus"', "timezone", "IANA"),
        ('["open", "restocking"]', '["opne"]', "states.closed.next", "no state named 'opne'"),
        ('["open", "restocking"]', "[]", "schedule.0.state", "no allowed moves lead from closed to open"),
        ('["feed", "pet"]', '["sell"]', "states.restocking.permits", "no action named 'sell'"),
        ("refusals.play", "refusals.dance", "states.restocking.refusals.dance", "no action"),
        ('label = "Open"', 'lable = "Open"', "states.open.lable", "no such name"),
        ('"buy", "purchase"', '"?!"', "actions.buy.triggers.0", "hold a word"),
        ('state = "restocking"', 'state = "lunch"', "schedule.2.state", "no state"),
        ('"mon-sat"', '"mon-someday"', "schedule.0.days", "mon-fri"),
        ('"20:00"', '"8pm"', "schedule.0.end", "24-hour"),
        ('"10:00"', '"24:00"', "schedule.1.start", "00:00"),
    ],
)
def test_a_mistake_is_reported_at_its_field(old, new, field, reason):
    with pytest.raises(ValidationError) as raised:
        Persona(id="a", name="A", description="A.", **tomllib.loads(SHOP_TOML.replace(old, new, 1)))
    found_field, found_reason = first_problem(raised.value)
    assert found_field == f"scenes.{field}"
    assert reason in found_reason
