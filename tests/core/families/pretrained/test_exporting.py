import json
import re
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from describing import paragen_here, quoting_model
from PIL import Image
from samples import params, run_stages, write_table
from tiny_vlms import save_vlm

from paragen.tasks.project.folder import FORMAT
from paragen_core.comparison import export
from paragen_core.config.params import write_document
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.families.pretrained.context import Context
from paragen_core.features.encoder import reopen_encoder
from paragen_core.serving.model_folder import load_model_folder

WITHOUT_PARAGEN = """
import shutil, sys
sys.modules.update(paragen=None, paragen_core=None, peft=None)
for image in sys.argv[2:]:
    shutil.copyfile(image, "photo.jpg")
    exec(sys.argv[1])
"""


def trained(root, architecture="idefics3", *assignments):
    write_table(root / "project/data", 16)
    config = params(
        "prepare={source: {kind: files, path: data}, val_share: 0.25}",
        f"extract={{model: {save_vlm(root / 'base', architecture)}, precision: float32}}",
        "train={epochs: 3, min_steps: 6, optimizer: {learning_rate: 0.01}}",
        "train.selection={scores: [cider], max_sentences: 1, max_words: 5, every: 99}",
        "generate={max_sentences: 2, max_words: 5, checked: false, candidates: 1}",
        "evaluate={judge: null, selection: [cider]}",
        *assignments,
        preset="best",
    )
    outputs = run_stages(config, root / "project")
    write_document(outputs.root / "params.yaml", config.model_dump())
    write_document(outputs.root / "paragen.yaml", {"format": FORMAT})
    return outputs


@pytest.mark.parametrize(
    ("architecture", "change"), [("idefics3", "train.seed=0"), ("llava", "train.model.adapter=null")]
)
@torch.no_grad()
def test_stock_transformers_gives_paragens_logits_from_a_wide_picture(architecture, change, tmp_path):
    with torch.enable_grad():
        outputs = trained(tmp_path, architecture, change)
    export.export_model(outputs.model, folder := tmp_path / "exported", None)
    picture = Image.radial_gradient("L").resize((150, 40)).convert("RGB")
    writer, spec = load_model_folder(outputs.model)
    encoder, chat, prompt = reopen_encoder(spec), writer.model.chat, (folder / "prompt.txt").read_text()
    (seen,) = encoder([encoder.pixels(picture)])
    own = Context(writer.model, 1).open([seen["tokens"]], [chat.question(prompt)])
    content = [{"type": "image", "image": picture}, {"type": "text", "text": prompt}]
    inputs = transformers.AutoProcessor.from_pretrained(folder).apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    stock, untrained = (
        transformers.AutoModelForImageTextToText.from_pretrained(path)(**inputs).logits[:, -1]
        for path in (folder, tmp_path / "base")
    )
    torch.testing.assert_close(stock, own, rtol=0, atol=0.02)
    assert (untrained - own).abs().max() > 1
    assert "has not been scored" in (folder / "README.md").read_text()
    assert not [file for file in folder.iterdir() if str(tmp_path).encode() in file.read_bytes()]
    assert len({file.stat().st_mode for file in folder.iterdir()}) == 1


@pytest.mark.slow
def test_the_card_scores_what_its_own_code_writes_without_paragen(tmp_path, monkeypatch):
    outputs, score, scored = trained(tmp_path), export.score_systems, []

    def noted(systems, *rest):
        scored.append((systems[0], results := score(systems, *rest)))
        return results

    monkeypatch.setattr(export, "score_systems", noted)
    monkeypatch.chdir(outputs.root)
    paragen_here("export", folder := tmp_path / "exported")
    shutil.rmtree(tmp_path / "base")
    card, prepared = (folder / "README.md").read_text(), Prepared(outputs["prepare"])
    images = [outputs.root / prepared.pictures[item.image_id].path for item in prepared.items("val")]
    code = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    command = [sys.executable, "-I", "-c", WITHOUT_PARAGEN, code, *images]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    ((texts, (results,)),) = scored
    assert result.stdout.splitlines() == texts, result.stderr
    assert all(texts)
    assert f"| CIDEr | {results.figures['cider']:.2f} |" in card
    assert f"on {len(images)} validation images. It was not trained on them." in card
    assert json.loads((folder / "scores.json").read_text())["bleu_1"] == results.figures["bleu_1"]


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(tmp_path, tiny_backbone, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refusals = {
        "family recurrent": quoting_model(tmp_path / "a", tiny_backbone).model,
        "not fine-tuned": trained(tmp_path / "b", "idefics3", "train.epochs=0").model,
        "nothing to export": "zero-shot",
    }
    for message, model in refusals.items():
        with pytest.raises(UserError, match=message):
            paragen_here("export", "exported", "--model", model)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]
    with pytest.raises(UserError, match="is not empty"):
        paragen_here("export", "a", "--model", refusals["not fine-tuned"])
