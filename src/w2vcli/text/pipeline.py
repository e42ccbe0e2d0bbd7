"""How text becomes tokens. A model and a folder of shards both store this record."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, get_args

from w2vcli.errors import UsageError

TokenizerName: TypeAlias = Literal["none", "words", "mecab", "kiwi"]
ANALYSERS = ("mecab", "kiwi")


@dataclass(frozen=True)
class Pipeline:
    """The steps, in the order in which they run. The default only splits at white space."""

    tokenizer: TokenizerName = "none"
    lowercase: bool = False
    """Applies to the text before it is split, so tags keep their capitals."""
    user_words: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """Words that the analyser keeps whole, and their tags."""
    keep_pos: tuple[str, ...] = ()
    """Prefixes of the tags to keep. Empty keeps all."""
    drop_words: tuple[str, ...] = field(default=(), repr=False, hash=False)
    pos: bool = False
    """Whether tokens carry their tags, as in 학교/NNG."""
    phrases: tuple[str, ...] = field(default=(), repr=False, hash=False)
    """Pairs to join, as in `new york`."""
    then: "Pipeline | None" = None
    """What read these tokens in turn, such as a second search for phrases."""

    def __post_init__(self) -> None:
        if self.tokenizer not in get_args(TokenizerName):
            names = ", ".join(get_args(TokenizerName))
            raise UsageError(f"--tokenizer is {self.tokenizer!r}; choose from {names}")

    @property
    def stages(self) -> Iterator["Pipeline"]:
        yield self
        if self.then:
            yield from self.then.stages

    @property
    def folds_case(self) -> bool:
        return any(stage.lowercase for stage in self.stages)

    @cached_property
    def only_splits(self) -> bool:
        """Whether the tokens are just the words between spaces, perhaps in lower case."""
        return replace(self, lowercase=False) == Pipeline()

    def followed_by(self, other: "Pipeline") -> "Pipeline":
        if other == Pipeline():
            return self
        if self == Pipeline():
            return other
        if self.then:
            return replace(self, then=self.then.followed_by(other))
        if not self.phrases and other == Pipeline(phrases=other.phrases):
            return replace(self, phrases=other.phrases)
        return replace(self, then=other)

    def describe(self) -> str:
        """One line for people, in the words of the options."""
        lists = {"user words": self.user_words, "drop words": self.drop_words}
        steps = [
            f"--tokenizer {self.tokenizer}",
            *["--lowercase"] * self.lowercase,
            *["--pos"] * self.pos,
            *[f"--keep-pos {','.join(self.keep_pos)}"] * bool(self.keep_pos),
        ]
        sizes = [f"{n}: {len(v):,}" for n, v in {**lists, "phrases": self.phrases}.items() if v]
        line = ", ".join([" ".join(steps), *sizes])
        return f"{line}; then {self.then.describe()}" if self.then else line

    def to_json(self) -> dict[str, Any]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return values | {"then": self.then and self.then.to_json()}

    @classmethod
    def from_json(cls, values: Any) -> Self:
        """Raises ValueError for anything that `to_json` cannot have given."""
        try:
            values = dict(values)
            for name in ("keep_pos", "drop_words", "phrases"):
                values[name] = tuple(values.get(name, ()))
                "".join(values[name]).encode()  # Fails unless all are text.
            values["user_words"] = dict(values.get("user_words", {}))
            "".join([*values["user_words"], *values["user_words"].values()]).encode()
            values["then"] = cls.from_json(values["then"]) if values.get("then") else None
            return cls(**values)
        except (TypeError, UsageError, RecursionError) as error:
            raise ValueError(f"not a text pipeline: {error}") from error
