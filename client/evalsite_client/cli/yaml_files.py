"""YAML, with JSON's scalars only: PyYAML's own would read `no` as false, `007` as 7 and `12:30` as 750."""

import re
from pathlib import Path
from typing import Any


class UsageError(Exception):
    """The command line, or a file that it names, is wrong."""


SCALARS = {
    "null": r"null|~|",
    "bool": r"true|false|True|False",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


def read(path: Path) -> dict[str, Any]:
    yaml = _library()
    loader = _with_scalars(type("Loader", (yaml.SafeLoader,), {"yaml_implicit_resolvers": {}}))
    try:
        with path.open("rb") as file:
            content = yaml.load(file, loader)
    except yaml.YAMLError as error:
        raise UsageError(str(error)) from None
    if not isinstance(content, dict) or not all(isinstance(key, str) for key in content):
        raise UsageError(f"{path} must hold `name: value` lines.")
    return content


def dump(content: dict[str, Any]) -> str:
    yaml = _library()
    dumper = _with_scalars(type("Dumper", (yaml.SafeDumper,), {}))
    dumper.add_representer(str, _text)
    return str(yaml.dump(content, Dumper=dumper, sort_keys=False, allow_unicode=True, width=120))


def _text(dumper: Any, text: str) -> Any:
    # Outside double quotes, these three are read back as a line break or a space.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _with_scalars(kind: Any) -> Any:
    for tag, pattern in SCALARS.items():
        kind.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z"), None)
    return kind


def _library() -> Any:
    try:
        import yaml
    except ImportError:
        raise UsageError("YAML files need PyYAML: pip install pyyaml") from None
    return yaml
