"""Scoring validation paragraphs during training, to choose the epoch that is kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from paragen_core.config.selection import SelectionSection
from paragen_core.data.prepared import Item
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.evaluation.results import selection_score
from paragen_core.evaluation.scorer import Scorer
from paragen_core.evaluation.tokenizer import tokenize
from paragen_core.training.bookkeeping import Scoring
from paragen_core.training.status import SELECTION, Epoch
from paragen_core.training.team import Team


@contextmanager
def validation_scoring(
    describe: Callable[[Sequence[Item]], Iterable[str]],
    items: Sequence[Item],
    config: SelectionSection,
    team: Team,
) -> Iterator[Callable[[], Scoring]]:
    """All workers decode. The leader scores, because METEOR and CIDEr cannot be averaged over parts."""

    def write() -> list[str]:
        return team.join(list(describe(team.share(items))))

    def assist() -> Scoring:
        write()
        return dict

    if not team.leads:
        yield assist
        return
    with Meteor() if "meteor" in config.scores else nullcontext() as meteor:
        scorer = Scorer([item.references for item in items], meteor)
        overlap = OverlapScorer(scorer.references)

        def score(texts: Sequence[str]) -> Epoch:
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

        yield lambda: partial(score, write())
