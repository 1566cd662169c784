import json
import subprocess
import sys

import pytest
import torch
from PIL import Image
from samples import REAL_DATA, ROOT, needs_real_data, params, save_siglip
from tiny_judge import save_judge

from paragen_core.config.evaluate import JudgeConfig
from paragen_core.errors import UserError
from paragen_core.evaluation.image_names import image_files
from paragen_core.evaluation.judge import detector
from paragen_core.evaluation.judge.judge import Judge, claims_in
from paragen_core.evaluation.judge.pixel_colours import colour_map, colour_shares
from paragen_core.evaluation.readiness import check_evidence
from paragen_core.text.word_classes import BASIC_COLOURS


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return JudgeConfig(detector=str(save_judge(tmp_path_factory.mktemp("judge"))))


def halves(left, right):
    image = Image.new("RGB", (80, 40), left)
    image.paste(right, (40, 0, 80, 40))
    return image


def test_the_two_halves_give_the_logits_of_transformers(config, monkeypatch):
    from transformers import AutoTokenizer, OwlViTForObjectDetection

    monkeypatch.setattr(detector, "best_precision", lambda device: torch.float32)
    ours, phrases = detector.Detector(config), ["bus", "a long phrase"]
    pixels = ours.pixels(halves("red", "blue"))
    (sight,) = ours([pixels])
    logits = (ours.vectors(phrases) @ sight["vectors"].float().T + sight["shift"]) * sight["scale"]
    tokens = AutoTokenizer.from_pretrained(config.detector)(phrases, padding=True, return_tensors="pt")
    stock = OwlViTForObjectDetection.from_pretrained(config.detector)(pixel_values=pixels[0][None], **tokens)
    torch.testing.assert_close(logits.sort().values, stock.logits[0].T.sort().values, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("colour", BASIC_COLOURS)
def test_a_box_has_the_colour_of_its_own_pixels(colour):
    painted = {"brown": "saddlebrown", "orange": "darkorange", "purple": "darkviolet"}.get(colour, colour)
    shares = colour_shares(colour_map(halves("cyan", painted)), torch.tensor([[0.75, 0.5, 0.5, 1.0]]), 0.8)
    assert shares[0, BASIC_COLOURS.index(colour)] == pytest.approx(1)


def test_a_sentence_is_doubted_for_a_thing_or_a_colour_that_is_not_seen(config):
    judge = Judge(config)
    red = torch.eye(len(BASIC_COLOURS))[[BASIC_COLOURS.index("red")]]
    # One box, which answers to "bus" alone, and whose pixels leave no doubt.
    sight = {
        "vectors": judge._queries(["bus"]),
        "shift": torch.tensor([-0.99999]),
        "scale": torch.tensor([1e6]),
    }
    sight |= {"inside": 1e30 * red, "around": 0 * red}
    verdicts = judge.verdicts(sight, "A red bus. The bus is blue. A red giraffe. It is lovely.")
    assert [verdict.doubted for verdict in verdicts] == [[], ["blue bus"], ["giraffe", "red giraffe"], []]
    assert verdicts[1].as_json() == {
        "sentence": "The bus is blue.",
        "doubtful": True,
        "doubted": ["blue bus"],
    }


def test_a_colour_without_a_thing_is_still_a_claim():
    assert [claim.text for claim in claims_in("A man in black.")] == ["man", "black near man"]
    assert [claim.text for claim in claims_in("The background is blue.")] == ["blue background"]


def test_an_image_is_encoded_once_and_judged_alike_from_the_cache(config, tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    (picture := halves("red", "blue")).save(tmp_path / "photos" / "COCO_val2014_007.png")
    files, text = image_files(tmp_path, [["7"]]), "A red bus passes a green tree. A dog is white."
    (direct,) = Judge(config).of_picture(picture, [text])
    assert Judge(config).of_files(files, tmp_path / "cache", [text])([text]) == [direct]
    monkeypatch.delattr(detector.Detector, "_model")
    assert Judge(config).of_files([*files, None], tmp_path / "cache", [text])([text, text]) == [direct, []]


def test_a_judge_that_cannot_serve_is_refused_before_training(config, tmp_path):
    def check(*assignments):
        check_evidence(tmp_path, params("prepare.source={kind: files, path: data}", *assignments))

    check(f"evaluate.judge.detector={config.detector}")
    with pytest.raises(UserError, match="cannot be its own judge"):
        check(f"evaluate.judge.detector={config.detector}", f"extract.backbone={config.detector}/.")
    with pytest.raises(UserError, match="needs a judge"):
        check("evaluate.judge=null", "evaluate.selection=[supported]")
    save_siglip(tmp_path / "other")
    with pytest.raises(UserError, match="Choose an OWL-ViT"):
        check("evaluate.judge.detector=other")
    with pytest.raises(UserError, match=r"evaluate\.judge=null"):
        check("evaluate.judge.detector=no/such/folder")


@pytest.mark.slow
@needs_real_data
def test_the_default_judge_agrees_with_people():
    options = {"paragraphs": "stanford/paragraphs_v1.json", "images": "stanford/images"}
    options |= {
        "objects": "stanford-labels/objects.json",
        "synonyms": "stanford-labels/chair_vocabulary.json",
    }
    command = [
        sys.executable,
        ROOT / "docs/measure_judge.py",
        "scored/val-best-0.2.0.json",
        "scored/val-public.json",
    ]
    command += [f"--{name}={path}" for name, path in options.items()]
    found = json.loads(subprocess.run(command, cwd=REAL_DATA, capture_output=True, check=True).stdout)
    systems = found["val-best-0.2.0"], found["val-public"]
    assert systems[0]["auc"] >= 0.88
    assert found["any colour"]["true_sentence_preferred"] >= 85
    assert all(found["people"]["supported"] > s["supported"] > s["supported_when_moved"] for s in systems)
