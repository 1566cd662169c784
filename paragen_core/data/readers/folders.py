"""Folders of images: with a text file beside each, or with Hugging Face's metadata files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from paragen_core.data.readers.locating import image_files
from paragen_core.data.readers.rows import lines
from paragen_core.data.readers.table import read_table, split_named
from paragen_core.data.records import Dataset, Record, Split


def _split_of(path: Path, folder: Path) -> Split | None:
    """From a folder on the way that is named train, validation or test."""
    parts = path.relative_to(folder).parts[:-1] if path.is_relative_to(folder) else ()
    return next(filter(None, map(split_named, parts)), None)


def metadata_files(folder: Path) -> list[Path]:
    names = [f"{depth}metadata.{suffix}" for depth in ("", "*/") for suffix in ("jsonl", "csv", "parquet")]
    return sorted(file for name in names for file in folder.glob(name))


def read_image_folder(folder: Path, tables: Sequence[Path]) -> Dataset:
    def records() -> Iterator[Record]:
        for table in tables:
            for record in read_table(table).records:
                image_id = (table.parent.relative_to(folder) / record.image_id).as_posix()
                yield replace(
                    record, image_id=image_id, split=record.split or _split_of(record.image, folder)
                )

    return Dataset("image folder", records(), tables)


def read_text_beside_images(folder: Path) -> Dataset:
    images = image_files(folder)
    texts = {image: image.with_suffix(".txt") for image in images if image.with_suffix(".txt").is_file()}
    records = (
        Record(
            image.relative_to(folder).as_posix(),
            image,
            "".join(lines(text)).strip(),
            _split_of(image, folder),
        )
        for image, text in texts.items()
    )
    left_out = Counter({"images without a text file": len(images) - len(texts)})
    return Dataset("text files beside images", records, list(texts.values()), left_out=+left_out)
