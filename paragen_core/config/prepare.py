"""Parameters of the prepare stage."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from paragen_core.config.section import Section, inside

DATA_FOLDER = "data"
COPY_FOLDER = f"{DATA_FOLDER}/source"


class SceneSource(Section):
    kind: Literal["scenes"] = "scenes"
    """Pictures of shapes that paragen draws itself."""
    count: PositiveInt = 4000
    """How many scenes. Raising it keeps the earlier ones."""


class FileSource(Section):
    kind: Literal["files"] = "files"
    """Your own images and texts."""
    path: Annotated[str, inside(DATA_FOLDER)]
    """A file or folder inside the project's `data` folder. Its format is recognised."""
    image_column: str | None = None
    """The column that holds the images, where its name is not a usual one."""
    text_column: str | None = None
    """Likewise for the texts. For text files beside images, their ending."""


class VocabularyRule(Section):
    min_count: PositiveInt = 2
    """Words seen less often in the training text are unknown."""
    max_size: PositiveInt | None = None
    """Keep only this many of the commonest words."""


class PrepareConfig(Section):
    seed: NonNegativeInt = 0
    """Seeds the scenes, and the split of images that have none."""
    source: Annotated[SceneSource | FileSource, Field(discriminator="kind")] = SceneSource()
    missing_images: Literal["refuse", "skip", "unpaired", "keep"] = "refuse"
    """`skip` leaves out examples whose image is missing or unreadable, and counts them.
    `unpaired` still learns from their texts, where the data marks them as training.
    `keep` keeps them whole, for use with `extract.precomputed`."""
    split_by: Literal["file", "picture"] = "file"
    """`picture`, which `init` writes, follows split names anywhere in a path, and hashes the pixels of
    other images, so that a new tag moves nothing. `file` hashes the file. A change deals the splits anew."""
    val_share: float = Field(0.1, gt=0, lt=1)
    """Share of the images without a split that go to validation."""
    test_share: float = Field(0.1, ge=0, lt=1)
    """Share of the images without a split that go to test."""
    val_from_train: bool = False
    """Also take `val_share` of the images that the data marks as training, where it marks none
    for validation."""
    vocabulary: VocabularyRule = VocabularyRule()

    @model_validator(mode="after")
    def _leaves_training_data(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share leave nothing to train on; lower them")
        return self
