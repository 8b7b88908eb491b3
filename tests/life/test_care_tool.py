from tests.fakes.llm_server import FakeLlm, tool_call
from tests.talk import chat
from tests.wiring import open_app


async def test_a_model_may_feed_the_pet_only_where_the_words_offer_it(tmp_path):
    async with FakeLlm() as llm, open_app(tmp_path, llm_url=llm.url, embeddings="off", persona="tuanzi") as app:
        conversation = await app.conversation()
        for text, action in [
            ("I'm so tired, let's rest", "rest"),
            ("What is the capital of Peru?", "feed"),
            ("Have a snack. How was the weather in Lima?", "feed"),  # which has fed it once already
            ("I brought you some papaya", "feed"),
        ]:
            llm.replies = [["Mm.", *tool_call("care", {"action": action})]]
            assert not await app.skills.runner.runs("local", 9)
            await chat(conversation, text)
        (run,) = await app.skills.runner.runs("local", 9)
        assert (run.skill, run.outcome, run.details.arguments) == ("care", "done", {"action": "feed"})
