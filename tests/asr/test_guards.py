import pytest

from voice_agent.asr import guards, prompt


@pytest.mark.parametrize(
    ("heard", "kept"),
    [
        ("Thanks for watching!", ""),
        ("Thank you so much for watching, and I'll see you next time.", ""),
        ("I am tired. Thanks for watching.", "I am tired."),
        ("Subtitles by the Amara.org community", ""),
        ("[BLANK_AUDIO]", ""),
        ("(dog barks) ♪", ""),
        ("字幕由Amara.org社区提供", ""),
        ("请不吝点赞 订阅 转发 打赏支持明镜与点点栏目", ""),
        ("中文字幕志愿者 李宗盛", ""),
        ("优优独播剧场——YoYo Television Series Exclusive", ""),
        ("今天很累。谢谢观看。", "今天很累。"),
        ("Thanks for watching my cat.", "Thanks for watching my cat."),
        ("这部电影没有字幕。", "这部电影没有字幕。"),
        ("It was $3.50. Thank you.", "It was $3.50. Thank you."),
    ],
)
def test_invented_text_goes_and_speech_stays(heard, kept):
    assert guards.without_inventions(heard) == kept


def test_loops_are_told_from_speech():
    assert guards.loops("I went to the " * 12)
    assert guards.loops("啊" * 9)
    assert not guards.loops("No, no, no, I said a million: 1000000.")
    assert guards.unlooped("Well, " + "I went to the " * 12 + "I we").count("went") == 1


@pytest.mark.parametrize(
    ("text", "log_probability", "no_speech", "voice", "believed"),
    [
        ("No.", -0.54, 0.06, 0.9, True),
        ("Thank you.", -0.15, 0.01, 0.98, True),
        ("Thank you.", -0.4, 0.5, 0.98, False),
        ("I got him!", -0.93, 0.35, 0.79, False),
        ("A mumbled sentence", -1.2, 0.3, 0.99, True),
        ("Ehh!", -2.0, 0.36, 0.95, False),
    ],
)
def test_doubtful_sound_needs_a_confident_transcript(text, log_probability, no_speech, voice, believed):
    assert guards.credible(text, guards.Evidence(voice, log_probability, no_speech)) is believed


@pytest.mark.parametrize(
    ("voice", "log_probability", "noise", "believed", "spoken"),
    [
        (0.55, -0.4, 0.1, True, False),
        (0.55, -1.0, 0.1, False, False),
        (0.75, -0.9, 0.04, True, True),
        (0.85, -1.8, 0.08, False, True),
        (0.85, -0.5, 0.45, False, False),
    ],
)
def test_whisper_tells_a_short_word_from_a_noise_where_the_detector_cannot(
    voice, log_probability, noise, believed, spoken
):
    evidence = guards.Evidence(voice, log_probability, 0.35, noise=noise)
    assert (guards.credible("Three.", evidence), evidence.spoken) == (believed, spoken)


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("Eggs it is. How many do you want?", "How many do you want?"),
        ("Tea? Or coffee? Take your time.", "Or coffee?"),
        ("好呀。你想几点出发？", "你想几点出发？"),
        ("Who knows? " + "It went on raining. " * 3, ""),
    ],
)
def test_only_a_question_near_the_end_of_a_reply_is_awaiting_an_answer(reply, question):
    assert prompt.last_question(reply) == question


def test_a_prompt_holds_no_words_of_the_other_language_and_is_known_when_read_back():
    assert "How" not in prompt.hint("zh", (), "How many?")
    assert prompt.repeats("你想几点出发", prompt.hint("zh", (), "你想几点出发？"))
    assert not prompt.repeats("八点", prompt.hint("zh", (), "七点还是八点？"))


def test_a_sentence_that_comes_twice_is_a_loop():
    assert guards.loops("His manner is less interesting than his matter. " * 2)
    assert not guards.loops("Thank you. Thank you.")
