"""Assessing paragraphs about a project's prepared images, with all the evidence that its parameters name."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Item, Prepared
from paragen_core.evaluation.assessment import Assessor, in_english
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.object_files import read_object_labels
from paragen_core.stages.outputs import Outputs


def assessor_for(
    items: Sequence[Item], outputs: Outputs, config: EvaluateConfig, cache_folder: Path, meteor: Meteor
) -> Assessor:
    root, pictures = outputs.root, Prepared(outputs["prepare"]).pictures
    paths = [pictures[item.image_id].path for item in items]
    references, facts = [item.references for item in items], [item.facts for item in items if item.facts]
    judge = objects = None
    if config.objects:
        names = [(item.image_id, path) for item, path in zip(items, paths, strict=True)]
        synonyms = root / config.synonyms if config.synonyms else None
        objects = read_object_labels(root / config.objects, synonyms, names)
    if config.judge and any(paths) and not facts and in_english(references):
        from paragen_core.evaluation.judge.judge import Judge

        images = [
            (item.digest, root / path) if path else None for item, path in zip(items, paths, strict=True)
        ]
        judge = Judge(config.judge.within(root)).of_files(
            images, cache_folder, [texts[0] for texts in references]
        )
    return Assessor(references, meteor, judge=judge, objects=objects, facts=facts)
