"""The two papers' data sets, as they are published. Archives are read in place and never unpacked."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.data.downloading import Downloader
from paragen_core.data.images import open_image
from paragen_core.data.readers.amazon import picture_addresses, reviewed_products
from paragen_core.data.readers.json_files import json_rows, json_values, need
from paragen_core.data.readers.rows import lines
from paragen_core.data.records import SPLITS
from paragen_core.errors import UserError
from paragen_core.progress import log

_VISUAL_GENOME = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset"
_SPLITS = "https://cs.stanford.edu/people/ranjaykrishna/im2p"
_AMAZON = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles"
ADDRESSES = {
    "stanford": [
        f"{_VISUAL_GENOME}/paragraphs_v1.json.zip",
        f"{_VISUAL_GENOME}/region_descriptions.json.zip",
        f"{_VISUAL_GENOME}/image_data.json.zip",
        *(f"{_SPLITS}/{split}_split.json" for split in SPLITS),
    ],
    "amazon": [f"{_AMAZON}/reviews_Office_Products.json.gz", f"{_AMAZON}/meta_Office_Products.json.gz"],
}


def _read_through(path: Path) -> None:
    if not sum(1 for _ in (lines(path) if path.suffix == ".gz" else json_values(path))):
        raise UserError("the file holds no entries")


def _stanford_images(files: Sequence[Path]) -> dict[str, str]:
    return {str(need(row, "image_id", int)): need(row, "url") for row in json_rows(files[0])}


def _amazon_images(files: Sequence[Path]) -> dict[str, str]:
    reviewed = reviewed_products(files[0])
    return {asin: url for asin, url in picture_addresses(files[1]).items() if asin in reviewed}


def download_published(name: str, folder: Path, mirror: str | None, downloader: Downloader) -> None:
    files = [folder / url.rpartition("/")[2] for url in ADDRESSES[name]]
    for url, file in zip(ADDRESSES[name], files, strict=True):
        downloader.fetch_one(f"{mirror.rstrip('/')}/{file.name}" if mirror else url, file, _read_through)
    images = _stanford_images(files) if name == "stanford" else _amazon_images(files)
    faults = downloader.fetch_many(
        {folder / "images" / f"{i}.jpg": url for i, url in images.items()}, open_image
    )
    log.info(f"{len(images) - len(faults):,} of {len(images):,} images are in {folder / 'images'}")
    report = folder / "failed.txt"
    report.unlink(missing_ok=True)
    if faults:
        report.write_text("".join(f"{url}\t{fault}\n" for url, fault in faults.items()), encoding="utf-8")
        raise UserError(
            f"{len(faults):,} images could not be fetched; {report} says why. "
            "Run the command again, or train without them: -S prepare.missing_images=skip"
        )
