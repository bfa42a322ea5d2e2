"""The manual's examples run, and its links resolve."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import mdplp

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md"]
# What an example needs if it has this text. The peers come with the extra `bench`.
OPTIONAL = {"from mdptoolbox": "mdptoolbox", "from quantecon": "quantecon", ".prism": "stormpy"}


def blocks(language):
    """Each block of code, with the `text` block right after it, which is part of its output."""
    pattern = rf"^```{language}\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return [
        pytest.param(*block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(re.findall(pattern, page.read_text("utf-8"), re.M | re.S))
    ]


def commands_in(script):
    lines = (shlex.split(part, comments=True) for part in re.split(r"\n|&&", script))
    return [words[1:] for words in lines if words[:1] == ["mdplp"]]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def skip_without_what_it_needs(code):
    for text, module in OPTIONAL.items():
        if text in code:
            pytest.importorskip(module)


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    """Examples read from games/, and may write beside it."""
    shutil.copytree(ROOT / "games", tmp_path / "games")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("code", "shown"), blocks("python"))
def test_python_examples(code, shown, in_a_clone, capsys):
    assert "assert" in code
    skip_without_what_it_needs(code)
    exec(code, {})
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize(("script", "shown"), [b for b in blocks("sh") if commands_in(b.values[0])])
def test_shell_examples(script, shown, in_a_clone, run):
    skip_without_what_it_needs(script)
    for arguments in commands_in(script):
        code, output, errors = run(*arguments)
        assert code == 0, errors
    assert shown in output


@pytest.mark.parametrize(("text", "_"), blocks("toml"))
def test_toml_examples(text, _, tmp_path):
    (tmp_path / "game.toml").write_text(text, "utf-8")
    solution = mdplp.solve(mdplp.read(tmp_path / "game.toml"))
    assert solution.lower[solution.game.start] <= solution.value


def test_the_objectives_for_prisms_properties_have_the_values_shown():
    pytest.importorskip("stormpy")
    game = mdplp.read(ROOT / "games" / "robot.prism")
    rows = re.findall(r"=\? .*` \| `(.*)` \| (\S+) \|", prose_of(ROOT / "docs" / "moving.md"))
    assert rows
    for objective, value in rows:
        solution = mdplp.solve(game, eval(objective, {**vars(mdplp), **game.labels}), exact=True)
        assert str(solution.value) == value, objective


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for path, anchor in links_of(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme, *pages = MANUAL
    assert set(pages) <= {ROOT / path for path, _ in links_of(readme)}
