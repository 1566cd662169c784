"""How a model's probabilities become a paragraph."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from paragen_core.config.section import Section


class DecodingConfig(Section):
    method: Literal["paragraph", "captions", "phrases", "template"] = "paragraph"
    """`paragraph` writes word after word. `captions`, `phrases` and `template` are Krause's baselines,
    for models trained on captions or phrases."""
    max_sentences: int = Field(6, ge=1, le=100)
    """S_max: the most sentences that are written."""
    max_words: int = Field(30, ge=1, le=500)
    """N_max: the most words written in a sentence."""
    stop_threshold: float = Field(0.5, ge=0, le=1)
    """T_stop: a sentence whose stop probability exceeds this is the last. 1 always writes S_max."""
    trigram_penalty: NonNegativeFloat = 0.0
    """Taken from a word's log-probability for each earlier use of the trigram that it would end."""
    target_words: PositiveInt | Literal["auto"] | None = None
    """End after the sentence that comes closest to this length, whatever `stop_threshold` says.
    `auto` is the length that CIDEr favours for the training paragraphs."""
    temperature: NonNegativeFloat = 0.0
    """0 takes the likeliest word, and 1 draws words by their probabilities."""
    seed: NonNegativeInt = 0
    """With an image's content, seeds its drawn words and its z."""
