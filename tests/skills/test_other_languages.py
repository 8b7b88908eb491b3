"""Skills in languages that have no parser: by a glossary, and by meaning and the model."""

import pytest

from tests.skills.rig import outcomes, say
from tests.wiring import open_app
from voice_agent.llm import ToolCall
from voice_agent.nlu.glossary import in_english, with_digits

TALKS = {
    "es": [
        ("Pon un temporizador de diez minutos, por favor.", "He puesto un temporizador de 10 minutos."),
        ("Cancela el temporizador", "He cancelado el temporizador de 10 minutos"),
        ("Recuérdame llamar a mamá mañana a las cinco y media de la tarde", "5 y 30 de la tarde: llamar a mamá."),
        ("Pon una alarma", "¿Para qué hora?"),
        ("a las seis de la mañana", "a las 6 de la mañana."),
        ("Añade leche y pan de molde a la lista de la compra", "He añadido leche y pan de molde a tu lista"),
        ("Light the lamp in black", "Really black?"),
        ("Sí, por favor", "It is black."),
        ("¿Qué hora es?", "El reloj marca la"),
    ],
    "ja": [
        ("10分のタイマーをセットして。", "10分のタイマーをセットしました。"),
        ("明日の午後5時半に母に電話するようにリマインドして", "明日の午後5時30分にお知らせします、母に電話する。"),
        ("にんじんと牛乳を買い物リストに追加して", "にんじんと牛乳を追加しました"),
        ("買い物リストから牛乳を消して", "牛乳を消しました"),
        ("音量を上げてください", "音量を上げました"),
    ],
}


@pytest.mark.parametrize("language", TALKS)
async def test_plain_requests_need_no_model_and_are_answered_in_their_language(tmp_path, llm, lamp, language):
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake", embeddings="off", language=language) as app:
        app.skills.add(lamp)
        for said, answer in TALKS[language]:
            assert answer in await say(app, said)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("No pongas un temporizador de diez minutos", "es"),
        ("Mi hermano puso una alarma a las seis", "es"),
        ("Pon música", "es"),
        ("10分のタイマーはセットしないで", "ja"),
        ("昨日は7時に起こしてもらった", "ja"),
    ],
)
def test_a_word_that_the_glossary_lacks_leaves_the_sentence_alone(text, language):
    assert in_english(text, language) is None


def test_numbers_are_known_in_a_language_that_has_no_files():
    assert with_digits("Fünfundzwanzig Minuten, dann acht", "de") == "25 minuten, dann 8"


async def test_german_reaches_a_skill_by_meaning_and_the_models_arguments_are_checked(tmp_path, llm):
    llm.replies[:] = ['{"action": "set", "kind": "timer", "time": "10 minutes"}']
    flags = {"llm_url": llm.url, "llm_model": "fake", "language": "de", "embeddings": "multilingual-minilm-l12"}
    async with open_app(tmp_path, **flags) as app:
        await app.memory.load_embedder()
        await app.skills.router.warm("de")

        def request(text):
            return app.skills.request(text, "local", app.profile().persona, app.now(), "de")

        def timer(time):
            return ToolCall("reminders", {"action": "set", "kind": "timer", "time": time})

        asked, talk = request("Stell einen Timer auf zehn Minuten"), request("Ich war gestern zehn Minuten im Park")
        ((choice,),) = (await app.skills.understand(asked)).readings
        assert choice.skill.name == "reminders" and choice.unparsed
        assert not (await app.skills.understand(talk)).readings
        assert await app.skills.called(timer("10 minutes"), asked)
        assert not await app.skills.called(timer("20 minutes"), asked)
        assert not await app.skills.called(timer("10 minutes"), talk)
        assert await outcomes(app) == []
        assert await say(app, asked.text) == "Timer set for 10 minutes."
