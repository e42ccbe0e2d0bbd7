"""`w2vcli.tokenize`. Nothing heavy is imported until it is called."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

from w2vcli.errors import UsageError

if TYPE_CHECKING:
    from w2vcli.text.pipeline import TokenizerName


@overload
def tokenize(text: str, tokenizer: "TokenizerName" = ..., **options: Any) -> list[str]: ...
@overload
def tokenize(
    text: Iterable[str], tokenizer: "TokenizerName" = ..., **options: Any
) -> list[list[str]]: ...
def tokenize(
    text: str | Iterable[str], tokenizer: "TokenizerName" = "words", **options: Any
) -> list[str] | list[list[str]]:
    """The tokens of a text, or of each of several, as `w2v tokenize` gives them.

    The options are `lowercase`, `pos`, `keep_pos`, `user_words` and `drop_words`. Phrases come
    from a corpus, so `Model.tokenize` is the call that joins them.
    """
    from w2vcli.options import checked
    from w2vcli.text.settings import TextSettings
    from w2vcli.text.texts import each_text
    from w2vcli.text.tokenizer import shared_tokenizer

    lowercase = bool(options.pop("lowercase", False))
    settings = TextSettings(**checked(options | {"tokenizer": tokenizer}, TextSettings))
    if settings.phrase_rule():
        raise UsageError(
            "phrases come from a corpus; train with phrases=True, and use model.tokenize"
        )
    is_one = isinstance(text, str) or not isinstance(text, Iterable)
    texts = list(each_text([text] if is_one else text))
    lines = shared_tokenizer(settings.pipeline("words", lowercase)).tokenize_batch(texts)
    tokens = [line.split() for line in lines.decode().split("\n")[:-1]]
    return tokens[0] if is_one else tokens
