"""pycocoevalcap's tokenizer, without its temporary file and its trouble with line breaks."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from pycocoevalcap.tokenizer import ptbtokenizer

from paragen_core.evaluation.java import java_command
from paragen_core.text.english import is_english, is_mostly_latin
from paragen_core.text.sentences import one_line, only_words, split_sentences

_JAR = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)


def tokenize(texts: Sequence[str]) -> list[str]:
    """Each text as lower-case tokens joined by spaces, without punctuation.

    pycocoevalcap's tokenizer cannot tell the words of other scripts than Latin, so Unicode's rules do.
    """
    by_unicode = [not is_mostly_latin(text) for text in texts]
    if any(by_unicode) and is_english(texts):
        return _penn_treebank(texts)
    latin = iter(_penn_treebank([text for text, other in zip(texts, by_unicode, strict=True) if not other]))
    return [
        " ".join(only_words(split_sentences(text))) if other else next(latin)
        for text, other in zip(texts, by_unicode, strict=True)
    ]


def _penn_treebank(texts: Sequence[str]) -> list[str]:
    if not texts:
        return []
    # The jar takes one text a line, and METEOR takes ||| for a field separator.
    lines = "".join(one_line(text.replace("|||", " ")) + "\n" for text in texts)
    command = [*java_command(), "-cp", str(_JAR), "edu.stanford.nlp.process.PTBTokenizer"]
    result = subprocess.run(
        [*command, "-preserveLines", "-lowerCase"],
        input=lines.encode(errors="replace"),
        capture_output=True,
        check=False,
    )
    tokenized = result.stdout.decode().split("\n")[:-1]
    if result.returncode or len(tokenized) != len(texts):
        raise RuntimeError(
            f"The tokenizer gave {len(tokenized)} lines for {len(texts)} texts: {result.stderr.decode()}"
        )
    return [
        " ".join(word for word in line.rstrip().split(" ") if word not in ptbtokenizer.PUNCTUATIONS)
        for line in tokenized
    ]
