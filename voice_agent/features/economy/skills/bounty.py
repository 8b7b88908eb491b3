"""Posting, listing and cancelling bounties aloud."""

import re
from collections.abc import Callable
from datetime import timedelta
from difflib import get_close_matches

from sqlalchemy import Connection

from voice_agent.features.economy import bounties, bounty_store
from voice_agent.features.economy.bounty_store import Bounty
from voice_agent.features.economy.daily import checked_in
from voice_agent.features.economy.goods import WARES, counted, good_name, ware_product
from voice_agent.features.economy.ledger import CREDITS, Refused, holdings, user_account
from voice_agent.features.economy.skills.phrases import SURE, WISHING, money, schema, too_dear
from voice_agent.features.economy.words import goods_in, sounds_like
from voice_agent.language import join_text, listed
from voice_agent.nlu.numbers import NUMBER, number_of
from voice_agent.nlu.sounds import Likeness, likeness
from voice_agent.nlu.words import has, pattern, tokens
from voice_agent.persona.model import Persona
from voice_agent.skills import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError
from voice_agent.skills.api import Unparsed
from voice_agent.storage.database import Database

_THINGS = tuple(map(ware_product, WARES))
_NEWS_FOR = timedelta(days=3)  # from its posting
_MOST_LISTED = 4  # of other people's
_WANTS = ("cancel", "list", "post")
_KNOWN = ("bounty.nouns", "bounty.around", *(f"bounty.{want}" for want in _WANTS), *WISHING)
_LIMITS = {"amount": bounties.MAX_AMOUNT, "reward": bounties.MAX_REWARD, "too_many": bounties.MAX_POSTED}


def _terms(words: str) -> tuple[dict[str, int | str], str]:
    """The good, amount and reward, as far as they were said, and the words that are not accounted for."""
    terms: dict[str, int | str] = {}
    named, unit = pattern("bounty.reward").pattern, pattern("bounty.money").pattern
    if reward := re.search(f"{named} ?({NUMBER})(?:[ -]?{unit})?|({NUMBER})[ -]?{unit}(?: {named})?", words, re.I):
        terms["reward"] = round(number_of(reward[1] or reward[2]))
        words = f"{words[: reward.start()]} {words[reward.end() :]}"
    said = goods_in(words, _THINGS, _KNOWN)
    if not said.order and (last := tokens(said.unknown)[-1:]) and (ware := _nearest_ware(last[0][0].casefold())):
        said = goods_in(words.replace(last[0][0], ware), _THINGS, _KNOWN)
    if len(said.order) > 1:
        return terms, words
    for good, amount in said.filled.items():
        terms |= {"good": good, "amount": amount}
    return terms, said.unknown


def _nearest_ware(word: str) -> str | None:
    """There are few wares and the bounty is read back, so one may be spelt otherwise, or end in another sound."""
    stem = word.removesuffix("s")[:-1]
    alike = (ware for ware in WARES if likeness(ware[:-1], stem) is Likeness.SAME)
    return next(iter(get_close_matches(word, WARES, 1, 0.7)), None) or next(alike, None)


class Bounties(Skill):
    name = "bounty"
    description = "Post a bounty for the town's goods, list the bounties, or cancel one."
    ability = "post, list and cancel bounties"
    parameters = schema(
        "want",
        want={"enum": list(_WANTS)},
        good={"enum": list(WARES)},
        amount={"type": "integer", "default": 1},
        reward={"type": "integer", "description": "In credits."},
    )
    samples = (
        ("put a bounty out, nine credits to whoever brings fish", {"want": "post", "good": "fish", "reward": 9}),
        ("scrap the bounty I put up on Monday", {"want": "cancel"}),
    )

    def __init__(self, database: Database, town_is_on: Callable[[], bool]) -> None:
        self._database = database
        self._town_is_on = town_is_on

    def offered(self, persona: Persona) -> bool:
        return self._town_is_on()

    def match(self, request: Request) -> Match | None:
        """With the noun and every other word known, the wares' names need no router."""
        plain = has(request.words, "bounty.nouns") and not _terms(request.words)[1]
        found = self.parse(request, "") if plain else None
        return found if isinstance(found, Match) else None

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        terms, unknown = _terms(request.words)
        if sounds_like(unknown, "bounty.nouns"):
            unknown = ""
        elif not has(request.words, "bounty.nouns"):
            return None
        want = next((each for each in _WANTS if has(request.words, f"bounty.{each}")), None)
        if want in ("post", None) and "reward" in terms:
            want = "post"
        if want is None:
            # One word, which may be the verb misheard, leaves it to the examples and the user's yes.
            lone = intent == "cancel" and len(tokens(unknown)) == 1
            return Match(SURE, {"want": intent, **terms}) if lone else None
        if not unknown or (want == intent == "list"):
            return Match(SURE, {"want": want, **terms, **({"sure": True} if want == "cancel" else {})})
        if want != intent or has(unknown, "goods.negations"):
            return None
        return Unparsed(_what_for(request), {"want": want}) if want == "post" else Match(SURE, {"want": want, **terms})

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        terms, unknown = _terms(request.words)
        return Match(SURE, {**arguments, **terms}) if terms and not unknown else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        step = {"list": self._list, "cancel": self._choose, "post": self._offer}[arguments["want"]]
        return await self._database.read(lambda connection: step(connection, request, arguments))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        if "cancel" in arguments:
            return await self.undo(request, arguments)
        terms = arguments["good"], arguments["amount"], arguments["reward"]
        try:
            bounty = await self._database.write(
                lambda connection: bounties.post_bounty(
                    connection, user_account(request.user), *terms, request.now, key
                )
            )
        except Refused as refused:
            raise SkillError(_excuse(refused, request)) from refused
        return Answer(join_text([request.line("bounty.posted"), self._off_note(request)]), undo={"cancel": bounty.id})

    async def undo(self, request: Request, data: Arguments) -> Answer:
        account = user_account(request.user)
        try:
            bounty = await self._database.write(lambda db: bounties.cancel(db, data["cancel"], account, request.now))
        except Refused as refused:
            raise SkillError(_excuse(refused, request)) from refused
        products, reward = counted(bounty.good, bounty.amount, request.language), money(bounty.reward, request)
        return Answer(request.line("bounty.cancelled", goods=products, reward=reward))

    async def stands(self, request: Request, data: Arguments) -> bool:
        bounty = await self._database.read(lambda db: bounty_store.one(db, data["cancel"]))
        return bounty is not None and bounty.state in ("open", "claimed")

    async def can_undo(self, request: Request, data: Arguments) -> bool:
        return await self.stands(request, data)

    def _off_note(self, request: Request) -> str:
        return "" if self._town_is_on() else request.line("bounty.town_off")

    def _offer(self, connection: Connection, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        language, account = request.language, user_account(request.user)
        if "good" not in arguments:
            return Ask(_what_for(request), arguments)
        good, amount = arguments["good"], arguments.get("amount", 1)
        fair = bounties.fair_reward(good, amount)
        reward = arguments.get("reward", min(fair, bounties.MAX_REWARD))
        try:
            bounties.check_terms(good, amount, reward)
        except Refused as refused:
            return Answer(_excuse(refused, request))
        if reward > (purse := holdings(connection, account)[CREDITS]):
            return Answer(too_dear(reward, purse, not checked_in(connection, account, request.now), request))
        low = request.line("bounty.too_little", fair=fair) if reward < WARES[good].price * amount + 1 else ""
        question = request.line("bounty.confirm", reward=money(reward, request), goods=counted(good, amount, language))
        return Act({"good": good, "amount": amount, "reward": reward}, join_text([low, question]))

    def _choose(self, connection: Connection, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        account, good = user_account(request.user), arguments.get("good")
        own = [
            each for each in bounties.live_bounties(connection) if each.poster == account and good in (None, each.good)
        ]
        if len(kinds := dict.fromkeys(each.good for each in own)) > 1:
            which = listed([good_name(each, request.language) for each in kinds], request.language, "or")
            return Ask(request.line("bounty.which", goods=which), arguments)
        if not own:
            return Answer(request.line("bounty.none_of_yours"))
        question = request.line("bounty.confirm_cancel", offer=_offered(own[-1], request))
        return Act({"cancel": own[-1].id}, "" if arguments.get("sure") else question)

    def _list(self, connection: Connection, request: Request, _: Arguments) -> Answer:
        account, board = user_account(request.user), bounties.live_bounties(connection)
        own = [each for each in board if each.poster == account]
        closed = bounty_store.closed(connection, bounties.MAX_POSTED, account)
        ended = [each for each in closed if each.state != "cancelled" and request.now - each.posted < _NEWS_FOR]
        lines = [request.line(f"bounty.{each.state}", offer=_offered(each, request)) for each in (*own, *ended[:2])]
        if others := [each for each in board if each.poster != account][:_MOST_LISTED]:
            offers = listed([_offered(each, request) for each in others], request.language)
            lines.append(request.line("bounty.others", offers=offers))
        return Answer(join_text([*lines, self._off_note(request) if own else ""]) or request.line("bounty.none"))


def _what_for(request: Request) -> str:
    wares = listed([good_name(good, request.language) for good in WARES], request.language, "or")
    return request.line("bounty.what_for", wares=wares)


def _offered(bounty: Bounty, request: Request) -> str:
    products, reward = counted(bounty.good, bounty.amount, request.language), money(bounty.reward, request)
    return request.line("bounty.offer", reward=reward, goods=products)


def _excuse(refused: Refused, request: Request) -> str:
    if refused.reason in _LIMITS:
        return request.line(f"bounty.{refused.reason}", most=_LIMITS[refused.reason])
    return request.line("goods.no_credits" if refused.reason == "credits" else "bounty.ended")
