import random

from paragen_core.config.prepare import PrepareConfig
from paragen_core.data.scenes import wording
from paragen_core.data.scenes.dataset import draw_scenes
from paragen_core.data.scenes.drawing import SIDE, draw
from paragen_core.data.scenes.facts import stated_facts, true_facts
from paragen_core.data.scenes.scene import COLOURS, PLACES, Group, Scene
from paragen_core.evaluation.facts import fact_scores
from paragen_core.files import file_digest


def test_a_paragraph_states_exactly_its_scenes_facts():
    for seed in range(300):
        rng = random.Random(seed)
        scene = Scene.choose(rng)
        assert stated_facts(wording.paragraph(scene, rng)) == set(true_facts(scene))
        assert stated_facts(wording.caption(scene, rng)) == {f for f in true_facts(scene) if "place" not in f}


def test_wrong_and_missing_facts_are_counted():
    facts = true_facts(Scene("white", (Group("star", "red", 2, "top left"),), 3))
    scores = fact_scores(["There are two blue stars. A black background. It is green."], [facts])
    assert scores["fact_recall"] == 40  # the object and its count
    assert scores["fact_precision"] == 40  # but blue, black and green are wrong


def test_a_group_is_drawn_in_its_colour_and_place():
    image = draw(Scene("white", (Group("square", "blue", 3, "bottom left"),), 1), random.Random(0))

    def blue_pixels(place):
        colours = image.crop([edge * SIDE for edge in PLACES[place]]).getcolors(10_000)
        return sum(
            n for n, c in colours if all(abs(a - b) <= 10 for a, b in zip(c, COLOURS["blue"], strict=True))
        )

    assert [place for place in PLACES if blue_pixels(place)] == ["bottom left"]


def test_more_scenes_keep_the_earlier_ones(tmp_path):
    few, more = (draw_scenes(count, PrepareConfig(), tmp_path / str(count)) for count in (5, 9))
    for old, new in zip(few.records, more.records[:5], strict=True):
        assert (old.text, old.split, old.image.read_bytes()) == (new.text, new.split, new.image.read_bytes())
    assert {(record.kind, record.box is not None) for record in more.extra} == {
        ("caption", False),
        ("phrase", True),
    }
    assert all(1 <= record.stars <= 5 for record in more.records)


def test_a_scene_has_the_bytes_that_earlier_releases_drew(tmp_path):
    draw_scenes(1, PrepareConfig(), tmp_path)
    assert file_digest(tmp_path / "scene-00000.png").startswith("3651fa06605c2689")
