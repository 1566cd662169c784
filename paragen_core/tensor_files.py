"""Named tensors on disk, with a checksum. Nothing is pickled."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from paragen_core.errors import UserError
from paragen_core.files import reading, replacing


class DamagedFileError(UserError):
    """Cut short, or not what was written."""


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, total)
    return str(total)


def save_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as draft:
        # safetensors would let the owner alone read the file, whatever the umask.
        draft.touch()
        mode = draft.stat().st_mode
        save_file(plain, draft, {"crc32": _checksum(plain)})
        draft.chmod(mode)


def load_tensors(path: Path) -> dict[str, Tensor]:
    try:
        # Opened by Python first, because safetensors calls every failure "No such file".
        with reading(path), path.open("rb"), safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            stored = (file.metadata() or {}).get("crc32")
    except SafetensorError as error:
        raise DamagedFileError(f"{path} is damaged ({error}). Copy or pull it again.") from error
    if stored and stored != _checksum(tensors):
        raise DamagedFileError(f"{path} is damaged (its checksum is wrong). Copy or pull it again.")
    return tensors
