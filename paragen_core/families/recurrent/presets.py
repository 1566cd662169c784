"""The systems of both papers, and paragen's own. The defaults are the values of `coherent-paper`."""

from dataclasses import replace
from typing import Any

from paragen_core.config.family import Preset

KRAUSE = "Krause et al. 2017"
CHATTERJEE = "Chatterjee and Schwing 2018"
PAPER_SUFFIX = "-paper"

# Shapes need edges and colours, which a small network's middle layer has.
SCENE_FEATURES = {
    "backbone": "timm/resnet18.a1_in1k",
    "image_size": 128,
    "layer": -2,
    "regions": {"sides": [1, 2]},
}


def _decoding(**values: Any) -> dict[str, Any]:
    """For the choice of an epoch too."""
    return {f"{part}.{key}": v for part in ("train.selection", "generate") for key, v in values.items()}


_KRAUSE = {
    "train.model.cell": "lstm",
    "train.model.coupling": None,
    "train.optimizer.learning_rate": 1e-3,
    "train.max_sentences": None,
    "train.max_words": 50,
    **_decoding(max_words=50),
}
_FLAT = {**_KRAUSE, "train.model.flat": True}
_PHRASES = {**_FLAT, "train.texts": "phrase"}
_TRANSFER = {"pretrain.texts": ["phrase", "unpaired"]}
_ADVERSARIAL = {
    "train.fine_tuning.epochs": 3,
    "train.fine_tuning.samples": 2,
    "train.fine_tuning.temperature": 0.5,
    "train.fine_tuning.reward": {"cider": 0.0, "critics": 1.0},
    "train.fine_tuning.likelihood": 0.02,
}
_RTT_GAN = {**_KRAUSE, **_TRANSFER, **_ADVERSARIAL, "train.model.region_attention": True}

_AS_PUBLISHED = {
    "sentence-concat": Preset(
        KRAUSE,
        "a caption model's sentences, strung together",
        {
            **_FLAT,
            "train.texts": "caption",
            "train.model.whole_image": True,
            **_decoding(method="captions", max_sentences=5, temperature=1.0),
        },
    ),
    "densecap-concat": Preset(
        KRAUSE,
        "a region-phrase model: its 14 surest phrases",
        {**_PHRASES, **_decoding(method="phrases", max_sentences=14)},
    ),
    "template": Preset(
        KRAUSE,
        "those phrases, parsed, merged and put into fixed sentences",
        {**_PHRASES, **_decoding(method="template", max_sentences=25)},
    ),
    "image-flat": Preset(KRAUSE, "one LSTM on the whole image", {**_FLAT, "train.model.whole_image": True}),
    "regions-flat-scratch": Preset(KRAUSE, "one LSTM on pooled regions", _FLAT),
    "regions-flat-pretrained": Preset(
        KRAUSE, "the same, with a transferred word model", {**_FLAT, **_TRANSFER}
    ),
    "regions-hierarchical": Preset(
        KRAUSE, "sentence LSTM and word LSTM, with a transferred word model", {**_KRAUSE, **_TRANSFER}
    ),
    "rtt-gan": Preset(CHATTERJEE, "regions-hierarchical with attention, trained against critics", _RTT_GAN),
    "rtt-gan-plus": Preset(
        CHATTERJEE,
        "the same, which also learns from one-sentence captions",
        {
            **_RTT_GAN,
            "pretrain.texts": ["phrase", "caption", "unpaired"],
            "train.fine_tuning.critic_captions": True,
        },
    ),
    "coherent-nc": Preset(
        CHATTERJEE, "coherent, with zero coherence vectors", {"train.model.coupling.coherence": False}
    ),
    "coherent-ng": Preset(
        CHATTERJEE, "coherent, with a zero global topic", {"train.model.coupling.global_topic": False}
    ),
    "coherent": Preset(CHATTERJEE, "GRUs, global topic, coherence vectors and coupling unit", {}),
    "coherent-gan": Preset(CHATTERJEE, "coherent, trained against critics", _ADVERSARIAL),
    "coherent-vae": Preset(CHATTERJEE, "coherent, as a conditional VAE", {"train.model.latent": True}),
    "reviews": Preset(
        CHATTERJEE,
        "coherent-vae on the whole image and a star rating",
        {
            "train.model.latent": True,
            "train.model.whole_image": True,
            "train.model.stars": True,
            "train.model.coupling.beta": 3.0,
            **_decoding(rating_contrast=0.5),
        },
    ),
}

# What every system of the papers gets, so that it is sound on hundreds to thousands of images.
_SOUND = {
    "pretrain.precision": "auto",
    "pretrain.epochs": 1,
    "pretrain.batch_size": 128,
    "pretrain.optimizer.learning_rate": 4e-3,
    "pretrain.optimizer.cool_down": 0.5,
    "train.precision": "auto",
    "train.epochs": 8,
    "train.epoch_parts": 4,
    "train.batch_size": 32,
    "train.min_steps": 40,
    "train.borrow_images": True,
    "train.optimizer.learning_rate": 4e-3,
    "train.optimizer.topic_rate_limit": 1e-3,
    "train.optimizer.halve_every": None,
    "train.optimizer.cool_down": 0.8,
    "train.optimizer.weight_decay": 0.1,
    "train.optimizer.clip_norm": 50.0,
    "train.model.hidden_size": 256,
    "train.model.word_layers": 1,
    "train.model.topic_every_word": True,
    "train.model.dropout": 0.1,
    "train.selection.every": 8,
    **_decoding(target_words="auto", max_sentences=12, trigram_penalty=1.0, repeat_penalty=0.5, steering=1.0),
}
_SHORT_TEXTS = {"train.borrow_images": False}
_PHRASE_LISTS = {**_SHORT_TEXTS, **_decoding(target_words=None, steering=0.0)}
_BRIEFLY_ADVERSARIAL = {"train.fine_tuning.epochs": 2}
_EXCEPTIONS = {
    "sentence-concat": {**_SHORT_TEXTS, **_decoding(method="afresh", temperature=0.0)},
    "densecap-concat": {**_PHRASE_LISTS, **_decoding(max_sentences=14)},
    "template": {**_PHRASE_LISTS, **_decoding(max_sentences=25)},
    "rtt-gan": _BRIEFLY_ADVERSARIAL,
    "rtt-gan-plus": _BRIEFLY_ADVERSARIAL,
    "coherent-gan": _BRIEFLY_ADVERSARIAL,
    "coherent-vae": {
        "train.model.latent_size": 16,
        "train.objective.free_nats": 8.0,
        # Under a heavier stop loss, z is spent on the number of sentences.
        "train.objective.lambda_sentence": 1.0,
        "train.optimizer.topic_rate_limit": 5e-4,
        **_decoding(latent_spread=1.5),
    },
    # A review is as long as its writer pleases, and its words follow its rating more than its image.
    "reviews": _decoding(target_words=None, max_sentences=6, steering=0.0),
}
_UNTRAINED = {"train.epochs": 0, "train.model.hidden_size": 1, "train.model.pooled_size": 1}


def _sound(name: str, preset: Preset) -> Preset:
    changes = {**preset.changes, **_SOUND, **_EXCEPTIONS.get(name, {})}
    if "train.model.coupling" in changes:
        # Krause's topic layers are four times as wide, so one step moves their output that much further.
        changes["train.optimizer.topic_rate_limit"] = 3e-4
    return replace(preset, changes=changes)


PRESETS = {
    **{name: _sound(name, preset) for name, preset in _AS_PUBLISHED.items()},
    "coherent-plus": Preset(
        "paragen",
        "coherent with attention over regions, trained longer and steered harder. It keeps no training text",
        {
            **_SOUND,
            "train.model.region_attention": True,
            "train.model.dropout": 0.15,
            "train.max_sentences": 8,
            "train.epochs": 12,
            "train.selection.every": 12,
            "train.optimizer.topic_rate_limit": 5e-4,
            **_decoding(steering=1.5),
        },
    ),
    "nearest": Preset(
        "paragen",
        "no training: it keeps the training paragraphs, and copies the nearest image's",
        {**_UNTRAINED, **_decoding(method="nearest")},
    ),
    "consensus": Preset(
        "paragen",
        "no training: it keeps the training paragraphs, and copies sentences of the nearest",
        {
            **_UNTRAINED,
            **_decoding(method="consensus", target_words="auto", max_sentences=12),
            **_decoding(consensus={"drawn": 0, "retrieved": 60, "spread": 0.12, "imagined": False}),
        },
    ),
    "recurrent-consensus": Preset(
        "paragen",
        "a GRU model with attention; it keeps the training paragraphs, to choose its sentences by them",
        {
            "train.epochs": 6,
            "train.batch_size": 32,
            "train.min_steps": 80,
            "train.borrow_images": True,
            "train.max_sentences": 10,
            "train.optimizer.learning_rate": 3e-3,
            "train.optimizer.topic_rate_limit": 1e-3,
            "train.optimizer.halve_every": 2,
            "train.optimizer.weight_decay": 0.1,
            "train.optimizer.clip_norm": 50.0,
            "train.model.coupling": None,
            "train.model.hidden_size": 256,
            "train.model.pooled_size": 512,
            "train.model.word_layers": 1,
            "train.model.topic_every_word": True,
            "train.model.region_attention": True,
            "train.model.dropout": 0.2,
            **_decoding(target_words="auto", max_sentences=12),
            "train.selection.every": 6,
            "train.selection.trigram_penalty": 2.0,
            "generate.method": "consensus",
            "generate.temperature": 0.5,
        },
    ),
    "coherent-small": Preset(
        "paragen",
        "coherent, sized to learn the generated scenes in minutes on a CPU",
        {
            "train.epochs": 16,
            "train.batch_size": 32,
            "train.optimizer.learning_rate": 3e-3,
            "train.optimizer.topic_rate_limit": 1e-3,
            "train.optimizer.halve_every": 8,
            "train.optimizer.weight_decay": 0.1,
            "train.optimizer.clip_norm": 10.0,
            "train.model.hidden_size": 192,
            "train.model.pooled_size": 512,
            "train.model.word_layers": 1,
            "train.model.region_positions": True,
            "train.model.topic_every_word": True,
            "train.model.topic_scale": None,
            "train.selection.every": 4,
        },
    ),
    **{
        name + PAPER_SUFFIX: replace(preset, summary=f"{name}, with the paper's own settings")
        for name, preset in _AS_PUBLISHED.items()
    },
}
