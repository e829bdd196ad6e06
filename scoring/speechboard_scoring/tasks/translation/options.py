"""What a setup says about scoring translations."""

from typing import Literal

from pydantic import Field, field_validator

from speechboard_scoring.formats.texts import DEFAULT_MAX_CHARACTERS, MaxCharacters
from speechboard_scoring.inference.options import Comet, CometKiwi, Language, Xcomet
from speechboard_scoring.measures.bleu import tokenizer_for
from speechboard_scoring.measures.languages import is_unspaced, primary_language
from speechboard_scoring.messages import Message
from speechboard_scoring.options import Options

MECAB_TOKENIZERS = {"ja": "ja-mecab", "ko": "ko-mecab"}


class TranslationOptions(Options):
    target_language: Language | None = Field(
        None, description=Message("A code such as de, ja or zh. It picks BLEU's tokenizer.")
    )
    # These are the tokenizers of sacrebleu that download nothing.
    tokenizer: Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"] | None = Field(
        None, description=Message("Overrides the tokenizer that the language picks.")
    )
    resegment: bool = Field(
        False, description=Message("Teams segment as they like, and their text is cut to match the reference.")
    )
    max_characters: MaxCharacters = DEFAULT_MAX_CHARACTERS

    comet: Comet = None
    comet_qe: CometKiwi = None
    xcomet: Xcomet = None

    @field_validator("target_language")
    @classmethod
    def _is_a_code(cls, language: str | None) -> str | None:
        from langcodes import tag_is_valid

        if language and not tag_is_valid(language.replace("_", "-")):
            raise ValueError(
                Message('"{language}" is not the code of a language. Write one such as de, ja or zh', language=language)
            )
        return language

    @property
    def models(self) -> dict[str, str]:
        return {role: name for role in ("comet", "comet_qe", "xcomet") if (name := getattr(self, role))}

    @property
    def bleu_tokenizer(self) -> str:
        if self.tokenizer or not self.target_language:
            return self.tokenizer or "13a"
        return MECAB_TOKENIZERS.get(primary_language(self.target_language)) or tokenizer_for(self.target_language)

    @property
    def cuts_by_character(self) -> bool:
        return (
            is_unspaced(self.target_language) if self.target_language else self.tokenizer in ("zh", "ja-mecab", "char")
        )
