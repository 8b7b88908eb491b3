"""The ledger's promises, under seeded runs of every operation and under real races."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlalchemy.exc import IntegrityError

from benchmarks.economy_year import live
from tests.life.world import PET, SHOP, at
from voice_agent.features import economy
from voice_agent.features.economy import CREDITS, WARES, Refused, holdings, ledger, shop
from voice_agent.features.economy import ledger_store as store
from voice_agent.features.economy.ledger_store import Move
from voice_agent.features.economy.trade import feed
from voice_agent.persona.model import Persona
from voice_agent.storage.sqlite import open_engine

NOON = at("2026-01-06 12:00")
GOODS = [{"name": "Bread", "price": 3, "stock": 12}, {"name": "Candle", "price": 2, "stock": 4}]
KEEPER = Persona(id="keeper", name="Keeper", goods=[*GOODS, {"name": "Credits", "price": 0, "stock": 9}], scenes=SHOP)
ADA = economy.user_account("ada")
RESIDENTS = [economy.resident_account(name) for name in ("ada", "bo", "cy", "di")]


@pytest.fixture
def engine(books):
    engine = open_engine(Path(books))
    yield engine.execution_options(writes=True)
    engine.dispose()


@pytest.fixture
def db(engine):
    with engine.begin() as connection:
        yield connection


def race(engine, jobs):
    """Each on its own thread and connection. A refusal comes back as its reason."""
    start = threading.Barrier(len(jobs))

    def run(job):
        with engine.connect() as connection:
            start.wait()
            try:
                with connection.begin():
                    return job(connection)
            except Refused as refused:
                return refused.reason

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_all_is_conserved_and_nothing_is_negative(db, seed):
    dice, now, done = random.Random(seed), NOON, Counter()
    for step in range(220):
        now += timedelta(minutes=dice.choice((1, 5, 20, 150)))
        who, good, amount = dice.choice(RESIDENTS), dice.choice(list(WARES)), dice.randint(0, 3)
        anyone, key = dice.choice((who, ADA)), str(step - dice.choice((0, 0, 9)))
        bounty = dice.choice([0, *(each.id for each in economy.live_bounties(db))])
        bought = dice.choice([0, *(each.id for each in shop.purchases(db, "ada", "keeper"))])
        operation, *arguments = dice.choice(
            [
                (economy.check_in, anyone, now),
                (economy.tend, now, len(RESIDENTS)),
                (economy.work, who, good, now),
                (dice.choice((economy.buy, economy.sell)), who, good, amount, now),
                (economy.have_meal, who, now),
                (dice.choice((economy.visit_market, economy.pursue_project)), who, good, now),
                (economy.weigh_bounties, who, good, now),
                (economy.post_bounty, anyone, good, amount, dice.randint(0, 12), now, key),
                (economy.claim, bounty, who),
                dice.choice(
                    [(economy.deliver, who, now), (economy.give_up, who), (economy.cancel, bounty, anyone, now)]
                ),
                (shop.purchase, "ada", KEEPER, {dice.choice(("bread", "candle", "credits")): amount}, now, key),
                dice.choice([(shop.refund, "ada", "keeper", bought, now), (feed, "ada", PET, "bread", now)]),
            ]
        )
        before = store.totals(db, False)
        try:
            operation(db, *arguments)
            done[operation] += 1
        except Refused:
            assert store.totals(db, False) == before
        inside, outside = store.totals(db, False), store.totals(db, True)
        assert min(inside.values(), default=0) >= 0
        assert all(
            (n <= 0 and name in ledger.SOURCES) or (n >= 0 and name in ledger.SINKS) for (name, _), n in outside.items()
        )
        for asset in {asset for _, asset in inside | outside}:
            assert sum(amount for (_, each), amount in (inside | outside).items() if each == asset) == 0
        board = economy.live_bounties(db)
        assert inside.get((ledger.BOARD, CREDITS), 0) == sum(each.reward for each in board)
        assert max(Counter(each.holder for each in board if each.holder).values(), default=0) <= 1
    assert len(done) >= 13


def test_the_database_itself_refuses_a_negative_balance(db):
    economy.check_in(db, ADA, NOON)
    with pytest.raises(IntegrityError):
        store.add(db, ADA, CREDITS, -51, outside=False)
    store.add(db, ADA, CREDITS, 1, outside=False)
    assert economy.imbalance(db) == {CREDITS: 1}


@pytest.mark.parametrize("move", [("source:thin_air", ADA, 1), (ledger.TO_MEAL, ADA, 1), (ledger.FROM_WORK, ADA, -1)])
def test_nothing_comes_from_an_undeclared_source(db, move):
    with pytest.raises(ValueError, match="lawful"):
        ledger.post(db, ADA, "magic", NOON, [Move(*move[:2], CREDITS, move[2])])


def test_a_check_in_pays_once_a_day_and_users_are_not_residents(db):
    paid = [economy.check_in(db, ADA, NOON + timedelta(hours=hours)) for hours in (0, 11, 12)]
    assert paid == [50, 0, 20]
    assert holdings(db, RESIDENTS[0]) == {}


def test_racing_claims_have_one_winner(engine):
    with engine.begin() as db:
        economy.check_in(db, ADA, NOON)
        first, *others = (economy.post_bounty(db, ADA, "wood", 1, 5, NOON).id for _ in range(5))
    answers = race(engine, [lambda db, who=who: economy.claim(db, first, who) for who in RESIDENTS])
    assert Counter(answers) == {"claimed": 1, "already_taken": 3}
    answers = race(engine, [lambda db, id=id: economy.claim(db, id, "resident:eager") for id in others])
    assert Counter(answers) == {"claimed": 1, "you_have_one": 3}


def test_a_claim_is_one_statement_whatever_its_answer(db):
    economy.check_in(db, ADA, NOON)
    a, b = (economy.post_bounty(db, ADA, "wood", 1, 5, NOON).id for _ in range(2))
    statements = []
    event.listen(db, "before_cursor_execute", lambda *call: statements.append(call[2]))
    tries = [(a, RESIDENTS[0]), (a, RESIDENTS[1]), (b, RESIDENTS[0]), (b, ADA), (99, RESIDENTS[1])]
    answers = [economy.claim(db, *each) for each in tries]
    assert answers == ["claimed", "already_taken", "you_have_one", "your_own", "closed"]
    assert len(statements) == len(tries)


def test_a_retried_purchase_charges_once_and_the_last_one_is_sold_once(engine):
    with engine.begin() as db:
        economy.check_in(db, ADA, NOON)
    receipts = race(engine, [lambda db: shop.purchase(db, "ada", KEEPER, {"candle": 3}, NOON, "same")] * 4)
    assert len(set(receipts)) == 1
    last = race(
        engine, [lambda db, key=key: shop.purchase(db, "ada", KEEPER, {"candle": 1}, NOON, key) for key in "abc"]
    )
    assert last.count("stock") == 2
    with engine.begin() as db:
        assert holdings(db, ADA) == {CREDITS: 42, "candle": 4}


def test_a_bounty_is_paid_only_for_the_goods_and_otherwise_comes_back(db):
    worker = RESIDENTS[1]
    economy.check_in(db, ADA, NOON)
    economy.tend(db, NOON, 1)
    wood, stone, fish = (economy.post_bounty(db, ADA, good, 3, 10, NOON).id for good in ("wood", "stone", "fish"))
    economy.claim(db, wood, worker)
    economy.work(db, worker, "wood", NOON)
    with pytest.raises(Refused, match="Not enough wood"):
        economy.deliver(db, worker, NOON)
    economy.work(db, worker, "wood", NOON)
    economy.deliver(db, worker, NOON)
    assert (holdings(db, ADA), holdings(db, worker)) == ({CREDITS: 20, "wood": 3}, {CREDITS: 10, "wood": 1})
    with pytest.raises(Refused, match="paid"):
        economy.cancel(db, wood, ADA, NOON)

    economy.claim(db, stone, worker)
    assert economy.give_up(db, worker).state == "open"
    assert economy.claim(db, fish, worker) == "claimed"
    for _ in range(2):
        economy.cancel(db, fish, ADA, NOON)
    back = NOON + timedelta(days=30)  # a gap counts as 12 hours
    expired = [economy.tend(db, back + timedelta(hours=hours), 1) for hours in (0, 12, 24, 35, 36)]
    assert [[each.id for each in some] for some in expired] == [[], [], [], [], [stone]]
    assert holdings(db, ADA)[CREDITS] == 40


@pytest.mark.parametrize("good", WARES)
def test_a_fair_reward_gets_the_largest_order_delivered_by_anyone(db, good):
    worker = RESIDENTS[1]
    for day in (-2, -1):
        economy.check_in(db, ADA, NOON + timedelta(days=day))
    economy.post_bounty(db, ADA, good, 10, economy.fair_reward(good, 10), NOON)
    for hours in range(0, 48, 4):
        now = NOON + timedelta(hours=hours)
        economy.tend(db, now, 1)
        economy.check_in(db, worker, now)
        economy.weigh_bounties(db, worker, None, now)
        economy.visit_market(db, worker, None, now)
        economy.have_meal(db, worker, now) if hours % 8 else None
    assert holdings(db, ADA)[good] == 10


def test_the_shelves_fill_each_day_and_follow_the_file(db):
    def candles(persona, now):
        return shop.shelves(db, persona, now)["candle"].stock

    economy.check_in(db, ADA, NOON)
    shop.purchase(db, "ada", KEEPER, {"candle": 3}, NOON)
    edited = Persona(id="keeper", name="Keeper", goods=[GOODS[1] | {"stock": 10}])
    assert [candles(KEEPER, NOON), candles(edited, NOON), candles(KEEPER, NOON + timedelta(days=1))] == [1, 7, 4]
    shop.purchase(db, "ada", edited, {"candle": 7}, NOON)
    assert candles(edited, NOON) == 0


@pytest.mark.parametrize("trades", [("wheat", "flour", "bread"), (None, None)])
def test_the_economy_stays_alive_and_bounded(db, monkeypatch, trades):
    """`benchmarks/economy_year.py` does the same for a year."""
    monkeypatch.setattr(store, "KEPT_ENTRIES", 20)
    report = live(db, trades, 18)
    assert report["missed_meals"] == report["assets_out_of_balance"] == 0
    assert report["fullest_purse"] < 120
    assert report["built"] > 0 < report["delivered_in_last_fortnight"]
    assert len(store.latest(db, "resident:r0", 1000)) == 20
