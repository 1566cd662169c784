"""Scoring validation paragraphs during training, to choose the epoch that is kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from paragen_core.config.selection import SelectionSection
from paragen_core.data.prepared import Item
from paragen_core.evaluation.epoch_scores import epoch_scoring
from paragen_core.training.bookkeeping import Scoring
from paragen_core.training.team import Team


@contextmanager
def validation_scoring(
    describe: Callable[[Sequence[Item]], Iterable[str]],
    items: Sequence[Item],
    config: SelectionSection,
    team: Team,
    cache_folder: Path | None = None,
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
    with epoch_scoring([item.references for item in items], config.scores, cache_folder) as score:
        yield lambda: partial(score, write())
