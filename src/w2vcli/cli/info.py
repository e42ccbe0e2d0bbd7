"""`w2v info`"""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from w2vcli.cli import console
from w2vcli.cli.options import Json, Quiet
from w2vcli.cli.table import Column, print_json, print_rows
from w2vcli.options import flag
from w2vcli.resources import format_size

_LOSSES_SHOWN = 12


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Vectors, in any format.")],
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    from w2vcli.formats.info import info

    console.show_notes(quiet)
    facts = info(file)
    if as_json:
        print_json([facts])
    else:
        rows = [*_contents(facts), *_history(facts)]
        print_rows([Column("property"), Column("value")], [row for row in rows if row[1]])


def _contents(facts: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    version = facts["format_version"]
    yield "format", facts["format"] + f", version {version}" * bool(version)
    yield "size", facts["bytes"] and format_size(facts["bytes"])
    for name in ("words", "dim", "senses", "untrained_words"):
        yield name.replace("_", " "), facts[name]
    yield "vectors", facts["matrix"] and facts["matrix"] + ", normalised" * facts["normalized"]
    yield "bits a number", facts["bits"] < 32 and facts["bits"]
    shapes = [f"{name} {' x '.join(map(str, shape))}" for name, shape in facts["arrays"].items()]
    yield "holds", ", ".join(shapes + ["counts"] * facts["has_counts"])
    if subwords := facts["subwords"]:
        yield "subwords", "{kind}, {minn} to {maxn} characters".format(**subwords)
    yield "text", facts["pipeline"]
    yield "checkpoint", facts["is_checkpoint"] and "yes, for --resume"


def _history(made: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    yield f"{prefix}trained by", made["version"] and f"w2v {made['version']}"
    given = [
        item for item in made["settings"].items() if item[1] is not None and item[1] is not False
    ]
    yield f"{prefix}settings", " ".join(flag(k) + f" {v}" * (v is not True) for k, v in given)
    if corpus := made["corpus"]:
        yield f"{prefix}corpus", ", ".join(corpus["names"])
        yield f"{prefix}tokens", corpus["tokens"]
        yield f"{prefix}fingerprint", corpus["fingerprint"]
    for name in ("loss", "validation_loss"):
        losses = [f"{record[name]:.4f}" for record in made["losses"] if name in record]
        if len(losses) > _LOSSES_SHOWN:
            losses[_LOSSES_SHOWN // 2 : -_LOSSES_SHOWN // 2] = ["…"]
        yield prefix + name.replace("_", " "), " ".join(losses)
    if parent := made["parent"]:
        yield f"{prefix}parent", parent["name"]
        if parent["provenance"] and not prefix:  # --json has the earlier ones too.
            yield from _history(parent["provenance"], "parent's ")
