"""Parameters of the extract stage."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, PositiveInt, Tag

from paragen_core.config.family_sections import ExtractSection
from paragen_core.config.section import Precision, Section, inside

FEATURES_FOLDER = "features"


class GridRegions(Section):
    kind: Literal["grid"] = "grid"
    """Regions are the cells of square grids."""
    sides: list[PositiveInt] = Field([1, 2, 3], min_length=1)
    """Cells along a side, for each grid. `[1, 2, 3]` gives 14 regions, and `[1]` the whole image."""


class DetectorRegions(Section):
    kind: Literal["detector"]
    """Regions are an object detector's surest boxes."""
    model: str = "facebook/detr-resnet-50"
    """A DETR model on Hugging Face, or a local folder."""
    revision: str = "main"
    """That model's branch, tag or commit."""
    count: PositiveInt = 50
    """Boxes kept for each image."""
    image_size: int = Field(512, ge=16, le=2048)
    """The side of the square that the detector sees. DETR misses much below 512."""


def _kind(regions: Any) -> Any:
    return regions.get("kind", "grid") if isinstance(regions, dict) else getattr(regions, "kind", None)


RegionSource = Annotated[
    Annotated[GridRegions, Tag("grid")] | Annotated[DetectorRegions, Tag("detector")],
    Discriminator(_kind, custom_error_type="kind", custom_error_message="kind must be grid or detector"),
]


class ExtractConfig(ExtractSection):
    implementation = "paragen_core.families.recurrent.encoder.extractor:Extractor"
    network_files = ("config.json", "preprocessor_config.json", "model*.safetensors*")

    kind: str = "recurrent"
    """The family of models. A preset sets it."""
    backbone: str = "google/siglip2-base-patch16-224"
    """A Hugging Face model or a local folder: any timm model with feature maps, SigLIP or DINOv2."""
    revision: str = "main"
    """The model's branch, tag or commit on the hub."""
    image_size: int = Field(224, ge=16, le=2048)
    """Images are resized to a square of this side, so that nothing is cropped away."""
    layer: Annotated[int, Field(le=-1)] | Literal["fc7"] = -1
    """Which of a timm model's feature maps is pooled, counted from the end. For a VGG, `fc7` gives the
    papers' 4,096 values."""
    regions: RegionSource = GridRegions()
    precision: Precision | Literal["auto"] = "float32"
    """Presets give a new project `auto`: a SigLIP is then in bfloat16 where the hardware has that, and all
    else in float32. `bfloat16` is for any backbone's products, and is slow on other hardware."""
    precomputed: Annotated[str, inside(FEATURES_FOLDER)] | None = None
    """A file or folder inside the project's `features` folder, to use instead of a backbone."""

    @property
    def network_keys(self) -> Mapping[str, tuple[str, str]]:
        detector = (
            {"detector": ("regions.model", "regions.revision")} if self.regions.kind == "detector" else {}
        )
        return {"backbone": ("backbone", "revision"), **detector}

    @property
    def imported(self) -> str | None:
        return self.precomputed

    def canonical(self) -> dict[str, Any]:
        """Leaves out what caches of earlier releases took for granted, so that they stay valid."""
        values = self.model_dump(include={"image_size", "layer", "precision"})
        values["regions"] = self.regions.model_dump(exclude={"model", "revision"})
        if self.precision == "float32":
            del values["precision"]
        if values["regions"].get("image_size") == self.image_size:
            del values["regions"]["image_size"]
        return values

    @classmethod
    def migrated(cls, stored: Mapping[str, Any]) -> Mapping[str, Any]:
        if stored["regions"].get("kind") != "detector":
            return stored
        return {**stored, "regions": {"image_size": stored["image_size"], **stored["regions"]}}
