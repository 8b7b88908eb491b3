"""What the economy's routes answer. Prices and rewards are in credits."""

from pydantic import Field

from voice_agent.features.economy.bounty_store import State
from voice_agent.schema import ApiModel, IsoSeconds


class GoodName(ApiModel):
    en: str
    zh: str


class NamedGood(ApiModel):
    good: str = Field(description="Its id, by which a request names it.")
    name: GoodName
    food: bool


class BagItem(NamedGood):
    amount: int


class GoodForSale(NamedGood):
    price: int
    stock: int


class PurseContents(ApiModel):
    credits: int
    checked_in: bool = Field(description="Whether today's credits have been collected.")
    bag: list[BagItem]


class CheckInResult(PurseContents):
    paid: int = Field(description="0 on a second check-in in one day.")


class PurchaseLine(ApiModel):
    good: str
    amount: int
    credits: int = Field(description="For the whole amount.")


class PurchaseReceipt(ApiModel):
    id: int
    time: IsoSeconds
    lines: list[PurchaseLine]
    total: int


class ShopFront(ApiModel):
    open: bool = Field(description="Whether the persona's scene allows a sale.")
    regular: bool = Field(description="Whether this user pays a regular's lower prices.")
    goods: list[GoodForSale]
    purchases: list[PurchaseReceipt]


class MarketStock(ApiModel):
    goods: list[GoodForSale]
    built: dict[str, int] = Field(description="How many of each building the residents have made.")


class PostedBounty(ApiModel):
    id: int
    poster: str | None = Field(description="A resident's id. Null for a user's bounty, since the board is public.")
    good: str
    amount: int
    reward: int
    state: State
    holder: str | None = Field(description="The resident that has claimed it, or was paid.")
    posted: IsoSeconds
    seconds_left: int = Field(description="Of the town's time.")
    mine: bool
