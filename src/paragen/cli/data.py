"""Commands for data sets."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.init import ImageColumn, TextColumn
from paragen.cli.outside import export

app = typer.Typer(help="Look at a data set, or download one.", no_args_is_help=True)
app.command()(export)


class Published(StrEnum):
    stanford = "stanford"
    amazon = "amazon"


@app.command()
def show(path: Path, image_column: ImageColumn = None, text_column: TextColumn = None) -> None:
    """Print what paragen reads from PATH, as JSON Lines."""
    from paragen_core.data.readers.recognition import read_dataset
    from paragen_core.data.records import Columns
    from paragen_core.data.survey import Survey

    survey = Survey()
    dataset = read_dataset(path, Columns(image_column, text_column), survey.unpack)
    for record in dataset.with_words():
        survey.note(record)
        row = {"image": str(record.image), "split": record.split, "stars": record.stars, "text": record.text}
        print(
            json.dumps(row, ensure_ascii=False).translate({c: f"\\u{c:04x}" for c in (0x85, 0x2028, 0x2029)})
        )
    survey.report(dataset.left_out)


@app.command()
def download(
    name: Published,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Take the text files from under this address instead.")
    ] = None,
) -> None:
    """Download a published data set, or go on downloading it."""
    from paragen_core.data.downloading import Downloader
    from paragen_core.data.published import download_published

    download_published(name.value, folder, mirror, Downloader())
