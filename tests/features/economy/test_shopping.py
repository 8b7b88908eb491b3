"""The user's side, through the real app: by chat and by route."""

from datetime import timedelta

import pytest

from tests.fakes.llm_server import FakeLlm
from tests.life.world import Clock
from tests.talk import tail
from tests.wiring import open_app, open_http
from voice_agent.app import App
from voice_agent.dialogue.profile import Profile
from voice_agent.features import economy

SHOP = "/api/personas/barnaby/shop"


class Customer:
    def __init__(self, app, http, llm, clock):
        self.app, self.http, self.llm, self.clock = app, http, llm, clock

    async def says(self, *texts, to="barnaby"):
        """The answer to the last."""
        for text in texts:
            reply = (await self.http.post("/api/chat", json={"message": text, "persona": to})).json()["reply"]
        return reply

    async def has(self, user=""):
        purse = (await self.http.get("/api/purse", params={"user": user})).json()
        return {"credits": purse["credits"]} | {each["good"]: each["amount"] for each in purse["bag"]}

    async def hunger(self):
        return (await self.http.get("/api/personas/tuanzi/status")).json()["vitals"]["hunger"]


@pytest.fixture
async def user(books, tmp_path, monkeypatch):
    clock = Clock()
    for owner in (App, Profile):
        monkeypatch.setattr(owner, "now", lambda _: clock())
    async with (
        FakeLlm() as llm,
        open_app(tmp_path, llm_url=llm.url, town="off", embeddings="off") as app,
        open_http(app) as http,
    ):
        yield Customer(app, http, llm, clock)


async def test_a_sale_needs_credits_and_a_yes_and_can_be_undone(user):
    assert (
        await user.says("I'd like to buy two candles.")
        == 'That takes 4 credits, and you have 0. Say "check in" to collect today\'s credits.'
    )
    assert "50 credits" in await user.says("Check in.")
    assert "already" in await user.says("Check in.")
    assert await user.says("Buy two candles") == "That's 2 candles for 4 credits. Shall I wrap that up?"
    await user.says("No thanks.")
    assert await user.has() == {"credits": 50}
    assert "3 candles and a loaf of bread for 9" in await user.says(
        "Buy two candles", "No, make it three.", "And a loaf."
    )
    assert "41 left" in await user.says("Yes please.")
    await user.http.post("/api/chat/regenerate", json={"persona": "barnaby"})
    assert await user.has() == {"credits": 41, "bread": 1, "candle": 3}
    assert "27 left" in await user.says("How many candles do you have?")
    assert "refunded 2 credits" in await user.says("Refund one candle.")
    assert "2 candles and a loaf of bread" in await user.says(
        "Buy the compass", "Deal.", "Undo that.", "I want a refund."
    )
    assert await user.has() == {"credits": 50}
    assert "30 left" in await user.says("How much is a candle?")
    assert "no such purchase" in await user.says("I want a refund.")
    assert not user.llm.requests


async def test_any_yes_makes_the_sale_and_the_model_announces_none(user):
    await user.says("Check in")
    for count, yes in enumerate(["Sure, why not", "Oh, go on then.", "Sold!", "Yeah, wrap it up.", "我要了"], 1):
        await user.says("Buy a candle", yes)
        assert (await user.has())["candle"] == count
    assert "Shall I wrap" in await user.says("Buy a candle", "Yes, it is for my aunt in Leeds")
    user.llm.replies = ["Here you go, friend, one candle."]
    for said in (["You drive a hard bargain"], ["Hello", "Hello", "I suppose a candle is what I should buy from you"]):
        assert "one candle." not in await user.says(*said)
    assert (await user.has())["candle"] == 5


async def test_what_a_model_read_is_checked_and_confirmed(user):
    await user.says("Check in")
    user.llm.replies = ['{"want": "buy", "goods": "three candles"}']
    assert "how many?" in await user.says("I'd like to buy two candles for the dinner table")
    user.llm.replies = ['{"want": "buy", "goods": "two candles"}']
    assert "2 candles for 4" in await user.says("I'd like to buy two candles for the dinner table")
    user.llm.replies = ['{"goods": "candles"}']
    assert await user.says("Yes", "I want to return the candles as they smoke") == "Shall I take back 2 candles?"
    assert await user.has() == {"credits": 46, "candle": 2}
    assert "refunded 4" in await user.says("Please do.")


async def test_stock_is_real_and_regulars_pay_less(user):
    await user.says("签到")
    assert await user.says("我要买五条围巾") == "我只剩3件羊毛围巾了。这些行吗？"
    assert "42个金币" in await user.says("行")
    await user.says("好的")
    assert "卖完了" in await user.says("买一条围巾")
    assert "scarf" not in await user.says("What do you sell?")
    await user.says("Tell me the story of that scarf.")
    assert "Wool scarf sold out" in tail(user.llm)
    await user.says("Buy a candle", "Yes", "Buy a candle", "Yes")
    user.clock.advance(days=1)
    assert "12 credits, with your regular's discount" in await user.says("Check in", "Buy a scarf")
    assert "14 credits. " in await user.says("Refund a candle", "Buy a scarf")
    user.clock.advance(days=7)
    assert "7 days" in await user.says("I want a refund")


async def test_the_scene_is_checked_again_at_the_sale(user):
    await user.says("Check in", "Buy bread")
    await user.http.put("/api/personas/barnaby/scene", json={"state": "closed"})
    assert "closed" in await user.says("Yes")
    assert "打烊" in await user.says("来两个面包")
    assert "3 credits" in await user.says("How much is the bread?")
    assert (await user.http.post(f"{SHOP}/purchases", json={"good": "bread"})).status_code == 409
    assert await user.has() == {"credits": 50}


async def test_bought_food_is_a_meal_and_only_the_rest_is_refunded(user):
    await user.says("Check in", "Buy three honey cakes", "Yes")
    for remark in ("我想吃蛋糕", "I want to eat a honey cake.", "Do you like honey cake?"):
        await user.says(remark, to="tuanzi")
    assert "还剩两份蜂蜜蛋糕" in await user.says("团子，给你吃蛋糕", to="tuanzi")
    assert (await user.hunger(), await user.has()) == (0, {"credits": 35, "honey cake": 2})
    user.clock.advance(hours=7)
    before = await user.hunger()
    await user.says("Have some bread.", to="tuanzi")
    assert (await user.hunger(), await user.has()) == (
        pytest.approx(max(0, before - 20)),
        {"credits": 35, "honey cake": 2},
    )
    assert before > 0
    for _ in range(2):
        assert (await user.http.post("/api/personas/tuanzi/meals", json={"good": "Honey cake", "key": "k"})).is_success
    assert "one honey cake and refunded 5" in await user.says("I want a refund")
    assert "eaten" in await user.says("I want a refund")
    assert await user.has() == {"credits": 40}


async def test_a_bounty_is_held_delivered_or_cancelled(user):
    await user.says("Check in", to="wren")
    assert "wheat, flour" in await user.says("Post a bounty", to="wren")
    assert (
        await user.says("Two planks of wood", to="wren") == "Shall I post a bounty of 10 credits for 2 planks of wood?"
    )
    assert "switched off" in await user.says("Yes", to="wren")
    assert "有点少" in await user.says("悬赏两个金币求三个面包", to="wren")
    assert "Which one" in await user.says("好", "Cancel my bounty", to="wren")
    assert "2 credits back" in await user.says("The bread.", to="wren")
    assert await user.has() == {"credits": 40}

    def errand(db):
        economy.work(db, "resident:bo", "wood", user.clock())
        return [deed.kind for _ in range(2) for deed in economy.weigh_bounties(db, "resident:bo", "wood", user.clock())]

    assert await user.app.database.write(errand) == ["claimed", "delivered"]
    assert "delivered to your bag" in await user.says("How is my bounty going?", to="wren")
    assert await user.says("What's in my bag?", to="wren") == "In your bag you have 2 planks of wood."


async def test_routes(user):
    http, order = user.http, {"good": "Bread", "amount": 2, "key": "one", "user": "bo"}
    assert [(await http.post("/api/purse/check-in?user=bo")).json()["paid"] for _ in range(2)] == [50, 0]
    first, again = [(await http.post(f"{SHOP}/purchases", json=order)).json() for _ in range(2)]
    assert first == again
    assert (await user.has("bo"), await user.has()) == ({"credits": 44, "bread": 2}, {"credits": 0})
    shelves = (await http.get(f"{SHOP}?user=bo")).json()
    assert (shelves["open"], shelves["goods"][0]["stock"], shelves["purchases"]) == (True, 10, [first])
    fresh = order | {"key": "two"}
    for change, status in [
        ({"key": "one", "amount": 3}, 409),
        ({"total": 5}, 409),
        ({"amount": 11}, 409),
        ({"good": "sword"}, 404),
        *(({"amount": amount}, 422) for amount in (0, -1, 1.5, True, 10**30)),
        ({"count": 2}, 422),
    ]:
        assert (await http.post(f"{SHOP}/purchases", json=fresh | change)).status_code == status, change
    assert (await http.get("/api/personas/wren/shop")).status_code == 404
    refunds = [await http.delete(f"{SHOP}/purchases/{first['id']}?user={who}") for who in ("", "bo", "bo")]
    assert [each.status_code for each in refunds] == [404, 200, 404]

    terms = {"good": "fish", "reward": 7, "key": "b", "user": "bo"}
    posted = [(await http.post("/api/bounties", json=terms)).json() for _ in range(2)][-1]
    assert (await http.get("/api/bounties")).json() == [posted | {"mine": False}]
    assert (await http.post("/api/bounties", json=terms | {"key": "c", "reward": 44})).status_code == 409
    assert (await http.delete(f"/api/bounties/{posted['id']}")).status_code == 404
    assert (await http.delete(f"/api/bounties/{posted['id']}?user=bo")).json()["state"] == "cancelled"
    assert await user.has("bo") == {"credits": 50}
    await user.app.database.write(lambda db: economy.tend(db, user.clock() + timedelta(days=1), 0))
    assert {good["stock"] for good in (await http.get("/api/market")).json()["goods"]} == {5}


async def test_a_refund_reaches_back_over_purchases_and_asks_if_there_are_fewer(user):
    await user.says("Check in", "Buy two candles", "Yes", "Buy a loaf", "Yes", "Buy four candles", "Yes")
    assert "5 candles and refunded 10" in await user.says("Refund five candles")
    assert await user.has() == {"credits": 45, "bread": 1, "candle": 1}
    assert await user.says("Refund three candles") == "Shall I take back one candle?"


async def test_the_log_offers_no_undo_for_what_has_been_refunded(user):
    async def undoable():
        entries = (await user.http.get("/api/skills/log")).json()["entries"]
        return [each["undoable"] for each in entries if each["skill"] == "shop"]

    await user.says("Check in", "Buy two candles", "Yes", "Refund one candle")
    assert await undoable() == [True]
    await user.says("Refund one candle")
    assert await undoable() == [False]
