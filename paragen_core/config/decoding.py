"""How a model's probabilities become a paragraph."""

from pydantic import Field, NonNegativeFloat

from paragen_core.config.section import Section


class DecodingConfig(Section):
    max_sentences: int = Field(6, ge=1, le=100)
    """S_max: the most sentences that are written."""
    max_words: int = Field(30, ge=1, le=500)
    """N_max: the most words written in a sentence."""
    stop_threshold: float = Field(0.5, ge=0, le=1)
    """T_stop: a sentence whose stop probability exceeds this is the last. 1 always writes S_max."""
    trigram_penalty: NonNegativeFloat = 0.0
    """Taken from a word's log-probability for each earlier use of the trigram that it would end."""
