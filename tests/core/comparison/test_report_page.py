from dataclasses import replace

import pytest
from browsing import LAPTOP, PHONE, scrolls_sideways
from records import HOSTILE, record

from paragen_core.comparison.gathered import OTHER_DATA, Comparison, Event, LeftOut
from paragen_core.comparison.report import html_report


def show(page, comparison, title="report"):
    page.set_content(html_report(title, comparison))


def is_on_screen(page, selector):
    box, screen = page.locator(selector).first.bounding_box(), page.viewport_size
    right, bottom = box["x"] + box["width"], box["y"] + box["height"]
    return min(box["x"], box["y"]) >= 0 and right <= screen["width"] and bottom <= screen["height"]


@pytest.mark.parametrize("count", [1, 8, 200])
def test_the_first_screen_has_the_winner_and_its_scores_and_names_stay_in_view(page, count):
    runs = [
        record(n, f"trial-{n} beta=1.5 S_max=8 coherent-small sweep-41ee0f", params=many, cider=-n / 9)
        for n in range(count)
        for many in [{f"evaluate.key{key}": n for key in range(34)}]
    ]
    show(page, Comparison([*runs[:-1], replace(runs[-1], is_champion=True)]))
    assert "trial-0 " in page.inner_text("#verdict .winner")
    assert "300 validation images" in page.inner_text("main > .note >> nth=0")
    assert f"trial-{count - 1} " in page.inner_text("#leaderboard tr.champion")
    assert "champion" in page.inner_text("#verdict")
    assert not page.locator("#parameters table").is_visible()
    first = "#leaderboard tbody tr:first-child"
    assert all(is_on_screen(page, part) for part in ("#verdict", f"{first} td:nth-child(8) small"))
    for screen in (LAPTOP, PHONE):
        page.set_viewport_size(screen)
        page.eval_on_selector(".wide", "table => { table.scrollIntoView(); table.scrollTo(0, 0) }")
        assert is_on_screen(page, f"{first} td:nth-child(3) small")
        assert not scrolls_sideways(page)
        page.eval_on_selector(".wide", "table => table.scrollTo(9999, 0)")
        for part in (".rank", ".name", "td:last-child small"):
            assert is_on_screen(page, f"{first} {part}"), (screen, part)


def test_the_leaderboard_sorts_and_charts_are_drawn_and_text_stays_text(page):
    runs = [
        record(1, "second", words=90),
        record(2, HOSTILE, cider=5, words=-11),
        record(3, "third", cider=-5),
    ]
    runs[0] = replace(runs[0], author=HOSTILE, decision="refused", reason=HOSTILE)
    left_out = [LeftOut("4", HOSTILE, 0, OTHER_DATA, HOSTILE, is_champion=True)]
    show(page, Comparison(runs, left_out, [Event(0, "failed", "5", HOSTILE, "", HOSTILE, {})]), HOSTILE)
    orders = []
    for _ in range(3):
        orders.append("".join(page.locator("#leaderboard tbody:nth-child(2) .rank").all_inner_texts()))
        page.get_by_role("button", name="mean words").click()
    assert orders == ["123", "231", "132"]
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True] * 4
    assert page.title() == page.inner_text("h1") == page.inner_text(".winner b") == HOSTILE
    assert "1 run scored on other validation data (with the champion)" in page.inner_text("#left-out")
    assert page.locator(".sample dt").all_inner_texts()[1:3] == [f"#1 {HOSTILE}", "#2 second refused"]
    assert page.locator(".sample mark").all_inner_texts() == [HOSTILE]
