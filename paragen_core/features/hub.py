"""Getting a pretrained model's files."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.errors import UserError
from paragen_core.files import file_digest, value_digest

# Safetensors only: other weight files are pickles, which can run code.
MODEL_FILES = ("config.json", "preprocessor_config.json", "model*.safetensors*")


def model_files(
    name: str, revision: str, key: str, patterns: Sequence[str] = MODEL_FILES
) -> tuple[Path, str]:
    """The folder of a local or hub model, and the revision that gives these same files again."""
    if Path(name).is_dir():
        folder = Path(name)
    else:
        # Here, so that hashing a local folder pays for no HTTP client.
        from huggingface_hub import snapshot_download
        from huggingface_hub.errors import HFValidationError
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        disable_progress_bars()
        try:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
        except (OSError, HFValidationError) as error:
            raise UserError(
                f"{key}: {name} is no folder here, and could not be fetched from the Hugging Face "
                f"hub. Check the name and the connection. ({str(error).splitlines()[0]})"
            ) from error
        revision = folder.name
    if not any(folder.glob("model*.safetensors")):
        raise UserError(f"{key}: {name} has no model.safetensors. Choose a model that has.")
    return folder, revision


def used_files(folder: Path, patterns: Sequence[str] = MODEL_FILES) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern)})


def model_digest(folder: Path, patterns: Sequence[str] = MODEL_FILES) -> str:
    return value_digest({file.name: file_digest(file) for file in used_files(folder, patterns)})
