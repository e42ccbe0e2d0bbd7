"""The speed of `embed`, beside gensim, fastText, model2vec and `tokenize` alone."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from bench.harness import W2V, Bench, Run, print_race, python, w2v
from bench.inputs import derived, lines, trained
from w2vcli.files import open_input

_SENTENCES, _SLICE, _KOREAN_LINES = 1_000_000, 200_000, 100_000
_WORDS_A_SENTENCE = 17

_GENSIM = """
import numpy as np
from gensim.models import KeyedVectors
vectors = KeyedVectors.load_word2vec_format("{model}", binary=True)
rows = [vectors.get_mean_vector(line.split(), pre_normalize=False) for line in open("{text}")]
np.save("gensim.npy", rows)
"""
_MODEL2VEC = """
import numpy as np
from model2vec import StaticModel
np.save("model2vec.npy", StaticModel.from_pretrained("model2vec").encode(list(open("{text}"))))
"""


def run(bench: Bench) -> None:
    tokenised(bench)
    if fasttext := bench.peers.get("fasttext"):
        printed(bench, fasttext)
    if find_spec("model2vec"):
        raw_english(bench)
    if find_spec("mecab_ko"):
        raw_korean(bench)


def tokenised(bench: Bench) -> None:
    model, text = english(bench, "en.bin"), sentences(bench, _SENTENCES)
    runs = {
        "w2v": embed(bench, model, text, "-o", "w2v.npy"),
        "gensim's get_mean_vector": python(_GENSIM.format(model=model, text=text)),
    }
    print_race(f"{_SENTENCES:,} tokenised sentences to .npy", bench.race(runs))


def printed(bench: Bench, fasttext: Path) -> None:
    model = english(bench, "en-fasttext.bin", "--format", "fasttext")
    text = sentences(bench, _SLICE)
    runs = {
        "w2v": Run(f"exec '{W2V}' embed {model} {text} --threads {bench.threads}"),
        "fastText": Run(f"exec '{fasttext}' print-sentence-vectors {model} < {text}"),
    }
    print_race(f"{_SLICE:,} tokenised sentences, printed as text", bench.race(runs))


def raw_english(bench: Bench) -> None:
    def reviews() -> Iterator[bytes]:
        with open_input(bench.data / "labelled/imdb.tsv.zst") as table:
            for row in table:
                review = max(row.strip().split(b"\t"), key=len)
                yield from (sentence + b"\n" for sentence in re.split(rb"(?<=[.!?]) ", review))

    model = english(bench, "en.bin")
    text = derived(bench, "imdb-sentences.txt", lambda: islice(reviews(), 1, _SLICE + 1))
    save_for_model2vec(bench.work / model, bench.work / "model2vec")
    runs = {
        "w2v": embed(bench, model, text, "--tokenizer", "words", "--lowercase", "-o", "w2v.npy"),
        "model2vec": python(_MODEL2VEC.format(text=text)),
    }
    print_race(f"{_SLICE:,} raw sentences of IMDB to .npy", bench.race(runs))


def raw_korean(bench: Bench) -> None:
    text = derived(bench, "ko-slice.txt", lambda: islice(lines(bench.corpus("ko")), _KOREAN_LINES))
    model = trained(bench, "ko-slice.w2v", text, "--tokenizer", "mecab", "--subwords", "jamo")
    options = "--tokenizer", "mecab", "--threads", bench.threads
    runs = {
        "w2v tokenize": w2v("tokenize", text, *options, "-o", "ko-tokens.txt"),
        "w2v embed": embed(bench, model, text, "-o", "w2v.npy"),
    }
    print_race(f"{_KOREAN_LINES:,} raw Korean lines through MeCab", bench.race(runs))


def embed(bench: Bench, *args: object) -> Run:
    return w2v("embed", *args, "--threads", bench.threads)


def english(bench: Bench, name: str, *options: str) -> str:
    return trained(bench, name, bench.corpus("en"), *options)


def sentences(bench: Bench, count: int) -> str:
    """The English corpus has no full stops, so it is cut into runs of a sentence's length."""

    def runs() -> Iterator[bytes]:
        words = (word for line in cycle(lines(bench.corpus("en"))) for word in line.split())
        return (b" ".join(islice(words, _WORDS_A_SENTENCE)) + b"\n" for _ in range(count))

    return derived(bench, f"sentences-{count}.txt", runs).name


def save_for_model2vec(source: Path, folder: Path) -> None:
    import numpy as np
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    from w2vcli import load

    model = load(source)
    rows = {word: row for row, word in enumerate([*model.words, "[UNK]"])}
    tokenizer = Tokenizer(models.WordLevel(rows, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.vstack([model.vectors, np.zeros(model.dim, np.float32)])
    StaticModel(vectors, tokenizer).save_pretrained(folder)
