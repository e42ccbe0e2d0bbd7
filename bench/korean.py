"""Korean: subwords beside fastText, on raw text and on morphemes."""

from importlib.util import find_spec
from statistics import mean

from bench.harness import Bench, Run, print_race, print_table, w2v

SETS = "eval/ko/ws353_korean.csv", "eval/ko/word_analogy_korean.txt"
COLUMNS = ["Korean WS-353", "Analogies"]
SEEDS = 1, 2, 3


def run(bench: Bench) -> None:
    bench.corpus("ko")
    subwords(bench)
    if find_spec("mecab_ko"):
        morphemes(bench)


def train(bench: Bench, corpus: str, scheme: str, output: str, seed: int = 1) -> Run:
    options = "--dim", 100, "--epochs", 5, "--threads", bench.threads, "--seed", seed
    return w2v("train", corpus, "--subwords", scheme, "-o", output, *options)


def quality(bench: Bench, *models: str) -> list[str]:
    scores = [bench.scores(model, *SETS) for model in models]
    pairs, analogies = map(mean, zip(*scores, strict=True))
    return [f"{pairs:.3f}", f"{analogies:.1%}"]


def subwords(bench: Bench) -> None:
    runs, models = {}, {}
    for scheme in ("jamo", "char"):
        name = f"w2v --subwords {scheme}"
        models[name] = f"ko-{scheme}.w2v"
        runs[name] = train(bench, "ko.txt", scheme, models[name])
    if fasttext := bench.peers.get("fasttext"):
        options = f"-dim 100 -epoch 5 -minn 1 -maxn 4 -thread {bench.threads}".split()
        models["fastText"] = "ko-fasttext.bin"
        runs["fastText"] = Run(
            [fasttext, "skipgram", "-input", "ko.txt", "-output", "ko-fasttext", *options]
        )
    timings = bench.race(runs)
    cells = {
        name: [f"{(bench.work / model).stat().st_size / 1e6:.0f}", *quality(bench, model)]
        for name, model in models.items()
    }
    print_race("Subwords on raw Korean", timings, ["Model MB", *COLUMNS], cells)


def morphemes(bench: Bench) -> None:
    bench.race({"tokenize": w2v("tokenize", "ko.txt", "--tokenizer", "mecab", "-o", "ko-mecab")})
    models = {f"ko-mecab-{seed}.w2v": seed for seed in SEEDS}
    timings = bench.race(
        {model: train(bench, "ko-mecab", "jamo", model, seed) for model, seed in models.items()}
    )
    seconds = mean(timing.seconds for timing in timings.values())
    print_table(
        f"Training on the morphemes, mean of {len(SEEDS)} seeds",
        ["", "Seconds", *COLUMNS],
        [["w2v --subwords jamo", f"{seconds:.1f}", *quality(bench, *models)]],
    )
