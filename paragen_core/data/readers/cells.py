"""The texts and images that one cell holds."""

import ast
import html
import json
import re
import warnings
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any

from paragen_core.data.readers.locating import is_web_address
from paragen_core.data.records import MAX_TEXT_CHARACTERS
from paragen_core.errors import UserError
from paragen_core.text.sentences import one_line, with_stop

_BLOCKS = "p|div|br|hr|ul|ol|li|dl|dt|dd|h[1-6]|table|tr|blockquote|section|article"
_TAG = re.compile(rf"</[a-z]+\d?>|<(?:{_BLOCKS}|img|meta)(?:\s+[\w-]+=[^<>]{{0,2000}})?\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,10}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_ANSWERERS = ("gpt", "assistant", "model")


def _members(cell: Any) -> list[Any]:
    """A list may have been saved into a CSV cell, as JSON or by pandas."""
    if isinstance(cell, str) and len(cell) <= MAX_TEXT_CHARACTERS and re.match(r"""\s*\[\s*["'{]""", cell):
        for parse in (json.loads, ast.literal_eval):
            with (
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
                warnings.catch_warnings(action="ignore"),
            ):
                if isinstance(listed := parse(cell.strip()), list):
                    return listed
    return cell if isinstance(cell, list) else [cell]


def turns_in(cell: Any) -> list[dict[str, Any]]:
    """The messages of a conversation, as LLaVA, LLaMA-Factory and TRL write them."""
    return [m for m in _members(cell) if isinstance(m, dict) and ("from" in m or "role" in m)]


def _parts(turn: dict[str, Any]) -> list[dict[str, Any]]:
    content = turn.get("value", turn.get("content"))
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"text": part} for part in parts]


def answers_in(turns: list[dict[str, Any]]) -> list[str]:
    return [
        " ".join(str(part["text"]) for part in _parts(turn) if part.get("text")).strip()
        for turn in turns
        if turn.get("from", turn.get("role")) in _ANSWERERS
    ]


def images_in(cell: Any, turns: list[dict[str, Any]]) -> list[Any]:
    """Paths, addresses or pictures themselves."""
    if isinstance(cell, str) and is_web_address(cell.strip()):
        return re.split(r"\s*[,;|\s]\s*(?=https?://)", cell.strip())
    given = _members(cell) if cell is not None else []
    given = given or [p.get("image") or p.get("path") or p.get("url") for t in turns for p in _parts(t)]
    images = [
        image.get("bytes") or image.get("path") if isinstance(image, dict) else image for image in given
    ]
    return [
        image for image in images if image is not None and (isinstance(image, bytes) or str(image).strip())
    ]


def texts_in(cell: Any, place: str) -> list[str]:
    texts = _members("" if cell is None or cell != cell else cell)  # pandas writes NaN for nothing
    for text in texts:
        if not isinstance(text, str):
            raise UserError(f"{place}: the text is {str(text)[:80]}. Write it as a string.")
    return [as_shown_by_a_browser(text) for text in texts] or [""]


def as_shown_by_a_browser(text: str) -> str:
    """Each paragraph and list item of HTML ends a sentence. Other text, such as 3 < 5, stays as it is."""
    if len(text) > MAX_TEXT_CHARACTERS or not _TAG.search(text):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    page = _Page()
    page.feed(text)
    page.close()
    blocks = list(filter(None, map(one_line, page.blocks)))
    return " ".join(map(with_stop, blocks)) if len(blocks) > 1 else "".join(blocks)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks, self._hidden = [""], False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in ("script", "style", "title")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if re.fullmatch(_BLOCKS, tag):
            self.blocks.append("")
        elif tag in ("td", "th"):
            self.blocks[-1] += " "

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.blocks[-1] += data
