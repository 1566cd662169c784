import pytest
import torch
from torch.nn import functional

from paragen_core.families.recurrent.kernels import products

pytestmark = pytest.mark.usefixtures("either_library")


@pytest.mark.parametrize("rows", [(0,), (1,), (16,), (37,), (2500,), (5, 9)])
@pytest.mark.parametrize(("inputs", "outputs"), [(7, 33), (33, 7), (12, 1), (1, 12)])
def test_a_linear_layer_and_its_gradients_are_torchs(rows, inputs, outputs):
    torch.manual_seed(0)
    given = [torch.randn(s, requires_grad=True) for s in ((*rows, inputs), (outputs, inputs), (outputs,))]
    d_result = torch.randn(*rows, outputs)
    ours, expected = (
        (result, *torch.autograd.grad(result, given, d_result))
        for result in (products.linear(*given), functional.linear(*given))
    )
    torch.testing.assert_close(ours, expected, rtol=1e-4, atol=1e-3)


def test_factors_may_be_parts_of_larger_matrices():
    torch.manual_seed(0)
    left, right = torch.randn(41, 30)[2:, 3:12], torch.randn(20, 50)[::2, 5:45][1:]
    torch.testing.assert_close(products.product(left, right), left @ right)
    torch.testing.assert_close(products.weight_gradient(left, left[:, :4]), left.T @ left[:, :4])


@pytest.mark.parametrize("either_library", ["onednn"], indirect=True)
def test_batches_of_every_size_make_few_kernels(monkeypatch):
    shapes, onednn = set(), products._onednn
    monkeypatch.setattr(products, "_onednn", lambda *given: shapes.add(given[0].shape) or onednn(*given))
    for rows in range(1, 3000, 3):
        inputs = torch.ones(rows, 2)
        assert products.product(inputs, torch.ones(2, 3)).shape == (rows, 3)
        assert products.weight_gradient(inputs, inputs)[0, 0] == rows
    assert 20 < len(shapes) < 200


@pytest.mark.parametrize("either_library", ["default"], indirect=True)
@pytest.mark.parametrize("error", [AttributeError, RuntimeError])
def test_a_torch_without_onednns_private_call_is_only_slower(error, monkeypatch):
    def changed(*_):
        raise error

    monkeypatch.setattr(products, "_onednn", changed)
    assert not products._has_onednn()
