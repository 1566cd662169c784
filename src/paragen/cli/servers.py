"""Commands for the project's dashboards."""

import typer

app = typer.Typer()


@app.command()
def up() -> None:
    """Start the project's pages, and its MLflow and Prefect servers."""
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
    first_pages = {"mlflow": f"/#/experiments/{experiment}/runs?workflowType=machine_learning"}
    for name, title in servers.TITLES.items():
        is_foreign = servers.configured(name)
        suffix = f" (from {servers.ADDRESS_VARIABLES[name]})" if is_foreign else first_pages.get(name, "")
        print(f"{title:8}{servers.address(project, name)}{suffix}")
    print(f"Sign in as {servers.USER}, with the password in {project.password_file}")
    if not servers.configured("prefect"):
        print(f"Prefect asks for both in one field: {servers.USER}:PASSWORD")
    if variables := servers.teammates_variables(project):
        print("\nA teammate records runs here after:")
        print(*(f"  export {name}={value}" for name, value in variables.items()), sep="\n")


@app.command()
def down() -> None:
    """Stop the servers that `up` started. Their data stays."""
    from paragen.tasks.project.folder import Project
    from paragen.tasks.servers.launching import TITLES, stop_servers

    stopped = [TITLES[name] for name in stop_servers(Project.find())]
    print(f"Stopped {', '.join(stopped)}." if stopped else "No server was running.")
