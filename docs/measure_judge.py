"""Measures the judge against people's labels. docs/scores.md has the command and the results."""

import json
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from platformdirs import user_cache_path
from scipy.stats import mannwhitneyu

from paragen_core.config.evaluate import JudgeConfig
from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.controls import moved_to_other_images
from paragen_core.evaluation.coverage import Coverage
from paragen_core.evaluation.fidelity import fidelity
from paragen_core.evaluation.image_names import image_files
from paragen_core.evaluation.judge.judge import Claim, Judge, claims_in
from paragen_core.evaluation.object_files import read_object_labels
from paragen_core.evaluation.objects import ObjectLabels
from paragen_core.evaluation.readability import sentence_faults
from paragen_core.evaluation.verdicts import distinct_claims
from paragen_core.features.store import Encoded
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.word_classes import BASIC_COLOURS

COLOUR = re.compile(rf"\b(?:{'|'.join(BASIC_COLOURS)})\b")
STOCK = ["The sky is blue.", "There are trees in the background.", "There is a building in the distance."]
CHANGES: dict[str, Callable[[list[str]], list[str]]] = {
    "as written": lambda sentences: sentences,
    "with stock sentences": lambda sentences: sentences + STOCK,
    "with the first sentence again": lambda sentences: sentences + sentences[:1],
    "of the first sentence alone": lambda sentences: sentences[:1],
}


def presence(
    judge: Judge, sights: Sequence[Encoded], texts: Sequence[str], objects: ObjectLabels
) -> dict[str, float]:
    """Each labelled kind of object that a text mentions, by the best confidence in its words for it."""
    chances: dict[bool, list[float]] = {True: [], False: []}
    unseen = 0
    for sight, text, labels in zip(sights, texts, objects.labels, strict=True):
        if labels is None:
            continue
        found = judge.chances(
            sight, [c for s in sentences_as_written(text) for c in claims_in(s) if not c.colour]
        )
        for name in set(objects.mentions(text)):
            own = [chance for claim, chance in found.items() if name in objects.mentions(claim.thing)]
            unseen += not own
            # A mention that became no claim still counts, and is looked for by its label.
            chances[name in labels].append(max(own or judge.chances(sight, [Claim(name, name)]).values()))
    there, absent, least = chances[True], chances[False], JudgeConfig().least_presence
    return {
        "auc": mannwhitneyu(there, absent).statistic / len(there) / len(absent),
        "present": len(there),
        "absent": len(absent),
        "mentions_without_a_claim": unseen,
        "present_passed": 100 * fmean(chance >= least for chance in there),
        "absent_doubted": 100 * fmean(chance < least for chance in absent),
    }


def colour_trials(
    judge: Judge, sights: Sequence[Encoded], texts: Sequence[str], pool: Sequence[str]
) -> Iterator[bool]:
    """For each sentence with a colour: is it preferred to itself with one swapped for one of `pool`?"""
    rng = random.Random(0)
    for sight, text in zip(sights, texts, strict=True):
        for sentence in sentences_as_written(text.lower().replace("grey", "gray")):
            if said := list(COLOUR.finditer(sentence)):
                one, used = rng.choice(said), {match[0] for match in said}
                wrong = rng.choice([colour for colour in pool if colour not in used])
                pair = sentence, sentence[: one.start()] + wrong + sentence[one.end() :]
                true, false = (math.prod(sorted(judge.chances(sight, claims_in(s)).values())) for s in pair)
                yield true > false


def main(
    systems: Annotated[list[Path], typer.Argument(help="Predictions about the same images.")],
    paragraphs: Annotated[Path, typer.Option(help="The Stanford set's paragraphs_v1.json.")],
    images: Annotated[Path, typer.Option()],
    objects: Annotated[Path, typer.Option()],
    synonyms: Annotated[Path, typer.Option()],
) -> None:
    written = {path.stem: read_results(path) for path in systems}
    written["people"] = {
        str(row["image_id"]): row["paragraph"] for row in json.loads(paragraphs.read_bytes())
    }
    ids = sorted(written[systems[0].stem])
    texts = {name: [by_id[image] for image in ids] for name, by_id in written.items()}
    judge, files = Judge(JudgeConfig()), image_files(images, [[image] for image in ids])
    store = judge.sights(dict(files), user_cache_path("paragen") / "features")
    sights = [store[digest] for digest, _ in files]
    labels = read_object_labels(objects, synonyms, [[image] for image in ids])
    judge.prepare(text for system in texts.values() for text in (*system, *STOCK))

    def supported(system: Sequence[str]) -> dict[str, float]:
        verdicts = list(map(judge.verdicts, sights, system, strict=True))
        return {
            "supported": 100 * fmean(holds for one in verdicts for holds in distinct_claims(one).values()),
            "doubtful_sentences": 100 * fmean(bool(verdict.doubted) for one in verdicts for verdict in one),
        }

    results = {}
    for name, system in texts.items():
        moved = supported(moved_to_other_images(system, [None] * len(ids), 0))["supported"]
        chair = {score: value.total for score, value in labels.scores(system).items()}
        results[name] = {
            **supported(system),
            "supported_when_moved": moved,
            **presence(judge, sights, system, labels),
            **chair,
        }
    references = [[text] for text in texts["people"]]
    coverage = Coverage(references)
    for path in systems:
        for change, apply in CHANGES.items():
            system = [" ".join(apply(sentences_as_written(text))) for text in texts[path.stem]]
            covered = coverage.score(system)
            verdicts = list(map(judge.verdicts, sights, system, strict=True))
            assert covered
            score = fidelity(covered, references, verdicts, list(map(sentence_faults, system)))
            results[path.stem][f"fidelity {change}"] = score.total
    as_often_as_said = COLOUR.findall(" ".join(texts["people"]).lower())
    for name, pool in (
        ("any colour", BASIC_COLOURS),
        ("colours as often as people say them", as_often_as_said),
    ):
        trials = list(colour_trials(judge, sights, texts["people"], pool))
        results[name] = {"true_sentence_preferred": 100 * fmean(trials), "sentences": len(trials)}
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    typer.run(main)
