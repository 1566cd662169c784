"""The pages of `paragen up`, served from a thread, and runs with chosen words to show on them."""

import socket
from contextlib import contextmanager
from threading import Thread
from unittest.mock import patch

import pandas as pd
import uvicorn
from made_up import write_outputs

from paragen.pages.app import create_app
from paragen.tasks.retraining import record_decision
from paragen.tasks.tracking import publishing
from paragen.tasks.tracking.registry import Registry
from paragen_core.comparison.promotion import Decision
from paragen_core.evaluation.verdicts import Verdict


@contextmanager
def serving(project):
    """Gives the address."""
    server = uvicorn.Server(uvicorn.Config(create_app(project), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def publish_saying(project, words, score, changes):
    """Each paragraph is `words` and its number. The later it is, the more of it the judge doubts."""
    write_outputs(project, score, changes)
    table = pd.read_parquet(path := project.outputs["evaluate"] / "val.parquet")
    table["prediction"] = [f"{words} {number}." for number in table.index]
    table["sentences"] = [
        [Verdict(text, {f"thing {n}": False for n in range(number)}).as_json()]
        for number, text in enumerate(table["prediction"])
    ]
    table.to_parquet(path)
    with patch.object(publishing, "_log_model"):
        return publishing.publish(project)


def pass_gate(tracker, run_id, is_benchmark=False):
    """As a round with `retrain.approval` does. Gives the version."""
    decision, run = Decision(True, "it is better", is_benchmark=is_benchmark), tracker.client.get_run(run_id)
    return record_decision.fn(tracker, run, decision, Registry(tracker).champion(), {}, True).data
