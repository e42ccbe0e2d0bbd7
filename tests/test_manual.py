"""The READMEs and the manual agree with the program."""

import pkgutil
import re
import subprocess
import sys
from importlib.util import find_spec

import examples
import pytest
from conftest import ISOLATED, can_isolate
from examples import ROOT

from w2vcli.settings import resolve

README, KOREAN_README = ROOT / "README.md", ROOT / "README.ko.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))
TRAINING = (ROOT / "docs/training.md").read_text("utf-8")


@pytest.mark.skipif(not all(map(find_spec, ["matplotlib", "mecab_ko"])), reason="needs the extras")
def test_every_example_runs():
    pages, command = [README, *MANUAL], [sys.executable, examples.__file__]
    if find_spec("mpi4py") and can_isolate():
        command = [*ISOLATED, *command]
    else:
        pages.remove(ROOT / "docs/cluster.md")
    done = subprocess.run([*command, *pages], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    counts = list(map(int, re.findall(r"(\d+) examples ran", done.stdout)))
    assert len(counts) == len(pages)
    assert sum(counts) >= sum(len(examples.blocks(page)) for page in pages) > len(pages)


def test_the_korean_readme_has_the_same_examples():
    english, korean = (
        [examples.commands(*block) for block in examples.blocks(page)]
        for page in (README, KOREAN_README)
    )
    assert korean == english


def test_the_table_of_defaults_is_true():
    table = re.search(r"^\| With \|.*?\n\n", TRAINING, re.M | re.S)[0]
    names, _, *rows = (
        re.findall(r"\|\s*`?([^|`]+?)`?\s*(?=\|)", r) for r in table.split("\n")[:-2]
    )
    assert len(rows) > 2
    for choice, *cells in rows:
        option, value = choice.split()
        settings = resolve({option[2:]: value}, script="letters")
        for name, cell in zip(names[1:], cells, strict=True):
            default = getattr(settings, name[2:].replace("-", "_"))
            assert type(default)(cell) == default, (choice, name)


def test_the_epochs_are_as_stated():
    stated = re.findall(r"(\d+) (?:from|at|under) (\d+)\smillion", TRAINING)
    assert len(stated) == 3
    for epochs, millions in stated:
        assert resolve({}, int(millions) * 10**6).epochs == int(epochs)


def test_python_names_exist():
    text = "".join(page.read_text("utf-8") for page in MANUAL)
    names = set(re.findall(r"`(w2vcli(?:\.\w+)+)", text))
    assert len(names) >= 10 and all(map(pkgutil.resolve_name, names))


def test_the_architecture_names_real_files():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    names = re.findall(r"`([\w/]+\.(?:py|pyx|pxd|h))`", text)
    files = [path for folder in ("src", "cext") for path in (ROOT / folder).rglob("*.*")]
    assert names and not [name for name in names if not any(f.match(name) for f in files)]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", README.read_text("utf-8")))
    assert listed == {page.name for page in MANUAL}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *MANUAL], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / link
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
