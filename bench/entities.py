"""The entity probe: its time, and the F1 of each variant."""

import json
import shlex
import subprocess

from bench.harness import W2V, Bench, Run, print_table

_SETS = {
    "WikiGold": ("en", "wikigold.conll", None),
    "WNUT17": ("en", "wnut17.test.conll", "wnut17.train.conll"),
    "KLUE": ("ko", "klue-ner-v1.1_dev.tsv", None),
}


def run(bench: Bench) -> None:
    for language in ("en", "ko"):
        if not (vectors := bench.work / f"entities-{language}.bin").exists():
            subprocess.run([W2V, "train", bench.corpus(language), "-q", "-o", vectors], check=True)
    runs = {}
    for name, (language, test, train) in _SETS.items():
        command = [W2V, "eval", f"entities-{language}.bin", bench.data / "ner" / test, "--json"]
        command += ["--train", bench.data / "ner" / train] if train else []
        runs[name] = Run(f"exec {shlex.join(map(str, command))} > {name}.json")
    rows = []
    for name, timing in bench.race(runs).items():
        record = json.loads((bench.work / f"{name}.json").read_text())
        scores = {part["name"]: f"{part['score']:.3f}" for part in record["sections"]}
        rows.append([name, f"{timing.seconds:.1f}", f"{timing.peak_mb:.0f}", *scores.values()])
    print_table("The entity probe, F1", ["", "Seconds", "Peak MB", *scores], rows)
