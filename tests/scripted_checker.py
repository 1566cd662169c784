"""Choosing among given sentences, with a checker whose answers are written down."""

from paragen_core.families.pretrained.calibration import DEFAULT
from paragen_core.families.pretrained.checking import claim_of_all
from paragen_core.families.pretrained.choosing import choose
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.drafts import Candidate, Draft

SEEN = {
    **{
        f"{there} in the image? Answer yes or no.": "yes"
        for there in ("Is there a gondola", "Is there a canal", "Are there pigeons")
    },
    "What color is the gondola? Answer with one word.": "black",
    "How many pigeons are there?": "3",
}


class Scripted:
    """It believes each whole sentence, except as `doubted` says."""

    def __init__(self, doubted=(), calibration=DEFAULT):
        self.calibration = calibration
        self.asked, self.doubted = [], {claim_of_all(sentence).question for sentence in doubted}

    def ask(self, claims):
        self.asked += [claim.question for _, claim in claims if claim.question not in self.asked]

    def belief(self, image, claim, unasked=1.0):
        if claim.question not in self.asked:
            return unasked
        if claim.kind == "sentence":
            return float(claim.question not in self.doubted)
        return float(SEEN.get(claim.question) in claim.said)


def chosen(texts, earlier=(), checker=None, english=True, avoided=None, expected=None, gap=10, **config):
    """Each is less likely than the one before, by `gap`."""
    draft = Draft(
        0, None, expected, None, sentences=list(earlier), avoided=set() if avoided is None else avoided
    )
    draft.candidates = [
        Candidate(draft, n, 0, None, [1], -gap * n, text, True) for n, text in enumerate(texts)
    ]
    (best,) = choose([draft.candidates], english, checker, ChoosingConfig(**config))
    return best and best.text
