"""Greedy decoding of a batch of images (Krause et al., section 4.4)."""

import torch
from torch import Tensor

from paragen_core.config.decoding import DecodingConfig
from paragen_core.data.vocabulary import END, PAD, START, UNK
from paragen_core.generation.trigrams import TrigramPenalty
from paragen_core.models.cells import state_rows
from paragen_core.models.hierarchical import HierarchicalModel
from paragen_core.models.inputs import Images
from paragen_core.models.word_rnn import WordRNN


def sentence_mask(stop_logits: Tensor, threshold: float) -> Tensor:
    """True up to and including the first sentence whose stop probability exceeds `threshold`."""
    stops = (stop_logits.sigmoid() > threshold).long()
    return stops.cumsum(dim=1) - stops == 0


@torch.no_grad()
def decode(model: HierarchicalModel, images: Images, config: DecodingConfig) -> list[list[list[int]]]:
    """Word ids by sentence, for each image. All topics come first: the global topic needs them."""
    topics, stop_logits = model.plan(
        images, torch.ones(len(images.mask), config.max_sentences, dtype=torch.bool)
    )
    mask = sentence_mask(stop_logits, config.stop_threshold)
    summary = model.global_topic(topics, mask)
    trigrams = None
    if config.trigram_penalty:
        most_tokens = config.max_sentences * (config.max_words + 1)
        trigrams = TrigramPenalty(config.trigram_penalty, len(topics), most_tokens, topics.device)
    words = torch.full((*mask.shape, config.max_words), END, device=topics.device)
    last_states = torch.zeros_like(summary)
    for index in range(int(mask.sum(dim=1).max())):
        rows = mask[:, index].nonzero()[:, 0]
        opening = model.opening(topics[rows, index], summary[rows], last_states[rows] if index else None)
        _write_sentences(model.word_rnn, opening, rows, words[:, index], last_states, trigrams)
    return [
        [[word for word in sentence if word != END] for sentence in paragraph if sentence[0] != END]
        for paragraph in words.tolist()
    ]


def _write_sentences(
    rnn: WordRNN,
    opening: Tensor,
    rows: Tensor,
    words: Tensor,
    last_states: Tensor,
    trigrams: TrigramPenalty | None,
) -> None:
    """Fills `rows` of `words` and `last_states`. A finished sentence leaves the batch."""
    _, state = rnn.step(opening, None)
    output, state = rnn.step(rnn.embed(torch.full_like(rows, START), opening), state)
    for position in range(words.shape[1]):
        logits = rnn.output(output)
        logits[:, [PAD, START, UNK] if position else [PAD, START, UNK, END]] = -torch.inf
        if trigrams:
            trigrams.apply(rows, logits)
        chosen = logits.argmax(dim=1)
        if trigrams:
            trigrams.append(rows, chosen)
        going = (chosen != END).nonzero()[:, 0]
        if not len(going):
            return
        rows, chosen, opening, state = rows[going], chosen[going], opening[going], state_rows(state, going)
        words[rows, position] = chosen
        output, state = rnn.step(rnn.embed(chosen, opening), state)
        last_states[rows] = output
    if trigrams:
        trigrams.append(rows, torch.full_like(rows, END))
