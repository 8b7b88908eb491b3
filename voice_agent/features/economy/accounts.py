"""The accounts of a removed member or a deleted persona."""

import json
from datetime import datetime

from sqlalchemy import Connection, func, update

from voice_agent.features.economy import bounties as board
from voice_agent.features.economy.ledger import TO_DUES, holdings, post, resident_account, shop_account, user_account
from voice_agent.features.economy.ledger_store import Move
from voice_agent.features.economy.tables import balances, bounties, entries, marks
from voice_agent.storage.ownership import DataOwner, Rows

_OWNER_COLUMNS = (balances.c.account, entries.c.account, marks.c.account, bounties.c.poster)


def rows_of(owner: DataOwner) -> Rows:
    return {column.table: column.in_(_accounts(owner)) for column in _OWNER_COLUMNS}


def close(connection: Connection, owner: DataOwner, now: datetime) -> None:
    """Empty the accounts, so that the books still add up without them."""
    for account in _accounts(owner):
        for bounty in board.live_bounties(connection):
            if bounty.poster == account:
                board.cancel(connection, bounty.id, account, now)
            elif bounty.holder == account:
                board.give_up(connection, account)
        moves = [Move(account, TO_DUES, asset, amount) for asset, amount in holdings(connection, account).items()]
        post(connection, account, "closed", now, moves)
        _rename_in_records(connection, account, account.partition(":")[0] + ":")


def reassign(connection: Connection, user: str, to: str) -> None:
    old, new = user_account(user), user_account(to)
    for column in _OWNER_COLUMNS:
        connection.execute(update(column.table).where(column == old).values({column: new}))
    _rename_in_records(connection, old, new)


def _accounts(owner: DataOwner) -> list[str]:
    return [user_account(owner.id)] if owner.kind == "user" else [resident_account(owner.id), shop_account(owner.id)]


def _rename_in_records(connection: Connection, old: str, new: str) -> None:
    """Others' journals and bounties name the accounts that they dealt with."""
    connection.execute(update(bounties).filter_by(holder=old).values(holder=new))
    named = entries.c.moves.contains(json.dumps(old), autoescape=True)
    renamed = func.replace(entries.c.moves, json.dumps(old), json.dumps(new))
    connection.execute(update(entries).where(named).values(moves=renamed))
