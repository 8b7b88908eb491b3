"""`voice-agent town`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, print_json, run, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App
    from voice_agent.features.town.model_queue import Ask
    from voice_agent.features.town.town import Town

cli = typer.Typer(help="The town where the personas live.", no_args_is_help=True, rich_markup_mode=None)
WithModel = Annotated[bool, typer.Option("--with-model", help="Let the background model take part.")]
_FLAGS = ("language", "llm_url", "llm_model", "llm_api_key", "town_model")


@cli.command()
@with_flags(*_FLAGS, "town_calls_per_hour")
def simulate(
    context: typer.Context,
    days: Annotated[int, typer.Option(min=1, max=3650, help="How many days.")] = 3,
    seed: Annotated[int, typer.Option(help="The same seed gives the same days.")] = 1,
    with_model: WithModel = False,
    as_json: AsJson = False,
) -> None:
    """Run a throwaway town from a fixed date. Nothing stored is changed."""
    from voice_agent.features.town import simulation
    from voice_agent.features.town.world import world_of

    def on_day(day: int) -> None:
        if with_model or day % 30 == 0:
            tell(f"Day {day} of {days}.")

    async def work(app: "App") -> None:
        town = _town(app)
        world = world_of(*town.file.read())
        if town.file.problem:
            raise VoiceAgentError(town.file.problem, "bad_file")
        ask = _model(app) if with_model else None
        report = await simulation.simulate(world, app.settings, days, seed, town.language, ask, on_day)
        if as_json:
            print_json(report)
            return
        for day in report["story"]["days"]:
            print(f"{day['heading']}\n{day['text']}\n")
        for name, count in report.items():
            if type(count) is int:
                print(f"{name.replace('_', ' ')}: {count}")

    run(context, work)


@cli.command()
@with_flags(*_FLAGS, "timezone")
def story(
    context: typer.Context,
    days: Annotated[int, typer.Option(min=1, max=31, help="How many days.")] = 3,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last; today by default.")] = None,
    with_model: WithModel = False,
    as_json: AsJson = False,
) -> None:
    """Tell the town's last days as a short tale."""
    from voice_agent.features.town.story import retell, write

    async def work(app: "App") -> None:
        town = _town(app)
        language = town.language
        ask = _model(app) if with_model else None
        await town.catch_up()
        world = await town.read_world()
        if town.notice or not town.on:
            tell(town.notice or "The town is switched off. The setting town = on starts it.")
        tale = await town.read(lambda db: write(db, world, days, until.date() if until else None, language))
        if ask:
            tale = await retell(tale, ask, language)
            if kept := sum(chapter.by != "model" for chapter in tale.chapters):
                tell(f"The model's version was not used for {kept} of {len(tale.chapters)} days.")
        print_json(tale.json()) if as_json else print(tale)

    run(context, work)


@cli.command()
@with_flags()
def file(context: typer.Context) -> None:
    """Print where your town.toml is, and check it. If you have none, the bundled one is copied there."""

    async def work(app: "App") -> None:
        town_file = _town(app).file
        print(town_file.create())
        town_file.read()
        if town_file.problem:
            raise VoiceAgentError(town_file.problem, "bad_file")

    run(context, work)


def _town(app: "App") -> "Town":
    from voice_agent.features.town.feature import town_of

    return town_of(app)


def _model(app: "App") -> "Ask":
    from voice_agent.features.town.model_queue import may_ask

    if not may_ask(app.settings):
        cause = "town_model is off" if app.settings.town_model == "off" else "the background model may cost money"
        raise VoiceAgentError(f"No model was asked, as {cause}. Add --town-model any to allow it.", "conflict")
    return app.learner.chain.ask
