"""What a drawn paragraph earns. One point of a score is a reward of 0.01 times its weight."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.arrays import Array
from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.families.recurrent.config.fine_tuning import RewardConfig
from paragen_core.families.recurrent.equations.critics import Critics
from paragen_core.families.recurrent.equations.inputs import Ids, Images, Paragraphs, Sentences
from paragen_core.families.recurrent.training.examples import ParagraphExamples
from paragen_core.text.vocabulary import END, UNK, Vocabulary


class OverlapReward:
    """Scores against all training texts of the example's image and rating."""

    def __init__(self, config: RewardConfig, examples: ParagraphExamples, vocabulary: Vocabulary) -> None:
        self._weights = config.model_dump(exclude={"critics"})
        self._is_word = [index == UNK or token[0].isalnum() for index, token in enumerate(vocabulary.tokens)]
        keys = [(example.digest or index, example.stars) for index, example in enumerate(examples.examples)]
        references: dict[object, list[str]] = {}
        for key, example in zip(keys, examples.examples, strict=True):
            references.setdefault(key, []).append(self._text(example.paragraph))
        places = {key: place for place, key in enumerate(references)}
        self._place = [places[key] for key in keys]
        self._scorer = OverlapScorer(list(references.values()))

    def _text(self, paragraph: Sequence[Ids]) -> str:
        """END counts as a word. Otherwise sentences learn to break off at "on the"."""
        return " ".join(
            str(w) for sentence in paragraph for w in (*sentence, END) if w == END or self._is_word[w]
        )

    def __call__(self, drawn: Sequence[Sequence[Ids]], indices: Sequence[int]) -> Array:
        scores = self._scorer([self._text(p) for p in drawn], [self._place[index] for index in indices])
        rewards: Array = np.sum([weight / 100 * scores[name] for name, weight in self._weights.items()], 0)
        return rewards


class CriticReward(nn.Module):
    """The critics' belief in the drawn paragraphs, while they learn to tell them from the real ones."""

    def __init__(self, examples: ParagraphExamples, captions: Sequence[Ids], vocabulary_size: int) -> None:
        super().__init__()
        self.critics = Critics(vocabulary_size)
        self._examples, self._captions = examples, captions

    def forward(
        self, drawn: Paragraphs, images: Images, indices: Sequence[int]
    ) -> tuple[Tensor, dict[str, Tensor]]:
        config, samples = self._examples.config, len(drawn.mask) // len(indices)
        texts = [self._examples.examples[index].paragraph[: config.max_sentences] for index in indices]
        real = Paragraphs.stack([[_known(sentence, config.max_words) for sentence in text] for text in texts])
        (real_loss, real_belief), (drawn_loss, drawn_belief) = self._judge(real, 1), self._judge(drawn, -1)
        loss = real_loss + drawn_loss / samples
        if self._captions:
            picks = (images.uniform(1)[:, 0].double() * len(self._captions)).long().tolist()
            captions = Sentences.stack([_known(self._captions[pick], config.max_words) for pick in picks])
            loss = loss + functional.softplus(-self.critics.sentence(self.critics.embed(captions))).sum()
        terms = {"critics_real": real_belief.sum(), "critics_drawn": drawn_belief.sum() / samples}
        return drawn_belief, {"critics": loss, **terms}

    def _judge(self, paragraphs: Paragraphs, truth: int) -> tuple[Tensor, Tensor]:
        """The summed cross-entropy, and each paragraph's mean belief of the two critics."""
        by_sentence, by_paragraph = self.critics(paragraphs)
        mask = paragraphs.mask.to(by_sentence)
        shares = mask / mask.sum(dim=1, keepdim=True)
        logits = torch.cat([by_sentence, by_paragraph[:, None]], dim=1)
        shares = functional.pad(shares, (0, 1), value=1)
        loss = (shares * functional.softplus(-truth * logits)).sum()
        return loss, (shares * logits.detach().sigmoid()).sum(dim=1) / 2


def _known(sentence: Ids, max_words: int) -> Ids:
    """UNK is never drawn, so it would give a real sentence away."""
    return [word for word in sentence if word != UNK][:max_words]
