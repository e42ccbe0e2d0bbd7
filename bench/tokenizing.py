"""Korean text to tokens: MeCab beside a loop over it, training in one command, and one query.

`--peer previous=PATH` adds another version's `w2v`.
"""

from importlib.util import find_spec
from itertools import islice

from bench.harness import W2V, Bench, Run, print_race, python, w2v

EVERY_NTH_LINE = 16

MECAB_LOOP = """
import mecab_ko
tagger = mecab_ko.Tagger("-O wakati")
with open("ko-part.txt", encoding="utf-8") as text, open("loop.txt", "w", encoding="utf-8") as out:
    for line in text:
        out.write(tagger.parse(line))
"""


def run(bench: Bench) -> None:
    if not find_spec("mecab_ko"):
        return
    with bench.corpus("ko").open("rb") as lines, (bench.work / "ko-part.txt").open("wb") as part:
        part.writelines(islice(lines, 0, None, EVERY_NTH_LINE))
    analysis(bench)
    one_command(bench)
    queries = {word: w2v("query", "ko-part.w2v", word) for word in ("학교", "먹었다", "학꾜")}
    print_race("One query: a row, an analysed word and a typo", bench.race(queries))


def analysis(bench: Bench) -> None:
    command = "tokenize", "ko-part.txt", "--tokenizer", "mecab", "-o", "ko-part", "--threads"
    runs = {f"w2v, {n} threads": w2v(*command, n) for n in dict.fromkeys([bench.threads, 1])}
    if previous := bench.peers.get("previous"):
        runs[f"Previous w2v, {bench.threads} threads"] = Run([previous, *command, bench.threads])
    runs["Python loop"] = python(MECAB_LOOP)
    print_race("Morpheme analysis with MeCab", bench.race(runs))


def one_command(bench: Bench) -> None:
    """Training is kept short, so that it does not hide the difference."""
    reading = f"ko-part.txt --tokenizer mecab --phrases --threads {bench.threads}"
    training = "--model cbow --subwords jamo --dim 16 --buckets 100000 --epochs 1 -o ko-part.w2v"
    runs = {
        "train --tokenizer": Run(f"'{W2V}' train {reading} {training}"),
        "tokenize, then train": Run(
            f"'{W2V}' tokenize {reading} -o ko-part && "
            f"'{W2V}' train ko-part --threads {bench.threads} {training}"
        ),
    }
    print_race("From raw text to a model, with phrases", bench.race(runs))
