"""pycocoevalcap's tokenizer, without its temporary file and its trouble with line breaks."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from pycocoevalcap.tokenizer import ptbtokenizer

from paragen_core.evaluation.java import java_command
from paragen_core.text.sentences import one_line

_JAR = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)


def tokenize(texts: Sequence[str]) -> list[str]:
    """Each text as lower-case tokens joined by spaces, without punctuation."""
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
