"""The `describe` command."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paragen.cli.options import Cluster, Json, use_workers
from paragen_core.errors import UserError

if TYPE_CHECKING:
    from paragen.tasks.project.settings import Settings
    from paragen_core.evaluation.verdicts import Verdict
    from paragen_core.serving.describer import Description
    from paragen_core.serving.listing import Entry, Listing

app = typer.Typer()
REFERENCES = "A model folder, a run's id or name, champion, models:/NAME@ALIAS, or zero-shot."


def _draw(image: Path, boxes: Sequence[Sequence[float]], folder: Path) -> Path:
    from paragen_core.data.images import open_image
    from paragen_core.files import file_digest, replacing
    from paragen_core.serving.drawing import with_boxes

    # The digest keeps apart images of one name, and never overwrites an image of the user's.
    path = folder / f"{image.stem}-{file_digest(image)[:6]}-{len(boxes)}-regions.png"
    with replacing(path) as draft:
        with_boxes(open_image(image), boxes).save(draft, "PNG")
    return path


def _judging() -> Callable[[Path, Sequence[str]], list[list["Verdict"]]]:
    from paragen.tasks.tracking.chosen_model import announce_downloads, project_here
    from paragen_core.config.evaluate import JudgeConfig
    from paragen_core.data.images import open_image
    from paragen_core.evaluation.judge.judge import Judge
    from paragen_core.progress import log
    from paragen_core.text.english import is_english

    config = JudgeConfig()
    if project := project_here():
        config = (project.params().evaluate.judge or config).within(project.root)
    announce_downloads([config.detector])
    judge = Judge(config)

    def verdicts(image: Path, paragraphs: Sequence[str]) -> list[list["Verdict"]]:
        if is_english(paragraphs):
            return judge.of_picture(open_image(image), paragraphs)
        log.info(f"{image} is not judged: the judge reads only English.")
        return [[] for _ in paragraphs]

    return verdicts


def _check_destinations(
    paths: Sequence[Path], out: Path | None, sidecars: bool, overwrite: bool, samples: int
) -> None:
    if overwrite and not (out or sidecars):
        raise UserError("--overwrite needs something to replace. Add --out FILE or --sidecars.")
    if sidecars and samples > 1:
        raise UserError("A text file holds one paragraph. Use --out FILE with --samples.")
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in paths):
        raise UserError(f"--out {out} is the table that is read. Choose another file.")


def _cluster_settings(cluster: str | None, workers: int | None) -> "Settings | None":
    """Only the flag sends images away: a project's setting is for its pipeline."""
    from paragen.tasks.project.settings import read_settings
    from paragen.tasks.tracking.chosen_model import project_here

    if cluster in (None, "", "local"):
        if workers:
            raise UserError("--workers is for a cluster. Add --cluster ADDRESS, or leave it out.")
        return None
    use_workers(workers, cluster)
    return project.settings if (project := project_here()) else read_settings(Path(".paragen/settings.toml"))


@contextmanager
def _outcomes(
    model: str | None,
    cluster: "Settings | None",
    listing: "Listing",
    entries: Sequence["Entry"],
    stars: int | None,
    options: dict[str, Any],
) -> Iterator[Iterator["Description | UserError"]]:
    from paragen.tasks.tracking.chosen_model import ZERO_SHOT, describer_for, named_model

    if not cluster:
        with describer_for(model) as describer:
            describer.check_rating(stars)
            rated = [
                (e.image, stars or (listing.stars(e) if describer.reads_stars else None)) for e in entries
            ]
            yield describer.describe_rated(rated, **options)
        return
    from paragen.tasks.compute.remote.describing import describe_on_cluster

    def rating_or_fault(entry: "Entry") -> int | str | None:
        """Only the nodes load the model, and so know whether it reads ratings."""
        try:
            return listing.stars(entry)
        except UserError as fault:
            return str(fault)

    with named_model(model) as source:
        folder = None if source == ZERO_SHOT else Path(source)
        images = [(entry.image, rating_or_fault(entry)) for entry in entries]
        with closing(describe_on_cluster(cluster, folder, images, stars, **options)) as outcomes:
            yield outcomes


@app.command()
def describe(
    paths: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_DIR... | TABLE")],
    model: Annotated[
        str | None,
        typer.Option(metavar="REF", help=f"{REFERENCES} Default: this project's model, or else zero-shot."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .csv or .jsonl file, or go on with it.")
    ] = None,
    sidecars: Annotated[
        bool, typer.Option("--sidecars", help="Write a .txt file beside each image that has none.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")] = False,
    image_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's column that names the images.")
    ] = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="Mark the sentences that a detector does not bear out.")
    ] = False,
    stars: Annotated[int | None, typer.Option(min=1, max=5, help="The rating to write for.")] = None,
    samples: Annotated[int, typer.Option(min=1, help="Paragraphs for each image.")] = 1,
    temperature: Annotated[float | None, typer.Option(min=0, help="Above 0, words are drawn.")] = None,
    regions: Annotated[int | None, typer.Option(min=1, metavar="K", help="Use only the first K.")] = None,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the regions that were used, into this folder.")
    ] = None,
    cluster: Cluster = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Copies of the model on the cluster. Default: 1.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a paragraph about each image."""
    from paragen.tasks.project.full_disk import naming_a_full_disk
    from paragen_core.progress import log, tracked
    from paragen_core.serving.findings import Finding, added_columns
    from paragen_core.serving.listing import read_listing
    from paragen_core.serving.out_file import out_file
    from paragen_core.serving.sidecars import lacking_sidecars, write_sidecar

    _check_destinations(paths, out, sidecars, overwrite, samples)
    settings = _cluster_settings(cluster, workers)
    listing = read_listing(paths, image_column, out.parent if out else Path() if sidecars else None)
    is_kept, has_boxes = bool(out or sidecars), bool(regions or pictures)
    is_printed = as_json or not is_kept or (judge and not out)
    failures = len(listing.faults)
    for fault in listing.faults:
        log.info(f"error: {fault}")
    with ExitStack() as stack:
        stack.enter_context(naming_a_full_disk(*([out.parent] if out else []), *paths[:1]))
        columns = added_columns(samples, judge, has_boxes, bool(pictures))
        table = stack.enter_context(out_file(out, listing, columns, overwrite)) if out else None
        for_table = table.lacking() if table else set()
        for_sidecars = lacking_sidecars(listing.entries, overwrite) if sidecars else set()
        entries = [e for e in listing.entries if not is_kept or e in for_table or e in for_sidecars]
        if done := len(listing.entries) - len(entries):
            log.info(f"Skipping {done:,} images that have their paragraph. --overwrite writes them anew.")
        if entries:
            verdicts = _judging() if judge else None
            options = {"samples": samples, "regions": regions, "temperature": temperature}
            outcomes = stack.enter_context(_outcomes(model, settings, listing, entries, stars, options))
            # A bar would be drawn across printed paragraphs.
            shown = outcomes if is_printed else tracked(outcomes, len(entries), "describing")
            for entry, outcome in zip(entries, shown, strict=True):
                if isinstance(outcome, UserError):
                    failures += 1
                    log.info(f"error: {outcome}")
                    continue
                image, paragraphs = entry.image, outcome.paragraphs
                extras: dict[str, Any] = {"boxes": outcome.boxes} if has_boxes else {}
                if pictures:
                    extras["picture"] = str(_draw(image, outcome.boxes, pictures))
                found = Finding(image, paragraphs, verdicts(image, paragraphs) if verdicts else None, extras)
                if table and entry in for_table:
                    table.add(entry, found.as_cells())
                if entry in for_sidecars:
                    write_sidecar(image, paragraphs[0], overwrite)
                if is_printed:
                    lines, is_one = found.as_lines(), len(listing.entries) == 1
                    plain = "\n".join(lines) if is_one else "\n  ".join([str(image), *lines])
                    print(json.dumps(found.as_json()) if as_json else plain, flush=True)
    if is_kept:
        log.info(f"Described {len(entries) + len(listing.faults) - failures:,} images.")
    if failures:
        total = len(listing.entries) + len(listing.faults)
        raise UserError(f"{failures:,} of {total:,} images could not be read; they are named above.")
