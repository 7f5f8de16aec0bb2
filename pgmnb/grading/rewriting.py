"""Reading and rewriting the Python in cells."""

import ast
import re
import textwrap

from pgmnb.core.errors import FormatError

_INSTALL = re.compile(
    r"^([ \t]*)(?:[!%] *(?:\S+ -m )?(?:pip3?|uv|conda|mamba|apt|apt-get)|pip install) .*", re.MULTILINE
)


def _tree(source: str) -> ast.Module:
    """The cell's syntax, magics included. A cell that is not Python has none."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return ast.parse(TransformerManager().transform_cell(textwrap.dedent(source)))  # type: ignore[no-untyped-call]
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _checks(tree: ast.AST) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) == "expect"]


def has_checks(source: str) -> bool:
    return bool(re.search(r"^[^#\n]*\bexpect\(", source, re.MULTILINE))


def redirected(source: str, to: str) -> str:
    """A check cell whose every `expect` is `record`, or is `report` and has lost what it expects."""
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise FormatError(f"checks must be plain Python, and line {error.lineno} is not") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            raise FormatError(
                f"write pg.expect(answer, expected) in place of {ast.unparse(node)[:60]!r}. "
                "An assert runs in the student's kernel, where it can be fooled"
            )
    for call in _checks(tree):
        if len(call.args) < 2 or any(isinstance(argument, ast.Starred) for argument in call.args):
            raise FormatError("pg.expect takes the answer, and then the expected value")
        call.func = ast.parse(
            f"__import__('pgmnb.checks.expectation').checks.expectation.{to}", mode="eval"
        ).body
        if to == "report":
            call.args, call.keywords = call.args[:1], [k for k in call.keywords if k.arg == "inputs"]
    return ast.unparse(tree)


def isolated(check: str) -> str:
    """The check in a copy of the namespace, so that its own variables cannot overwrite a student's."""
    return f"__import__('builtins').exec({check!r}, {{**globals()}})"


def names_read(source: str) -> set[str]:
    return {n.id for n in ast.walk(_tree(source)) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def names_set(source: str) -> list[str]:
    """What the code assigns or defines in its own scope, in order."""
    found, stack = [], list[ast.AST](reversed(_tree(source).body))
    while stack:
        node = stack.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.append(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.append(node.id)
        elif not isinstance(node, ast.comprehension):
            children = node.body if isinstance(node, ast.For) else list(ast.iter_child_nodes(node))
            stack += reversed(children)
    return list(dict.fromkeys(found))


def definitions(source: str) -> str:
    """The imports and functions of a cell, which later cells may need even though the rest took the kernel down."""
    kept = (ast.Import, ast.ImportFrom, ast.FunctionDef)
    return "\n".join(ast.unparse(node) for node in _tree(source).body if isinstance(node, kept))


def without_installs(source: str) -> str:
    """Colab users begin with `!pip install`, which here would change the grader's own environment."""
    return _INSTALL.sub(r"\1pass", source)
