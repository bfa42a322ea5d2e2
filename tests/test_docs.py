"""The examples in the manual run."""

import re
from pathlib import Path

import pytest

import mdplp

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples(code, monkeypatch):
    assert "assert" in code
    monkeypatch.chdir(ROOT)
    exec(code, {})


@pytest.mark.parametrize("text", blocks("toml"))
def test_toml_examples(text, tmp_path):
    (tmp_path / "game.toml").write_text(text, "utf-8")
    solution = mdplp.solve(mdplp.read(tmp_path / "game.toml"))
    assert solution.lower[solution.game.start] <= solution.value
