"""The judge's files. Finding them needs no torch, so a run can check them before it trains."""

from collections.abc import Iterable
from pathlib import Path

from paragen_core.config.evaluate import JudgeConfig
from paragen_core.errors import UserError
from paragen_core.features.hub import MODEL_FILES, model_files
from paragen_core.files import read_json

JUDGE_FILES = (*MODEL_FILES, "tokenizer*.json", "special_tokens_map.json", "vocab.json", "merges.txt")
_KEY = "evaluate.judge.detector"


def judge_folder(config: JudgeConfig) -> Path:
    try:
        folder, _ = model_files(config.detector, config.revision, _KEY, JUDGE_FILES)
    except UserError as error:
        raise UserError(f"{error} To go without the `supported` score, set evaluate.judge=null.") from error
    if (kind := read_json(folder / "config.json").get("model_type")) != "owlvit":
        raise UserError(f"{_KEY}: {config.detector} is a {kind} model. Choose an OWL-ViT detector.")
    return folder


def check_judge(config: JudgeConfig, networks: Iterable[str]) -> None:
    """A model that chose the sentences would only confirm its own choices."""
    for name in networks:
        if name.lower() == config.detector.lower() or Path(name).resolve() == Path(config.detector).resolve():
            raise UserError(
                f"{_KEY}: {name} is also a network of the model, which cannot be its own judge. "
                "Choose another detector, or set evaluate.judge=null."
            )
    judge_folder(config)
