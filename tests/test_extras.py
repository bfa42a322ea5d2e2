"""A feature whose package is missing names the commands that install it."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

import mdplp
from mdplp import gallery

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
FEATURES = {
    "gymnasium": lambda: mdplp.from_gymnasium("FrozenLake-v1"),
    "matplotlib": lambda: mdplp.draw(mdplp.solve(gallery.slippery_cliff())).render("png"),
    "pygraphviz": lambda: mdplp.draw(gallery.ten_vertices()).render("svg"),
    "stormpy": lambda: mdplp.read("model.prism"),
}


@pytest.mark.parametrize("package", FEATURES)
def test_the_commands_install_what_the_extra_has(package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(mdplp.ModelError, match=f"needs {package}") as caught:
        FEATURES[package]()
    requirement, extra = re.findall(r'pip install "(.*?)"', str(caught.value))
    assert requirement in PROJECT["optional-dependencies"][extra.strip(".[]")]
