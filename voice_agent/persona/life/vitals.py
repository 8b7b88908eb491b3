"""How health, energy, hunger and happiness change with time.

Levels are counted in whole ticks and time in whole seconds, so one long step and many short ones give exactly the
same answer. A tick a second is 0.05 points a minute.
"""

from dataclasses import replace

from voice_agent.storage.life import Mood

_POINT = 1200  # ticks
_FULL = 100 * _POINT

# Ticks a second.
_TIRING = 2
_RECHARGING = 5
_APPETITE = 1
_FADING = 2
_HEALING = 1
_SICKENING = 1

_NEUTRAL = 50 * _POINT
_STARVING = 90 * _POINT
_EXHAUSTED = 10 * _POINT
_LIES_DOWN, _GETS_UP = 20 * _POINT, 100 * _POINT
_EATS, _HAS_EATEN = 75 * _POINT, 15 * _POINT

IDLE_S = 10 * 60  # then happiness fades
ALONE_S = 30 * 60  # then it looks after itself
# Alone, three rounds of waking and resting take as long as two meals do, and then everything repeats.
_ROUTINE_S = 3 * ((_GETS_UP - _LIES_DOWN) // _TIRING + (_GETS_UP - _LIES_DOWN) // _RECHARGING)
# By now it has fallen into that routine, in full health, whatever state it was left in.
_SETTLED_S = 2 * _ROUTINE_S


def pass_time(mood: Mood, seconds: int) -> Mood:
    """The vitals after that many seconds without the user. It takes a few dozen steps at most."""
    health, energy, hunger, happiness = (
        round(level * _POINT) for level in (mood.health, mood.energy, mood.hunger, mood.happiness)
    )
    idle, resting = mood.idle_seconds, mood.resting
    fade = _FADING * max(0, min(seconds, idle + seconds - IDLE_S))
    happiness += max(-fade, min(fade, _NEUTRAL - happiness))

    left = min(seconds, _SETTLED_S + (seconds - _SETTLED_S) % _ROUTINE_S)
    while True:
        if idle >= ALONE_S:
            resting = energy < _GETS_UP if resting else energy <= _LIES_DOWN
            hunger = _HAS_EATEN if hunger >= _EATS else hunger
        if not left:
            break
        step = min(left, _until_something_changes(energy, hunger, idle, resting))
        suffering = hunger >= _STARVING or energy <= _EXHAUSTED
        health = max(0, min(_FULL, health + step * (-_SICKENING if suffering else _HEALING)))
        if resting:
            energy = min(_GETS_UP, energy + step * _RECHARGING)
        else:
            energy = max(0, energy - step * _TIRING)
            hunger = min(_FULL, hunger + step * _APPETITE)
        idle += step
        left -= step

    return replace(
        mood,
        idle_seconds=mood.idle_seconds + seconds,
        health=health / _POINT,
        energy=energy / _POINT,
        hunger=hunger / _POINT,
        happiness=happiness / _POINT,
        resting=resting,
    )


def _until_something_changes(energy: int, hunger: int, idle: int, resting: bool) -> int:
    """Seconds until the next threshold is crossed."""
    if resting:
        gaps = [(_EXHAUSTED + 1 - energy, _RECHARGING), (_GETS_UP - energy, _RECHARGING)]
    else:
        gaps = [(energy - level, _TIRING) for level in (_LIES_DOWN, _EXHAUSTED)]
        gaps += [(level - hunger, _APPETITE) for level in (_EATS, _STARVING)]
    return min(-(-gap // rate) for gap, rate in (*gaps, (ALONE_S - idle, 1)) if gap > 0)
