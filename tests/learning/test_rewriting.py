import asyncio

from tests.talk import have_said


async def test_several_users_can_forget_at_the_same_time(app):
    async def tell_and_forget(user):
        conversation = await app.conversation(user)
        for _ in range(8):
            await have_said(conversation, "I live in Zanzibar.")
            await app.memory.forget(user, "wren", [message.id for message in await conversation.log.latest(2)])
        return await conversation.log.latest(2)

    assert await asyncio.gather(*map(tell_and_forget, "abcdef")) == [[]] * 6
