"""The READMEs' examples run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import zstandard
from conftest import W2V
from synthetic_korean import sentences

ROOT = Path(__file__).parent.parent


def blocks(name, language):
    text = (ROOT / name).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(name):
    lines = "".join(blocks(name, "sh")).splitlines()
    return [line.split("  #")[0].strip() for line in lines if re.search(r"(^|\| )w2v ", line)]


def test_the_examples_run(tmp_path):
    pytest.importorskip("mecab_ko")
    text = "\n".join(sentences(1500)).encode()
    (tmp_path / "raw.txt").write_bytes(text)
    (tmp_path / "corpus.txt.zst").write_bytes(zstandard.compress(text))
    (tmp_path / "words.txt").write_text("학교\n병원\n", encoding="utf-8")
    (tmp_path / "pairs.tsv").write_text(
        "학교\t교실\t9\n학교\t의사\t2\n병원\t약국\t8\n", encoding="utf-8"
    )
    path = f"{Path(W2V).parent}{os.pathsep}{os.environ['PATH']}"
    python = [[sys.executable, "-c", code] for code in blocks("README.md", "python")]
    assert len(commands("README.md")) > 5 and python
    for command in [*(["sh", "-c", line] for line in commands("README.md")), *python]:
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0 and "error" not in done.stderr, (command, done.stderr)


def test_the_korean_readme_has_the_same_examples():
    assert commands("README.ko.md") == commands("README.md")


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / link
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
