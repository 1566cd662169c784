"""Parameters of the train stage."""

from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from paragen_core.config.family_sections import TrainingTexts, TrainSection
from paragen_core.config.section import Section
from paragen_core.config.selection import SelectionSection
from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.fine_tuning import FineTuningConfig
from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.config.schedule import RecurrentSchedule


class ObjectiveConfig(Section):
    lambda_sentence: NonNegativeFloat = 5.0
    """Weight of the loss on when to stop."""
    lambda_word: PositiveFloat = 1.0
    """Weight of the loss on words."""
    lambda_kl: NonNegativeFloat = 1.0
    """Weight of a VAE's KL term."""
    kl_warm_up: NonNegativeInt = 3
    """Epochs over which that weight rises from zero."""
    free_nats: NonNegativeFloat = 5.0
    """An example's KL costs nothing up to this, so that the model does not learn to ignore z."""


class SelectionConfig(SelectionSection, DecodingConfig):
    """Each epoch of fine-tuning is scored."""


class TrainConfig(RecurrentSchedule, TrainSection):
    implementation = "paragen_core.families.recurrent.training.setup:training"

    kind: str = "recurrent"
    """The family of models. A preset sets it."""
    texts: Literal["paragraph", "caption", "phrase"] = "paragraph"
    """What the model learns to write. Captions and region phrases are for Krause's baselines."""
    borrow_images: bool = False
    """Also learn from training paragraphs whose image is missing, on images adapted from similar ones."""
    epoch_parts: PositiveInt = 1
    """A pass over the examples is cut into as many as this many epochs, of at least 3,000 examples each.
    The same `epochs` then pass often over small data, and seldom over large."""
    max_sentences: PositiveInt | None = 6
    """Training paragraphs are cut to this many sentences. `null` cuts none."""
    max_words: PositiveInt = 30
    """Training sentences are cut to this many words."""
    model: ModelConfig = ModelConfig()
    objective: ObjectiveConfig = ObjectiveConfig()
    fine_tuning: FineTuningConfig = FineTuningConfig()
    selection: SelectionConfig = SelectionConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.texts != "paragraph" and (not self.model.flat or self.fine_tuning.epochs):
            raise ValueError(f"a {self.texts} model needs model.flat=true and fine_tuning.epochs=0")
        if self.texts != "paragraph" and self.borrow_images:
            raise ValueError("only paragraphs can borrow images; set borrow_images to false")
        if self.fine_tuning.epochs and not self.epochs:
            raise ValueError("fine-tuning needs a trained model; raise epochs")
        return self

    @property
    def last_epoch(self) -> int:
        return self.epochs + self.fine_tuning.epochs

    def is_candidate(self, epoch: int) -> bool:
        if self.fine_tuning.epochs:
            # The critics' first epoch leaves the generator as it was.
            return epoch == self.last_epoch or epoch > self.epochs + bool(self.fine_tuning.reward.critics)
        return super().is_candidate(epoch)

    @property
    def reads_stars(self) -> bool:
        return self.model.stars

    @property
    def pretrain_inputs(self) -> dict[str, Any]:
        return self.model.word_model.model_dump()

    @property
    def model_name(self) -> str:
        model, coupling = self.model, self.model.coupling
        adversarial = bool(self.fine_tuning.epochs and self.fine_tuning.reward.critics)
        if not self.epochs:
            return "untrained"
        if self.texts != "paragraph":
            return f"{self.texts}-model"
        if model.flat:
            name = "image-flat" if model.whole_image else "regions-flat"
        elif coupling:
            name = "coherent" + "-nc" * (not coupling.coherence) + "-ng" * (not coupling.global_topic)
        else:
            name = "rtt" if adversarial and model.region_attention else "regions-hierarchical"
        self_critical = bool(self.fine_tuning.epochs) and not adversarial
        return (
            name
            + "-vae" * model.latent
            + "-gan" * adversarial
            + "-scst" * self_critical
            + "-stars" * model.stars
        )

    def canonical(self) -> dict[str, Any]:
        values = self.model_dump()
        if self.model.coupling:
            values["model"]["coupling"] = self.model.coupling.canonical()
        return values

    def check_against(self, texts: TrainingTexts) -> None:
        tuning = self.fine_tuning
        if (
            tuning.epochs
            and tuning.reward.critics
            and tuning.critic_captions
            and "caption" not in texts.present
        ):
            raise UserError(
                "train.fine_tuning.critic_captions needs one-sentence captions, and the data has none. "
                "Add them, or choose the preset rtt-gan."
            )
        if self.texts not in texts.with_image:
            raise UserError(f"train.texts asks for {self.texts}s of training images, and the data has none.")
        if self.model.stars:
            texts.need_ratings(self.texts, "train.model.stars")
