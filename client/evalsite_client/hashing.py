"""A hash of a scoring function's code, by which a comparison can tell that it was changed under the same name."""

import ast
import hashlib
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IDLE = ("annotation", "returns", "kind")  # type hints, and the u before a string


def code_hash(function: Callable[..., Any]) -> str | None:
    """Of its syntax, and that of the functions and constants of its file that it uses. None if it cannot be read."""
    while isinstance(function := inspect.unwrap(function), partial):
        function = function.func
    try:
        code = getattr(function, "__code__", None) or inspect.unwrap(type(function).__call__).__code__
        module = ast.parse("".join(inspect.findsource(code)[0]))
    except (AttributeError, OSError, TypeError, SyntaxError, ValueError):
        return None
    found = [node for node in ast.walk(module) if _first_line(node) == code.co_firstlineno]
    if len(found) != 1:  # as with two lambdas on a line
        return None
    parts = sorted(repr(_syntax(node)) for node in _with_what_it_uses(found[0], module))
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _first_line(node: ast.AST) -> int | None:
    if isinstance(node, DEFINITIONS):
        return min(part.lineno for part in (node, *node.decorator_list))
    return node.lineno if isinstance(node, ast.Lambda) else None


def _with_what_it_uses(function: ast.AST, module: ast.Module) -> set[ast.AST]:
    used, ahead = {function}, [function]
    while ahead:
        node = ahead.pop()
        arguments = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        needed = _names(node, ast.Load) - _names(node, ast.Store) - arguments
        new = [statement for statement in module.body if statement not in used and _defined_by(statement) & needed]
        used.update(new)
        ahead += new
    return used


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Assign):
        return {name for target in statement.targets for name in _names(target, ast.Store)}
    return _names(statement.target, ast.Store) if isinstance(statement, ast.AnnAssign) else set()


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, use)}


def _syntax(part: Any) -> Any:
    """Without docstrings, and without the empty fields in which versions of Python differ."""
    if isinstance(part, list):
        return [_syntax(one) for one in part if not (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))]
    if not isinstance(part, ast.AST):
        return part
    fields = [(name, value) for name, value in ast.iter_fields(part) if name not in IDLE and value not in (None, [])]
    return type(part).__name__, [(name, _syntax(value)) for name, value in fields]
