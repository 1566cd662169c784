"""What is found before any long work: mistakes, and how long it will be."""

import math
import pkgutil
from collections import Counter
from typing import get_args

from paragen.tasks.project.folder import Project
from paragen.tasks.project.migration import migrate
from paragen_core.config.family import FAMILY_STAGES, families
from paragen_core.config.family_sections import TrainingTexts
from paragen_core.config.params import Params
from paragen_core.data.prepared import Prepared
from paragen_core.data.records import TextKind
from paragen_core.errors import UserError
from paragen_core.evaluation.java import java_command
from paragen_core.evaluation.readiness import check_evidence
from paragen_core.progress import log


def check_before_starting(project: Project, params: Params) -> None:
    java_command()
    _ = project.settings
    migrate(project)
    source = params.prepare.source
    paths = {
        "prepare.source.path": source.path if source.kind == "files" else None,
        "extract.precomputed": params.extract.imported,
    }
    for key, path in paths.items():
        if path and not (project.root / path).exists():
            raise UserError(f"{key}: there is no {path}. Correct it, or fetch the data: dvc pull")
    if params.prepare.missing_images == "keep" and not params.extract.imported:
        raise UserError(
            "prepare.missing_images=keep needs features for those images. Set extract.precomputed."
        )
    check_evidence(project.root, params)


def check_against_data(project: Project, params: Params) -> None:
    """What later stages will ask of the prepared data."""
    summary = project.outputs.manifest("prepare").summary
    if "test" in params.generate.splits and summary["images"]["test"] < 2:
        raise UserError(
            "The data has fewer than two test images. Score validation alone: -S 'generate.splits=[val]'"
        )
    known = Prepared(project.outputs["prepare"]).texts("train", get_args(TextKind))
    paired = [text for text in known if text.digest]
    groups = known, paired, [text for text in paired if text.stars is None]
    texts = TrainingTexts(*(Counter[str](text.kind for text in group) for group in groups))
    for stage in FAMILY_STAGES:
        getattr(params, stage).check_against(texts)


def say_how_long(project: Project, params: Params) -> None:
    if estimate := families()[params.train.kind].estimate:
        prepared = Prepared(project.outputs["prepare"])
        steps = pkgutil.resolve_name(estimate)(params, prepared, project.settings.feature_cache)
        parts = ", ".join(f"{step} {seconds / 60:,.0f}" for step, seconds in steps.items())
        log.info(f"  Expect about {math.ceil(sum(steps.values()) / 60):,} min ({parts}), and then scoring")
