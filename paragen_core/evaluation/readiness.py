"""What `evaluate` will need, checked before hours of training and not after."""

from pathlib import Path

from paragen_core.config.params import Params
from paragen_core.errors import UserError


def check_evidence(root: Path, params: Params) -> None:
    config, needs_judge = params.evaluate, params.prepare.source.kind != "scenes"
    if needs_judge and not config.judge and "supported" in (config.selection or ()):
        raise UserError(
            "evaluate.selection: `supported` needs a judge. Set evaluate.judge, or choose another score."
        )
    if needs_judge and config.judge:
        from paragen_core.evaluation.judge.files import check_judge

        check_judge(config.judge.within(root), params.networks)
    if config.objects:
        from paragen_core.evaluation.object_files import read_labels, read_synonyms

        read_labels(root / config.objects)
        if config.synonyms:
            read_synonyms(root / config.synonyms)
