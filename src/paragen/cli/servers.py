"""Commands for the project's dashboards."""

import os

import typer

app = typer.Typer()
_TITLES = {"mlflow": "MLflow", "prefect": "Prefect"}


@app.command()
def up() -> None:
    """Start the project's MLflow and Prefect servers."""
    from paragen.flows.running import mend_prefects_record
    from paragen.tasks.project.folder import Project
    from paragen.tasks.servers import launching as servers
    from paragen.tasks.tracking.tracker import Tracker
    from paragen_core.progress import log

    project = Project.find()
    log.info("Starting the servers")
    experiment = Tracker(project).experiment
    servers.start_servers(project)
    mend_prefects_record(project)
    pages = {"mlflow": f"/#/experiments/{experiment}/runs?workflowType=machine_learning", "prefect": ""}
    configured = {name for name, variable in servers.ADDRESS_VARIABLES.items() if os.environ.get(variable)}
    for name, title in _TITLES.items():
        suffix = f" (from {servers.ADDRESS_VARIABLES[name]})" if name in configured else pages[name]
        print(f"{title:8}{servers.address(project, name)}{suffix}")
    if len(configured) < len(_TITLES):
        print(f"Sign in as {servers.USER}, with the password in {project.password_file}")
        print(f"Prefect asks for both in one field: {servers.USER}:PASSWORD")


@app.command()
def down() -> None:
    """Stop the servers that `up` started. Their data stays."""
    from paragen.tasks.project.folder import Project
    from paragen.tasks.servers.launching import stop_servers

    stopped = [_TITLES[name] for name in stop_servers(Project.find())]
    print(f"Stopped {' and '.join(stopped)}." if stopped else "No server was running.")
