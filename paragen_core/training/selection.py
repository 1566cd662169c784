"""Scoring validation paragraphs during training, to choose the epoch that is kept."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from paragen_core.config.train import SelectionConfig
from paragen_core.data.prepared import Item
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.evaluation.results import selection_score
from paragen_core.evaluation.scorer import Scorer
from paragen_core.evaluation.tokenizer import tokenize
from paragen_core.features.store import FeatureStore
from paragen_core.generation.writer import Writer
from paragen_core.training.status import SELECTION, Epoch
from paragen_core.training.team import Team


@contextmanager
def validation_scoring(
    writer: Writer, items: Sequence[Item], features: FeatureStore, config: SelectionConfig, team: Team
) -> Iterator[Callable[[], Epoch]]:
    """All workers decode. The leader scores, because METEOR and CIDEr cannot be averaged over parts."""
    with Meteor() if team.leads and "meteor" in config.scores else nullcontext() as meteor:
        scorer = Scorer([item.references for item in items], meteor) if team.leads else None
        overlap = OverlapScorer(scorer.references) if scorer else None

        def score() -> Epoch:
            texts = team.join(list(writer.write(features[item.digest] for item in team.share(items))))
            if scorer is None or overlap is None:
                return {}
            tokenized = tokenize(texts)
            per_image = overlap(tokenized, range(len(items)))
            totals = {name: float(per_image[name].mean()) for name in ("cider", "cider_no_length")}
            totals |= {
                name: s.total for name, s in scorer.score(tokenized, set(config.scores) - set(totals)).items()
            }
            return {
                **{f"val_{name}": total for name, total in totals.items()},
                "val_words": sum(len(text.split()) for text in tokenized) / len(items),
                SELECTION: selection_score(totals, config.scores),
            }

        yield score
