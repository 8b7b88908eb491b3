"""Feeding the companion from the bag. Food that is not in the bag is left to the free snack."""

import random

from sqlalchemy import Connection

from voice_agent.features.economy.feeding import feed
from voice_agent.features.economy.ledger import Refused, user_account
from voice_agent.features.economy.skills.phrases import I_WANT, WO_XIANG, captured, said, whole
from voice_agent.features.economy.things import bag_of
from voice_agent.features.economy.words import order_in, tight
from voice_agent.persona.life.lines import reactions
from voice_agent.skills import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.storage.database import Database

_LIKELY = 0.6  # any other skill that fits comes first, since only the bag can tell whether this is food
_BOUGHT = "(?: (?:that )?i (?:just )?(?:bought|got)(?: for you| you)?| from my bag| for you)?"
_MINE = "(?:我刚?买的|背?包里的)?"
_URGING = whole("来?[吃喝](.+)吧")
_OFFER = whole(
    rf"(?:here )?(?:have|eat|try|here's|here is|here are|as(?= some)) (.+?){_BOUGHT}",
    rf"(?:{I_WANT}|i )(?:feed|give) (?:you|@) (.+?){_BOUGHT}|{I_WANT}(?:feed|give) (.+?) to(?: you| @)?",
    r"i(?:'ve| have)? (?:brought|bought|got) you (.+)|(?:would you like|do you want) (.+)",
    f"来?{WO_XIANG}[喂给请][你@](?:吃|喝|带了|买了)?{_MINE}(.+)|{WO_XIANG}把{_MINE}(.+?)(?:喂给?|给)[你@]吃?",
    # 我想吃面包 and 吃面包了 are about the user.
    f"来?(?:尝尝?|[吃喝](?=[一点些个块口我]))(?:一?[点些个块口]儿?)?{_MINE}(.+)",
)


class Feed(Skill):
    name = "give_food"
    description = "Give the persona something to eat from the user's bag."

    def __init__(self, database: Database) -> None:
        self._database = database

    def match(self, request: Request) -> Match | None:
        text = said(request)
        for name in request.persona.names:
            text = text.replace(name.casefold(), "@")
        words = captured(_OFFER, text) or captured(_URGING, tight(request.plain))
        return Match(_LIKELY, {"words": words}) if words else None

    async def consider(self, request: Request, arguments: Arguments) -> Act | None:
        bag = await self._database.read(lambda connection: bag_of(connection, user_account(request.user)))
        order = order_in(arguments["words"], (thing for thing in bag if thing.food))
        return Act({"good": next(iter(order))}) if order else None

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        good, language = arguments["good"], request.language

        def work(connection: Connection) -> str:
            try:
                feed(connection, request.user, request.persona, good, request.now, key, language)
            except Refused as refused:
                chinese = str(refused) if refused.reason == "scene" else "背包里已经没有了。"
                raise SkillError(request.pick(str(refused), chinese)) from refused
            for thing, amount in bag_of(connection, user_account(request.user)).items():
                if thing.id == good:
                    left = thing.counted(amount, language)
                    return request.pick(f" You have {left} left.", f"你还剩{left}。")
            return request.pick(" That was the last one in your bag.", "这是你背包里的最后一份啦。")

        return Answer(random.choice(reactions("feed", language)) + await self._database.write(work))
