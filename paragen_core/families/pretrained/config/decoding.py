"""How the model's probabilities become a paragraph."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from paragen_core.config.section import Section


class DecodingConfig(Section):
    max_sentences: int = Field(12, ge=1, le=100)
    """S_max: the most sentences that are written."""
    max_words: int = Field(30, ge=1, le=500)
    """N_max: a longer sentence is never written."""
    stop_threshold: float = Field(0.5, ge=0, le=1)
    """T_stop: a sentence whose stop probability exceeds this is the last. 1 always writes S_max."""
    target_words: PositiveInt | Literal["auto"] | None = "auto"
    """End after the sentence that comes closest to this length, or earlier at a stop probability above both
    `stop_threshold` and 0.9. `auto` is the length that CIDEr favours for the training paragraphs,
    and 60 for an untrained model."""
    trigram_penalty: NonNegativeFloat = 1.5
    """Taken from a token's log-probability for each earlier use of the trigram that it would end."""
    exploring: NonNegativeFloat = 0.5
    """After a round that gave no sentence, taken likewise for each refused candidate that began the same."""
    temperature: NonNegativeFloat = 0.0
    """Of each sentence's first candidate. 0 takes the likeliest words, and 1 draws them."""
    seed: NonNegativeInt = 0
    """With an image's content, seeds its drawn words."""
