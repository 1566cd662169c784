"""The tasks that give a result: reproducing the stages, and publishing their outputs."""

from collections.abc import Sequence

from paragen.tasks.defining import task
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.flow_runs import as_parent
from paragen.tasks.servers.outcomes import concluded, show_table
from paragen.tasks.tracking.publishing import publish
from paragen.tasks.tracking.tracker import TrackingError
from paragen.tasks.versioning.stages import run_stages
from paragen_core.evaluation.results import FIGURE_LABELS, Results

_HEADLINE = ("fidelity", "supported", "meteor", "cider")


@task("reproduce")
def reproduce(project: Project, targets: Sequence[str] = ()) -> dict[str, str]:
    """Whether each stage `ran` or was `cached`. Ray restarts a training, so this is not retried."""
    stages = run_stages(project, as_parent(), targets)
    ran = [stage for stage, outcome in stages.items() if outcome == "ran"]
    return concluded(stages, f"Ran {', '.join(ran)}." if ran else "Nothing had to run.")


@task("publish", retry_on=(TrackingError,))
def publish_result(project: Project) -> str:
    """Gives the id of the MLflow run."""
    run_id, results = publish(project), Results.load(project.outputs["evaluate"])
    scores, controls = results.scores["val"], results.controls["val"]
    rows = [
        {"score": label, "validation": scores[name]}
        | dict(zip(("95% from", "to"), results.intervals["val"].get(name, [None, None]), strict=True))
        | {control: figures.get(name) for control, figures in controls.items()}
        for name, label in FIGURE_LABELS.items()
        if scores.get(name) is not None
    ]
    show_table("scores", rows)
    return concluded(run_id, f"MLflow run {run_id}. {headline(project)}")


def headline(project: Project) -> str:
    scores = Results.load(project.outputs["evaluate"]).scores["val"]
    shown = [
        f"{FIGURE_LABELS[name]} {scores[name]:.2f}" for name in _HEADLINE if scores.get(name) is not None
    ]
    return f"On validation: {', '.join(shown)}."
