"""Parameters of the extract stage."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from paragen_core.config.section import Section, inside

FEATURES_FOLDER = "features"


class GridRegions(Section):
    kind: Literal["grid"] = "grid"
    """Regions are the cells of square grids."""
    sides: list[PositiveInt] = Field([1, 2, 3], min_length=1)
    """Cells along a side, for each grid. `[1, 2, 3]` gives 14 regions, and `[1]` the whole image."""


class BackboneConfig(Section):
    backbone: str = "google/siglip-base-patch16-224"
    """A Hugging Face model or a local folder: any timm model with feature maps, SigLIP or DINOv2."""
    revision: str = "main"
    """The model's branch, tag or commit on the hub."""
    image_size: int = Field(224, ge=16, le=2048)
    """Images are resized to a square of this side, so that nothing is cropped away."""
    layer: int = Field(-1, le=-1)
    """Which of a timm model's feature maps is pooled, counted from the end."""
    regions: GridRegions = GridRegions()


class ExtractConfig(BackboneConfig):
    precomputed: Annotated[str, inside(FEATURES_FOLDER)] | None = None
    """A file or folder inside the project's `features` folder, to use instead of a backbone."""

    @property
    def backbone_config(self) -> BackboneConfig:
        return BackboneConfig(**self.model_dump(include=set(BackboneConfig.model_fields)))
