"""All the scoring that training does. Editing what this imports retrains models, so keep it small."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import fmean

from paragen_core.evaluation.coverage import Coverage
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.evaluation.scorer import Scorer
from paragen_core.evaluation.tokenizer import tokenize
from paragen_core.text.english import is_english


@contextmanager
def epoch_scoring(
    references: Sequence[Sequence[str]], names: Sequence[str], cache_folder: Path | None = None
) -> Iterator[Callable[[Sequence[str]], dict[str, float]]]:
    """Yields a function from paragraphs to their scores. `val_selection` is the mean of `names`."""
    if not is_english(text for one_image in references for text in one_image):
        names = [name for name in names if name != "meteor"] or ["coverage"]
    with Meteor(cache_folder) if "meteor" in names else nullcontext() as meteor:
        scorer = Scorer(references, meteor)
        overlap = OverlapScorer(scorer.references)
        coverage = Coverage(references) if "coverage" in names else None

        def score(texts: Sequence[str]) -> dict[str, float]:
            tokenized = tokenize(texts)
            per_image = overlap(tokenized, range(len(texts)))
            totals = {name: float(per_image[name].mean()) for name in ("cider", "cider_no_length")}
            totals |= {name: s.total for name, s in scorer.score(tokenized, set(names) - set(totals)).items()}
            if coverage and (covered := coverage.score(texts)):
                totals["coverage"] = covered.total
            return {
                **{f"val_{name}": total for name, total in totals.items()},
                "val_words": sum(len(text.split()) for text in tokenized) / len(texts),
                "val_selection": fmean([totals[name] for name in names if name in totals] or [0.0]),
            }

        yield score
