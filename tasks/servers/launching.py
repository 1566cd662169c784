"""The project's own MLflow, Prefect and pages. All need a password and refuse foreign origins."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psutil

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import environment, variables
from paragen.tasks.project.tether import end_processes, tethered
from paragen_core.errors import UserError
from paragen_core.files import read_json, value_digest, write_json

USER = "admin"
ADDRESS_VARIABLES = {"mlflow": "MLFLOW_TRACKING_URI", "prefect": "PREFECT_API_URL"}
THROUGH_SERVER = "mlflow-artifacts:"
TITLES = {"pages": "Pages", "mlflow": "MLflow", "prefect": "Prefect"}
_USUAL_PAGES_PORT = 4300
_START_SECONDS = 180
# The `prefect` command. A third of its start would go into searching its imports for garbage.
_PREFECT = [
    sys.executable,
    "-P",
    "-c",
    "import gc; gc.set_threshold(100_000); from prefect.cli import app; app()",
]
# A server that lasts for one command has no schedule or worker to look after.
_IDLE_SERVICES = (
    "CANCELLATION_CLEANUP",
    "CLEANUP_RECONCILER",
    "FOREMAN",
    "LATE_RUNS",
    "PAUSE_EXPIRATIONS",
    "REPOSSESSOR",
    "SCHEDULER",
)


@dataclass(frozen=True)
class _Launch:
    url: str
    health_path: str
    command: list[str]
    env: dict[str, str]


def mlflow_database(project: Project) -> Path:
    return project.state / "mlflow.db"


def artifact_root(project: Project) -> str:
    return (project.state / "artifacts").as_uri()


def sqlite_url(path: Path, driver: str = "sqlite") -> str:
    return f"{driver}:///{quote(str(path), safe='/ ')}"


def _mlflow(project: Project, host: str, port: int) -> _Launch:
    url, config = f"http://{host}:{port}", project.state / "mlflow-auth.ini"
    users = sqlite_url(project.state / "mlflow-users.db").replace("%", "%%")
    config.write_text(
        f"[mlflow]\ndefault_permission = READ\ndatabase_uri = {users}\nadmin_username = {USER}\n"
        "auth_cache_ttl_seconds = 60\n"
    )
    origins = [url, f"http://localhost:{port}"]
    command = ["mlflow", "server", "--host", host, "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", sqlite_url(mlflow_database(project)), "--app-name", "paragen"]
    command += ["--artifacts-destination", artifact_root(project)]
    command += ["--allowed-hosts", ",".join(origin.removeprefix("http://") for origin in origins)]
    command += ["--cors-allowed-origins", ",".join(origins)]
    env = {
        "MLFLOW_AUTH_CONFIG_PATH": str(config),
        "MLFLOW_AUTH_ADMIN_PASSWORD": project.password,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": value_digest(["session", project.password]),
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    return _Launch(url, "/health", command, env)


def _prefect(project: Project, host: str, port: int, with_pages: bool = True) -> _Launch:
    url, database = f"http://{host}:{port}", project.state / "prefect" / "prefect.db"
    command = [*_PREFECT, "server", "start", "--host", host, "--port", str(port)]
    env = {
        **_prefect_client(project, url),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": sqlite_url(database, "sqlite+aiosqlite"),
        "PREFECT_SERVER_API_AUTH_STRING": f"{USER}:{project.password}",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{url},http://localhost:{port}",
        "PREFECT_SERVER_UI_ENABLED": str(with_pages).lower(),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(project.state / "prefect" / "pages"),
    }
    return _Launch(url, "/api/health", command, env)


def _pages(project: Project, host: str, port: int) -> _Launch:
    command = ["uvicorn", "--factory", "paragen.pages.app:create_app", "--no-access-log"]
    command += ["--host", host, "--port", str(port), "--workers", "1"]
    return _Launch(f"http://{host}:{port}", "/health", command, {})


def _pages_port(project: Project) -> int:
    """Unless it is set, the pages of a second project on this machine take any free port."""
    try:
        return project.settings.pages_port or _free_port(project.settings.host, _USUAL_PAGES_PORT, "pages")
    except UserError:
        return 0


def _prefect_client(project: Project, url: str) -> dict[str, str]:
    return {
        "PREFECT_HOME": str(project.state / "prefect"),
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_API_AUTH_STRING": f"{USER}:{project.password}",
    }


def _record(project: Project, name: str) -> Path:
    return project.state / f"{name}-server.json"


def _running(project: Project, name: str) -> tuple[psutil.Process, str] | None:
    if _record(project, name).exists():
        record = read_json(_record(project, name))
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(record["pid"])
            # Process ids are reused, and a copied project has the record of the original's server.
            same = abs(process.create_time() - record["started"]) < 2 and record["home"] == str(project.home)
            if same and process.status() != psutil.STATUS_ZOMBIE:
                return process, record["url"]
    return None


def address(project: Project, name: str) -> str | None:
    """The server that the user configured, or else the project's own if it is up. Fit to be shown."""
    running = _running(project, name)
    return without_credentials(configured(name)) or (running[1] if running else None)


def configured(name: str) -> str:
    return os.environ.get(ADDRESS_VARIABLES[name], "") if name in ADDRESS_VARIABLES else ""


def teammates_variables(project: Project) -> dict[str, str]:
    """For the project's own servers, where other machines can reach them. PASSWORD is theirs to fill in."""
    needed: dict[str, str] = {}
    own = {name: address(project, name) for name in ADDRESS_VARIABLES if not configured(name)}
    urls = {name: url for name, url in own.items() if url and not re.match(r"http://(127\.|localhost:)", url)}
    if url := urls.get("mlflow"):
        needed |= {
            "MLFLOW_TRACKING_URI": url,
            "MLFLOW_TRACKING_USERNAME": USER,
            "MLFLOW_TRACKING_PASSWORD": "PASSWORD",
        }
    if url := urls.get("prefect"):
        needed |= {"PREFECT_API_URL": f"{url}/api", "PREFECT_API_AUTH_STRING": f"{USER}:PASSWORD"}
    return needed


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _free_port(host: str, port: int, name: str) -> int:
    try:
        with socket.create_server((host, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}). "
            f"Set PARAGEN_{name.upper()}_PORT or PARAGEN_HOST to another."
        ) from None


def _wait_until_ready(launch: _Launch, process: subprocess.Popen[bytes], log: Path) -> None:
    import httpx

    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(launch.url + launch.health_path).is_success:
                    return
            time.sleep(0.1)
    raise UserError(f"The server at {launch.url} did not start. Its log is {log}.")


def start_servers(project: Project) -> None:
    """Starts those that are neither configured nor up. They outlive this process."""
    host = project.settings.host
    if host in ("0.0.0.0", "::"):
        raise UserError("Set PARAGEN_HOST to the name or address that your team types to reach this machine.")
    wanted = {
        "mlflow": (_mlflow, project.settings.mlflow_port),
        "prefect": (_prefect, project.settings.prefect_port),
        "pages": (_pages, _pages_port(project)),
    }
    launches = {
        name: build(project, host, _free_port(host, port, name))
        for name, (build, port) in wanted.items()
        if not address(project, name)
    }
    started = []
    for name, launch in launches.items():
        log = project.state / f"{name}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                launch.command,
                cwd=project.state,
                env=environment() | launch.env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        since = psutil.Process(process.pid).create_time()
        record = {"pid": process.pid, "started": since, "url": launch.url, "home": str(project.home)}
        write_json(_record(project, name), record)
        started.append((launch, process, log))
    for launch, process, log in started:
        _wait_until_ready(launch, process, log)


def stop_servers(project: Project) -> list[str]:
    stopped = []
    for name in TITLES:
        if running := _running(project, name):
            end_processes([running[0], *running[0].children(recursive=True)], patience_seconds=10)
            stopped.append(name)
        _record(project, name).unlink(missing_ok=True)
    return stopped


@contextmanager
def prefect_server(project: Project) -> Iterator[None]:
    """Points Prefect at a server, starting one for the duration if need be. Import Prefect inside."""
    # paragen prints errors itself, without a traceback where they are the user's to mend.
    quiet = {
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    }
    with variables(quiet):
        if os.environ.get(ADDRESS_VARIABLES["prefect"]):
            yield
        elif url := address(project, "prefect"):
            with variables(_prefect_client(project, url)):
                yield
        else:
            launch = _prefect(project, "127.0.0.1", _free_port("127.0.0.1", 0, "prefect"), with_pages=False)
            log, env = project.state / "prefect-temporary.log", environment() | launch.env
            env |= {f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in _IDLE_SERVICES}
            env["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"
            with (
                log.open("w") as file,
                tethered(launch.command, cwd=project.state, env=env, stdout=file, stderr=file) as process,
                variables(_prefect_client(project, launch.url)),
            ):
                import prefect.flows  # noqa: F401  (loads while the server starts)

                _wait_until_ready(launch, process, log)
                yield
