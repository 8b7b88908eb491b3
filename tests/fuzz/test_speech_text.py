"""Whatever a model writes becomes clauses that a voice accepts, and that point back into what was written."""

from tests.fuzz.mutation import NO_HANG, cases, in_pieces, mutate_text
from tts.clause import speakable
from tts.pacing import Pacing
from voice_agent.dialogue.speech.clauses import LONGEST_CLAUSE, ClauseCutter
from voice_agent.dialogue.speech.text import SpeechText

SAMPLES = [
    "*She tilts her head.* Really? It is **very** far (about 3.5 miles), Dr. Lee said at 10:30 :) and that was that.",
    "你好呀(歪头)！今天*摸摸头*乖～北京（中国的首都）有25℃，【笑】我们走吧(^_^)",
    "<think>Hmm. *What* now?</think># Plan\n\n- Buy milk\n1. Call `Sam`\n---\n> Done\n```py\nprint(1)\n```\nGood?",
    "See [the guide](https://example.com/a_(b)), ![a cat](cat.png) or www.example.com/x. <b>2*3</b> is snake_case…",
]
PACINGS = [Pacing(1.8, 0, 10, True), Pacing(2.0, 0.85, 4, False), Pacing(60, 0, 60, True)]


@NO_HANG
def test_damaged_replies():
    with cases(200) as run:
        for rng in run:
            written, pacing = mutate_text(rng, rng.choice(SAMPLES)), rng.choice(PACINGS)
            speech, at_once, clauses = SpeechText(), SpeechText(), []
            cutter = ClauseCutter(speech, "en")
            for piece in [*in_pieces(rng, written), None]:
                speech.finish() if piece is None else speech.feed(piece)
                while clause := cutter.next(pacing):
                    clauses.append(clause)
            at_once.feed(written)
            at_once.finish()
            assert (speech.text, speech.sources) == (at_once.text, at_once.sources), ascii(written)
            for clause in clauses:
                assert speakable(clause.text) and len(clause.text) <= LONGEST_CLAUSE and clause.text.encode()
                assert 0 <= clause.written_end(rng.random()) <= clause.written_end(1) <= len(written)
            sources = [source for clause in clauses for source in clause.sources]
            assert sources == sorted(set(sources)), ascii(written)
            run.outcomes["spoken" if clauses else "silent"] += 1
    assert run.outcomes["spoken"]
