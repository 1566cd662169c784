"""In a browser, on the project that 0.3.0 stored, with its two runs and champion, and made-up runs."""

import base64
import csv
import shutil
from types import SimpleNamespace

import httpx
import pytest
from browsing import PHONE, scrolls_sideways
from own_pages import pass_gate, publish_saying, serving
from playwright.sync_api import expect
from projects import new_project
from samples import ROOT

from paragen.pages.describing import MOST_BYTES
from paragen.pages.votes import Votes
from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.naming import give_name
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.files import read_json

MARKUP = '=</script><b id="injected">\'"&amp;'
IMAGES = 5


def stored_project(root):
    shutil.unpack_archive(ROOT / "tests/stored/0.3.0.tar.xz", root, filter="data")
    return Project(root, root)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = stored_project(tmp_path_factory.mktemp("pages"))
    written = read_json(project.outputs.predictions("val"))
    good = publish_saying(project, f"Good {MARKUP}", 60, {"train.epochs": 1})
    poor = publish_saying(project, "Poor", 40, {"train.epochs": 2})
    give_name(Tracker(project), good, MARKUP)
    return SimpleNamespace(root=project.root, written=written, good=good, poor=poor)


@pytest.fixture
def team(original, tmp_path):
    root = shutil.copytree(original.root, tmp_path / "project")
    project = Project(root, root)
    with serving(project) as url, httpx.Client(base_url=url, auth=("admin", project.password)) as client:
        client.timeout = 120
        own = {"project": project, "url": url, "client": client, "tracker": Tracker(project)}
        yield SimpleNamespace(**vars(original), **own, votes=Votes(project.state / "votes.db"))


def visit(page, project, url):
    credentials = base64.b64encode(f"admin:{project.password}".encode()).decode()
    page.set_extra_http_headers({"Authorization": f"Basic {credentials}"})
    page.goto(url)


def check(page):
    """Users' text has stayed text, and the page fits a phone."""
    assert not page.locator("#injected").count()
    laptop = page.viewport_size
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)
    page.set_viewport_size(laptop)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_the_leaderboard_follows_the_project_and_leads_to_paragraphs_worst_first(team, page):
    page.clock.install()
    visit(page, team.project, team.url)
    rows = page.locator("#leaderboard tbody").first.locator("tr")
    assert (rows.count(), page.locator("tr.champion").count()) == (4, 1)
    check(page)
    publish_saying(team.project, "New", 50, {"train.epochs": 3})
    page.clock.run_for(16_000)
    expect(rows).to_have_count(5)

    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert page.locator(".sample img").count() == IMAGES
    expect(page.locator(".sample img").first).to_have_js_property("naturalWidth", 48)
    check(page)
    shuffled = page.locator(".score").all_inner_texts()
    page.get_by_role("link", name="Worst first").click()
    page.wait_for_url("**?order=worst")
    assert page.locator(".score").all_inner_texts() == sorted(shuffled, key=float) != shuffled
    page.get_by_role("link", name="Most doubted first").click()
    expect(page.locator(".sample mark").first).to_have_text(f"Good {MARKUP} {IMAGES - 1}.")


def test_votes_by_keyboard_are_blind_survive_a_restart_and_reach_the_leaderboard(team, page):
    visit(page, team.project, f"{team.url}/compare/{team.good}/{team.poor}")
    check(page)
    page.get_by_label("Your name").fill(MARKUP)
    press(page, "Enter")
    check(page)
    first = page.locator(".sides").inner_text()
    press(page, "t")
    assert [(vote.voter, vote.winner) for vote in team.votes.all()] == [(MARKUP, None)]
    press(page, "u")
    assert (page.locator(".sides").inner_text(), team.votes.all()) == (first, [])
    for _ in range(IMAGES):
        assert not page.locator("mark").count()
        is_left = "Good" in page.locator(".sides button").first.inner_text()
        press(page, "ArrowLeft" if is_left else "ArrowRight")
    expect(page.locator("#progress")).to_have_text(f"{IMAGES} of {IMAGES}")
    assert [vote.winner for vote in team.votes.all()] == [team.good] * IMAGES

    with serving(team.project) as restarted:
        page.goto(restarted)
        rows = page.locator("#leaderboard tbody tr").all_inner_texts()
        assert "100%\n57 to 100\n5 images" in rows[0]
        assert "0%\n0 to 43\n5 images" in rows[1]
        page.goto(f"{restarted}/compare/{team.poor}/{team.good}/result")
        assert page.inner_text("#verdict") == f"People prefer {MARKUP}."
        assert page.locator("td.text").all_inner_texts() == [MARKUP]
        check(page)
    assert {row["voter"] for row in csv.DictReader(team.client.get("/votes.csv").text.splitlines())} == {
        f"'{MARKUP}"
    }


def test_sides_are_shuffled_and_each_voter_has_one_vote_on_an_image(team):
    def vote_left(voter):
        ballot = {"voter": voter, "image": team.written[0]["image_id"], "choice": "left"}
        return team.client.post(
            f"/compare/{team.good}/{team.poor}", data=ballot, headers={"Origin": team.url}
        ).status_code

    assert {vote_left(f"{word} {number}") for number in range(24) for word in ("voter", "Voter")} == {303}
    assert len(team.votes.all()) == 24
    assert {vote.winner for vote in team.votes.all()} == {team.good, team.poor}


def test_a_pending_model_is_refused_or_approved_by_name(team, page):
    registry = Registry(team.tracker)
    pass_gate(team.tracker, team.poor)
    visit(page, team.project, team.url)
    page.get_by_role("link", name="Version 2 passed the gate").click()
    page.get_by_label("Your name").fill(MARKUP)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Refuse").click()
    expect(page.locator("#decisions")).to_contain_text(f"by {MARKUP}")
    assert (registry.version("2").tags["decision"], str(registry.champion().version)) == ("refused", "1")

    pass_gate(team.tracker, team.good)
    page.reload()
    assert page.locator(".sample").first.locator("dd").all_inner_texts()[1] == team.written[0]["caption"]
    check(page)
    late = team.client.post("/decision", data={"version": "2", "choice": "approve", "name": "late"})
    assert (late.status_code, "it was refused" in late.text) == (400, True)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("h1")).to_have_text("No model waits for a decision")
    assert registry.champion().run_id == team.good
    assert registry.champion().tags["reason"].startswith(f"approved by {MARKUP}")
    check(page)


def test_a_dropped_photograph_gets_the_champions_paragraph(team, page):
    def drop(name, content):
        script = """([name, content]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(content)], name));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }"""
        page.evaluate(script, [name, content])

    visit(page, team.project, f"{team.url}/describe")
    drop("large.png", MOST_BYTES + 1)
    expect(page.get_by_role("status")).to_contain_text("at most 32 MB")
    with page.expect_navigation():
        drop("<i id=injected>.png", list(b"no image"))
    expect(page.get_by_role("status")).to_have_text("<i id=injected>.png: The image is not an image")
    first, second = (team.project.root / "data/source" / row["image_id"] for row in team.written[:2])
    with page.expect_navigation():
        drop("<i id=injected>.png", list(first.read_bytes()))
    expect(page.locator("#paragraph")).to_have_text(team.written[0]["caption"])
    check(page)
    page.set_input_files("input[type=file]", second)
    expect(page.locator("#paragraph")).to_have_text(team.written[1]["caption"])


def test_strangers_foreign_sites_and_large_uploads_change_nothing(team):
    pass_gate(team.tracker, team.good)
    ballot = {"voter": "x", "image": team.written[0]["image_id"], "choice": "left"}
    changes = {
        "/decision": {"version": "2", "choice": "approve", "name": "x"},
        f"/compare/{team.good}/{team.poor}": ballot,
        "/describe": {},
    }
    foreign = [{"Origin": "https://example.org"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]
    for path, form in changes.items():
        for auth in (None, ("admin", "wrong")):
            assert {
                team.client.request(m, path, data=form, auth=auth).status_code for m in ("GET", "POST")
            } == {401}
        for headers in [*foreign, {"Sec-Fetch-Site": "same-site"}]:
            assert team.client.post(path, data=form, headers=headers).status_code == 403
    assert (team.votes.all(), str(Registry(team.tracker).champion().version)) == ([], "1")
    assert "frame-ancestors 'none'" in team.client.get("/decision").headers["content-security-policy"]
    for size in (MOST_BYTES + 1, 2 * MOST_BYTES):
        assert team.client.post("/describe", files={"photograph": bytes(size)}).status_code == 413


def test_mistakes_are_named(team):
    answers = {
        "/runs/nothing": (400, "No run is called"),
        f"/runs/{team.good}?page=2": (404, "no page 2"),
        f"/runs/{team.good}?order=best": (400, "order: Input should be"),
        f"/runs/{team.good}/image?name=../../password": (404, "no such image"),
        f"/compare/{team.good}/{team.good}": (400, "two different runs"),
    }
    for path, (status, words) in answers.items():
        answer = team.client.get(path)
        assert (answer.status_code, words in answer.text) == (status, True)
    assert (
        "Give your name"
        in team.client.post("/compare", data={"a": team.good, "b": team.poor, "name": " "}).text
    )
    assert "Learning curves" in team.client.get("/report").text


def test_a_project_of_0_3_0_shows_its_paragraphs_and_a_new_one_says_what_to_do(tmp_path, page):
    with serving(stored := stored_project(tmp_path / "stored")) as url:
        visit(page, stored, f"{url}/runs/champion")
        assert page.locator(".sample img").count() == IMAGES
    with serving(empty := new_project(tmp_path)) as url:
        advice = {
            "": "paragen run",
            "compare": "paragen run",
            "decision": "retrain.approval",
            "describe": "promote",
        }
        for path, words in advice.items():
            visit(page, empty, f"{url}/{path}")
            assert words in page.inner_text("main")
