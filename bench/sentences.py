"""The quality of `embed` on the test sets, beside the plain mean and character TF-IDF."""

import csv
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from bench.harness import Bench, print_table
from bench.inputs import trained
from w2vcli import load
from w2vcli.files import open_input

Encoder = Callable[[list[str]], Any]

_TRAINING = {"defaults": [], "best": ["--preset", "best"], "dim-200": ["--dim", "200"]}
_EMBEDDING: dict[str, Any] = {
    "sif": {},
    "spelling": {"spelling": 400},
    "mean": {"weighting": "mean"},
}


def run(bench: Bench) -> None:
    rows = []
    for name, options in _TRAINING.items():
        english = trained(bench, f"en-{name}.w2v", bench.corpus("en"), *options)
        korean = trained(
            bench, f"ko-{name}.w2v", bench.corpus("ko"), "--tokenizer", "mecab", *options
        )
        models = [load(bench.work / model) for model in (english, korean)]
        for way, keywords in _EMBEDDING.items():
            encoders = [partial(model.embed, **keywords) for model in models]
            rows.append([f"{name}, {way}", *scores(bench, *encoders)])
    rows.append(["Character TF-IDF", *scores(bench, tf_idf, tf_idf)])
    print_table("Sentences", ["", "STS-B", "KorSTS", "NSMC"], rows)


def scores(bench: Bench, english: Encoder, korean: Encoder) -> list[str]:
    stsb = read(bench, "sentences/stsb-en-test.csv")
    korsts = [(a, b, rating) for *_, rating, a, b in read(bench, "sentences/korsts-test.tsv")]
    train, test = (read(bench, f"labelled/nsmc-{part}.tsv.zst") for part in ("train", "test"))
    return [
        f"{correlation(english, stsb):.3f}",
        f"{correlation(korean, korsts):.3f}",
        f"{accuracy(korean, train, test):.1%}",
    ]


def tf_idf(texts: list[str]) -> Any:
    """Fitted on the very texts that it is scored on, as `embed` cannot be."""
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)).fit_transform(texts)


def correlation(encode: Encoder, pairs: list[Any]) -> float:
    first, second, ratings = zip(*pairs, strict=True)
    vectors = csr_array(normalize(encode([*first, *second])))
    cosines = (vectors[: len(first)] * vectors[len(first) :]).sum(axis=1)
    return float(spearmanr(cosines, np.array(ratings, float)).statistic)


def accuracy(encode: Encoder, train: list[Any], test: list[Any]) -> float:
    _, texts, labels = zip(*train, *test, strict=True)
    vectors, split = encode(list(texts)), len(train)
    scaling = [StandardScaler()] if isinstance(vectors, np.ndarray) else []
    classifier = make_pipeline(*scaling, LogisticRegression(max_iter=1000))
    classifier.fit(vectors[:split], labels[:split])
    return float(classifier.score(vectors[split:], labels[split:]))


def read(bench: Bench, name: str) -> list[list[str]]:
    """The CSV file has no header. The TSV files have one, and their quotes are text."""
    with open_input(bench.data / name) as file:
        text = io.StringIO(file.read().decode(), newline="")
    if name.endswith(".csv"):
        return list(csv.reader(text))
    return list(csv.reader(text, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
