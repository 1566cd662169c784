"""The model folder: everything that decides what is written about an image."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from paragen_core.devices import best_device
from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.memory import Memory
from paragen_core.families.recurrent.decoding.writer import Writer
from paragen_core.families.recurrent.encoder.extractor import ExtractorSpec
from paragen_core.families.recurrent.storage import load_model, save_model
from paragen_core.features.hub import used_files
from paragen_core.files import check_format, read_json, write_json

FORMAT = 2
SETTINGS_FILE = "paragen.json"


class _Settings(BaseModel):
    format: int = FORMAT
    extractor: ExtractorSpec | None
    """None for a model that was trained on precomputed features."""
    decoding: DecodingConfig


def save_model_folder(folder: Path, writer: Writer, extractor: ExtractorSpec | None) -> None:
    def bring_along(role: str, name: str) -> str:
        """A hub model is pinned by its commit. A local one would not be found from another machine."""
        if not Path(name).is_dir():
            return name
        (folder / role).mkdir()
        for file in used_files(Path(name)):
            shutil.copyfile(file, folder / role / file.name)
        return role

    save_model(folder, writer.model, writer.vocabulary)
    if writer.memory:
        writer.memory.save(folder)
    extractor = extractor and extractor.renamed(bring_along)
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
    extractor = settings.extractor and settings.extractor.renamed(
        lambda role, name: str(folder / role) if name == role else name
    )
    memory = Memory.load(folder) if settings.decoding.uses_memory else None
    return Writer(*load_model(folder, best_device()), settings.decoding, memory), extractor
