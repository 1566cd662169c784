"""Parameters of the generate stage."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from paragen_core.config.family_sections import GenerateSection
from paragen_core.config.section import Section
from paragen_core.families.pretrained.config.decoding import DecodingConfig

Probability = Annotated[float, Field(ge=0, le=1)]


class BeliefConfig(Section):
    thing: Probability = 0.2
    """Of yes to "Is there a THING in the image? Answer yes or no.", for a sentence to pass. Less is
    needed of a thing that training leads it to expect, and more of one that it doesn't.
    Higher is truer, and says less."""
    colour: Probability = 0.2
    """Of the colours that the sentence gives a thing, when asked for its colour."""
    count: Probability = 0.4
    """Of the number that the sentence gives, when asked how many there are."""


class ChoosingConfig(DecodingConfig):
    candidates: int = Field(4, ge=1, le=64)
    """Each sentence is the best of this many. 1 is plain decoding."""
    candidate_temperature: PositiveFloat = 0.6
    """Of the candidates after the first."""
    guidance: NonNegativeFloat = 0.7
    """How strongly words are steered toward those that training paragraphs use about similar images, and away
    from those that they don't. 0 leaves it to the language model."""
    colours_once: bool = True
    """Refuse a sentence that colours a thing again, since it repeats or contradicts. Only for English."""
    unpadded: bool = True
    """Refuse a sentence that introduces a thing again, or adds only a place or a size. Only for English."""
    sensible: bool = True
    """Refuse a slip such as "leaves on the leaves" or "wearing a racket". Only for English."""
    flowing: bool = True
    """At the end, join short neighbours that share a thing or a subject. Lengths and S_max count what was
    written before that. Only for English."""
    checked: bool = True
    """Ask the untrained model about a candidate, and each thing, colour and count in it, and refuse it if
    the image does not bear them out. Only for English, and not for a model that reads stars."""
    calibrated: bool = True
    """Allow for how readily SmolVLM2-500M says yes. It changes nothing for other models."""
    least_belief: BeliefConfig = BeliefConfig()
    caution: NonNegativeFloat = 3.0
    """A checked candidate loses this many times its doubt, which is the estimated chance of a false claim in
    ten such words. 0 ranks by likelihood and news alone."""
    most_doubt: Probability = 0.5
    """After its first 20 words, a paragraph ends sooner than take a more doubtful sentence. Lower is
    truer and shorter, and 1 fills the target length."""
    rating_contrast: NonNegativeFloat = 3.0
    """For a model that reads stars: adds to a token's log-probability this many times its lead over the
    opposite rating's, which is 6 less the stars."""


class GenerateConfig(ChoosingConfig, GenerateSection):
    implementation = "paragen_core.families.pretrained.writer:CheckedWriter"

    kind: str = "pretrained"
    """The family of models. A preset sets it."""

    @property
    def decoding(self) -> ChoosingConfig:
        return ChoosingConfig(**self.model_dump(include=set(ChoosingConfig.model_fields)))
