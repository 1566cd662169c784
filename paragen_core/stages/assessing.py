"""Assessing paragraphs about a project's prepared images, with all the evidence that its parameters name."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Item, Prepared
from paragen_core.evaluation.assessment import Assessor, in_english
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.object_files import read_object_labels
from paragen_core.files import file_digest, value_digest
from paragen_core.stages.outputs import Outputs


def judged_images(items: Sequence[Item], outputs: Outputs) -> list[tuple[str, Path] | None]:
    """Each item's digest and file, if it has one. Empty where the judge has nothing to say of these items."""
    pictures = Prepared(outputs["prepare"]).pictures
    paths = [pictures[item.image_id].path for item in items]
    if not any(paths) or any(item.facts for item in items) or not in_english(i.references for i in items):
        return []
    return [
        (item.digest, outputs.root / path) if path else None for item, path in zip(items, paths, strict=True)
    ]


def assessor_for(
    items: Sequence[Item], outputs: Outputs, config: EvaluateConfig, cache_folder: Path, meteor: Meteor
) -> Assessor:
    root, pictures = outputs.root, Prepared(outputs["prepare"]).pictures
    paths = [pictures[item.image_id].path for item in items]
    references, facts = [item.references for item in items], [item.facts for item in items if item.facts]
    judge = objects = None
    evidence = [value_digest([(item.digest, item.image_id) for item in items]), value_digest(paths)]
    if config.objects:
        names = [(item.image_id, path) for item, path in zip(items, paths, strict=True)]
        synonyms = root / config.synonyms if config.synonyms else None
        objects = read_object_labels(root / config.objects, synonyms, names)
        evidence += [file_digest(root / name) for name in (config.objects, config.synonyms) if name]
    if config.judge and (images := judged_images(items, outputs)):
        from paragen_core.evaluation.judge.judge import Judge

        looking = Judge(config.judge.within(root))
        judge = looking.of_files(images, cache_folder, [texts[0] for texts in references])
        evidence.append(looking.identity)
    return Assessor(references, meteor, judge=judge, objects=objects, facts=facts, evidence=evidence)
