"""What paragen's Prefect tasks have in common."""

from collections.abc import Callable
from typing import Any

from prefect import State, Task

from paragen.tasks.servers.outcomes import result_of
from paragen_core.progress import log

_RETRY_SECONDS = [2.0, 10.0]


class _ConcludingTask[**P, R](Task[P, R]):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """Prefect unwraps the state that a flow returns, but not a task's."""
        return result_of(super().__call__(*arguments, **named))


def task[**P, R](
    name: str, run_name: str | None = None, retry_on: tuple[type[Exception], ...] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Prefect caches nothing, since DVC alone decides what is stale. `run_name` may name arguments."""

    def may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
        if passing := isinstance(state.data, retry_on):
            log.info(f"Trying again to {name}. {state.data}")
        return passing

    def define(work: Callable[P, R]) -> Callable[P, R]:
        return _ConcludingTask(
            work,
            name=name,
            task_run_name=run_name or name,
            persist_result=False,
            retries=len(_RETRY_SECONDS) if retry_on else 0,
            retry_delay_seconds=_RETRY_SECONDS,
            retry_condition_fn=may_pass,
        )

    return define
