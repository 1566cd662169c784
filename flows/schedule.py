"""Serving the retraining flow on a schedule."""

from prefect import serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from paragen.flows.retrain import retrain_flow
from paragen.tasks.project.folder import Project
from paragen_core.errors import UserError
from paragen_core.progress import log


def serve_retraining(project: Project, cron: str, timezone: str) -> None:
    try:
        deployment = RunnerDeployment.from_flow(
            retrain_flow,
            name=project.name,
            schedule=Cron(cron, timezone=timezone),
            parameters={"folder": str(project.root)},
            concurrency_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
            ),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError as error:
        raise UserError(
            f"--cron {cron!r} in the time zone {timezone} is no schedule. Write it like '0 3 * * *'."
        ) from error
    log.info(f"Retraining at '{cron}' ({timezone}) for as long as this command runs. Stop it with Ctrl-C.")
    serve(deployment, print_starting_message=False)
