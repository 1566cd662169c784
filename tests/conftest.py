import pytest
import torch
from hypothesis import settings

from paragen.tasks.project.privacy import stop_outside_contacts
from paragen_core.evaluation.meteor import Meteor
from paragen_core.families.recurrent.kernels import products

pytest_plugins = ["browsing"]

stop_outside_contacts()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A real timm model folder, small enough to need no download."""
    import timm
    from timm.models._hub import save_for_hf

    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    save_for_hf(timm.create_model("resnet10t"), folder, safe_serialization=True)
    return folder


@pytest.fixture(scope="session")
def meteor():
    with Meteor() as process:
        yield process


@pytest.fixture(params=["default", "onednn"])
def either_library(request, monkeypatch):
    """Sends every product, however small, one way or the other, whatever the processor."""
    if request.param == "onednn" and not torch.backends.mkldnn.is_available():
        pytest.skip("this torch has no oneDNN")
    monkeypatch.setattr(products, "PREFER_ONEDNN", request.param == "onednn")
    monkeypatch.setattr(products, "_LEAST_FOR_ONEDNN", 1)
