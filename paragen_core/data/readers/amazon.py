"""Amazon reviews in their 2014, 2018 and 2023 shapes. A product's picture is the file named by its ASIN."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paragen_core.data.left_out import LeftOut
from paragen_core.data.readers.cells import as_shown_by_a_browser
from paragen_core.data.readers.json_files import need
from paragen_core.data.readers.locating import ImageFinder
from paragen_core.data.readers.rows import Row, json_lines, lines
from paragen_core.data.readers.table import parse_stars
from paragen_core.data.records import Dataset, Record
from paragen_core.errors import UserError


def is_meta_file(path: Path) -> bool:
    return "meta" in re.split(r"[\W_]", path.name.lower()) and bool(
        re.search("asin['\"]", next(lines(path), ""))
    )


def _category(path: Path) -> list[str]:
    return [
        w
        for w in re.split(r"[\W_]+", path.name.partition(".")[0].lower())
        if w not in ("meta", "reviews", "5")
    ]


def meta_file(reviews: Path) -> Path | None:
    """meta_Office_Products.json.gz for reviews_Office_Products_5.json.gz, and the like."""
    siblings = sorted(reviews.parent.glob("*.json*"))
    return next(
        (file for file in siblings if is_meta_file(file) and _category(file) == _category(reviews)), None
    )


def _asin(row: Row) -> str:
    asin: str = need(row, "parent_asin" if "parent_asin" in row[1] else "asin")
    if not re.fullmatch(r"[A-Za-z0-9]{1,20}", asin):
        raise UserError(f"{row[0]}: {asin[:40]!r} is no ASIN.")
    return asin


def _parse_meta(line: str) -> Any:
    """The 2014 files hold Python literals."""
    return ast.literal_eval(line) if line.lstrip().startswith("{'") else json.loads(line)


def picture_addresses(meta: Path) -> dict[str, str]:
    """Each product's main picture, for the products that have one."""
    addresses = {}
    for row in json_lines(meta, _parse_meta):
        cells = row[1]
        variants = sorted(cells.get("images") or [], key=lambda image: image.get("variant") != "MAIN")
        offered = [
            *(image.get("large") for image in variants),
            *(cells.get("imageURLHighRes") or []),
            *(cells.get("imageURL") or []),
            cells.get("imUrl"),
        ]
        # Amazon's "no image available" placeholders are GIFs.
        if usable := [url for url in offered if url and not url.lower().endswith(".gif")]:
            addresses[_asin(row)] = usable[0]
    return addresses


def reviewed_products(reviews: Path) -> set[str]:
    return {_asin(row) for row in json_lines(reviews)}


def read_amazon(path: Path, left_out: LeftOut) -> Dataset:
    meta = meta_file(path)
    return Dataset(
        "Amazon reviews", _reviews(path, meta, left_out), [path, *filter(None, [meta])], left_out=left_out
    )


def _reviews(path: Path, meta: Path | None, left_out: LeftOut) -> Iterator[Record]:
    finder = ImageFinder(path.parent)
    pictured = picture_addresses(meta) if meta else None
    for row in json_lines(path):
        place, cells = row
        asin, text = _asin(row), cells.get("reviewText", cells.get("text"))
        image = finder.find(f"{asin}.jpg")
        if not isinstance(text, str) or not text.strip():
            left_out.add("reviews without text", asin)
        elif pictured is not None and asin not in pictured and not image.exists():
            left_out.add("reviews of products without a picture", asin)
        else:
            yield Record(
                asin,
                image,
                as_shown_by_a_browser(text),
                stars=parse_stars(cells.get("overall", cells.get("rating")) or None, place),
            )
