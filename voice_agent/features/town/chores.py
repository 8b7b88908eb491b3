"""Doing a tick's chores on the ledger, and putting what came of them in the record."""

from sqlalchemy import Connection

from voice_agent.features import economy
from voice_agent.features.economy import Deed
from voice_agent.features.town import phrases
from voice_agent.features.town.planning import HALF_HOUR, HOUR, book_after
from voice_agent.features.town.state import TICK, Slot
from voice_agent.features.town.tick import Chore, Tick, mine
from voice_agent.features.town.words import say

_IMPORTANCE = {"built": 0.7, "delivered": 0.55, "made": 0.32, "posted": 0.3, "claimed": 0.2, "gave_up": 0.3}
_TRIVIAL = 0.1


def run(connection: Connection, tick: Tick) -> list[Deed]:
    done = []
    for chore in tick.chores:
        for deed in _do(connection, tick, chore):
            _note(tick, chore.resident, deed)
            done.append(deed)
            if deed.kind == "claimed" and economy.holdings(connection, _account(chore))[deed.good] < deed.amount:
                _set_about(tick, chore.resident, deed.good)
    return done


def _account(chore: Chore) -> str:
    return economy.resident_account(chore.resident)


def _do(connection: Connection, tick: Tick, chore: Chore) -> list[Deed]:
    now, account = tick.now.replace(tzinfo=tick.world.zone), _account(chore)
    if chore.kind == "tend":
        economy.tend(connection, now, len(tick.world.members))
        return []
    trade = tick.world.members[chore.resident].trade
    match chore.kind:
        case "check_in":
            economy.check_in(connection, account, now)
            return []
        case "work":
            return economy.do_work(connection, account, chore.good or "", now)
        case "meal":
            return economy.have_meal(connection, account, now)
        case "market":
            return economy.visit_market(connection, account, trade, now)
        case "project":
            return economy.pursue_project(connection, account, trade, now)
        case "bounties":
            return economy.weigh_bounties(connection, account, trade, now)


def _note(tick: Tick, resident: str, deed: Deed) -> None:
    words, importance = say(deed.words("en"), deed.words("zh")), _IMPORTANCE.get(deed.kind, _TRIVIAL)
    kind, poster = economy.owner_of(deed.poster or "")
    if deed.kind == "delivered" and kind == "resident" and poster in tick.world.members:
        goods = say(economy.counted(deed.good, deed.amount, "en"), economy.counted(deed.good, deed.amount, "zh"))
        frames, names = ("{a} brought {b} {goods} for a bounty", "{a}接了悬赏，给{b}送去了{goods}"), tick.name
        own = {
            resident: mine(
                say("brought {b} {goods} for a bounty", "接了悬赏，给{b}送去了{goods}", b=names(poster), goods=goods)
            ),
            poster: say(
                frames[0], frames[1].replace("送去", "送来"), a=names(resident), b=say("me", "我"), goods=goods
            ),
        }
        text = say(*frames, a=names(resident), b=names(poster), goods=goods)
        tick.record(tick.draft("deed", text, importance, own=own, tone="good"))
        tick.warm(poster, resident, 0.06)
        return
    mind = tick.state.residents[resident]
    if deed.kind == "made":
        at, work = tick.world.at(mind.place), phrases.work(deed.good)
        words = say("{it} {at}", "{at}{work}，{it}", it=words, at=at, work=work)
    for meal in phrases.MEALS if deed.kind == "ate" else ():
        if mind.current and meal["en"] in mind.current.doing["en"]:
            words = say("{it} for {meal}", "{meal}{it}", it=words, meal=meal)
    tick.did(resident, "deed", words, importance, tone="good")


def _set_about(tick: Tick, resident: str, good: str) -> None:
    """Make what the bounty asks for if it needs no ingredients, and otherwise buy it."""
    layout, plan, start = tick.world.layout, tick.state.residents[resident].plan, tick.now + TICK
    if (place := layout.workplace(good)) and not economy.WARES[good].needs:
        book_after(plan, Slot(start, start + HOUR, "work", place, phrases.work(good), phrases.FOR_BOUNTY, good))
    elif market := layout.place_for("market"):
        book_after(plan, Slot(start, start + HALF_HOUR, "market", market, phrases.MARKETING, phrases.FOR_BOUNTY))
