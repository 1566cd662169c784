"""A model that says yes readily is checked as strictly as the default."""

import math
from dataclasses import replace

import pytest
import transformers
from PIL import Image
from samples import REAL_DATA, needs_real_data
from scripted_checker import Scripted, chosen
from tiny_vlms import save_vlm

from paragen_core.data.images import open_image
from paragen_core.families.pretrained import FAMILY
from paragen_core.families.pretrained.calibration import DEFAULT, calibration_of
from paragen_core.families.pretrained.checking import Checker, claim_of_all, claims_in
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.families.pretrained.config.generate import GenerateConfig
from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.encoder import TokenEncoder
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.writer import CheckedWriter
from paragen_core.features.subjects import Subject
from paragen_core.files import read_json


def beliefs(model, subjects, calibration, claims):
    checker = Checker(model, subjects, calibration)
    checker.ask(claims)
    return [checker.belief(*claim) for claim in claims]


def test_only_the_log_odds_of_a_thing_are_rescaled(tmp_path):
    encoder = TokenEncoder(ExtractConfig(model=str(save_vlm(tmp_path)), precision="float32"))
    subjects = list(map(Subject, encoder([encoder.pixels(Image.new("RGB", (9, 9), "red"))])))
    claims = [(0, claims_in("There is a dog.")[0]), (0, claim_of_all("There is a dog."))]
    (thing, whole), (rescaled, unchanged) = (
        [math.log(p / (1 - p)) for p in beliefs(LanguageModel(encoder.base), subjects, calibration, claims)]
        for calibration in (DEFAULT, replace(DEFAULT, slope=0.5, shift=-3))
    )
    assert (rescaled, unchanged) == pytest.approx((0.5 * thing - 3, whole), abs=1e-3)


def test_doubt_goes_by_the_calibration_of_the_checker():
    wary = replace(DEFAULT, signs=replace(DEFAULT.signs, base=-3))
    texts, earlier = ["The gondola sinks."], ["We " + "go " * 25 + "home."]
    assert [chosen(texts, earlier, Scripted(calibration=c)) for c in (DEFAULT, wary)] == [*texts, None]


@pytest.mark.parametrize(
    ("kind", "width", "is_default"),
    [("smolvlm", 960, False), ("smolvlm", 576, True), ("idefics3", 960, True)],
)
def test_a_model_is_known_by_its_shape(kind, width, is_default):
    settings = transformers.AutoConfig.for_model(kind, text_config={"hidden_size": width})
    assert (calibration_of(settings) == DEFAULT) == is_default


@pytest.mark.slow
@needs_real_data
def test_the_model_for_small_data_refuses_most_things_of_another_photograph():
    encoder = TokenEncoder(ExtractConfig(model=FAMILY.on_small_data["extract.model"]))
    writer = CheckedWriter.untrained(TrainConfig(), GenerateConfig(), encoder.spec)
    texts = {r["image_id"]: r["paragraph"] for r in read_json(REAL_DATA / "stanford/paragraphs_v1.json")}
    files = sorted((REAL_DATA / "stanford/images").iterdir())[:8]
    subjects = list(map(Subject, encoder([encoder.pixels(open_image(file)) for file in files])))
    things = [[c for c in claims_in(texts[int(file.stem)]) if c.kind == "thing"][:6] for file in files]

    def refused(offset, calibration):
        claims = [(image, claim) for image in range(len(files)) for claim in things[image - offset]]
        found = beliefs(writer.checking_model, subjects, calibration, claims)
        return sum(belief < writer.decoding.least_belief.thing for belief in found) / len(found)

    assert refused(0, writer.calibration) < 0.3
    # Not all, since photographs share windows and people.
    assert refused(1, writer.calibration) > 0.5 > refused(1, DEFAULT)
