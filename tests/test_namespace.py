"""The public names are those that the manual shows, and each has an example."""

import doctest
import re

import pytest
from test_docs import MANUAL

import mdplp

PACKAGES = mdplp, mdplp.gallery, mdplp.learn, mdplp.reductions

each_package = pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)


@each_package
def test_the_namespace_holds_only_what_the_manual_shows(package):
    assert [name for name in dir(package) if not name.startswith("_")] == sorted(package.__all__)
    text = "\n".join(page.read_text("utf-8") for page in MANUAL)
    assert [n for n in package.__all__ if not re.search(rf"[`.]{n}[`(.]|mdplp\.{n}\b", text)] == []


@each_package
def test_each_public_name_has_an_example(package):
    """Pytest collects them as doctests. `gallery.MODELS` is a mapping, and can have none."""
    examples_in = doctest.DocTestParser().get_examples
    docstrings = {name: getattr(package, name).__doc__ for name in {*package.__all__} - {"MODELS"}}
    assert sorted(name for name, text in docstrings.items() if not examples_in(text or "")) == []
