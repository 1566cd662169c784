import gzip
import io
import json
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from paragen_core.data.downloading import Downloader
from paragen_core.data.published import download_published
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.errors import UserError

QUICK = Downloader(stall_seconds=2, attempts=3, first_pause_seconds=0)


def jpeg():
    Image.effect_noise((64, 64), 50).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def zipped(name, value):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, json.dumps(value))
    return file.getvalue()


class Unreliable(BaseHTTPRequestHandler):
    """The first answer for a name with `stall`, `cut` or `busy` in it goes wrong in that way."""

    def do_GET(self):
        server, name = self.server, self.path[1:]
        server.requests[name] += 1
        is_first = server.requests[name] == 1
        if name not in server.files or (is_first and "busy" in name):
            self.send_error(503 if name in server.files else 404)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.starts[name], body = start, server.files[name][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if is_first and ("stall" in name or "cut" in name) else body)
        if is_first and "stall" in name:
            server.closing.wait(30)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Unreliable) as running:
        running.files, running.starts, running.requests, running.closing = (
            {},
            {},
            Counter(),
            threading.Event(),
        )
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.closing.set()
        running.shutdown()


def test_stanford_survives_an_unreliable_server(server, tmp_path):
    picture, folder = jpeg(), tmp_path / "stanford"
    urls = [f"{server.url}/{name}" for name in ("good", "stall", "cut", "busy", "absent", "page")] + [
        "file:///a.jpg"
    ]
    paragraphs = [{"image_id": i, "url": url, "paragraph": "A."} for i, url in enumerate(urls)]
    server.files |= dict.fromkeys(["good", "stall", "cut", "busy"], picture) | {
        "page": b"<html>moved</html>",
        "paragraphs_v1.json.zip": zipped("../escape.json", paragraphs),
        "region_descriptions.json.zip": zipped("r.json", [{"id": 0, "regions": []}]),
        "image_data.json.zip": zipped("i.json", [{"image_id": 0, "coco_id": 7, "width": 9, "height": 9}]),
        "train_split.json": b"[0, 1, 2, 3, 4]",
        "val_split.json": b"[5]",
        "test_split.json": b"[6]",
    }
    with pytest.raises(UserError, match="3 images could not be fetched"):
        download_published("stanford", folder, server.url, QUICK)
    assert {p.name: p.read_bytes() for p in folder.glob("images/*.jpg")} == {
        f"{i}.jpg": picture for i in range(4)
    }
    assert server.starts["stall"] == server.starts["cut"] == 100
    faults = [line.split("\t")[1] for line in (folder / "failed.txt").read_text().splitlines()]
    assert faults == [
        "the server answered 404",
        "what was sent is not an image",
        "it is not an HTTP(S) address",
    ]
    assert list(tmp_path.iterdir()) == [folder]
    assert len(list(read_dataset(folder).records)) == 7
    assert folder / "image_data.json.zip" in read_dataset(folder).files

    server.files["absent"] = picture
    server.requests.clear()
    with pytest.raises(UserError, match="2 images could not be fetched"):
        download_published("stanford", folder, server.url, QUICK)
    assert set(server.requests) == {"absent", "page"}


def test_amazon_fetches_the_pictures_of_reviewed_products(server, tmp_path):
    meta = "".join(f"{{'asin': '{asin}', 'imUrl': '{server.url}/{asin}.jpg'}}\n" for asin in "AB")
    server.files |= {
        "reviews_Office_Products.json.gz": gzip.compress(
            b'{"asin": "A", "reviewText": "Fine", "overall": 4.0}'
        ),
        "meta_Office_Products.json.gz": b"<html>sign in</html>",
        "A.jpg": jpeg(),
    }
    with pytest.raises(UserError, match=r"Cannot download .*meta_Office"):
        download_published("amazon", tmp_path, server.url, QUICK)
    server.files["meta_Office_Products.json.gz"] = gzip.compress(meta.encode())
    download_published("amazon", tmp_path, server.url, QUICK)
    assert [(r.image.exists(), r.stars) for r in read_dataset(tmp_path).records] == [(True, 4)]
    assert "B.jpg" not in server.requests
