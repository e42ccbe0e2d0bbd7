"""Skip-gram and CBOW beside gensim, and beside each peer that takes the C tool's flags."""

from pathlib import Path
from typing import Any

from bench.harness import ALL_ENGLISH, Bench, Run, print_race, python, w2v

USUAL = {"dim": 100, "window": 5, "neg": 5, "sample": 1e-3, "epochs": 5}
_OTHER_KINDS_OF_PEER = ("glove", "fasttext")


def run(bench: Bench) -> None:
    corpus = bench.corpus("en")
    variants = {
        "w2v": ([], {}),
        "w2v --matrix input": (["--matrix", "input"], {}),
        "w2v, AVX2 forced": ([], {"W2V_ISA": "avx2"}),
        "w2v, one thread": (["--threads", 1], {}),
    }
    for title, options, ours in [
        ("Skip-gram", USUAL, 4),
        ("CBOW", USUAL | {"model": "cbow"}, 2),
        ("Hierarchical softmax, skip-gram", USUAL | {"loss": "hierarchical", "neg": None}, 1),
    ]:
        runs = {
            name: w2v(*arguments(bench, corpus, options, name), *more, **env)
            for name, (more, env) in list(variants.items())[:ours]
        }
        runs |= peers(bench, corpus, options)
        timings = bench.race(runs)
        scores = {name: bench.all_english(_file(name)) for name in runs}
        print_race(f"{title}, English", timings, ALL_ENGLISH, scores)


def arguments(bench: Bench, corpus: Path, options: dict[str, Any], name: str) -> list[object]:
    flags = [f"--{option}={value}" for option, value in options.items() if value is not None]
    return ["train", corpus, "--threads", bench.threads, *flags, "-o", _file(name)]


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
            f"Word2Vec(**{gensim!r}).wv.save_word2vec_format({_file('gensim')!r}, binary=True)"
        )
    }
    flags = (
        "-size {dim} -window {window} -negative {neg} -sample {sample} -iter {epochs} -cbow 0 "
        "-min-count 5 -binary 1"
    ).format(**options)
    for name, program in bench.peers.items():
        if name not in _OTHER_KINDS_OF_PEER and not cbow and not tree:
            files = ["-train", corpus, "-output", _file(name)]
            runs[name] = Run([program, *files, *flags.split(), "-threads", bench.threads])
    return runs


def _file(name: str) -> str:
    return "".join(filter(str.isalnum, name)) + ".bin"
