"""`voice-agent database`."""

from typing import TYPE_CHECKING

import typer

from voice_agent.cli.common import AsJson, print_json, run, tell, with_flags

if TYPE_CHECKING:
    from voice_agent.app import App

cli = typer.Typer(help="Move from SQLite to PostgreSQL.", no_args_is_help=True, rich_markup_mode=None)


@cli.command()
@with_flags()
def copy(context: typer.Context, as_json: AsJson = False) -> None:
    """Copy the data directory's SQLite database to the empty PostgreSQL one at database_url, and verify the copy."""
    from voice_agent.storage import copying
    from voice_agent.storage.database import Database

    async def work(app: "App") -> dict[str, int]:
        source = Database(app.database.path)
        try:
            counts = await copying.copy(source, app.database)
        finally:
            await source.close()
        tell(
            f"Copied {sum(counts.values()):,} rows to {app.database.name}, and verified every one. "
            f"Forgetting will not reach {source.name}, so delete that once you are content."
        )
        return counts

    counts = run(context, work)
    if as_json:
        print_json(counts)
    else:
        print("\n".join(f"{table:20} {count:>9,}" for table, count in sorted(counts.items())))
