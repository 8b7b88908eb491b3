"""The user's purse and bag, the shops and the bounty board."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import Connection

from voice_agent.dialogue.events import StatusChanged
from voice_agent.errors import VoiceAgentError
from voice_agent.features.economy import bounties, bounty_store, shop, trade
from voice_agent.features.economy.bounty_store import Bounty
from voice_agent.features.economy.daily import check_in, checked_in
from voice_agent.features.economy.goods import WARES, Product, bag_of, ware_product
from voice_agent.features.economy.ledger import COMMONS, CREDITS, MARKET, holdings, owner_of, user_account
from voice_agent.features.economy.schemas import (
    CheckInResult,
    MarketStock,
    PostedBounty,
    PurchaseReceipt,
    PurseContents,
    ShopFront,
)
from voice_agent.features.economy.trade import asking_price
from voice_agent.persona.life import Status
from voice_agent.persona.life.life import refusal
from voice_agent.persona.model import Persona
from voice_agent.server.context import TheApp, TheCaller, TheUser, for_members
from voice_agent.settings import Name

router = APIRouter()

CLOSED_SHOWN = 10  # bounties
Json = dict[str, Any]
Whole = Annotated[int, Field(strict=True)]
Id = Annotated[int, Path(ge=0, le=2**62)]
GoodId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=240)]


class Deal(BaseModel):
    # A misspelt `amount` or `key` would otherwise buy the wrong number, or buy twice.
    model_config = ConfigDict(extra="forbid")

    good: GoodId
    key: Annotated[str, StringConstraints(min_length=1, max_length=200)] | None = None
    user: Name | None = None


class Purchase(Deal):
    amount: Whole = 1
    total: Whole | None = None


class NewBounty(Deal):
    amount: Whole = 1
    reward: Whole


async def _shopkeeper(id: str, app: TheApp) -> Persona:
    if not (persona := app.personas.get(id)).goods:
        raise VoiceAgentError(f"{persona.name} has no goods to sell.", "not_found")
    return persona


Shopkeeper = Annotated[Persona, Depends(_shopkeeper)]


@router.get("/purse", response_model=PurseContents)
@for_members
async def purse(user: TheUser, app: TheApp) -> Json:
    account = user_account(user)

    def work(connection: Connection) -> Json:
        return {
            "credits": holdings(connection, account)[CREDITS],
            "checked_in": checked_in(connection, account, app.now()),
            "bag": [_product(product) | {"amount": amount} for product, amount in bag_of(connection, account).items()],
        }

    return await app.database.read(work)


@router.post("/purse/check-in", response_model=CheckInResult)
@for_members
async def daily_check_in(user: TheUser, app: TheApp) -> Json:
    paid = await app.database.write(lambda connection: check_in(connection, user_account(user), app.now()))
    return {"paid": paid} | await purse(user, app)


@router.get("/personas/{id}/shop", response_model=ShopFront)
@for_members
async def shelves(persona: Shopkeeper, user: TheUser, app: TheApp) -> Json:
    def work(connection: Connection) -> Json:
        now = app.now()
        stocked = shop.shelves(connection, persona, now).values()
        return {
            "open": refusal(connection, persona, shop.SALE_ACTION, "en", now) is None,
            "regular": shop.is_regular(connection, user, persona),
            "goods": [_product(shelf.product) | {"price": shelf.price, "stock": shelf.stock} for shelf in stocked],
            "purchases": [_receipt(receipt) for receipt in shop.purchases(connection, user, persona.id)],
        }

    return await app.database.read(work)


@router.post("/personas/{id}/shop/purchases", response_model=PurchaseReceipt, status_code=201)
@for_members
async def buy(body: Purchase, persona: Shopkeeper, caller: TheCaller, named: TheUser, app: TheApp) -> Json:
    user, order = caller.user(body.user or named), {body.good.casefold(): body.amount}
    return _receipt(
        await app.database.write(lambda db: shop.purchase(db, user, persona, order, app.now(), body.key, body.total))
    )


@router.delete("/personas/{id}/shop/purchases/{purchase_id}", response_model=PurchaseReceipt)
@for_members
async def refund(purchase_id: Id, persona: Shopkeeper, user: TheUser, app: TheApp) -> Json:
    return _receipt(await app.database.write(lambda db: shop.refund(db, user, persona.id, purchase_id, app.now())))


@router.post("/personas/{id}/meals")
@for_members
async def feed(id: str, body: Deal, caller: TheCaller, named: TheUser, app: TheApp) -> Status:
    user, persona = caller.user(body.user or named), app.personas.get(id)
    await app.database.write(lambda db: trade.feed(db, user, persona, body.good.casefold(), app.now(), body.key))
    status = await app.life.status(user, persona)
    (await app.conversation(user, persona.id)).publish(StatusChanged(persona.id, status))
    return status


@router.get("/market", response_model=MarketStock)
@for_members
async def market(app: TheApp) -> Json:
    stock, built = await app.database.read(lambda db: (holdings(db, MARKET), holdings(db, COMMONS)))
    prices = {good: {"price": asking_price(good, stock[good]), "stock": stock[good]} for good in WARES}
    return {"goods": [_product(ware_product(good)) | prices[good] for good in WARES], "built": dict(built)}


@router.get("/bounties", response_model=list[PostedBounty])
@for_members
async def board(user: TheUser, app: TheApp) -> list[Json]:
    found = await app.database.read(lambda db: [*bounties.live_bounties(db), *bounty_store.closed(db, CLOSED_SHOWN)])
    return [_bounty(bounty, user) for bounty in found]


@router.post("/bounties", response_model=PostedBounty, status_code=201)
@for_members
async def post_bounty(body: NewBounty, caller: TheCaller, named: TheUser, app: TheApp) -> Json:
    user = caller.user(body.user or named)
    terms = user_account(user), body.good.casefold(), body.amount, body.reward
    return _bounty(await app.database.write(lambda db: bounties.post_bounty(db, *terms, app.now(), body.key)), user)


@router.delete("/bounties/{bounty_id}", response_model=PostedBounty)
@for_members
async def cancel_bounty(bounty_id: Id, user: TheUser, app: TheApp) -> Json:
    return _bounty(
        await app.database.write(lambda db: bounties.cancel(db, bounty_id, user_account(user), app.now())), user
    )


def _product(product: Product) -> Json:
    return {
        "good": product.id,
        "name": {language: product.name(language) for language in ("en", "zh")},
        "food": product.food,
    }


def _receipt(receipt: shop.Receipt) -> Json:
    return asdict(receipt) | {"total": receipt.total}


def _bounty(bounty: Bounty, user: str) -> Json:
    """The board is public, so it names residents and no users."""
    kind, poster = owner_of(bounty.poster)
    return asdict(bounty) | {
        "poster": poster if kind == "resident" else None,
        "mine": bounty.poster == user_account(user),
        "holder": bounty.holder and owner_of(bounty.holder)[1],
    }
