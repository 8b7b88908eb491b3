from tests.memory.rig import open_rig, record


async def test_spanish_japanese_and_german_are_found_by_their_words_and_not_by_their_particles(tmp_path):
    texts = (
        "Mi hermana vive en Sevilla.",
        "Lo de la casa es un lío.",
        "妹は大阪に住んでいます。",
        "雨の日は家にいます。",
        "Meine Katze heißt Minka.",
    )
    async with open_rig(tmp_path, "off") as rig:
        await rig.load(*(record(text, f"2026-01-0{day}T09:00:00Z") for day, text in enumerate(texts, 1)))
        assert texts[0] in await rig.recall("¿Te acuerdas de dónde vive mi hermana?")
        assert texts[2] in await rig.recall("妹がどこに住んでいるか覚えてる？")
        assert texts[4] in await rig.recall("Wie heißt meine Katze?")
        for idle in ("¿Qué es lo de la luna?", "月の光はきれいです。"):
            assert await rig.recall(idle) == ""
