"""Choosing among given sentences, with a checker whose answers are written down."""

from types import SimpleNamespace

from paragen_core.families.pretrained.choosing import choose
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.drafts import Candidate

SEEN = {
    **{
        f"{there} in the image? Answer yes or no.": "yes"
        for there in ("Is there a gondola", "Is there a canal", "Are there pigeons")
    },
    "What color is the gondola? Answer with one word.": "black",
    "How many pigeons are there?": "3",
}


class Scripted:
    def __init__(self):
        self.asked = []

    def ask(self, claims):
        self.asked += [claim.question for _, claim in claims]

    def belief(self, image, claim):
        return float(SEEN.get(claim.question) in claim.said)


def chosen(texts, earlier=(), checker=None, english=True, avoided=None, expected=None):
    """Each is far less likely than the one before."""
    draft = SimpleNamespace(
        place=0,
        tokens=[],
        expected=expected,
        sentences=list(earlier),
        avoided=set() if avoided is None else avoided,
    )
    draft.candidates = [
        Candidate(draft, n, 0, None, [1], -10 * n, text, True) for n, text in enumerate(texts)
    ]
    (best,) = choose([draft.candidates], english, checker, ChoosingConfig())
    return best and best.text
