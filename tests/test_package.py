import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

from typer.testing import CliRunner

from paragen.cli.app import app

ROOT = Path(__file__).parent.parent


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_wheel_holds_every_source_file_under_its_own_name(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        found = {name for name in wheel.namelist() if ".dist-info" not in name}
    folders = {
        "src/paragen": "paragen",
        "flows": "paragen/flows",
        "tasks": "paragen/tasks",
        "paragen_core": "paragen_core",
    }
    assert found == {
        f"{name}/{path.relative_to(ROOT / folder)}"
        for folder, name in folders.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_help_imports_nothing_heavy():
    loaded = modules_after("from paragen.cli.app import app\napp(['--help'], standalone_mode=False)")
    assert "typer" in loaded
    assert not loaded & {"torch", "numpy", "pandas", "mlflow", "prefect", "ray", "dvc", "pydantic"}


def test_a_run_with_nothing_stale_imports_little():
    loaded = modules_after("import paragen.cli.display, paragen.flows.running, paragen_core.features.hub")
    assert not loaded & {"torch", "numpy", "huggingface_hub", "mlflow", "prefect", "ray"}


def test_describing_from_python_loads_no_orchestrator():
    loaded = modules_after("import paragen, paragen_core.serving.describer")
    assert "torch" in loaded
    assert not loaded & {"mlflow", "prefect", "ray", "dvc"}


def test_the_version_is_the_installed_one():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"paragen {version('paragen')}\n"
