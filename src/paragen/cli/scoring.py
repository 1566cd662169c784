"""Commands for paragraphs from any system."""

import json
from pathlib import Path

import typer

from paragen.cli.options import Json

app = typer.Typer()


@app.command()
def score(predictions: Path, references: Path, as_json: Json = False) -> None:
    """Score predictions against references, both in COCO's JSON formats."""
    from paragen.cli.display import print_scores
    from paragen_core.config.evaluate import EvaluateConfig
    from paragen_core.evaluation.assessment import Assessor
    from paragen_core.evaluation.bootstrap import intervals, resample
    from paragen_core.evaluation.coco_files import read_matched
    from paragen_core.evaluation.meteor import Meteor

    _, texts, reference_texts = read_matched(predictions, references)
    config = EvaluateConfig()
    with Meteor() as meteor:
        assessment = Assessor(reference_texts, meteor)(texts)
        bounds = (
            intervals(resample(assessment.scores, config.resamples, config.seed)) if len(texts) > 1 else {}
        )
    if as_json:
        print(json.dumps({**assessment.figures, "images": len(texts), "intervals": bounds}))
    else:
        print_scores(f"{len(texts):,} images", assessment.figures, bounds, {})
