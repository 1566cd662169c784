"""The same model as ordinary PyTorch would have it: padded, with logits on padding, an image at a time."""

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs
from paragen_core.text.vocabulary import END, PAD, START, UNK


def _plan(model: HierarchicalModel, images: Images, sentences: int) -> tuple[Tensor, Tensor]:
    pooling, net = model.pooling, model.sentence_rnn
    projected = pooling.projection((images.features - pooling.mean) / pooling.std)
    pooled = projected.masked_fill(~images.mask[:, :, None], -torch.inf).max(dim=1).values
    hidden = net.rnn(pooled.expand(sentences, -1, -1))[0].transpose(0, 1)
    return model.topic_projection(net.topic(hidden)), net.stop(hidden).squeeze(2)


def losses(
    model: HierarchicalModel, images: Images, paragraphs: Paragraphs, sentences: int, words: int
) -> dict[str, Tensor]:
    rnn, device = model.word_rnn, images.features.device
    more, given = sentences - paragraphs.mask.shape[1], paragraphs.sentences
    mask, stops = (functional.pad(t, (0, more)).to(device) for t in (paragraphs.mask, paragraphs.stops))
    tokens = torch.full((*mask.shape, words + 2), PAD, device=device)
    tokens[mask] = functional.pad(given.tokens, (0, words + 2 - given.tokens.shape[1]), value=PAD).to(device)
    lengths = torch.zeros_like(mask, dtype=torch.long).masked_scatter(mask, given.lengths.to(device))
    topics, stop_logits = _plan(model, images, sentences)
    summary = model.global_topic(topics, mask)

    def read(opening: Tensor, rows: Tensor) -> Tensor:
        states: Tensor = rnn.rnn(torch.cat([opening[None], rnn.embedding(rows[:, :-1].T)]))[0]
        return states[1:].transpose(0, 1)

    if model.coupling is None:
        states = read(topics.flatten(0, 1), tokens.flatten(0, 1))
    else:
        each, previous = [], None
        for index in range(sentences):
            each.append(read(model.opening(topics[:, index], summary, previous), tokens[:, index]))
            previous = each[-1][torch.arange(len(tokens)), lengths[:, index]]
        states = torch.stack(each, dim=1)
    logits, targets = rnn.output(states).flatten(0, -2), tokens[:, :, 1:].flatten()
    return {
        "sentence": functional.binary_cross_entropy_with_logits(
            stop_logits, stops, mask.float(), reduction="sum"
        ),
        "word": functional.cross_entropy(logits, targets, ignore_index=PAD, reduction="sum"),
    }


@torch.no_grad()
def decode(model: HierarchicalModel, image: Images, config: DecodingConfig) -> list[list[int]]:
    rnn = model.word_rnn
    topics, stop_logits = _plan(model, image, config.max_sentences)
    stops = (stop_logits[0].sigmoid() > config.stop_threshold).tolist()
    topics = topics[:, : stops.index(True) + 1] if any(stops) else topics
    summary = model.global_topic(topics, torch.ones_like(topics[:, :, 0]))
    paragraph, output = [], None
    for topic in topics.unbind(1):
        _, state = rnn.rnn(model.opening(topic, summary, output)[None])
        words: list[int] = []
        while True:
            (output,), state = rnn.rnn(rnn.embedding.weight[words[-1] if words else START][None, None], state)
            if len(words) == config.max_words:
                break
            logits = rnn.output(output)[0]
            logits[[PAD, START, UNK] if words else [PAD, START, UNK, END]] = -torch.inf
            if (word := int(logits.argmax())) == END:
                break
            words.append(word)
        paragraph.append(words)
    return paragraph
