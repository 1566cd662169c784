"""What `evaluate` will need, checked before hours of training and not after."""

from pathlib import Path

from paragen_core.config.params import Params


def check_evidence(root: Path, params: Params) -> None:
    config = params.evaluate
    if config.judge and params.prepare.source.kind != "scenes":
        from paragen_core.evaluation.judge.files import check_judge

        check_judge(config.judge.within(root), params.networks)
    if config.objects:
        from paragen_core.evaluation.object_files import read_labels, read_synonyms

        read_labels(root / config.objects)
        if config.synonyms:
            read_synonyms(root / config.synonyms)
