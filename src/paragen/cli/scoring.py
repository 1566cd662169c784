"""Commands for paragraphs from any system."""

import json
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Json
from paragen_core.errors import UserError

app = typer.Typer()


@app.command()
def score(
    predictions: Path,
    references: Path,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Judge the paragraphs against the images in this folder."),
    ] = None,
    objects: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labels of objects, for CHAIR.")
    ] = None,
    synonyms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Other words for those objects.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another OWL-ViT detector: a hub name or a folder.")
    ] = None,
    subset: Annotated[bool, typer.Option("--subset", help="Score only the ids that are predicted.")] = False,
    as_json: Json = False,
) -> None:
    """Score predictions against references, both in COCO's JSON formats."""
    from paragen.cli.display import print_scores
    from paragen.tasks.project.settings import read_settings
    from paragen_core.config.evaluate import EvaluateConfig, JudgeConfig
    from paragen_core.evaluation.assessment import Assessor, in_english
    from paragen_core.evaluation.bootstrap import intervals, resample
    from paragen_core.evaluation.coco_files import read_matched
    from paragen_core.evaluation.image_names import image_files, with_file_names
    from paragen_core.evaluation.meteor import Meteor
    from paragen_core.evaluation.object_files import read_object_labels
    from paragen_core.progress import log

    if synonyms and not objects:
        raise UserError("--synonyms needs labels to go with. Add --objects FILE.")
    if judge and not images:
        raise UserError("--judge needs images to look at. Add --images DIR.")
    ids, texts, reference_texts = read_matched(predictions, references, subset)
    names = with_file_names(ids, references) if images or objects else []
    labels = read_object_labels(objects, synonyms, names) if objects else None
    config, judging = EvaluateConfig(), None
    files = image_files(images, names) if images else []
    if not in_english(reference_texts):
        log.info("The references are not in English, so the scores that need English are undefined.")
    elif files:
        from paragen_core.evaluation.judge.judge import Judge

        detector = JudgeConfig(detector=judge) if judge else JudgeConfig()
        cache = read_settings(Path(".paragen", "settings.toml")).feature_cache
        judging = Judge(detector).of_files(files, cache)
    with Meteor() as meteor:
        assessment = Assessor(reference_texts, meteor, judge=judging, objects=labels)(texts)
        bounds = (
            intervals(resample(assessment.scores, config.resamples, config.seed)) if len(texts) > 1 else {}
        )
    if as_json:
        print(json.dumps({**assessment.figures, "images": len(texts), "intervals": bounds}))
    else:
        print_scores(f"{len(texts):,} images", assessment.figures, bounds, {})
