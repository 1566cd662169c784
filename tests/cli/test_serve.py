import io
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from describing import paragen_here, pictures_of, quoting_model, started
from fastapi.testclient import TestClient
from projects import new_project, new_run
from stack import user_environment, wait_for

import paragen
from paragen.server import api
from paragen.server.batching import Batcher
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.errors import UserError

TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory, tiny_backbone):
    return quoting_model(tmp_path_factory.mktemp("serve"), tiny_backbone)


@pytest.fixture
def model(outputs):
    return paragen.load(outputs.model)


@pytest.fixture
def batcher(model):
    batcher = Batcher()
    batcher.use("first", lambda: model)
    return batcher


def client_of(batcher, token=None):
    return TestClient(api.create_app(batcher, token), "http://127.0.0.1:8000")


def uploads(*files):
    return [("images", ("photo.jpg", file)) for file in files]


def test_each_image_is_answered_apart(batcher, model, outputs):
    client, files = client_of(batcher), pictures_of(outputs, 2)
    first, second = ({"paragraph": text} for text in model.describe(files))
    answer = client.post("/describe", files=uploads(files[0], b"text", files[1][:99], files[1])).json()
    assert answer["model"] == "first"
    assert [list(result) for result in answer["results"][1:3]] == [["error"]] * 2
    assert answer["results"][::3] == [first, second]
    rated = client.post("/describe", files=uploads(files[0]), data={"stars": 3}).json()
    assert "without ratings" in rated["results"][0]["error"]


def test_health_and_the_openapi_page_need_no_token_and_no_other_site(batcher):
    client = client_of(batcher, TOKEN)
    assert client.get("/health").json() == {"status": "ok", "model": "first"}
    assert "security" in client.get("/openapi.json").json()["paths"]["/describe"]["post"]
    links = re.findall(r'(?:src|href)="([^"]*)"', client.get("/docs").text)
    assert links
    assert all(link.startswith("/static") and client.get(link).status_code == 200 for link in links)


@pytest.mark.parametrize(
    ("token", "headers", "status"),
    [
        (TOKEN, {}, 401),
        (TOKEN, {"Authorization": "Bearer wrong"}, 401),
        (TOKEN, {"Authorization": f"Bearer {TOKEN}", "Host": "models.example"}, 200),
        (None, {"Origin": "http://127.0.0.1:8000"}, 200),
        (None, {"Origin": "https://page.example"}, 403),
        (None, {"Host": "models.example"}, 403),
    ],
)
def test_anyone_but_this_machines_user_needs_the_token(token, headers, status, batcher):
    assert (
        client_of(batcher, token).post("/describe", files=uploads(b"x"), headers=headers).status_code
        == status
    )


def test_limits_are_kept(batcher, monkeypatch):
    monkeypatch.setattr(api, "MOST_IMAGES", 2)
    monkeypatch.setattr(api, "MOST_BYTES", 2000)
    client = client_of(batcher)
    requests = [uploads(*[b"x"] * 3), uploads(b"x" * 2001), None]
    assert [client.post("/describe", files=files).status_code for files in requests] == [413, 413, 422]
    monkeypatch.setattr(api, "MOST_WAITING", 0)
    assert client.post("/describe", files=uploads(b"x")).status_code == 503


def test_it_does_not_start_unguarded_or_on_a_taken_port(monkeypatch):
    monkeypatch.delenv("PARAGEN_TOKEN", raising=False)
    with pytest.raises(UserError, match="needs a credential"):
        paragen_here("serve", "--host", "0.0.0.0")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="--port"):
        paragen_here("serve", "--port", taken.getsockname()[1])
    monkeypatch.setenv("PARAGEN_TOKEN", "short")
    with pytest.raises(UserError, match="guess"):
        paragen_here("serve")


def test_waiting_requests_share_a_batch_and_a_crash_stays_with_its_request(
    batcher, model, outputs, monkeypatch
):
    files, describe, sizes, go_on = pictures_of(outputs, 3), model.describe_rated, [], threading.Event()
    texts = model.describe(files)

    def fragile(images):
        sizes.append(len(images := list(images)))
        go_on.wait()
        if (b"crash", None) in images:
            raise MemoryError
        return describe(images)

    monkeypatch.setattr(model, "describe_rated", fragile)
    answers = [batcher.submit([io.BytesIO(files[0])], None)]
    wait_for(lambda: sizes)
    answers += [batcher.submit([io.BytesIO(file)], None) for file in (*files[1:], b"crash")]
    go_on.set()
    assert isinstance(answers.pop().exception(), MemoryError)
    assert [answer.result().outcomes[0].paragraphs[0] for answer in answers] == texts
    assert sizes[:2] == [1, 3]


@pytest.mark.slow
def test_32_clients_are_held_through_a_promotion_and_a_damaged_one(outputs, tmp_path, tiny_backbone):
    project, files = new_project(tmp_path), pictures_of(outputs, 32)
    tracker, other = Tracker(project), quoting_model(tmp_path, tiny_backbone, "prepare.source.count=20")
    registry, names = Registry(tracker), [f"models:/my-project/{number}" for number in (1, 2)]
    expected = {
        n: paragen.load(o.model).describe(files) for n, o in zip(names, (outputs, other), strict=True)
    }
    assert expected[names[0]] != expected[names[1]]

    def promote(folder):
        run = new_run(tracker)
        tracker.client.log_artifacts(run.info.run_id, str(folder), "model/data/model")
        registry.promote_by_hand(registry.register(run))

    def said(words):
        return next(line for line in server.stderr if words in line)

    def client(number):
        while not stopped.is_set():
            answer = connections.post("/describe", files=uploads(files[number])).raise_for_status().json()
            assert answer["results"] == [{"paragraph": expected[answer["model"]][number]}]
            served[number].append(answer["model"])

    def wait_for_all(name):
        counts = [len(models) for models in served]
        pairs = list(zip(served, counts, strict=True))
        wait_for(lambda: any(c.done() for c in clients) or all(name in m[n:] for m, n in pairs))

    promote(outputs.model)
    stopped, served = threading.Event(), [[] for _ in files]
    with started("serve", "--port", 0, cwd=project.root, env=user_environment(tmp_path)) as server:
        try:
            address = re.search(r"http://127.0.0.1:\d+", said("Serving"))[0]
            with httpx.Client(base_url=address, timeout=120) as connections, ThreadPoolExecutor(32) as pool:
                clients = [pool.submit(client, number) for number in range(32)]
                try:
                    wait_for_all(names[0])
                    promote(other.model)
                    wait_for_all(names[1])
                    (other.model / "weights.safetensors").write_bytes(b"damaged")
                    promote(other.model)
                    assert "damaged" in said(f"Staying with {names[1]}")
                    wait_for_all(names[1])
                finally:
                    stopped.set()
        finally:
            server.terminate()
    assert [one.exception() for one in clients] == [None] * 32
    assert all(models == sorted(models) and set(models) == set(names) for models in served)
