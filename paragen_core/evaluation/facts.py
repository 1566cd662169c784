"""How many of the generated scenes' facts a model gets right."""

from collections.abc import Sequence

from paragen_core.data.scenes.facts import FACT_KINDS, stated_facts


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
