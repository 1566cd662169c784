"""Writing a batch of paragraphs word after word (Krause et al., section 4.4)."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.repeats import RepeatPenalty, end_keeping_its_lead
from paragen_core.families.recurrent.equations.attention import View
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.families.recurrent.equations.word_rnn import Cursor
from paragen_core.text.vocabulary import END, PAD, START, UNK

Paragraph = list[list[int]]
"""Word ids by sentence."""
WORDS_BETWEEN_LOOKS = {"cpu": 1, "cuda": 6}
"""Finding the finished sentences makes the host wait for a GPU, which costs more than their rows."""


def forbid_special_tokens(logits: Tensor, position: int) -> None:
    for token in (PAD, START, UNK) if position else (PAD, START, UNK, END):
        logits[:, token] = -torch.inf


@torch.no_grad()
def decode(
    model: Generator, images: Images, config: DecodingConfig, gains: Tensor | None = None
) -> list[Paragraph]:
    """`gains` [images, words] are added to the log-probabilities, those above 0 until the word is said."""
    device, target = images.features.device, config.target_words
    assert target != "auto"
    shape = config.max_sentences, config.max_words
    # Under a contrast each image has two rows, which write the same words and so stay side by side.
    contrast = config.rating_contrast if model.stars is not None else 0
    images, twins = (images.with_opposites(), 2) if contrast else (images, 1)
    if isinstance(model, HierarchicalModel) and model.latent and images.latent is None:
        images = replace(images, latent=config.latent_spread * images.normal(model.latent.size))
    penalised = config.trigram_penalty or config.repeat_penalty
    repeats = RepeatPenalty(config, len(images), device) if penalised else None
    words = torch.full((len(images), *shape), END, device=device)
    chance = images.uniform(*shape) if config.temperature else None
    gains = None if gains is None else gains.to(device).repeat_interleave(twins, dim=0)
    pen = _Pen(model, model.view(images), config.temperature, contrast, chance, gains, repeats, words)
    outline = model.outline(images, config.max_sentences, config.stop_threshold)
    rows, cursor = torch.arange(len(images), device=device), None
    for index in range(config.max_sentences):
        cursor, ended = outline.start(index, rows, None if config.method == "afresh" else cursor)
        ended = ended[::twins].repeat_interleave(twins)
        if target:
            ended = (words[rows] != END).sum(dim=(1, 2)) >= target
        rows, cursor = rows[~ended], cursor[~ended]
        if not len(rows):
            break
        pen.write_sentence(index, rows, cursor)
    paragraphs = [
        [[word for word in sentence if word != END] for sentence in paragraph if sentence[0] != END]
        for paragraph in words[::twins].tolist()
    ]
    return [closest_to(target, paragraph) for paragraph in paragraphs] if target else paragraphs


def closest_to(target: int, paragraph: Paragraph) -> Paragraph:
    overshoot = sum(map(len, paragraph)) - target
    return paragraph[:-1] if len(paragraph) > 1 and 2 * overshoot > len(paragraph[-1]) else paragraph


@dataclass(frozen=True)
class _Pen:
    model: Generator
    view: View | None
    temperature: float
    contrast: float
    chance: Tensor | None  # [images, sentences, words], uniform
    gains: Tensor | None  # [images, vocabulary]
    repeats: RepeatPenalty | None
    words: Tensor  # [images, sentences, words]

    def write_sentence(self, index: int, rows: Tensor, ends: Cursor) -> None:
        """Moves `ends` to after each sentence's last word. A finished sentence leaves the batch."""
        cursor, places = ends, torch.arange(len(rows), device=rows.device)
        going, stride = torch.ones_like(rows, dtype=torch.bool), WORDS_BETWEEN_LOOKS[rows.device.type]
        for position in range(most := self.words.shape[2]):
            chosen = self._choose(cursor, rows, index, position, going)
            going &= chosen != END
            if ((position + 1) % stride == 0 or position + 1 == most) and not going.all():
                done, kept = (~going).nonzero()[:, 0], going.nonzero()[:, 0]
                ends[places[done]] = cursor[done]
                rows, places, chosen, going = (values[kept] for values in (rows, places, chosen, going))
                cursor = cursor[kept]
                if not len(rows):
                    return
            self.words[rows, index, position] = chosen.where(going, END)
            fed = self.model.word_rnn.feed(cursor, chosen)
            cursor = fed if stride == 1 else fed.where(going, cursor)
        ends[places] = cursor
        if self.repeats:
            self.repeats.append(rows, torch.full_like(rows, END))

    def _choose(self, cursor: Cursor, rows: Tensor, index: int, position: int, going: Tensor) -> Tensor:
        logits = self.model.logits(self.view, cursor.output, rows)
        if self.contrast:
            logits = logits[::2].lerp(logits[1::2], -self.contrast).repeat_interleave(2, dim=0)
        forbid_special_tokens(logits, position)
        if self.gains is not None:
            with end_keeping_its_lead(logits):
                logits += self.gains[rows]
        if self.repeats:
            self.repeats.apply(rows, logits)
        if self.chance is None:
            # On a CPU, NumPy finds the place of a maximum several times faster.
            chosen = (
                torch.from_numpy(logits.numpy().argmax(axis=1)) if logits.is_cpu else logits.argmax(dim=1)
            )
        else:
            sums = logits.div_(self.temperature).softmax(dim=1).cumsum_(dim=1)
            # The draw lies in (0, total], so a word of no probability is never met first.
            drawn = (1 - self.chance[rows, index, position, None]) * sums[:, -1:]
            chosen = torch.searchsorted(sums, drawn)[:, 0]
        if self.gains is not None:
            self.gains[rows, chosen] = self.gains[rows, chosen].clamp(max=0)
        if self.repeats:
            self.repeats.append(rows, chosen.where(going, PAD))
        return chosen
