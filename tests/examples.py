"""Run the examples of Markdown pages on small synthetic files: python tests/examples.py PAGE...

Each page starts in a folder of its own. Python blocks and plain `w2v` commands run in forks of this
process, which has done their imports; any other line goes to a shell.
"""

import bz2
import csv
import importlib
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
import traceback
from pathlib import Path

import zstandard
from synthetic_korean import sentences

ROOT = Path(__file__).resolve().parent.parent
SLOW_IMPORTS = ["matplotlib.figure", "scipy.sparse.linalg", "sklearn.linear_model", "w2vcli.plot"]
SLOW_IMPORTS += [f"w2vcli.{name}" for name in ("cli.app", "evaluate.scoring", "train.job")]
NAMED_IN_EXAMPLES = [
    "New York",
    "항구 에서 배 를 타 고 바다 의 섬 으로 갔 다",
    "아빠 는 남자 이 고 엄마 는 여자 다",
    "초콜릿 을 먹 으며 본 영화 결말 이 허무 했 지만 재밌 었 고 시간 이 아깝 지 않 다",
]


def blocks(page):
    return re.findall(r"^```(sh|console|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(language, code):
    """Each command of a block, with the output that the page shows for it."""
    code = code.replace("\\\n", "")
    if language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M)
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in code.splitlines())
    return [(line, "") for line in lines if line]


def write_samples():
    """The files that a page may take for granted."""
    rng = random.Random(0)
    words = ["king", "man", "woman", "ice", "steam", "bank", *(f"w{n}" for n in range(120))]
    filler = [" ".join(rng.sample(words, 8)) for _ in range(200)]
    lines = [*sentences(200), *filler, *NAMED_IN_EXAMPLES * 10]
    text = "\n".join(lines) + "\n"
    items = ["22423", "85123A", *map(str, range(30))]
    files = {
        **dict.fromkeys(["corpus.txt", "news.txt", "articles/1.txt", "shards/1.txt"], text),
        "words.txt": "학교\n병원\n",
        "pairs.tsv": "학교\t교실\t9\n학교\t의사\t2\n병원\t약국\t8\n",
        "analogies.txt": "학교 선생님 병원 의사\n식당 요리사 극장 배우\n",
        "capitals.txt": "학교 선생님\n병원 의사\n",
        "loss.jsonl": '{"epoch": 1, "loss": 3.0}\n{"epoch": 2, "loss": 2.5}\n',
        "events.csv": "session,time,item\n"
        + "".join(f"{n % 60},2026-01-01T00:0{n // 60},{rng.choice(items)}\n" for n in range(300)),
    }
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content, "utf-8")
    Path("corpus.txt.zst").write_bytes(zstandard.compress(text.encode()))
    with Path("reviews.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(n, line, n % 2) for n, line in enumerate(lines)]
        csv.writer(file).writerows([("id", "document", "label"), *rows])
    page = f"<page><title>학교</title><ns>0</ns><id>1</id><revision><text>{text}</text></revision>"
    dump = f"<mediawiki>\n{page}</page>\n</mediawiki>\n"
    Path("kowiki-latest-pages-articles.xml.bz2").write_bytes(bz2.compress(dump.encode()))
    run_command("w2v train corpus.txt -o model.w2v")


def in_fork(function):
    """What `function` prints."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        if not (child := os.fork()):
            status = 1
            try:
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                function()
                status = 0
            except SystemExit as ending:
                status = ending.code or 0
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(status)
        failed = os.waitpid(child, 0)[1]
        output.seek(0)
        printed = output.read()
    assert not failed and "w2v: error" not in printed, printed
    return printed


def run_command(line):
    line = re.sub(r"^srun .*? (?=w2v )", "mpiexec -n 1 ", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    # These two would build the project, so only what they name is checked.
    if words[:2] == ["pip", "install"]:
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        extras = re.findall(r"\w+", words[2])
        assert set(extras) <= project["optional-dependencies"].keys(), "no such extra"
        return ""
    if "make" in words[:2]:
        subprocess.run(["sh", "-c", f"{line} --dry-run"], cwd=ROOT, check=True, capture_output=True)
        return ""
    if words[0] != "w2v" or any(word[0] in lexer.punctuation_chars for word in words):
        return in_fork(lambda: os.execvp("bash", ["bash", "-o", "pipefail", "-c", line]))
    sys.argv = words
    return in_fork(sys.modules["w2vcli.cli.app"].main)


def run_page(page):
    """Yield each example before it runs."""
    for language, code in blocks(page):
        if language == "python":
            yield code
            in_fork(lambda code=code: exec(code, {}))
            continue
        for line, shown in commands(language, code):
            yield line
            printed = run_command(line)
            # A model's answers depend on its corpus, but tokens do not.
            assert "w2v tokenize" not in line or shown in printed, printed


def main(pages):
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A process with threads cannot safely fork.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for name in SLOW_IMPORTS:
        importlib.import_module(name)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        samples = Path(scratch, "samples")
        samples.mkdir()
        os.chdir(samples)
        write_samples()
        for page in pages:
            os.chdir(shutil.copytree(samples, Path(scratch, page.name)))
            started = []
            try:
                for example in run_page(page):
                    started.append(example)
                print(f"{page.name}: {len(started)} examples ran", flush=True)
            except (AssertionError, subprocess.CalledProcessError) as error:
                failures += 1
                print(f"{page.name}: FAILED\n{started[-1]}\n{error}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main([Path(name).resolve() for name in sys.argv[1:]]))
