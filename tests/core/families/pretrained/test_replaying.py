"""Padded passes compute what packed ones do. Where there is a GPU, they are recorded and replayed too."""

import random
from types import SimpleNamespace

import pytest
import torch
from tiny_vlms import save_vlm

from paragen_core.data.scenes import wording
from paragen_core.data.scenes.drawing import draw
from paragen_core.data.scenes.scene import Scene
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.encoder import TokenEncoder
from paragen_core.families.pretrained.examples import example_of
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.objective import FineTuning
from paragen_core.families.pretrained.tuning import Tuning
from paragen_core.families.pretrained.writer import CheckedWriter
from paragen_core.features.subjects import Subject

CONFIG = TrainConfig()
TUNING = Tuning(model=CONFIG.model)


@pytest.fixture(scope="module", params=["idefics3", "llava"])
def seen(request, tmp_path_factory):
    folder, rng = save_vlm(tmp_path_factory.mktemp("vlm"), request.param), random.Random(0)
    encoder = TokenEncoder(ExtractConfig(model=str(folder), precision="float32"))
    scenes = [Scene.choose(rng) for _ in range(16)]
    return SimpleNamespace(
        encoder=encoder,
        encoded=encoder([encoder.pixels(draw(scene, rng)) for scene in scenes]),
        texts=[wording.paragraph(scene, rng) * (1 + n // 2 % 2) for n, scene in enumerate(scenes)],
    )


@pytest.fixture
def both_ways(seen, monkeypatch):
    def results(work):
        torch.set_float32_matmul_precision("highest")
        for is_replayed in (False, True):
            monkeypatch.setattr(LanguageModel, "is_replayed", is_replayed)
            yield work()

    return results


def test_gradients_are_the_same_as_shapes_alternate_and_weights_move(seen, both_ways):
    def gradients():
        torch.manual_seed(0)
        model = LanguageModel(seen.encoder.base)
        model.make_trainable(CONFIG.model)
        objective, found = FineTuning(model, CONFIG).to(seen.encoder.device), []
        texts = [SimpleNamespace(text=text, digest="", stars=None) for text in seen.texts]
        examples = [example_of(text, model.chat, TUNING, CONFIG) for text in texts]
        optimizer = torch.optim.SGD(*objective.parameter_groups(), lr=1e-4)
        for step in range(0, 16, 4):
            for part in (slice(step, step + 2), slice(step + 2, step + 4)):
                pictures = [one["tokens"] for one in seen.encoded[part]]
                sum(objective(examples[part], pictures).values()).backward()
            found.append(torch.cat([weight.grad.flatten() for weight in model.trained_weights().values()]))
            optimizer.step()
            optimizer.zero_grad()
        return torch.stack(found)

    packed, padded = both_ways(gradients)
    assert ((padded - packed).norm(dim=1) / packed.norm(dim=1)).max() < 1e-3


def test_checked_paragraphs_are_the_same(seen, both_ways):
    config = ChoosingConfig(max_words=8, max_sentences=2)
    subjects = [Subject(one, None, (n,)) for n, one in enumerate(seen.encoded[:5])]
    packed, padded = both_ways(
        lambda: list(CheckedWriter.assembled(TUNING, {}, None, config, seen.encoder.spec).write(subjects))
    )
    assert len(set(packed)) > 1
    assert padded == packed
