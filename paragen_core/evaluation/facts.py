"""How many of the generated scenes' facts a model gets right."""

from collections.abc import Iterator, Sequence

from paragen_core.data.scenes.facts import FACT_KINDS, stated_facts
from paragen_core.evaluation.verdicts import Verdict
from paragen_core.text.sentences import sentences_as_written


def fact_scores(texts: Sequence[str], truths: Sequence[Sequence[str]]) -> dict[str, float]:
    """Recall is the percentage of true facts that are stated; precision, of stated facts that are true."""
    stated = {(scene, fact) for scene, text in enumerate(texts) for fact in stated_facts(text)}
    true = {(scene, fact) for scene, facts in enumerate(truths) for fact in facts}
    scores = {
        "fact_recall": 100 * len(stated & true) / len(true),
        "fact_precision": 100 * len(stated & true) / max(1, len(stated)),
    }
    for kind in FACT_KINDS:
        of_kind = {pair for pair in true if pair[1].startswith(kind)}
        scores[f"fact_recall_{kind}"] = 100 * len(stated & of_kind) / len(of_kind)
    return scores


def fact_verdicts(texts: Sequence[str], truths: Sequence[Sequence[str]]) -> list[list[Verdict]]:
    """A scene's own record is an exact judge."""
    return [list(_verdicts(text, true)) for text, true in zip(texts, truths, strict=True)]


def _verdicts(text: str, true: Sequence[str]) -> Iterator[Verdict]:
    sentences, earlier = sentences_as_written(text), set[str]()
    for end, sentence in enumerate(sentences, 1):
        # With the sentences before it, since a pronoun may reach back.
        stated = stated_facts(" ".join(sentences[:end]))
        yield Verdict(sentence, {fact: fact in true for fact in sorted(stated - earlier)})
        earlier = stated
