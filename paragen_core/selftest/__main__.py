"""Runs every preset on this machine's device and on its CPU, compares the two, and times the device.

Prints JSON, and ends with status 1 if anything fails or disagrees.
"""

import argparse
import json
import multiprocessing
import pkgutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from paragen_core.config.family import families
from paragen_core.config.presets import PRESETS
from paragen_core.devices import best_device
from paragen_core.selftest.agreement import compare
from paragen_core.selftest.exercise import exercise, miniature_params, set_variable


def _attempt(name: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """One failure must not hide the others, on a machine that is rented by the minute."""
    print(name, file=sys.stderr)
    try:
        return work()
    except Exception as error:
        traceback.print_exc()
        return {"error": repr(error)}


def _process_with(variable: str, value: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), set_variable, (variable, value))


def check(presets: Sequence[str]) -> dict[str, dict[str, Any]]:
    # Without TF32, whose rounding would hide a fault. The benchmarks run with it, and with bfloat16.
    with (
        tempfile.TemporaryDirectory() as scratch,
        _process_with("CUDA_VISIBLE_DEVICES", "") as cpu,
        _process_with("NVIDIA_TF32_OVERRIDE", "0") as device,
    ):

        def on_both(preset: str) -> dict[str, Any]:
            params, reference = miniature_params(preset, Path(scratch)), Path(scratch, "cpu", preset)
            expected = cpu.submit(exercise, params, reference).result()
            return compare(
                device.submit(exercise, params, Path(scratch, "device", preset), reference).result(), expected
            )

        return {preset: _attempt(preset, partial(on_both, preset)) for preset in presets}


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m paragen_core.selftest", description=__doc__)
    parser.add_argument("--preset", action="append", choices=PRESETS, metavar="NAME", help="default: all")
    parser.add_argument("--no-bench", action="store_true", help="time nothing")
    options = parser.parse_args(arguments)
    checks = check(options.preset or list(PRESETS))
    timings = {
        kind: _attempt(f"timing the {kind} family", pkgutil.resolve_name(name))
        for kind, family in families().items()
        if (name := family.offline_benchmark or family.benchmark) and not options.no_bench
    }
    failed = [preset for preset, found in checks.items() if not found.get("agrees")]
    failed += [kind for kind, figures in timings.items() if "error" in figures]
    print(
        json.dumps(
            {"device": best_device().type, "failed": failed, "presets": checks, "bench": timings}, indent=1
        )
    )
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
