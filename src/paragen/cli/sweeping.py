"""What the commands that run a sweep share."""

from typing import Any

from paragen.tasks.compute.remote.checking import check_cluster
from paragen.tasks.project.checks import check_before_starting
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.launching import prefect_server
from paragen.tasks.versioning.stage_host import keeping_hosts
from paragen_core.config.sweep import Sweep


def run_sweep(project: Project, title: str, plan: Sweep) -> dict[str, Any]:
    check_before_starting(project, project.params())
    check_cluster(project.settings)
    with project.minding_disks(), project.exclusively("sweep"), prefect_server(project), keeping_hosts():
        from paragen.flows.sweep import sweep_flow
        from paragen.tasks.servers.flow_runs import run_tracked

        return run_tracked(project, sweep_flow, f"sweep {title}", title=title, sweep=plan)
