"""prepare: checks the data, and gives its texts, images, splits and vocabulary."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from paragen_core.config.prepare import DATA_FOLDER, PrepareConfig
from paragen_core.data.images import BadImageError, open_image
from paragen_core.data.prepared import TEXTS_FILE, Picture, write_tables
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.data.records import SPLITS, Dataset, Record
from paragen_core.data.scenes.dataset import draw_scenes
from paragen_core.data.splits import assign_splits
from paragen_core.errors import UserError, some_of
from paragen_core.files import file_digest, value_digest
from paragen_core.progress import log, tracked
from paragen_core.stages.outputs import Outputs
from paragen_core.text.sentences import has_words, split_sentences
from paragen_core.text.vocabulary import SPECIAL_TOKENS, UNK, Vocabulary


def prepare(config: PrepareConfig, outputs: Outputs) -> None:
    folder = outputs["prepare"]
    folder.mkdir(parents=True, exist_ok=True)
    dataset = _read(config, outputs)
    read = list(dataset.records)
    records = [record for record in read if has_words(record.text)]
    pictures, faults = _check_images({record.image_id: record.image for record in records}, config, outputs)
    contents = {
        r.image_id: pictures[r.image_id].digest if r.image_id in pictures else r.image_id for r in records
    }
    placed, shared = assign_splits(records, contents, config, dataset.official_splits)
    kept = [record for record in placed if record.image_id in pictures]
    # Only where the data says so is a text without an image known not to describe a held-out one.
    unpaired = [
        replace(r, kind="unpaired") for r in records if r.image_id not in pictures and r.split == "train"
    ]
    texts = kept + _safe_to_learn_from(chain(unpaired, dataset.extra), placed, contents)
    vocabulary, statistics = _count_words(kept, config)
    vocabulary.save(folder)
    write_tables(folder, texts, pictures)
    left_out = {
        **dataset.left_out,
        "texts without a word": len(read) - len(records),
        "texts whose image is missing or unreadable": len(records) - len(kept),
    }
    summary = {
        "format": dataset.format,
        "data_version": file_digest(folder / TEXTS_FILE)[:24],
        **statistics,
        "training_texts": dict(Counter(record.kind for record in texts if record.split == "train")),
        "unusable_images": faults,
        "left_out": {reason: count for reason, count in left_out.items() if count},
        "images_in_two_splits": shared,
    }
    _report(summary)
    outputs.seal(outputs.recipe("prepare", config), summary)


def _read(config: PrepareConfig, outputs: Outputs) -> Dataset:
    if config.source.kind == "scenes":
        return draw_scenes(config.source.count, config, outputs["prepare"] / "images")
    return read_dataset(outputs.root / config.source.path)


def _safe_to_learn_from(
    extra: Iterable[Record], placed: Sequence[Record], contents: Mapping[str, str]
) -> list[Record]:
    held_out = {contents[record.image_id] for record in placed if record.split != "train"}
    return [
        replace(record, split="train")
        for record in extra
        if contents.get(record.image_id) not in held_out and has_words(record.text)
    ]


def _check_images(
    paths: Mapping[str, Path], config: PrepareConfig, outputs: Outputs
) -> tuple[dict[str, Picture], int]:
    """Decodes every image. Gives the usable ones by id, and the number of the others."""
    faults = {}

    def check(image_id: str) -> Picture | None:
        path = paths[image_id]
        try:
            open_image(path)
        except BadImageError as fault:
            faults[image_id] = str(fault).removeprefix(f"{outputs.root}/")
            return Picture(image_id, value_digest(image_id), "") if config.missing_images == "keep" else None
        if not (path.is_relative_to(outputs.root / DATA_FOLDER) or path.is_relative_to(outputs["prepare"])):
            raise UserError(
                f"{path} lies outside {DATA_FOLDER}/, so DVC would not see it change. Move it there."
            )
        return Picture(image_id, file_digest(path), path.relative_to(outputs.root).as_posix())

    with ThreadPoolExecutor() as pool:
        checked = list(tracked(pool.map(check, paths), len(paths), "checking images"))
    if faults and config.missing_images == "refuse":
        raise UserError(
            f"{len(faults):,} of {len(paths):,} images are unusable: {some_of(sorted(faults.values()), 3)}. "
            "Mend them, or leave them out with -S prepare.missing_images=skip"
        )
    return {picture.image_id: picture for picture in checked if picture}, len(faults)


def _count_words(records: Sequence[Record], config: PrepareConfig) -> tuple[Vocabulary, dict[str, Any]]:
    paragraphs = {s: [r for r in records if r.split == s] for s in SPLITS}
    images = {split: len({record.image_id for record in members}) for split, members in paragraphs.items()}
    if not images["train"] or images["val"] < 2:
        raise UserError(
            f"The data has {images['train']} usable training images and {images['val']} for validation, "
            "and needs at least 1 and 2. Add images or raise prepare.val_share. If the data marks only "
            "train and test, use -S prepare.val_from_train=true"
        )
    sentences = {
        s: [words for r in paragraphs[s] for words in split_sentences(r.text)] for s in ("train", "val")
    }
    vocabulary = Vocabulary.count(sentences["train"], config.vocabulary.min_count, config.vocabulary.max_size)
    if len(vocabulary) == len(SPECIAL_TOKENS):
        raise UserError("No training word is common enough to learn. Lower prepare.vocabulary.min_count.")
    held_out = vocabulary.encode(word for sentence in sentences["val"] for word in sentence)
    return vocabulary, {
        "images": images,
        "paragraphs": {split: len(members) for split, members in paragraphs.items()},
        "mean_sentences": len(sentences["train"]) / len(paragraphs["train"]),
        "mean_tokens": sum(map(len, sentences["train"])) / len(paragraphs["train"]),
        "vocabulary": len(vocabulary) - len(SPECIAL_TOKENS),
        "unknown_val_tokens_percent": 100 * held_out.count(UNK) / len(held_out),
    }


def _report(summary: Mapping[str, Any]) -> None:
    images = ", ".join(f"{count:,} {split}" for split, count in summary["images"].items())
    log.info(f"  {summary['format']}: {sum(summary['paragraphs'].values()):,} paragraphs; images: {images}")
    log.info(
        f"  {summary['mean_sentences']:.1f} sentences and {summary['mean_tokens']:.0f} tokens a paragraph; "
        f"{summary['vocabulary']:,} words, "
        f"which miss {summary['unknown_val_tokens_percent']:.1f}% of validation"
    )
    for reason, count in summary["left_out"].items():
        log.info(f"  left out {count:,} {reason}")
    if summary["images_in_two_splits"]:
        log.info(f"  the official splits share a picture: {some_of(summary['images_in_two_splits'])}")
