import numpy as np

from tts.audio import RATE
from voice_agent.call.playout import Playout, Segment
from voice_agent.dialogue.speech.clauses import WrittenClause

FRAME = RATE // 50


def playing(seconds, complete=True):
    playout, ended = Playout(lambda _: None, lambda segment: ended.append(segment)), []
    clause = WrittenClause("one two three four", "en", tuple(range(18)))
    playout.segments.append(Segment(clause, np.ones(round(seconds * RATE), np.float32), complete))
    return playout, ended


def test_holding_and_resuming_make_no_click():
    playout, _ = playing(2)
    sound = [playout.read(RATE)]
    playout.hold()
    sound += [playout.read(FRAME), playout.read(FRAME), np.zeros(FRAME)]
    playout.resume()
    sound.append(playout.read(FRAME))
    assert np.abs(np.diff(np.concatenate(sound))).max() < 0.01


def test_a_reply_that_is_held_again_and_again_still_ends():
    playout, ended = playing(2)
    for _ in range(50):
        playout.read(5 * FRAME)
        playout.hold()
        playout.resume()
    assert ended


def test_an_answer_in_the_pause_after_a_clause_cuts_off_no_word():
    playout, _ = playing(1)
    playout.segments[0].extend(np.zeros(RATE // 2, np.float32))
    playout.read(RATE + FRAME)
    assert playout.heard == len("one two three four")


def test_a_clause_that_is_still_being_made_is_not_taken_as_heard():
    playout, ended = playing(0.5, complete=False)
    assert len(playout.read(RATE)) == RATE / 2
    assert (ended, playout.heard) == ([], len("one two "))
