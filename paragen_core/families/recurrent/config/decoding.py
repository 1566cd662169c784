"""How a model's probabilities become a paragraph."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from paragen_core.config.section import Section


class ConsensusConfig(Section):
    drawn: int = Field(24, ge=0, le=1000)
    """Paragraphs that the model draws. Their sentences are the candidates."""
    retrieved: int = Field(0, ge=0, le=1000)
    """Nearest training paragraphs whose sentences are candidates too."""
    neighbours: int = Field(500, ge=1, le=10_000)
    """Nearest training paragraphs that stand in for the reference."""
    spread: PositiveFloat = 0.08
    """A neighbour that is less similar by this much counts 1/e as much."""
    imagined: bool = True
    """Find neighbours by the image that their words imply, which also finds those without an image.
    `false` compares with their real images."""

    @model_validator(mode="after")
    def _has_candidates(self) -> Self:
        if not self.drawn and not self.retrieved:
            raise ValueError("drawn and retrieved cannot both be zero; raise one of them")
        return self


class DecodingConfig(Section):
    method: Literal["paragraph", "consensus", "nearest", "captions", "afresh", "phrases", "template"] = (
        "paragraph"
    )
    """`paragraph` writes word after word. `consensus` composes the paragraph from candidate sentences, and
    `nearest` copies the nearest training image's. The others are Krause's baselines: `afresh` is
    `paragraph` for a caption model, which begins each sentence anew."""
    max_sentences: int = Field(6, ge=1, le=100)
    """S_max: the most sentences that are written."""
    max_words: int = Field(30, ge=1, le=500)
    """N_max: the most words written in a sentence."""
    stop_threshold: float = Field(0.5, ge=0, le=1)
    """T_stop: a sentence whose stop probability exceeds this is the last. 1 always writes S_max."""
    trigram_penalty: NonNegativeFloat = 0.0
    """Taken from a word's log-probability for each earlier use of the trigram that it would end."""
    repeat_penalty: NonNegativeFloat = 0.0
    """Likewise for each earlier use of the pair that it would end, and of the word itself, unless that is
    one of the nine commonest. Above 0, `captions` keeps to `target_words`, and skips a sentence that
    repeats a 4-gram."""
    steering: NonNegativeFloat = 0.0
    """How far words lean towards those that a regression expects of the image. 1 suits. On fewer than 3,000
    training paragraphs it is weakened in proportion. For `paragraph`, `afresh` and `consensus`."""
    target_words: PositiveInt | Literal["auto"] | None = None
    """End after the sentence that comes closest to this length, whatever `stop_threshold` says.
    `auto` is the length that CIDEr favours for the training paragraphs."""
    temperature: NonNegativeFloat = 0.0
    """0 takes the likeliest word, and 1 draws words by their probabilities."""
    latent_spread: NonNegativeFloat = 1.0
    """The standard deviation of a VAE's z. 1 is the prior's, and more gives samples that differ more."""
    rating_contrast: NonNegativeFloat = 0.0
    """For a model that reads stars: adds to a word's log-probability this many times its lead over the
    opposite rating's, which is 6 less the stars."""
    seed: NonNegativeInt = 0
    """With an image's content, seeds its drawn words and its z."""
    consensus: ConsensusConfig = ConsensusConfig()

    @model_validator(mode="after")
    def _consensus_can_work(self) -> Self:
        if self.method == "consensus" and self.target_words is None:
            raise ValueError("method consensus needs target_words; set it to auto")
        if self.method == "consensus" and self.consensus.drawn > 1 and not self.temperature:
            raise ValueError("method consensus draws its candidates; set temperature to about 0.5")
        return self

    @property
    def uses_memory(self) -> bool:
        return self.method in ("consensus", "nearest")

    @property
    def uses_model(self) -> bool:
        return self.method != "nearest" and (self.method != "consensus" or self.consensus.drawn > 0)
