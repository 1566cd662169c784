"""Krause's baselines that string short texts together (section 5.1). Their models are flat."""

from dataclasses import dataclass

import torch
from torch import Tensor

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.decoder import (
    Paragraph,
    closest_to,
    decode,
    forbid_special_tokens,
)
from paragen_core.families.recurrent.equations.flat import FlatModel
from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.text.vocabulary import END

_BEAM = 2


@dataclass(frozen=True)
class Phrase:
    words: list[int]
    log_probability: float
    confidence: float
    """That its region shows anything worth a phrase."""
    box: Tensor


@torch.no_grad()
def beam_search(model: FlatModel, images: Images, max_words: int, beam: int) -> list[tuple[list[int], float]]:
    """Each image's likeliest sentence, with its log-probability."""
    count, device = len(images), images.features.device
    owners = torch.arange(count, device=device).repeat_interleave(beam)
    cursor, view = model.begin(images)[owners], model.view(images)
    scores = torch.full((count, beam), -torch.inf, device=device)
    scores[:, 0] = 0
    words = owners.new_empty(count * beam, 0)
    for position in range(max_words):
        following = model.logits(view, cursor.output, owners)
        forbid_special_tokens(following, position)
        following = following.log_softmax(dim=1)
        if position:
            ended = words[:, -1] == END
            following[ended] = -torch.inf
            following[ended, END] = 0
        scores, best = (scores.view(-1, 1) + following).view(count, -1).topk(beam)
        parents, chosen = (
            owners * beam + best.flatten() // following.shape[1],
            best.flatten() % following.shape[1],
        )
        words = torch.cat([words[parents], chosen[:, None]], dim=1)
        if (chosen == END).all():
            break
        cursor = model.word_rnn.feed(cursor[parents], chosen)
    sentences = [[word for word in row if word != END] for row in words[::beam].tolist()]
    return list(zip(sentences, scores[:, 0].tolist(), strict=True))


def captions(model: FlatModel, images: Images, config: DecodingConfig) -> list[Paragraph]:
    """Sentence-Concat: the first sentence comes from a beam search, and the others are drawn."""
    paragraphs = [[words] for words, _ in beam_search(model, images, config.max_words, _BEAM)]
    if others := config.max_sentences - 1:
        one = DecodingConfig(max_sentences=1, max_words=config.max_words, temperature=config.temperature)
        for place, sentences in enumerate(decode(model, images.repeated(others), one)):
            paragraphs[place // others] += sentences
    return [_varied(p, config.target_words) for p in paragraphs] if config.repeat_penalty else paragraphs


def _varied(sentences: Paragraph, target: object) -> Paragraph:
    """Captions are drawn without knowing of each other, so no penalty could keep them from repeating."""
    kept: Paragraph = []
    said: set[tuple[int, ...]] = set()
    for words in sentences:
        runs = {tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3))}
        if said.isdisjoint(runs):
            kept.append(words)
            said |= runs
        if isinstance(target, int) and sum(map(len, kept)) >= target:
            return closest_to(target, kept)
    return kept


@torch.no_grad()
def phrases(model: FlatModel, images: Images, config: DecodingConfig) -> list[list[Phrase]]:
    """A phrase for each region that seems to show something, the surest first."""
    found: list[list[Phrase]] = []
    for features, boxes, mask, stars in zip(
        images.features, images.boxes, images.mask, images.stars, strict=True
    ):
        count = int(mask.sum())
        alone = Images(features[mask, None], boxes[mask, None], mask[mask, None], stars.expand(count), [])
        owners = torch.arange(count, device=mask.device)
        empty = model.logits(model.view(alone), model.begin(alone).output, owners).softmax(dim=1)[:, END]
        written = zip(
            beam_search(model, alone, config.max_words, 1), empty.tolist(), boxes[mask], strict=True
        )
        first, *others = sorted(
            (Phrase(words, score, 1 - p, box.cpu()) for (words, score), p, box in written),
            key=lambda phrase: -phrase.confidence,
        )
        found.append([first, *(p for p in others if 1 - p.confidence <= config.stop_threshold)])
    return found
