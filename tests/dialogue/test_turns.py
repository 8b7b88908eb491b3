import random
from unittest.mock import ANY

import pytest

from voice_agent.asr import RATE
from voice_agent.asr.end_of_turn import completeness
from voice_agent.asr.vad import FRAME
from voice_agent.call import timing
from voice_agent.call.actions import Abandon, Draft, Keep, Order, Show, Transcribe
from voice_agent.call.turns import Phase, TurnMachine


def run(machine, seconds, probability):
    """Captions are declined, as by a busy recognizer."""
    actions = []
    for _ in range(round(seconds * RATE / FRAME)):
        for action in machine.frame(probability):
            preview = isinstance(action, Transcribe) and action.preview
            actions += machine.transcribed(action.span, "") if preview else [action]
    return actions


def say(machine, text, seconds=1.0, finality=1.5, provisional=False, admitted=None):
    """Speak, pause briefly, and have the transcript come back."""
    actions = run(machine, seconds, 0.99) + run(machine, 0.15, 0)
    return actions + machine.transcribed(actions[-1].span, text, completeness(text, finality), provisional, admitted)


def wait_after(machine, text, finality):
    """Seconds of silence until the commit."""
    say(machine, text, finality=finality)
    silent_since = machine.now - 0.15 * RATE
    machine.reply_ready()
    while Order.COMMIT not in machine.frame(0):
        pass
    machine.reply_over()
    return (machine.now - silent_since) / RATE


def orders(actions):
    return [action for action in actions if isinstance(action, Order)]


def speaking_machine():
    machine = TurnMachine()
    machine.reply_begun()
    return machine


def test_a_reply_is_drafted_at_the_first_pause_and_committed_later():
    machine = TurnMachine()
    assert say(machine, "Hello.")[-1] == Draft("Hello.")
    assert machine.reply_ready() == []
    assert run(machine, 0.5, 0) == [Order.COMMIT]


@pytest.mark.parametrize(("quick", "frames"), [(True, 1), (False, 2)])
def test_a_quick_recognizer_is_asked_a_frame_sooner(quick, frames):
    machine = TurnMachine()
    machine.configure(patience=1, captions=True, quick=quick)
    (asked,) = run(machine, 1, 0.99) + run(machine, 0.15, 0)
    assert asked.silence == frames * FRAME


def test_the_span_starts_before_the_first_voiced_frame():
    machine = TurnMachine()
    run(machine, 2, 0)
    began = machine.now
    assert say(machine, "Hello.")[0].span.start == began - timing.PRE_ROLL


@pytest.mark.parametrize(
    ("text", "finality", "seconds"),
    [
        ("I went home.", 2, 0.4),
        ("I went home.", -0.5, 0.65),
        ("I went home.", -2, 1.5),
        ("I went home", -0.5, 1.1),
        ("I went to.", 0, 1.4),
        ("No", -3, 0.4),
        ("Is it far?", -0.5, 0.4),
        ("Can I have a large?", -3, 1.5),
        ("你吃饭了吗", -3, 0.4),
        ("I went home and", 2, 1.5),
        ("Well...", 2, 1.5),
        ("我想说然后", 2, 1.5),
    ],
)
def test_the_wait_depends_on_the_words_and_how_they_end(text, finality, seconds):
    assert wait_after(TurnMachine(), text, finality) == pytest.approx(seconds, abs=0.06)


def test_a_word_or_two_are_a_whole_answer_to_a_question():
    assert completeness("Five.", -1) < 0 < completeness("Five.", -1, asked=True)
    assert completeness("We went down to the river.", -1, asked=True) < 0


def test_the_patience_setting_stretches_the_wait():
    machine = TurnMachine()
    machine.configure(patience=3, captions=True)
    assert wait_after(machine, "I went home and", 0) == pytest.approx(4.5, abs=0.06)


def test_it_learns_to_outwait_a_speaker_who_halts_and_unlearns_it():
    machine = TurnMachine()
    assert wait_after(machine, "I went.", -0.3) < 0.7
    machine.reply_begun()
    run(machine, 1.2, 0)
    wait_after(machine, "To the shop.", 5)
    waits = [wait_after(machine, "I went.", -0.3) for _ in range(6)]
    assert waits[0] > 1.9
    assert waits[-1] < 0.7


def test_a_draft_on_doubtful_words_waits_for_the_second_opinion():
    for second, actions in [("I saw signers!", []), ("", []), ("I saw dinosaurs.", [Order.DISCARD])]:
        machine = TurnMachine()
        span = say(machine, "I saw signers.", provisional=True)[0].span
        assert machine.reply_ready() + run(machine, 1, 0) == []
        checked = machine.transcribed(span, second, 3)
        assert orders(checked + machine.reply_ready()) == [*actions, Order.COMMIT]
        assert (Draft(second) in checked) == bool(actions)


def test_words_are_shown_while_they_are_spoken():
    machine = TurnMachine()
    (asked,) = [action for _ in range(45) for action in machine.frame(0.99)]
    assert machine.transcribed(asked.span, "I went to the.") == [Show("I went to the")]
    (second,) = [action for _ in range(45) for action in machine.frame(0.99)]
    assert machine.frame(0) + machine.frame(0) == [Abandon(second.span), ANY]


def test_words_that_are_not_admitted_are_never_shown():
    machine = TurnMachine()
    assert (say(machine, "My PIN is 1234.", admitted="") + run(machine, 0.5, 0))[1:] == [Show("")]
    assert say(machine, "Wren, hello.", admitted="hello.")[-2:] == [Show("hello."), Draft("hello.")]


def test_a_slow_reply_leaves_the_turn_open_but_not_for_ever():
    machine = TurnMachine()
    say(machine, "Hello.")
    assert run(machine, 1.5, 0) == []
    assert run(machine, 0.6, 0) == [Order.COMMIT]


def test_speech_that_resumes_discards_the_draft_and_is_heard_whole():
    machine = TurnMachine()
    first = say(machine, "I went")
    second = say(machine, "I went home.")
    assert orders(second) == [Order.DISCARD]
    assert second[1].span.start == first[0].span.start
    assert second[-1] == Draft("I went home.")


def test_a_transcript_that_comes_after_speech_resumed_is_ignored():
    machine = TurnMachine()
    (asked,) = run(machine, 0.3, 0.99) + run(machine, 0.15, 0)
    assert run(machine, 0.2, 0.99) == [Abandon(asked.span)]
    assert machine.transcribed(asked.span, "I went") == []


def test_a_cough_after_the_words_does_not_erase_them():
    machine = TurnMachine()
    say(machine, "Hello.")
    assert say(machine, "", 0.2)[-1] == Draft("Hello.")


def test_one_voiced_frame_is_not_speech():
    machine = speaking_machine()
    assert machine.frame(0.9) + run(machine, 1, 0) == []


def test_speech_holds_a_reply_at_once_and_its_words_stop_it():
    machine = speaking_machine()
    assert run(machine, 0.07, 0.99) == [Order.HOLD]
    assert say(machine, "Wait, why?")[-3:] == [Order.STOP, Show("Wait, why?"), Draft("Wait, why?")]


@pytest.mark.parametrize("text", ["", "Mm-hmm.", "Uh-huh.", "Yeah, right.", "嗯嗯。", "嗯，对对对。"])
def test_a_reply_resumes_after_a_noise_or_a_murmur(text):
    machine = speaking_machine()
    assert orders(say(machine, text, 0.3)) == [Order.HOLD]
    assert orders(run(machine, 0.3, 0)) == [Order.RESUME]
    assert not machine.listening


@pytest.mark.parametrize("text", ["Wait.", "Hold on a second.", "Stop, stop!", "停", "等一下。", "太吵了，马上停下"])
def test_it_stays_quiet_when_told_to_wait(text):
    machine = speaking_machine()
    assert say(machine, text, 0.3)[-2:] == [Order.STOP, Show(text)]
    assert run(machine, 3, 0) == [Keep(text)]
    assert machine.idle


@pytest.mark.parametrize("text", ["No.", "不对。", "Stop the timer.", "Yeah, but why?"])
def test_other_short_words_over_a_reply_are_answered(text):
    assert say(speaking_machine(), text, 0.2)[-1] == Draft(text)


def test_a_yes_at_the_end_of_a_question_is_its_answer():
    machine = speaking_machine()
    machine.reply_held(words_count=True)
    assert say(machine, "Yeah.", 0.2)[-1] == Draft("Yeah.")


def test_a_murmur_in_silence_is_an_answer():
    assert say(TurnMachine(), "Mm-hmm.")[-1] == Draft("Mm-hmm.")


def test_a_monologue_is_transcribed_in_pieces_that_fit_the_window():
    machine = TurnMachine()
    asked = run(machine, 60, 0.99) + run(machine, 0.15, 0)
    spans = [action.span for action in asked]
    assert all(span.end - span.start <= 30 * RATE for span in spans)
    assert [span.start for span in spans[1:]] == [span.end for span in spans[:-1]]
    for number, span in enumerate(spans):
        actions = machine.transcribed(span, f"Part {number}.")
    assert actions[-1] == Draft("Part 0. Part 1. Part 2.")


def test_long_speech_before_a_real_pause_is_not_transcribed_twice():
    machine = TurnMachine()
    first = say(machine, "One long sentence.", 8)
    run(machine, 0.3, 0)
    second = say(machine, "And another.")
    assert second[1].span.start >= first[0].span.end
    assert second[-1] == Draft("One long sentence. And another.")


def test_a_short_sentence_is_settled_only_within_a_monologue():
    def heard_again(lead_in):
        machine = TurnMachine()
        say(machine, "First.", lead_in)
        run(machine, 0.5, 0)
        middle = say(machine, "Second.", 2)[1]
        run(machine, 0.2, 0)
        return say(machine, "Third.")[1].span.start == middle.span.start

    assert (heard_again(4), heard_again(9)) == (True, False)


def test_push_to_talk_hears_only_while_held_and_answers_on_release():
    machine = speaking_machine()
    machine.set_push_to_talk(True)
    assert run(machine, 1, 0.99) == []
    assert machine.press() == [Order.STOP]
    assert run(machine, 1, 0.99) + run(machine, 3, 0) == []
    (asked,) = machine.release() + run(machine, 0.2, 0)
    assert machine.transcribed(asked.span, "I was thinking and")[-1] is Order.COMMIT


def test_an_interruption_keeps_the_words_of_a_draft():
    machine = TurnMachine()
    say(machine, "Hello.")
    assert machine.interrupt() == [Order.COMMIT, Order.STOP]


class World:
    """Carries out actions as a call would, and checks that each makes sense."""

    def __init__(self):
        self.machine = TurnMachine()
        self.reply = None
        self.pending = []
        self.owed = False  # words were heard that have not been committed

    def do(self, actions):
        moves = {
            Order.COMMIT: ({"draft"}, "live"),
            Order.DISCARD: ({"draft"}, None),
            Order.HOLD: ({"live"}, "held"),
            Order.RESUME: ({"held"}, "live"),
            Order.STOP: ({"live", "held"}, None),
        }
        for action in actions:
            match action:
                case Transcribe(span):
                    assert 0 <= span.start <= span.end <= self.machine.now
                    self.pending.append(span)
                    if action.head_start:
                        self.pending.remove(action.head_start)
                case Keep():
                    self.owed = False
                case Abandon(span):
                    self.pending.remove(span)
                case Draft(text):
                    assert self.reply is None
                    assert text
                    self.reply = "draft"
                case Order():
                    assert self.reply in moves[action][0]
                    self.reply = moves[action][1]
                    self.owed &= action is not Order.COMMIT
        assert not (self.reply == "live" and self.machine.listening), "it talks over the user"

    def transcribe(self, text, provisional=False, admitted=None):
        if self.pending:
            span, turn = self.pending[0] if provisional else self.pending.pop(0), self.machine._turn
            self.owed |= bool(text and turn and span in turn.texts)
            self.do(self.machine.transcribed(span, text, completeness(text, 0), provisional))

    def type(self):
        self.do(self.machine.interrupt())
        self.reply = "live"
        self.do(self.machine.reply_begun())

    def finish_reply(self):
        if self.reply in ("live", "held"):
            self.reply = None
            self.do(self.machine.reply_over())


@pytest.mark.parametrize("seed", range(4))
def test_no_ordering_of_events_sticks_or_loses_words(seed):
    rng = random.Random(seed)
    for _ in range(150):
        world = World()
        machine = world.machine
        machine.configure(patience=1, captions=True, quick=rng.random() < 0.5)

        def sound(seconds, probability, world=world):
            for _ in range(round(seconds * RATE / FRAME)):
                world.do(world.machine.frame(probability))

        for step in rng.choices(range(12), k=40):
            match step:
                case 0 | 1:
                    sound(rng.choice([0.03, 0.1, 1, 7]), 0.99)
                    world.do(machine.fading() if step else [])
                case 2 | 3:
                    sound(rng.choice([0.03, 0.12, 0.4, 2.5]), 0)
                case 4 | 5:
                    world.transcribe(rng.choice(["", "Hello.", "and", "Wait."]), provisional=rng.random() < 0.3)
                case 6:
                    world.do(machine.reply_ready())
                case 7:
                    world.finish_reply()
                case 8:
                    world.type()
                case 9:
                    world.do(machine.set_push_to_talk(rng.random() < 0.3))
                case 10:
                    world.do(machine.press())
                case 11:
                    world.do(rng.choice([machine.end_turn, machine.release])())
        world.do(machine.set_push_to_talk(False))
        sound(0.2, 0)
        while world.pending:
            world.transcribe("")
        sound(2.6, 0)
        assert machine.phase in (Phase.NONE, Phase.LIVE)
        world.finish_reply()
        assert machine.idle
        assert not world.owed
