"""Whether an image shows the things that a sentence names, in the colours that it gives them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from paragen_core.config.evaluate import JudgeConfig
from paragen_core.evaluation.judge.detector import Detector
from paragen_core.evaluation.verdicts import Judging, Verdict
from paragen_core.features.caching import fill_cache
from paragen_core.features.store import Encoded, FeatureStore
from paragen_core.files import value_digest
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.things import loose_colours, things_in
from paragen_core.text.word_classes import BASIC_COLOURS

_PROMPTS = ("{}", "a photo of a {}")
# Fitted to the colours that people gave in 250 training paragraphs of the Stanford set.
_LIKELY_BOXES, _BOX_SHARPNESS = 6, 1.5
_COSINE_WEIGHT, _INSIDE_WEIGHT, _AROUND_WEIGHT, _LEAST_SHARE = 27.0, 0.6, -0.17, 0.02


class Claim(NamedTuple):
    text: str
    thing: str
    """What the detector looks for."""
    colour: str | None = None


@lru_cache(maxsize=2**16)
def claims_in(sentence: str) -> tuple[Claim, ...]:
    claims = []
    things = things_in(sentence)
    for thing in things:
        claims.append(Claim(thing.name, thing.name))
        claims += [Claim(f"{colour} {thing.name}", thing.name, colour) for colour in thing.colours]
    # As in "a man in black", or "the background is blue".
    place = things[0].name if things else "background"
    claims += [
        Claim(f"{colour} near {place}" if things else f"{colour} {place}", place, colour)
        for colour in loose_colours(sentence)
    ]
    return tuple(claims)


class Judge:
    def __init__(self, config: JudgeConfig) -> None:
        self._config, self._detector = config, Detector(config)
        self.identity = self._detector.identity
        self._known: dict[str, Tensor] = {}

    def sights(self, images: Mapping[str, Path], cache_folder: Path) -> FeatureStore:
        """What the detector sees of these images, by digest. It looks only at those that the cache lacks."""
        store = FeatureStore(cache_folder / self._detector.identity)
        fill_cache(store, self._detector, images, "judging images")
        return store

    def of_files(
        self, images: Sequence[tuple[str, Path] | None], cache_folder: Path, references: Sequence[str] = ()
    ) -> Judging:
        """Each image is its digest and its path, or None where there is no file and so no verdict.

        What the `references` name is cached with the images, since every run on them asks for it.
        """
        store = self.sights(dict(filter(None, images)), cache_folder)
        if references:
            self.prepare(references, store)

        def judge(texts: Sequence[str]) -> list[list[Verdict]]:
            self.prepare(texts)
            pairs = zip(images, texts, strict=True)
            return [self.verdicts(store[image[0]], text) if image else [] for image, text in pairs]

        return judge

    def of_picture(self, image: Image.Image, texts: Sequence[str]) -> list[list[Verdict]]:
        """The verdicts on each of several paragraphs about one picture. Nothing is cached."""
        (sight,) = self._detector([self._detector.pixels(image)])
        return [self.verdicts(sight, text) for text in texts]

    def prepare(self, texts: Iterable[str], store: FeatureStore | None = None) -> None:
        """Encodes all that these texts name together, which is far quicker than text by text."""
        sentences = {sentence for text in texts for sentence in sentences_as_written(text)}
        names = sorted({claim.thing for s in sentences for claim in claims_in(s)}.union(BASIC_COLOURS))
        key = value_digest([_PROMPTS, names])
        if store and key not in store:
            store[key] = {"queries": self._queries(names)}
        self._known.update(zip(names, store[key]["queries"] if store else self._queries(names), strict=True))

    def verdicts(self, sight: Encoded, text: str) -> list[Verdict]:
        sentences = sentences_as_written(text)
        chances = self.chances(sight, [claim for sentence in sentences for claim in claims_in(sentence)])

        def holds(claim: Claim) -> bool:
            # A thing that is not there has no colour.
            is_there = chances.get(Claim(claim.thing, claim.thing), 1.0) >= self._config.least_presence
            return is_there and (not claim.colour or chances[claim] >= self._config.least_colour)

        return [Verdict(s, {claim.text: holds(claim) for claim in claims_in(s)}) for s in sentences]

    def chances(self, sight: Encoded, claims: Sequence[Claim]) -> dict[Claim, float]:
        """For a thing, the detector's confidence. For a colour, its share among the basic colours."""
        if not (things := list(dict.fromkeys(claim.thing for claim in claims))):
            return {}
        vectors = sight["vectors"].float()
        logits = (self._queries(things) @ vectors.T + sight["shift"]) * sight["scale"]
        likely = logits.topk(min(_LIKELY_BOXES, len(vectors)))
        box_colours = (
            _COSINE_WEIGHT * vectors @ self._queries(BASIC_COLOURS).T
            + _INSIDE_WEIGHT * (sight["inside"] + _LEAST_SHARE).log()
            + _AROUND_WEIGHT * (sight["around"] + _LEAST_SHARE).log()
        ).softmax(dim=1)
        # There may be several such things, so each likely box has its say.
        weights = (_BOX_SHARPNESS * likely.values).softmax(dim=1)
        colours = dict(
            zip(
                things, torch.einsum("tb,tbc->tc", weights, box_colours[likely.indices]).tolist(), strict=True
            )
        )
        presence = dict(zip(things, likely.values[:, 0].sigmoid().tolist(), strict=True))
        return {
            claim: colours[claim.thing][BASIC_COLOURS.index(claim.colour)]
            if claim.colour
            else presence[claim.thing]
            for claim in claims
        }

    def _queries(self, names: Sequence[str]) -> Tensor:
        if new := [name for name in names if name not in self._known]:
            vectors = self._detector.vectors([prompt.format(name) for name in new for prompt in _PROMPTS])
            self._known.update(
                zip(new, normalize(vectors.view(len(new), len(_PROMPTS), -1).sum(dim=1), dim=1), strict=True)
            )
        return torch.stack([self._known[name] for name in names])
