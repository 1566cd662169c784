"""The model folder: everything that decides what is written about an image."""

import shutil
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from paragen_core.config.family import UNTAGGED_KIND, families
from paragen_core.errors import UserError
from paragen_core.families.base import Writer
from paragen_core.features.hub import used_files
from paragen_core.features.spec import EncoderSpec
from paragen_core.files import check_format, file_digest, read_json, reading, write_json

FORMAT = 8
SETTINGS_FILE = "paragen.json"


class _Settings(BaseModel):
    format: int = FORMAT
    kind: str = UNTAGGED_KIND
    extractor: EncoderSpec | None
    """None for a model that was trained on precomputed features."""
    decoding: dict[str, Any]
    files: dict[str, str] = {}
    """The SHA-256 of each of the writer's files, from format 3 on."""


def complete_model_folder(
    folder: Path, kind: str, decoding: dict[str, Any], encoder: EncoderSpec | None
) -> None:
    """For a folder into which a writer has saved itself."""

    def bring_along(role: str, name: str) -> str:
        """A hub model is pinned by its commit. A local one would not be found from another machine."""
        if not Path(name).is_dir():
            return name
        assert encoder
        (folder / role).mkdir()
        for file in used_files(Path(name), encoder.config.network_files):
            shutil.copyfile(file, folder / role / file.name)
        return role

    files = {path.name: file_digest(path) for path in sorted(folder.iterdir())}
    settings = _Settings(
        kind=kind, extractor=encoder and encoder.renamed(bring_along), decoding=decoding, files=files
    )
    write_json(folder / SETTINGS_FILE, settings.model_dump())


def encoder_in(folder: Path) -> EncoderSpec | None:
    encoder = _read_settings(folder / SETTINGS_FILE).extractor
    return encoder and encoder.renamed(lambda role, name: str(folder / role) if name == role else name)


def load_model_folder(folder: Path, networks: Path | None = None) -> tuple[Writer, EncoderSpec | None]:
    """`networks` holds the pretrained networks by role, on a machine that cannot fetch them."""
    settings = _read_settings(folder / SETTINGS_FILE)
    for name, digest in settings.files.items():
        with reading(folder / name):
            if file_digest(folder / name) != digest:
                raise UserError(
                    f"{folder / name} is damaged: it is not what was saved. Copy or pull it again."
                )
    if (encoder := encoder_in(folder)) and networks:
        encoder = encoder.located_in(networks)
    return families()[settings.kind].generate.code().load(folder, settings.decoding, encoder), encoder


def _read_settings(path: Path) -> _Settings:
    if not path.is_file():
        raise UserError(
            f"{path.parent} is not a model folder: it has no {SETTINGS_FILE}. "
            "`paragen run` makes one in outputs/generate/model."
        )
    stored = read_json(path)
    check_format(path, stored.get("format"), FORMAT)
    if (kind := stored.get("kind", UNTAGGED_KIND)) not in families():
        raise UserError(f"{path} is of the family {kind}, which this paragen lacks. Upgrade paragen.")
    try:
        return _Settings.model_validate(stored)
    except ValidationError as error:
        raise UserError(f"{path} is damaged ({error.errors()[0]['msg']}). Copy or pull it again.") from None
