"""Skip-gram and CBOW beside gensim, and beside each peer that takes the C tool's flags."""

from pathlib import Path
from typing import Any

from bench.harness import BASKET, Bench, Run, print_race, python, w2v
from w2vcli.native import instruction_sets

USUAL = {"dim": 100, "window": 5, "neg": 5, "sample": 1e-3, "epochs": 5}
_OTHER_KINDS_OF_PEER = ("glove", "fasttext", "previous", "interleave")


def run(bench: Bench) -> None:
    corpus = bench.corpus("en")
    variants = {
        "w2v": ([], {}),
        "w2v, one thread": (["--threads", 1], {}),
        "w2v --preset classic": (["--preset", "classic"], {}),
        "w2v, no bfloat16": ([], {"W2V_ISA": "avx512"}),
        "w2v, AVX2 forced": ([], {"W2V_ISA": "avx2"}),
    }
    usable = [None, *instruction_sets()]
    variants = {name: how for name, how in variants.items() if how[1].get("W2V_ISA") in usable}
    tree = {"loss": "hierarchical", "neg": None, "epochs": 1}
    for title, options, ours in [
        ("Skip-gram", USUAL, len(variants)),
        ("CBOW", USUAL | {"model": "cbow"}, 1),
        ("Hierarchical softmax, one epoch", USUAL | tree, 1),
    ]:
        runs = {
            name: w2v(*arguments(bench, corpus, options, name), *more, **env)
            for name, (more, env) in list(variants.items())[:ours]
        }
        race(bench, f"{title}, English", runs | peers(bench, corpus, options))


def race(bench: Bench, title: str, runs: dict[str, Run]) -> None:
    """Each run writes the file that `output_of` gives for its name."""
    timings = bench.race(runs)
    print_race(title, timings, BASKET, {name: bench.basket_cells(output_of(name)) for name in runs})


def arguments(bench: Bench, corpus: Path, options: dict[str, Any], name: str) -> list[object]:
    flags = [f"--{option}={value}" for option, value in options.items() if value is not None]
    return ["train", corpus, "--threads", bench.threads, *flags, "-o", output_of(name)]


def peers(bench: Bench, corpus: Path, options: dict[str, Any]) -> dict[str, Run]:
    """Each with its own learning rate. pWord2Vec has only skip-gram with negative sampling."""
    cbow, tree = options.get("model") == "cbow", options.get("loss") == "hierarchical"
    gensim = {
        "corpus_file": str(corpus),
        "vector_size": options["dim"],
        "window": options["window"],
        "negative": options["neg"] or 0,
        "sample": options["sample"],
        "epochs": options["epochs"],
        "sg": int(not cbow),
        "hs": int(tree),
        "workers": bench.threads,
    }
    runs = {
        "gensim": python(
            "from gensim.models import Word2Vec; "
            f"Word2Vec(**{gensim!r}).wv.save_word2vec_format({output_of('gensim')!r}, binary=True)"
        )
    }
    flags = (
        "-size {dim} -window {window} -negative {neg} -sample {sample} -iter {epochs} -cbow 0 "
        "-min-count 5 -binary 1"
    ).format(**options)
    for name, program in bench.peers.items():
        if name not in _OTHER_KINDS_OF_PEER and not cbow and not tree:
            files = ["-train", corpus, "-output", output_of(name)]
            runs[name] = Run([program, *files, *flags.split(), "-threads", bench.threads])
    return runs


def output_of(name: str) -> str:
    return "".join(filter(str.isalnum, name)) + ".bin"
