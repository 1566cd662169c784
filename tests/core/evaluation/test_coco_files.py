import json

import pytest

from paragen_core.errors import UserError
from paragen_core.evaluation.coco_files import read_matched
from paragen_core.evaluation.scorer import Scorer
from paragen_core.evaluation.tokenizer import tokenize


def write(path, texts):
    rows = [{"image_id": number, "caption": text} for number, text in enumerate(texts)]
    path.write_text("\n".join(map(json.dumps, rows)) if path.suffix == ".jsonl" else json.dumps(rows))
    return path


def test_json_lines_are_read_without_their_markers_and_may_be_a_subset(tmp_path):
    predictions = write(tmp_path / "p.jsonl", ["<start> A dog starts. <end>", "startseq a cat endseq"])
    references = write(tmp_path / "r.json", ["A dog.", "A cat.", "A cow."])
    with pytest.raises(UserError, match="add --subset"):
        read_matched(predictions, references)
    assert read_matched(predictions, references, subset=True) == (
        ["0", "1"],
        ["A dog starts.", "a cat"],
        [["A dog."], ["A cat."]],
    )


def test_texts_too_long_to_score_are_refused(tmp_path):
    path = write(tmp_path / "p.json", ["a dog " * 15_500])
    with pytest.raises(UserError, match="too long to score"):
        read_matched(path, path)
    assert read_matched(path, write(tmp_path / "r.json", ["A dog."]))[0] == ["0"]


def test_a_near_chinese_text_scores_above_an_unrelated_one():
    references = ["一只棕色的狗在草地上跑。", "两个白色的杯子放在木桌上。"]
    near = ["一只黑色的狗在草地上跑。", "两个蓝色的杯子放在木桌上。"]
    scorer = Scorer([[text] for text in references], None)
    right, swapped = (scorer.score(tokenize(t), ["bleu_2"])["bleu_2"].total for t in (near, near[::-1]))
    assert right > 70 > 20 > swapped
