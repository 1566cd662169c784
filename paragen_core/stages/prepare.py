"""prepare: checks the data, and gives its texts, images, splits and vocabulary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from paragen_core.config.prepare import DATA_FOLDER, PrepareConfig
from paragen_core.data.checking import CheckedImage, check_images
from paragen_core.data.left_out import LeftOut
from paragen_core.data.overlap import held_out_texts_in_training, shared_pictures
from paragen_core.data.prepared import Picture, data_version, write_looks, write_tables
from paragen_core.data.project_copy import read_project_data
from paragen_core.data.readers.locating import is_web_address
from paragen_core.data.records import SPLITS, Dataset, Record
from paragen_core.data.scenes.dataset import draw_scenes
from paragen_core.data.splits import assign_splits
from paragen_core.errors import UserError, some_of
from paragen_core.files import value_digest
from paragen_core.progress import log
from paragen_core.stages.outputs import Outputs
from paragen_core.text.sentences import has_words, split_sentences, tokens_as_written
from paragen_core.text.vocabulary import SPECIAL_TOKENS, UNK, Vocabulary


def prepare(config: PrepareConfig, outputs: Outputs, threads: int | None = None) -> None:
    folder = outputs["prepare"]
    folder.mkdir(parents=True, exist_ok=True)
    dataset = _read(config, outputs)
    records, left_out = list(dataset.with_words()), dataset.left_out
    images, faults = check_images({record.image_id: record.image for record in records}, threads)
    pictures = _pictures(images, faults, config, outputs)
    placed = assign_splits(records, _split_keys(records, images, pictures, config), config, left_out)
    # Scenes are split by their facts, and two that look alike differ in a fact.
    shared = {} if config.source.kind == "scenes" else _shared(placed, images, dataset.official_splits)
    kept, unpaired = [], []
    # Only where the data says so is a text without an image known not to describe a held-out one.
    marked = {record.image_id for record in records if record.split == "train"}
    for record in placed:
        if twin := shared.get((record.image_id, record.split)):
            left_out.add(_SHARED[record.split], f"{record.image_id} (as {twin})")
        elif record.image_id in pictures:
            kept.append(record)
        elif config.missing_images == "unpaired" and record.split == "train" and record.image_id in marked:
            unpaired.append(replace(record, kind="unpaired"))
        else:
            left_out.add("texts whose image is missing or unreadable", record.image_id)
    texts = kept + unpaired + _safe_extras(dataset, records, kept + unpaired)
    vocabulary, statistics = _count_words(kept, config, left_out)
    vocabulary.save(folder)
    pictures = {record.image_id: pictures[record.image_id] for record in kept}
    write_tables(folder, texts, pictures)
    write_looks(folder, kept, pictures, {image_id: image.look for image_id, image in images.items()})
    summary = {
        "format": dataset.format,
        "data_version": data_version(texts, pictures),
        **statistics,
        "training_texts": dict(Counter(record.kind for record in texts if record.split == "train")),
        "unusable_images": len(faults),
        "left_out": dict(sorted(left_out.counts.items())),
        "left_out_examples": dict(sorted(left_out.examples.items())),
        "images_in_two_splits": sorted({i for (one, _), twin in shared.items() for i in (one, twin)}),
        "held_out_texts_in_training": held_out_texts_in_training(kept + unpaired),
    }
    _report(summary, left_out)
    outputs.seal(outputs.recipe("prepare", config), summary)


def _read(config: PrepareConfig, outputs: Outputs) -> Dataset:
    if config.source.kind == "scenes":
        return draw_scenes(config.source.count, config, outputs["prepare"] / "images")
    return read_project_data(outputs.root, config.source, outputs["prepare"] / "images")


def _pictures(
    images: Mapping[str, CheckedImage], faults: Mapping[str, str], config: PrepareConfig, outputs: Outputs
) -> dict[str, Picture]:
    if faults and config.missing_images == "refuse":
        named = sorted(
            f"{i} is a web address, and paragen fetches nothing"
            if is_web_address(i) and fault.endswith("is missing")
            else fault.removeprefix(f"{outputs.root}/")
            for i, fault in faults.items()
        )
        raise UserError(
            f"{len(faults):,} of {len(faults) + len(images):,} images are unusable: {some_of(named, 3)}. "
            "Mend them, or leave them out with -S prepare.missing_images=skip"
        )
    pictures = {i: Picture(i, value_digest(i), "") for i in faults if config.missing_images == "keep"}
    for image_id, image in images.items():
        pictures[image_id] = Picture(image_id, image.file_digest, _within_project(image.path, outputs))
    return pictures


def _within_project(path: Path, outputs: Outputs) -> str:
    if not (path.is_relative_to(outputs.root / DATA_FOLDER) or path.is_relative_to(outputs["prepare"])):
        raise UserError(f"{path} lies outside {DATA_FOLDER}/, so DVC would not see it change. Move it there.")
    return path.relative_to(outputs.root).as_posix()


def _split_keys(
    records: Sequence[Record],
    images: Mapping[str, CheckedImage],
    pictures: Mapping[str, Picture],
    config: PrepareConfig,
) -> dict[str, str]:
    keys = {
        r.image_id: pictures[r.image_id].digest if r.image_id in pictures else r.image_id for r in records
    }
    if config.split_by == "picture":
        keys |= {image_id: image.pixel_digest for image_id, image in images.items()}
    return keys


_SHARED: dict[str | None, str] = {
    "train": "training texts whose picture is held out too",
    "val": "validation texts whose picture is a test picture too",
}


def _shared(
    placed: Sequence[Record], images: Mapping[str, CheckedImage], official: bool
) -> dict[tuple[str, str | None], str]:
    """By id and split, the side of each overlap that gives way. A benchmark's held-out splits stay whole."""
    train, val, test = ({record.image_id for record in placed if record.split == split} for split in SPLITS)
    sides = {"train": shared_pictures(train, val | test, images)}
    sides["val"] = {} if official else shared_pictures(val, test, images)
    return {(image_id, split): twin for split, twins in sides.items() for image_id, twin in twins.items()}


def _safe_extras(dataset: Dataset, read: Sequence[Record], kept: Sequence[Record]) -> list[Record]:
    """Phrases and captions go the way of their image's paragraphs, where it has any."""
    barred = {record.image_id for record in read} - {r.image_id for r in kept if r.split == "train"}
    return [
        replace(record, split="train")
        for record in dataset.extra
        if record.image_id not in barred and has_words(record.text)
    ]


def _count_words(
    records: Sequence[Record], config: PrepareConfig, left_out: LeftOut
) -> tuple[Vocabulary, dict[str, Any]]:
    paragraphs = {s: [r for r in records if r.split == s] for s in SPLITS}
    images = {split: len({record.image_id for record in members}) for split, members in paragraphs.items()}
    if not images["train"] or images["val"] < 2:
        raise UserError(
            f"The data has {images['train']} usable training images and {images['val']} for validation, "
            "and needs at least 1 and 2. Add images or raise prepare.val_share. If the data marks only "
            "train and test, use -S prepare.val_from_train=true"
            + "".join(f"\n  {line}" for line in left_out.lines())
        )
    sentences = [words for record in paragraphs["train"] for words in tokens_as_written(record.text)]
    vocabulary = Vocabulary.count(sentences, config.vocabulary.min_count, config.vocabulary.max_size)
    if len(vocabulary) == len(SPECIAL_TOKENS):
        raise UserError("No training word is common enough to learn. Lower prepare.vocabulary.min_count.")
    held_out = vocabulary.encode(
        w for r in paragraphs["val"] for words in split_sentences(r.text) for w in words
    )
    return vocabulary, {
        "images": images,
        "paragraphs": {split: len(members) for split, members in paragraphs.items()},
        "mean_sentences": len(sentences) / len(paragraphs["train"]),
        "mean_tokens": sum(map(len, sentences)) / len(paragraphs["train"]),
        "vocabulary": len(vocabulary) - len(SPECIAL_TOKENS),
        "unknown_val_tokens_percent": 100 * held_out.count(UNK) / len(held_out),
    }


def _report(summary: Mapping[str, Any], left_out: LeftOut) -> None:
    images = ", ".join(f"{count:,} {split}" for split, count in summary["images"].items())
    log.info(f"  {summary['format']}: {sum(summary['paragraphs'].values()):,} paragraphs; images: {images}")
    log.info(
        f"  {summary['mean_sentences']:.1f} sentences and {summary['mean_tokens']:.0f} tokens a paragraph; "
        f"{summary['vocabulary']:,} words, "
        f"which miss {summary['unknown_val_tokens_percent']:.1f}% of validation"
    )
    if unpaired := summary["training_texts"].get("unpaired"):
        log.info(f"  {unpaired:,} training texts are kept without their images")
    for line in left_out.lines():
        log.info(f"  {line}")
    for split, count in summary["held_out_texts_in_training"].items():
        if count:
            log.info(f"  {count:,} of {summary['paragraphs'][split]:,} {split} texts also stand in training")
