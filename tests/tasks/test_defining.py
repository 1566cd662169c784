"""Tasks on a real Prefect server, in a process of their own because Prefect reads its settings once."""

import json
import subprocess
import sys

import pytest
from projects import new_project
from stack import user_environment

pytestmark = pytest.mark.slow
SCRIPT = """
import json, psutil
from paragen.tasks.project.folder import Project
from paragen.tasks.project.privacy import stop_outside_contacts
from paragen.tasks.project.tether import end_processes
from paragen.tasks.servers.launching import prefect_server

stop_outside_contacts()
project, calls = Project.find(), []
with prefect_server(project):
    from prefect import flow
    from paragen.tasks.defining import task
    from paragen.tasks.servers.flow_runs import run_tracked
    from paragen.tasks.servers.outcomes import concluded, show_table

    @task("try", retry_on=(ConnectionError,))
    def attempt(errors):
        calls.append(None)
        if len(calls) <= len(errors):
            raise errors[len(calls) - 1]
        show_table("tries", [{"tries": len(calls)}])
        return concluded(len(calls), "done")

    @flow
    def work(case):
        calls.clear()
        if case == "outage":
            end_processes(psutil.Process().children(recursive=True))
        try:
            tries = attempt({"passing": [ConnectionError], "lasting": [KeyError] * 9, "outage": []}[case])
        except KeyError:
            tries = -len(calls)
        return concluded({"tries": tries}, "done")

    print(json.dumps([run_tracked(project, work, c, case=c) for c in ("passing", "lasting", "outage")]))
"""


def test_a_task_is_retried_only_where_that_can_help_and_ends_without_prefect(tmp_path):
    env = user_environment(tmp_path) | {"PREFECT_CLIENT_MAX_RETRIES": "0"}
    command, root = [sys.executable, "-c", SCRIPT], new_project(tmp_path).root
    result = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=600)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    assert json.loads(result.stdout) == [{"tries": 2}, {"tries": -1}, {"tries": 1}]
