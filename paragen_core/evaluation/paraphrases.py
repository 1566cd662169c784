"""The part of METEOR's paraphrase table that can match in some references. It gives the same scores.

METEOR spends nearly all of its start on loading five million pairs of phrases, and a pair counts only
if one of the two occurs in a reference. METEOR splits and joins words in its own way, but never
between two letters, so phrases are compared by their letters alone.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from string import ascii_lowercase

from pycocoevalcap.meteor import meteor

from paragen_core.files import replacing, value_digest

_TABLE = Path(meteor.__file__).parent / "data" / "paraphrase-en.gz"
_LETTERS_COMPARED = 12
_NOT_LETTERS = bytes(set(range(256)) - set(f"{ascii_lowercase}\n".encode()))
_LINES_OF_A_PAIR = 3
_PAIRS_AT_ONCE = 20_000


def table_for(references: Iterable[str], folder: Path) -> Path:
    """For tokenised references. It is made once, and kept in `folder`."""
    texts = sorted(references)
    path = folder / f"{value_digest([_LETTERS_COMPARED, texts])[:24]}.gz"
    if not _is_whole(path):
        with replacing(path) as draft, gzip.open(draft, "wb", compresslevel=1) as table:
            table.writelines(_pairs_among(_beginnings(texts)))
    return path


def _is_whole(path: Path) -> bool:
    """METEOR would score with as much of a damaged table as it could read."""
    try:
        return bool(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, zlib.error):
        return False


def _beginnings(texts: Iterable[str]) -> set[bytes]:
    """The first letters of every phrase in the texts."""
    found = {b""}
    for text in texts:
        words = re.findall(rb"[a-z]+", text.lower().encode(errors="replace"))
        for start in range(len(words)):
            letters = b""
            for word in words[start : start + _LETTERS_COMPARED]:
                found.add((letters := letters + word)[:_LETTERS_COMPARED])
                if len(letters) >= _LETTERS_COMPARED:
                    break
    return found


def _pairs_among(beginnings: set[bytes]) -> Iterable[bytes]:
    with io.BufferedReader(gzip.GzipFile(_TABLE), 2**20) as table:
        while lines := list(islice(table, _LINES_OF_A_PAIR * _PAIRS_AT_ONCE)):
            letters = b"".join(lines).translate(None, _NOT_LETTERS).split(b"\n")
            yield b"".join(
                line
                for at in range(0, len(lines), _LINES_OF_A_PAIR)
                if letters[at + 1][:_LETTERS_COMPARED] in beginnings
                or letters[at + 2][:_LETTERS_COMPARED] in beginnings
                for line in lines[at : at + _LINES_OF_A_PAIR]
            )
