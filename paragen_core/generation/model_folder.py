"""The model folder: everything that decides what is written about an image."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from paragen_core.config.decoding import DecodingConfig
from paragen_core.devices import best_device
from paragen_core.errors import UserError
from paragen_core.features.extractor import ExtractorSpec
from paragen_core.features.hub import used_files
from paragen_core.files import check_format, read_json, write_json
from paragen_core.generation.writer import Writer
from paragen_core.models.storage import load_model, save_model

FORMAT = 1
SETTINGS_FILE = "paragen.json"
_OWN_BACKBONE = "backbone"


class _Settings(BaseModel):
    format: int = FORMAT
    extractor: ExtractorSpec | None
    """None for a model that was trained on precomputed features."""
    decoding: DecodingConfig


def _named(extractor: ExtractorSpec, backbone: str) -> ExtractorSpec:
    return extractor.model_copy(update={"config": extractor.config.model_copy(update={"backbone": backbone})})


def save_model_folder(folder: Path, writer: Writer, extractor: ExtractorSpec | None) -> None:
    save_model(folder, writer.model, writer.vocabulary)
    # A hub model is pinned by its commit. A local one would not be found from another machine.
    if extractor and (local := Path(extractor.config.backbone)).is_dir():
        (folder / _OWN_BACKBONE).mkdir()
        for file in used_files(local):
            shutil.copyfile(file, folder / _OWN_BACKBONE / file.name)
        extractor = _named(extractor, _OWN_BACKBONE)
    write_json(folder / SETTINGS_FILE, _Settings(extractor=extractor, decoding=writer.decoding).model_dump())


def load_model_folder(folder: Path) -> tuple[Writer, ExtractorSpec | None]:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise UserError(
            f"{folder} is not a model folder: it has no {SETTINGS_FILE}. "
            "`paragen run` makes one in outputs/generate/model."
        )
    stored = read_json(path)
    check_format(path, stored.get("format"), FORMAT)
    settings = _Settings.model_validate(stored)
    extractor = settings.extractor
    if extractor and extractor.config.backbone == _OWN_BACKBONE:
        extractor = _named(extractor, str(folder / _OWN_BACKBONE))
    return Writer(*load_model(folder, best_device()), settings.decoding), extractor
