"""The daily check-in, what the user has, and feeding the companion from it.

Food that is not in the bag is left to the free snack.
"""

import random
import re

from sqlalchemy import Connection

from voice_agent import locales
from voice_agent.features.economy.daily import check_in, checked_in
from voice_agent.features.economy.goods import bag_of
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, user_account
from voice_agent.features.economy.skills.phrases import SURE, WISHING, goods, money, schema
from voice_agent.features.economy.trade import feed
from voice_agent.features.economy.words import MOST_CHARACTERS, goods_in, sounds_like
from voice_agent.language import join_text
from voice_agent.nlu.words import any_of, has, pattern, tokens, trimmed, without
from voice_agent.persona.life.lines import reactions
from voice_agent.persona.model import Persona
from voice_agent.skills import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.storage.database import Database

_LIKELY = 0.6  # any other skill that fits comes first, since only the bag can tell whether this is food
_OFFER = ("give_food.urging", "give_food.giving", "give_food.around", "shop.wishing", "shop.around")


class CheckIn(Skill):
    name = "check_in"
    description = "Collect the day's credits."
    ability = "check the user in for the day's credits"
    parameters = schema()

    def __init__(self, database: Database) -> None:
        self._database = database

    def parse(self, request: Request, intent: str) -> Match | None:
        """It costs nothing, so one word may be unknown."""
        unknown = without(request.words, "check_in.cues", "check_in.around", *WISHING)
        if has(request.words, "check_in.cues"):
            return Match(SURE) if len(tokens(unknown)) < 2 and not has(unknown, "goods.negations") else None
        return Match(SURE) if sounds_like(unknown, "check_in.cues") else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act:
        def work(connection: Connection) -> Answer | Act:
            done = checked_in(connection, user_account(request.user), request.now)
            return _receipt(connection, request, 0) if done else Act()

        return await self._database.read(work)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        account = user_account(request.user)
        return await self._database.write(lambda db: _receipt(db, request, check_in(db, account, request.now)))


def _receipt(connection: Connection, request: Request, paid: int) -> Answer:
    purse = money(holdings(connection, user_account(request.user))[CREDITS], request)
    return Answer(request.line("check_in.done" if paid else "check_in.already", pay=money(paid, request), purse=purse))


class Purse(Skill):
    name = "purse"
    description = "Say how many credits the user has, or what is in their bag."
    ability = "tell the user's credits and what is in their bag"
    parameters = schema(bag={"type": "boolean"})
    read_only = True

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        """A misheard "bag" would mislead the router, and a question that is all accounted for needs none."""
        asks = pattern("purse.asking").match(request.words) and has(request.words, "purse.mine")
        return self.parse(request, "") if asks else None

    def parse(self, request: Request, intent: str) -> Match | None:
        unknown = without(request.words, "purse.credits", "purse.bag", "purse.around", *WISHING)
        for kind in ("bag", "credits"):
            if sounds_like(unknown, f"purse.{kind}") if unknown else has(request.words, f"purse.{kind}"):
                return Match(SURE, {"bag": kind == "bag"})
        return None

    async def consider(self, request: Request, arguments: Arguments) -> Answer:
        account = user_account(request.user)

        def work(connection: Connection) -> str:
            if arguments.get("bag"):
                products = goods(bag_of(connection, account).items(), request)
                return request.line("purse.bag" if products else "purse.empty", goods=products)
            line = request.line("purse.credits", purse=money(holdings(connection, account)[CREDITS], request))
            collected = checked_in(connection, account, request.now)
            return line if collected else join_text([line, request.line("purse.may_check_in")])

        return Answer(await self._database.read(work))


class Feed(Skill):
    name = "give_food"
    description = "Eat something that the user offers from their bag."
    ability = "eat food from the user's bag"
    parameters = schema("food", food={"type": "string"})

    def __init__(self, database: Database) -> None:
        self._database = database

    def offered(self, persona: Persona) -> bool:
        return persona.vitals

    def match(self, request: Request) -> Match | None:
        """No example can know what is in the bag, so any offer is looked into."""
        you = locales.words("give_food.you", request.language)[0]
        words = re.sub(any_of(request.persona.names), you, request.words[: MOST_CHARACTERS + 1], flags=re.IGNORECASE)
        urges = pattern("give_food.urging").match(trimmed(words, ("give_food.leads",)))
        return Match(_LIKELY, {"food": words}) if urges or has(words, "give_food.giving") else None

    def parse(self, request: Request, intent: str) -> Match | None:
        return self.match(request)

    async def consider(self, request: Request, arguments: Arguments) -> Act | None:
        bag = await self._database.read(lambda connection: bag_of(connection, user_account(request.user)))
        foods = {product.id: product for product in bag if product.food}
        said = goods_in(arguments["food"], foods.values(), _OFFER)
        if said.unknown or not said.order:
            return None
        good = next(iter(said.order))
        question = request.line("give_food.confirm", goods=foods[good].counted(1, request.language))
        return Act({"good": good}, "" if said.sure else question, question)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        good, language = arguments["good"], request.language

        def work(connection: Connection) -> str:
            try:
                feed(connection, request.user, request.persona, good, request.now, key, language)
            except Refused as refused:
                excuse = str(refused) if refused.reason == "scene" else request.line("give_food.none")
                raise SkillError(excuse) from refused
            for product, amount in bag_of(connection, user_account(request.user)).items():
                if product.id == good:
                    return request.line("give_food.left", left=product.counted(amount, language))
            return request.line("give_food.last")

        return Answer(join_text([random.choice(reactions("feed", language)), await self._database.write(work)]))
