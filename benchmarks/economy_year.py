"""Run the town's economy for a year on a fixed routine, and report whether it stayed alive and bounded.

python benchmarks/economy_year.py [--days 365] [--trades wheat,flour,bread,wood,none]
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection, func, select

from voice_agent.features import economy
from voice_agent.features.economy.tables import balances, bounties, entries, flows, marks
from voice_agent.storage.database import Database

START = datetime(2030, 1, 1, tzinfo=UTC)


def live(connection: Connection, trades: Sequence[str | None], days: int) -> dict[str, int]:
    people = {economy.resident_account(f"r{number}"): trade for number, trade in enumerate(trades)}
    report: Counter[str] = Counter(missed_meals=0)
    for day in range(days):
        for hour in (7, 10, 13, 16, 19):
            now = START + timedelta(days=day, hours=hour)
            report["expired"] += len(economy.tend(connection, now, len(people)))
            for account, trade in people.items():
                deeds = []
                if hour == 7:
                    economy.check_in(connection, account, now)
                    deeds += economy.pursue_project(connection, account, trade, now)
                if hour in (7, 13, 19):
                    deeds += (meal := economy.have_meal(connection, account, now))
                    report["missed_meals"] += not meal
                elif trade:
                    deeds += economy.do_work(connection, account, trade, now)
                if hour == 13:
                    deeds += economy.visit_market(connection, account, trade, now)
                deeds += economy.weigh_bounties(connection, account, trade, now)
                report.update(deed.kind for deed in deeds)
                if day >= days - 14:
                    report.update(f"{deed.kind}_in_last_fortnight" for deed in deeds if deed.kind == "delivered")
        purses = [economy.holdings(connection, account)[economy.CREDITS] for account in people]
        report["fullest_purse"] = max(report["fullest_purse"], *purses)
    tables = (balances, flows, entries, marks, bounties)
    report["rows"] = sum(connection.scalar(select(func.count()).select_from(table)) or 0 for table in tables)
    report["assets_out_of_balance"] = len(economy.imbalance(connection))
    return dict(report)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--trades", default="wheat,flour,bread,wood,none")
    options = parser.parse_args()
    trades = [None if trade == "none" else trade for trade in options.trades.split(",")]
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder) / "year.db")
        print(json.dumps(await database.write(lambda connection: live(connection, trades, options.days)), indent=2))
        await database.close()


if __name__ == "__main__":
    asyncio.run(main())
