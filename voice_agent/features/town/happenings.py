"""What befalls the town itself: each day's weather and events."""

from datetime import timedelta

from voice_agent.features.town.state import TICK, Happening
from voice_agent.features.town.tick import Tick
from voice_agent.features.town.weather import dawned, sky_at, turned, weather_on
from voice_agent.features.town.words import both, clause
from voice_agent.features.town.world import at_clock, checksum, dice

LASTS = timedelta(minutes=90)
DAWN = 6  # the hour
_RESTS_DAYS = 18  # before an event, joy or mishap may come round again
_SETTLING = 0.06  # of the way back to where it began, that fondness goes each night


def unfold(moment: Tick) -> None:
    state, now = moment.state, moment.now
    if state.day != now.date():
        _new_day(moment)
    weather = weather_on(state.seed, now.date())
    if not now.minute and now.hour == DAWN:
        moment.record(moment.draft("weather", dawned(weather.first), 0.3, tells_when=True))
    if weather_turns(moment):
        moment.record(moment.draft("weather", turned(weather.later), 0.35))
    for each in state.happenings:
        if each.entry is None and each.time <= now:
            entry = moment.draft("event", each.what, 0.75, place=each.place, tone=each.tone, remark=each.remark)
            each.entry = moment.record(entry).id
    state.happenings = [each for each in state.happenings if now < each.time + LASTS]


def weather_turns(moment: Tick) -> bool:
    weather = weather_on(moment.state.seed, moment.now.date())
    return not moment.now.minute and moment.now.hour == weather.turns and weather.later != weather.first


def _new_day(moment: Tick) -> None:
    state, day = moment.state, moment.now.date()
    rng, state.day = dice(state.seed, day, "events"), day
    state.happened = {mark: last for mark, last in state.happened.items() if (day - last).days < _RESTS_DAYS}
    events = moment.world.layout.events
    wanted = rng.choice((1, 1, 2))
    for event in rng.sample(events, len(events)):
        start, end = at_clock(day, event.start), at_clock(day, event.end)
        time = start + rng.randrange(max(1, (end - start) // TICK)) * TICK
        suits = sky_at(state.seed, time) in (event.weather or [sky_at(state.seed, time)])
        suits &= day.month in (event.months or [day.month]) and time >= moment.now
        if wanted and suits and (mark := checksum(event.what.en)) not in state.happened:
            what, remark = clause(event.what), both(event.remark) if event.remark else None
            state.happenings.append(Happening(time, event.place, what, both(event.doing), event.tone, remark))
            state.happened[mark], wanted = day, wanted - 1
    for id, mind in state.residents.items():
        for other, fondness in mind.fondness.items():
            mind.fondness[other] = round(fondness + _SETTLING * (moment.world.first_fondness(id, other) - fondness), 4)
