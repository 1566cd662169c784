"""Scoring validation paragraphs during training, to choose the epoch that is kept."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from paragen_core.config.train import SelectionConfig
from paragen_core.data.prepared import Item
from paragen_core.evaluation.language import language_statistics
from paragen_core.evaluation.meteor import Meteor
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

        def score() -> Epoch:
            texts = team.join(list(writer.write(features[item.digest] for item in team.share(items))))
            if scorer is None:
                return {}
            tokenized = tokenize(texts)
            scores = scorer.score(tokenized, {*config.scores, "cider", "cider_no_length"})
            totals = {name: score.total for name, score in scores.items()}
            return {
                **{f"val_{name}": total for name, total in totals.items()},
                "val_words": language_statistics(texts, tokenized)["words"],
                SELECTION: selection_score(totals, config.scores),
            }

        yield score
