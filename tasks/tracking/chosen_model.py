"""The model that a command works with, ready to describe."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import paragen
from paragen.tasks.project.folder import PROJECT_FILE, Project
from paragen.tasks.tracking.model_references import is_alias, mlflow_client, model_folder, pinned
from paragen_core.config.presets import preset_params
from paragen_core.progress import log

if TYPE_CHECKING:
    from paragen_core.serving.describer import Describer

ZERO_SHOT = "zero-shot"


def project_here() -> Project | None:
    is_inside = any((folder / PROJECT_FILE).is_file() for folder in (Path.cwd(), *Path.cwd().parents))
    return Project.find() if is_inside else None


def default_model() -> str | None:
    """None stands for the project's own."""
    return None if project_here() else ZERO_SHOT


def model_name(reference: str | None) -> str:
    return reference or "outputs/generate/model"


def announce_downloads(networks: Iterable[str]) -> None:
    from huggingface_hub import try_to_load_from_cache

    for name in networks:
        with suppress(ValueError):  # no name for the hub, which the download will say
            if not Path(name).is_dir() and not try_to_load_from_cache(name, "model.safetensors"):
                log.info(f"Downloading {name} from the Hugging Face hub. This happens once.")


@contextmanager
def model_source(reference: str | None) -> Iterator[str | Path]:
    """What `paragen.load` takes, with its files on this machine."""
    if reference == ZERO_SHOT:
        announce_downloads(preset_params(ZERO_SHOT).networks)
        yield ZERO_SHOT
    else:
        with model_folder(reference) as folder:
            yield folder


@contextmanager
def named_model(reference: str | None) -> Iterator[str | Path]:
    """The `model_source` of what the user chose, or of the default. It is named in the log."""
    reference = reference or default_model()
    note = f" ({', '.join(preset_params(ZERO_SHOT).networks)}, untrained)" if reference == ZERO_SHOT else ""
    with model_source(reference) as source:
        log.info(f"Model: {model_name(reference)}{note}")
        yield source


@contextmanager
def describer_for(reference: str | None) -> Iterator["Describer"]:
    with named_model(reference) as source:
        yield paragen.load(source)


def moving_reference(reference: str | None) -> Callable[[], str | None] | None:
    """For an alias, what gives the version that it is on now. The default is the champion, if any."""
    if reference is not None:
        if not is_alias(reference):
            return None
        client = mlflow_client()
        return lambda: pinned(client, reference)[0]
    if not (project := project_here()):
        return None
    from paragen.tasks.tracking.registry import Registry
    from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow

    registry = Registry(Tracker(project))

    def champion() -> str | None:
        with reaching_mlflow():
            version = registry.champion()
        return f"models:/{registry.name}/{version.version}" if version else None

    return champion
