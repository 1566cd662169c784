"""Questions and answers as tokens, by the model's own processor and chat template."""

from collections.abc import Sequence
from functools import cache, lru_cache

from PIL import Image

from paragen_core.errors import UserError
from paragen_core.families.pretrained.base_model import BaseModel

Ids = list[int]
_MARK = "PARAGEN"


class Chat:
    def __init__(self, base: BaseModel) -> None:
        processor = base.processor
        self._tokenizer = tokenizer = processor.tokenizer
        question = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _MARK}]}
        answer = {"role": "assistant", "content": [{"type": "text", "text": _MARK}]}
        asked = processor.apply_chat_template([question], add_generation_prompt=True)
        opening, _, closing = asked.partition(_MARK)
        # Tokenizers join a space to the word after it.
        self._question_lead = " " * opening.endswith(" ")
        self._answer_lead, _, ending = (
            processor.apply_chat_template([question, answer]).removeprefix(asked).partition(_MARK)
        )
        given = processor(
            text=[opening.removesuffix(" ")],
            images=[base.square(Image.new("RGB", (1, 1)))],
            add_special_tokens=not opening.startswith(tokenizer.bos_token or _MARK),
            **base.one_tile,
        )
        self.opening: Ids = list(map(int, given["input_ids"][0]))
        """Up to the question, with a place for each of the image's tokens."""
        self.image_token: int = base.settings.image_token_id
        if self.image_token not in self.opening:
            raise UserError(f"extract.model: the chat template of {base.name} does not put the image first.")
        added = [token for token, one in tokenizer.added_tokens_decoder.items() if one.special]
        self.special: Ids = sorted({*tokenizer.all_special_ids, *added})
        self._closing = self._tokens(closing, is_text=False)[0]
        ends = [token for token in self._tokens(ending, is_text=False)[0] if token in self.special]
        self.end: int = ends[0] if ends else tokenizer.eos_token_id
        self.vocabulary_size = len(tokenizer)
        self.word = cache(lambda token: self.text([token]).strip().lower())
        self.question = lru_cache(2**14)(self._question)

    def _tokens(self, text: str, is_text: bool = True) -> tuple[Ids, list[int]]:
        """With the place where each starts. In a user's text, "<image>" stays text."""
        # After a line break, because some tokenizers put a space before a text's first word.
        found = self._tokenizer(
            f"\n{text}", add_special_tokens=False, split_special_tokens=is_text, return_offsets_mapping=True
        )
        skipped = sum(end <= 1 and start < 1 for start, end in found["offset_mapping"])
        return found["input_ids"][skipped:], [start - 1 for start, _ in found["offset_mapping"][skipped:]]

    def _question(self, text: str) -> Ids:
        """What follows the opening, up to the answer."""
        return self._tokens(self._question_lead + text)[0] + self._closing

    def answer(self, text: str) -> Ids:
        return self._tokens(self._answer_lead + text)[0]

    def tokens_before(self, text: str, places: Sequence[int]) -> list[int]:
        """How many of an answer's tokens start before each of these places in its text."""
        starts = self._tokens(self._answer_lead + text)[1]
        return [sum(start < len(self._answer_lead) + place for start in starts) for place in places]

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.backend_tokenizer.decode(list(tokens)))
