"""Tiny models that describe, and ways to call them."""

import io
import json
import subprocess
import sys

from PIL import Image
from samples import run_stages, small_params
from typer.testing import CliRunner

from paragen.cli.app import app

COMMAND = [sys.executable, "-P", "-c", "from paragen.cli.app import main; main()"]


def quoting_model(folder, backbone, *assignments):
    """It gives a training paragraph, so its texts are English and differ by image."""
    return run_stages(small_params("nearest", backbone, *assignments), folder / "project")


def pictures_of(outputs, count):
    return [path.read_bytes() for path in sorted(outputs["prepare"].rglob("*.png"))[:count]]


def png(colour, side=8):
    Image.new("RGB", (side, side), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def paragen_here(*arguments):
    """In this process, where a UserError is raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def started(*arguments, **options):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


def json_lines(text):
    return list(map(json.loads, text.splitlines()))
