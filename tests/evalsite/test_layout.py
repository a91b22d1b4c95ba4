import re
import tomllib
from pathlib import Path

from django.apps import apps

from tests.support.examples import ROOT


def test_each_app_is_in_the_wheel_the_layers_and_the_docs():
    """Neither hatch nor import-linter can find the apps itself, and neither misses one that was left out."""
    own = {app.name for app in apps.get_app_configs() if Path(app.path).parent == ROOT}
    tools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]
    wheel, linter = tools["hatch"]["build"]["targets"]["wheel"], tools["importlinter"]
    assert wheel["sources"] == {name: f"evalsite/apps/{name}" for name in {*own, "static", "templates"}}
    assert set(wheel["only-include"]) == {"evalsite", *wheel["sources"]}
    assert set(linter["root_packages"]) == {"evalsite", *own}

    layers = [layer.split(" | ") for layer in linter["contracts"][0]["layers"]]
    assert {name for layer in layers for name in layer} == {"evalsite", *own}
    table = (ROOT / "docs/architecture.md").read_text().partition("| App | Holds |")[2].partition("\n\n")[0]
    assert [re.findall(r"`(\w+)`", line.split("|")[1]) for line in table.splitlines()[2:]] == layers
