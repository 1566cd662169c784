"""MLflow's server with its password, telling clients to fetch and store artifacts through it.

The project's database names artifacts by their paths, so that its own machine needs no server. Other machines
lack those paths. `mlflow server --app-name paragen` finds this module by an entry point.
"""

import re
from typing import Any

from flask import Response, request
from mlflow.server import app, auth

from paragen.tasks.project.folder import Project
from paragen.tasks.servers.launching import THROUGH_SERVER, artifact_root

_LOCATION_FIELDS = "artifact_location|artifact_uri|root_uri|source|storage_location"


def create_app() -> Any:
    on_disk = re.compile(
        rf'("(?:{_LOCATION_FIELDS})":\s*"){re.escape(artifact_root(Project.find()))}(?:/|(?="))'
    )

    @app.after_request
    def through_server(response: Response) -> Response:
        # The dashboard asks under /ajax-api, and the server reads files for it anyway.
        if request.path.startswith("/api/2.0/mlflow/") and response.is_json:
            response.set_data(on_disk.sub(rf"\1{THROUGH_SERVER}/", response.get_data(as_text=True)))
        return response

    return auth.create_app(app)
