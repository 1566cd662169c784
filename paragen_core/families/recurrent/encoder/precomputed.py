"""Region features that people already have: bottom-up TSV, per-image npz and DenseCap HDF5."""

import base64
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from numpy.typing import NDArray

from paragen_core.data.prepared import Picture
from paragen_core.data.readers.locating import clean_reference
from paragen_core.data.readers.rows import content_suffix, lines
from paragen_core.errors import UserError, some_of
from paragen_core.families.recurrent.encoder.regions import Regions
from paragen_core.features.store import FeatureStore
from paragen_core.files import reading
from paragen_core.progress import progress_bar

Array = NDArray[np.float32]
Entry = tuple[str, Array, Array | None]
"""An image's name, its features, and its boxes as shares of the image."""
Wanted = Callable[[str], bool]

_DENSECAP_LONGER_SIDE = 720


def _key(name: str) -> str:
    """`7`, `7.jpg`, `images/000007.jpg` and `COCO_val2014_000000000007.jpg` name one image."""
    path = PurePosixPath(clean_reference(name))
    stem = path.stem if path.suffix[1:].isalpha() else path.name
    number = stem.rpartition("_")[2] if stem.startswith("COCO_") else stem
    return str(int(number)) if number.isdecimal() else stem


def import_features(path: Path, pictures: Sequence[Picture], store: FeatureStore) -> None:
    by_key: dict[str, list[Picture]] = defaultdict(list)
    for picture in pictures:
        by_key[_key(picture.image_id)].append(picture)
    if clashes := [picture.image_id for group in by_key.values() if len(group) > 1 for picture in group]:
        raise UserError(
            f"Features are matched by file name, and these share one: {some_of(clashes)}. Rename them."
        )
    waiting, sizes = set(by_key), set()
    with progress_bar("importing features") as show:
        for name, features, boxes in _entries(path, lambda name: _key(name) in by_key):
            if _key(name) not in waiting:
                raise UserError(f"{path} has features for {name} twice. Keep one set.")
            regions = _checked(name, features, boxes)
            sizes.add(features.shape[1])
            if len(sizes) > 1:
                raise UserError(
                    f"{path}: {name} has features of size {features.shape[1]}, unlike those before it."
                )
            store[by_key[_key(name)][0].digest] = regions
            waiting.remove(_key(name))
            show(len(by_key) - len(waiting), len(by_key))
    if waiting:
        lacking = sorted(by_key[key][0].image_id for key in waiting)
        raise UserError(f"{path} has no features for {len(lacking):,} images: {some_of(lacking)}.")


def _checked(name: str, features: Array, boxes: Array | None) -> Regions:
    if not len(features):
        raise UserError(f"The image {name} has no regions. Extract it again, or remove it from the data.")
    half = torch.tensor(features).half()
    if not half.isfinite().all():
        raise UserError(f"The features of {name} hold NaN or a value beyond 65,504. Scale or mend them.")
    places = torch.zeros(len(half), 4) if boxes is None else torch.tensor(boxes).float().clamp(0, 1)
    return {"features": half, "boxes": places}


def _entries(path: Path, wanted: Wanted) -> Iterator[Entry]:
    readers = {".tsv": _bottom_up, ".npz": _npz, ".h5": _densecap, ".hdf5": _densecap}
    files = (
        sorted(file for file in path.rglob("*") if not file.name.startswith(".")) if path.is_dir() else [path]
    )
    # The bottom-up features are published in parts named train.tsv.0, train.tsv.1 and so on.
    suffixes = {
        file: ".tsv" if ".tsv." in file.name else content_suffix(file) for file in files if file.is_file()
    }
    if not set(suffixes.values()) & set(readers):
        raise UserError(f"extract.precomputed: {path} holds no .tsv, .npz or .h5 file.")
    for file, suffix in suffixes.items():
        if suffix in readers and file.suffix != ".dvc":
            yield from readers[suffix](file, wanted)


def _bottom_up(path: Path, wanted: Wanted) -> Iterator[Entry]:
    for number, line in enumerate(lines(path), 1):
        try:
            if not line.strip():
                continue
            name, width, height, count, *arrays = line.rstrip("\r\n").split("\t")
            if wanted(name):
                boxes, features = (np.frombuffer(base64.b64decode(text), "<f4") for text in arrays)
                scale = np.array([width, height] * 2, np.float32)
                size = len(features) // max(1, int(count))
                yield name, features.reshape(int(count), size), boxes.reshape(int(count), 4) / scale
        except ValueError as error:
            raise UserError(
                f"{path}, line {number} is not id, width, height, count, boxes and features ({error})."
            ) from None


def _npz(path: Path, wanted: Wanted) -> Iterator[Entry]:
    if not wanted(path.stem):
        return
    try:
        with reading(path), np.load(path, allow_pickle=False) as arrays:
            features = arrays["feat" if "feat" in arrays else "z"].astype(np.float32)
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} must hold an array of numbers named `feat` or `z` ({error}).") from None
    if not features.ndim or not features.size:
        raise UserError(
            f"The image {path.stem} has no regions in {path}. Extract it again, or remove it from the data."
        )
    yield path.stem, features.reshape(-1, features.shape[-1]), None


def _densecap(path: Path, wanted: Wanted) -> Iterator[Entry]:
    import h5py

    image_list = path.with_suffix(".txt")
    if not image_list.exists():
        raise UserError(
            f"{path} holds no ids. Save the list of images that DenseCap was given as {image_list}."
        )
    names = [line.strip() for line in lines(image_list) if line.strip()]
    with reading(path), h5py.File(path) as file:
        if "feats" not in file or "boxes" not in file:
            raise UserError(f"{path} must hold /feats and /boxes.")
        if len(names) != len(file["feats"]):
            raise UserError(
                f"{image_list} lists {len(names):,} images, but {path} has {len(file['feats']):,} rows."
            )
        for row, name in enumerate(names):
            if wanted(name):
                x, y, width, height = file["boxes"][row].T
                # The file lacks the image's size, so boxes are shares of DenseCap's longer side.
                yield (
                    name,
                    file["feats"][row],
                    np.stack([x, y, x + width, y + height], 1) / _DENSECAP_LONGER_SIDE,
                )
