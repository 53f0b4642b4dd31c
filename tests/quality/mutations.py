"""The one-token changes that mutmut's operators make to a file of algorithms/."""

import ast
import collections
import functools
import itertools
import random
from dataclasses import dataclass

from gate_checks import SOURCE


@dataclass(frozen=True)
class Mutation:
    file: str
    function: str
    lines: range  # the lines that a check must reach
    name: str
    source: str


def sample(paths, size, seed):
    """A random sample of the files' mutants, and how many there are. A longer one starts with a shorter."""
    makers = [make for path in paths for make in _makers(path)]
    random.Random(seed).shuffle(makers)
    made = (make() for make in makers)
    return list(itertools.islice((m for m in made if _compiles(m.source)), size)), len(makers)


def _makers(path):
    """What makes each mutant of the file, but for annotations, docstrings, `__all__` and error messages."""
    import libcst as cst
    from mutmut.mutation.mutators import mutation_operators

    text, file = path.read_text(), path.relative_to(SOURCE).as_posix()
    wrapper = cst.MetadataWrapper(cst.parse_module(text))
    positions, module, found = wrapper.resolve(cst.metadata.PositionProvider), wrapper.module, []
    seen, lines = collections.Counter(), text.splitlines()

    @functools.cache
    def around(top):
        marker = cst.SimpleStatementLine([cst.Expr(cst.Name("MUTATED"))])
        return module.deep_replace(top, marker).code.split("MUTATED\n")

    def replaced(node, changed, top):
        return module.code_for_node(top.deep_replace(node, changed)).join(around(top))

    def make(node, changed, top, function, reach, repeat):
        source = replaced(node, changed, top)
        name = f"{file} {function}: {_difference(text, source)}" + f" #{repeat}" * (repeat > 1)
        return Mutation(file, function, reach, name, source)

    def visit(node, function, reach, top):
        docstring = isinstance(node, cst.Expr) and isinstance(node.value, cst.SimpleString)
        statement = isinstance(node, cst.SimpleStatementLine | cst.BaseCompoundStatement)
        exports = statement and module.code_for_node(node).lstrip().startswith("__all__")
        if docstring or exports or isinstance(node, cst.Annotation | cst.Raise | cst.Import | cst.ImportFrom):
            return
        if isinstance(node, cst.FunctionDef):
            function = f"{function}.{node.name.value}".lstrip(".")
        if statement and function:
            reach = range(positions[node].start.line, positions[node].end.line + 1)
        for kind, _, operator in mutation_operators:
            for changed in operator(node) if isinstance(node, kind) else ():
                start = positions[node].start
                line = lines[start.line - 1]
                change = function, line.strip(), line[: start.column].strip(), module.code_for_node(changed)
                seen[change] += 1
                found.append(functools.partial(make, node, changed, top, function, reach, seen[change]))
        for child in node.children:
            visit(child, function, reach, top)

    for top in module.body:
        visit(top, "", range(1, text.count("\n") + 2), top)
    return found


def _difference(old, new):
    """The changed lines, which name a mutant wherever it moves in its function."""
    before, after = old.splitlines(), new.splitlines()
    while before and after and before[0] == after[0]:
        before, after = before[1:], after[1:]
    while before and after and before[-1] == after[-1]:
        before, after = before[:-1], after[:-1]
    return " => ".join(
        " ".join(line.partition("  # ")[0].strip() for line in side) for side in (before, after)
    )


def _compiles(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True
