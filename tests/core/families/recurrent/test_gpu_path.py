"""What a GPU would be asked to do. torch's `meta` device holds no values, so nothing can be read back."""

import pytest
import torch
from samples import CPU, toy_examples, toy_model
from torch.utils._python_dispatch import TorchDispatchMode

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding import decoder
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs

META, aten = torch.device("meta"), torch.ops.aten


class BlockingCopies(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        if operation is aten._to_copy.default and args[0].is_cpu and result.is_meta:
            self.found += [] if kwargs.get("non_blocking") else [operation]
        elif operation.overloadpacket in (aten.index, aten.index_put, aten.index_put_) and args[0].is_meta:
            self.found += [operation for index in args[1] if index is not None and index.is_cpu]
        return result


@pytest.mark.parametrize("preset", ["coherent", "regions-hierarchical", "reviews", "image-flat", "rtt-gan"])
def test_a_step_neither_waits_for_a_copy_nor_reads_a_value_back(preset):
    model, (images, paragraphs) = toy_model(preset).to(META).train(), toy_examples(6)
    with BlockingCopies() as copies:
        batch = Images.stack(images, META), Paragraphs.stack(paragraphs)
        if model.config.latent:
            model.posterior(*batch)
        sum(model(*batch).values()).backward()
    assert copies.found == []
    assert model.word_rnn.output.weight.grad.is_meta


@pytest.mark.parametrize("preset", ["coherent", "image-flat", "reviews"])
@pytest.mark.parametrize(
    "changes",
    [{}, {"trigram_penalty": 2.0, "repeat_penalty": 0.5, "temperature": 1.0, "rating_contrast": 0.5}],
)
def test_looking_for_finished_sentences_less_often_writes_the_same(preset, changes, monkeypatch):
    model, images = toy_model(preset), Images.stack(toy_examples(24)[0], CPU)
    model.word_rnn.output.bias.data[decoder.END] += 2
    config = DecodingConfig(max_words=9, stop_threshold=1.0, **changes)
    expected = decoder.decode(model, images, config)
    assert len({len(sentence) for paragraph in expected for sentence in paragraph}) > 1
    monkeypatch.setitem(decoder.WORDS_BETWEEN_LOOKS, "cpu", decoder.WORDS_BETWEEN_LOOKS["cuda"])
    assert decoder.decode(model, images, config) == expected


def test_the_choice_of_an_epoch_decodes_in_the_precision_of_the_saved_model():
    words, states = toy_model("coherent").word_rnn, torch.randn(3, 12)
    expected, words.precision = words.logits(states), torch.bfloat16
    assert torch.equal(words.logits(states), expected)
