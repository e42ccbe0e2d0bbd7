"""Settling a job's pipeline from its options, from its shards and from the model it starts with."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from w2vcli.corpus.shards import set_of, stored_pipeline
from w2vcli.errors import UsageError
from w2vcli.files import StrPath
from w2vcli.options import flag
from w2vcli.text.pipeline import ANALYSERS, Pipeline, TokenizerName
from w2vcli.text.settings import PhraseRule, TextSettings


class TextPlan(NamedTuple):
    done: Pipeline
    """What the input has been through already."""
    to_do: Pipeline
    phrase_rule: PhraseRule | None
    """Set if phrases are to be sought in what `to_do` gives."""


def plan_text(
    files: Iterable[StrPath],
    settings: TextSettings,
    lowercase: bool,
    default: TokenizerName = "none",
    inherited: Pipeline | None = None,
) -> TextPlan:
    """`inherited` is the pipeline of a model that is to be trained further, or to embed."""
    rule = settings.phrase_rule()
    stored = _pipeline_of_shards(files, settings)
    if inherited and not inherited.only_splits:
        if not stored:
            return _like_model(inherited, settings, lowercase, rule)
        _require_same_tokens(stored, inherited)
    lowercase |= bool(inherited and inherited.folds_case)
    if stored:
        return TextPlan(stored, _after_shards(stored, settings, lowercase), rule)
    return TextPlan(Pipeline(), settings.pipeline(default, lowercase), rule)


def _pipeline_of_shards(files: Iterable[StrPath], settings: TextSettings) -> Pipeline | None:
    """With `--tokenizer none`, other files beside the shards hold the same kind of tokens."""
    by_set: dict[object, tuple[StrPath, Pipeline | None]] = {}
    for path in files:
        if (key := set_of(path)) not in by_set:
            by_set[key] = path, stored_pipeline(path)
    shards = [(path, pipeline) for path, pipeline in by_set.values() if pipeline]
    if not shards:
        return None
    (path, first), others = shards[0], [path for path, stored in by_set.values() if not stored]
    if others and first != Pipeline() and settings.tokenizer != "none":
        raise UsageError(
            f"{path} was made with {first.describe()}, and {others[0]} may be raw text; "
            "run `w2v tokenize` on it too or, if it holds such tokens, give --tokenizer none"
        )
    for other_path, other in shards:
        if replace(other, phrases=()) == replace(first, phrases=()):
            continue
        if settings.tokenizer == "none":
            return None
        raise UsageError(
            f"{path} was made with {first.describe()}, and {other_path} with {other.describe()}; "
            "tokenise them alike, or take their tokens as they are with --tokenizer none"
        )
    phrases = chain.from_iterable(pipeline.phrases for _, pipeline in shards)
    return replace(first, phrases=tuple(dict.fromkeys(phrases)))


def _after_shards(stored: Pipeline, settings: TextSettings, lowercase: bool) -> Pipeline:
    """Options that repeat those of the shards ask for nothing more."""
    given = settings.pipeline(stored.tokenizer, lowercase or stored.folds_case)
    if given.tokenizer not in (stored.tokenizer, "none"):
        if stored.tokenizer in ANALYSERS and given.tokenizer in ANALYSERS:
            raise UsageError(f"the shards were made with {stored.describe()}; omit --tokenizer")
        return replace(given, lowercase=lowercase and not stored.folds_case)
    for name in ("user_words", "keep_pos", "pos"):
        if getattr(given, name) and getattr(given, name) != getattr(stored, name):
            raise UsageError(
                f"the shards were made with {stored.describe()}; to change {flag(name)}, "
                "start from the raw text"
            )
    drop_words = () if given.drop_words == stored.drop_words else given.drop_words
    if drop_words and stored.pos:
        raise UsageError("the shards hold tagged tokens; give --drop-words with the raw text")
    return Pipeline(lowercase=lowercase and not stored.folds_case, drop_words=drop_words)


def _like_model(
    inherited: Pipeline, settings: TextSettings, lowercase: bool, rule: PhraseRule | None
) -> TextPlan:
    """The model's steps and phrases, with the user words, drop words and tags that are given."""
    if settings.tokenizer == "none":  # The text is the model's tokens already.
        return TextPlan(inherited, _after_shards(inherited, settings, lowercase), rule)
    given = settings.pipeline(inherited.tokenizer, inherited.lowercase)
    _require_same_tokens(replace(given, pos=given.pos or inherited.pos), inherited)
    to_do = replace(
        inherited,
        user_words={**inherited.user_words, **given.user_words},
        keep_pos=given.keep_pos or inherited.keep_pos,
        drop_words=tuple(sorted({*inherited.drop_words, *given.drop_words})),
    )
    has_phrases = any(stage.phrases for stage in inherited.stages)
    return TextPlan(Pipeline(), to_do, None if has_phrases else rule)


def _require_same_tokens(corpus: Pipeline, model: Pipeline) -> None:
    if (corpus.tokenizer, corpus.pos) != (model.tokenizer, model.pos):
        raise UsageError(
            f"the model reads text with {model.describe()}, and this corpus would be read "
            f"with {corpus.describe()}; give the raw text, and no --tokenizer"
        )
