"""Commands that use a model."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Json
from paragen_core.errors import UserError

app = typer.Typer()


def _images_in(paths: Sequence[Path]) -> Iterator[Path]:
    from paragen_core.data.readers.locating import image_files

    for path in paths:
        images = image_files(path) if path.is_dir() else [path]
        if not images:
            raise UserError(f"{path} holds no images.")
        yield from images


def _draw(image: Path, boxes: Sequence[Sequence[float]], folder: Path) -> Path:
    from paragen_core.data.images import open_image
    from paragen_core.files import file_digest, replacing
    from paragen_core.serving.drawing import with_boxes

    # The digest keeps apart images of one name, and never overwrites an image of the user's.
    path = folder / f"{image.stem}-{file_digest(image)[:6]}-{len(boxes)}-regions.png"
    with replacing(path) as draft:
        with_boxes(open_image(image), boxes).save(draft, "PNG")
    return path


@app.command()
def describe(
    paths: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_DIR...")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="A model folder, an MLflow run id, or models:/NAME@champion. Default: this project's model.",
        ),
    ] = None,
    stars: Annotated[int | None, typer.Option(min=1, max=5, help="The rating to write for.")] = None,
    samples: Annotated[int, typer.Option(min=1, help="Paragraphs for each image.")] = 1,
    temperature: Annotated[float | None, typer.Option(min=0, help="Above 0, words are drawn.")] = None,
    regions: Annotated[int | None, typer.Option(min=1, metavar="K", help="Use only the first K.")] = None,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the regions that were used, into this folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a paragraph about each image."""
    from paragen.tasks.tracking.model_references import model_folder
    from paragen_core.progress import log

    images, failures = list(_images_in(paths)), 0
    with model_folder(model) as folder:
        from paragen_core.serving.describer import Describer, Description

        for image, outcome in Describer.load(folder).describe_each(
            images, stars=stars, samples=samples, regions=regions, temperature=temperature
        ):
            if not isinstance(outcome, Description):
                failures += 1
                log.info(f"error: {outcome}")
                continue
            record: dict[str, object] = {"image": str(image), "paragraphs": outcome.paragraphs}
            if regions or pictures:
                record["boxes"] = outcome.boxes
            if pictures:
                record["picture"] = str(_draw(image, outcome.boxes, pictures))
            plain = "\n  ".join([str(image), *outcome.paragraphs]) if len(images) > 1 else None
            print(json.dumps(record) if as_json else plain or "\n".join(outcome.paragraphs), flush=True)
    if failures:
        raise UserError(f"{failures:,} of {len(images):,} images could not be read; they are named above.")
