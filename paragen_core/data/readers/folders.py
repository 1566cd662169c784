"""Folders of images: with a text file beside each, or with Hugging Face's metadata files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from paragen_core.data.readers.json_files import json_objects
from paragen_core.data.readers.locating import is_image_name
from paragen_core.data.readers.request import Request
from paragen_core.data.readers.rows import lines
from paragen_core.data.readers.split_names import plainly_named, split_on_the_way
from paragen_core.data.readers.table import table_records, table_rows
from paragen_core.data.records import MAX_TEXT_CHARACTERS, Dataset, Record, Split
from paragen_core.errors import UserError
from paragen_core.progress import log
from paragen_core.text.sentences import ends_a_sentence, with_stop

TEXT_ENDINGS = ("caption", "txt")
"""Where there are both, .txt usually holds tags."""


def _split_of(path: Path, folder: Path) -> Split | None:
    return plainly_named(path.relative_to(folder).parts[:-1] if path.is_relative_to(folder) else ())


def metadata_files(folder: Path, depths: Sequence[str] = ("", "*/")) -> list[Path]:
    names = [f"{depth}metadata.{suffix}" for depth in depths for suffix in ("jsonl", "csv", "parquet")]
    return sorted(file for name in names for file in folder.glob(name))


def read_image_folder(tables: Sequence[Path], request: Request) -> Dataset:
    def records() -> Iterator[Record]:
        for table in tables:
            within = table.parent.relative_to(request.root)
            for record in table_records(table, table_rows(table, request), request):
                stated = record.split or _split_of(record.image, request.root)
                yield replace(
                    record,
                    image_id=(within / record.image_id).as_posix(),
                    split=stated or split_on_the_way(within.parts),
                    split_is_implied=not stated,
                )

    return Dataset("image folder", records(), tables, left_out=request.left_out)


def text_files(files: Sequence[Path], request: Request) -> dict[str, dict[Path, Path]]:
    """By ending, the file beside each image that has one."""
    images, present = [file for file in files if is_image_name(file.name)], set(files)
    chosen = (request.columns.text or "").lstrip(".")
    endings = dict.fromkeys([*TEXT_ENDINGS, "json", *([chosen] if chosen.isalnum() else [])])
    found = {e: {i: text for i in images if (text := i.with_suffix(f".{e}")) in present} for e in endings}
    return {ending: texts for ending, texts in found.items() if texts}


def _choose_ending(found: Mapping[str, Mapping[Path, Path]], request: Request) -> str:
    chosen = (request.columns.text or "").lstrip(".")
    if chosen in found or (chosen and "json" in found):
        return chosen if chosen in found else "json"
    if chosen:
        raise UserError(
            f"No image in {request.root} has a .{chosen} file. Give --text-column one of: {', '.join(found)}."
        )
    most = max(len(found.get(ending, ())) for ending in TEXT_ENDINGS)
    ending = next((e for e in TEXT_ENDINGS if 2 * len(found.get(e, ())) > most), "json")
    for other in set(TEXT_ENDINGS).intersection(found) - {ending}:
        for text in found[other].values():
            reason = f".{other} files, for the .{ending} files (choose with --text-column {other})"
            request.left_out.add(reason, text.relative_to(request.root))
    return ending


def read_text_beside_images(
    files: Sequence[Path], found: Mapping[str, Mapping[Path, Path]], request: Request
) -> Dataset:
    folder, ending = request.root, _choose_ending(found, request)
    texts, used = found[ending], set(found[ending].values())
    for file in files:
        if is_image_name(file.name) and file not in texts:
            request.left_out.add("images without a text file", file.relative_to(folder))
        elif file.suffix == f".{ending}" and file not in used:
            request.left_out.add("text files without an image", file.relative_to(folder))
    read = _json_records if ending == "json" else _text_records
    return Dataset("text files beside images", read(texts, request), sorted(used), left_out=request.left_out)


def _json_records(texts: Mapping[Path, Path], request: Request) -> Iterator[Record]:
    column = request.columns.image or "image"
    rows = (
        (place, cells | {column: image.relative_to(request.root).as_posix()})
        for image, text in texts.items()
        for place, cells in json_objects(text)
    )
    return table_records(request.root / "*.json", rows, request)


def _text_records(texts: Mapping[Path, Path], request: Request) -> Iterator[Record]:
    stopped, run_on = [], []
    for image, file in texts.items():
        text = ""
        for line in lines(file):
            if len(text := text + line) > MAX_TEXT_CHARACTERS:
                raise UserError(f"{file} is too long: the limit is {MAX_TEXT_CHARACTERS:,} characters.")
        written = [line.strip() for line in text.splitlines() if line.strip()]
        # Wrapped prose has a stop somewhere. Where no line has one, each line is a sentence.
        if len(written) > 1 and not any(map(ends_a_sentence, written)):
            text = " ".join(map(with_stop, written))
            stopped.append(file.name)
        elif not all(map(ends_a_sentence, written[:-1])):
            run_on.append(file.name)
        name = image.relative_to(request.root).as_posix()
        yield Record(name, image, text.strip(), _split_of(image, request.root))
    for names, reading in (stopped, "ends a sentence"), (run_on, "runs on into the next; add one to end it"):
        if names:
            log.info(f"In {len(names):,} text files, such as {names[0]}, a line with no stop {reading}.")
