"""Commands that run a project's pipeline."""

import json
import os
from typing import Annotated

import typer

from paragen.cli.options import Assignments, Cluster, Json, Preset, Workers, use_workers

app = typer.Typer()


@app.command()
def run(
    preset: Preset = None,
    assignments: Assignments = None,
    name: Annotated[str | None, typer.Option(help="What the leaderboard calls this run.")] = None,
    test: Annotated[bool, typer.Option("--test", help="Add the test split to generate.splits.")] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Run the stages that are stale, and show the scores."""
    from paragen.cli.display import results_as_json, show_run
    from paragen.flows.running import bring_up_to_date
    from paragen.tasks.project.folder import Project
    from paragen.tasks.tracking.glancing import published_run
    from paragen.tasks.tracking.keys import NAME_VARIABLE
    from paragen_core.comparison.diagnosis import diagnose
    from paragen_core.comparison.names import as_stored, check_name
    from paragen_core.evaluation.results import Results

    use_workers(workers, cluster)
    if name is not None:
        check_name(name)
        os.environ[NAME_VARIABLE] = name
    project = Project.find()
    with project.minding_disks(), project.exclusively():
        changes = [*(assignments or []), *(["generate.splits=[val, test]"] if test else [])]
        document, params = project.edited_params(preset, changes)
        if preset or changes:
            from paragen.tasks.project.checks import check_before_starting

            check_before_starting(project, params)
        project.save_params(document)
        stages, run_id = bring_up_to_date(project)
        results = Results.load(project.outputs["evaluate"])
        known = published_run(project)
    if known and known[0] == run_id and not name:
        name = known[1]
    else:
        from paragen.tasks.tracking.naming import final_name

        name = final_name(project, run_id, name)
    selection = params.evaluate.ranking(params.train.selection.scores)
    problems = diagnose(results, selection, as_stored(params.model_dump()))
    if as_json:
        run = {"run_id": run_id, "name": name, "stages": stages}
        print(json.dumps({**run, **results_as_json(results), "problems": problems}))
    else:
        show_run(project, stages, f"{run_id}, named {name}", results, problems)


@app.command()
def presets() -> None:
    """List the presets, each with its source."""
    from paragen.cli.display import print_table
    from paragen_core.config.presets import PRESETS

    rows = [[name, preset.source, preset.summary] for name, preset in PRESETS.items()]
    print_table(["preset", "source", "what it is"], rows, text_columns=3)


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage. DVC calls this."""
    from paragen.tasks.versioning.stage_host import ask_host

    if (status := ask_host(name)) is not None:
        raise typer.Exit(status)
    from paragen.cli import staging

    staging.run(name)
