"""Finding a published result in the project's own database, since MLflow takes seconds to import."""

import os
import sqlite3
from contextlib import closing, suppress

from paragen.tasks.project.folder import Project
from paragen.tasks.project.liveness import markers
from paragen.tasks.servers.launching import ADDRESS_VARIABLES, artifact_root, mlflow_database
from paragen.tasks.tracking.keys import PUBLISHED, RESULT_ID

_QUERY = """
    SELECT run_uuid, runs.name FROM runs
    JOIN experiments USING (experiment_id)
    JOIN tags AS result USING (run_uuid)
    JOIN tags AS published USING (run_uuid)
    WHERE experiments.name = ? AND artifact_location = ? AND result.key = ? AND result.value = ?
    AND published.key = ? AND runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'
    ORDER BY start_time DESC
"""


def published_run(project: Project) -> tuple[str, str] | None:
    """The id and name of the run that holds the project's outputs. None where MLflow has work to do."""
    if os.environ.get(ADDRESS_VARIABLES["mlflow"]) or markers(project, "mlflow"):
        return None
    experiment = project.name, artifact_root(project)
    tags = RESULT_ID, project.outputs.manifest("evaluate").id, PUBLISHED
    uri = f"{mlflow_database(project).as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
        found: tuple[str, str] | None = database.execute(_QUERY, [*experiment, *tags]).fetchone()
        return found
    return None
