"""Finds the codes of errors and warnings in the source, without running it.

A code is the `code` argument of a maker: `Notice`, `Worded`, `problem`, a subclass of
`ScorefoldError`, or a function that hands its own `code` parameter to a maker.
"""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Codes:
    """`errors` has each code's HTTP statuses: none, if they are known only at run time."""

    errors: dict[str, set[int]]
    warnings: set[str]


@dataclass(frozen=True)
class _Maker:
    """`position` is the code's, in the arguments. Helpers' names recur, so they have a `home`."""

    name: str
    position: int | None
    status: int | None = None
    warns: bool = False
    home: str = ""


@dataclass(frozen=True)
class _Call:
    """`origin` is the module that the name comes from, or empty for a method."""

    name: str
    origin: str
    module: str
    args: list[ast.expr]
    keywords: dict[str | None, ast.expr]
    scope: _Function | ast.Module

    def argument(self, name: str, position: int | None) -> ast.expr | None:
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.keywords.get(name)


def in_service() -> Codes:
    paths = (path.relative_to(_ROOT) for path in sorted((_ROOT / "service").rglob("*.py")))
    return find({".".join(p.with_suffix("").parts): (_ROOT / p).read_text("utf-8") for p in paths})


def find(sources: Mapping[str, str]) -> Codes:
    """From each module's text. Raises ValueError for a code that it cannot read."""
    trees = {module: ast.parse(source) for module, source in sources.items()}
    calls = [call for module, tree in trees.items() for call in _calls(module, tree)]
    makers = {_Maker("Notice", None, warns=True), _Maker("problem", 1)}
    makers.add(_Maker("Worded", 0, warns=True))
    makers |= _error_classes(list(trees.values()))
    while helpers := set(_helpers(calls, makers)) - makers:
        makers |= helpers

    found = Codes({}, set())
    for call, maker, argument in _uses(calls, makers):
        for code in _values(argument, call.scope):
            if maker.warns:
                found.warnings.add(code)
            else:
                found.errors.setdefault(code, set()).update(filter(None, [_status(call, maker)]))
    return found


def _name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _calls(module: str, tree: ast.Module) -> Iterator[_Call]:
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    origins = {alias.name: node.module or "" for node in imports for alias in node.names}

    def visit(node: ast.AST, scope: _Function | ast.Module) -> Iterator[_Call]:
        if isinstance(node, ast.Call):
            called, *args = node.args if _name(node.func) == "partial" else [node.func, *node.args]
            keywords = {keyword.arg: keyword.value for keyword in node.keywords}
            for each in _callees(called, scope):
                origin = origins.get(each.id, module) if isinstance(each, ast.Name) else ""
                yield _Call(_name(each), origin, module, args, keywords, scope)
        for child in ast.iter_child_nodes(node):
            yield from visit(child, node if isinstance(node, _Function) else scope)

    return visit(tree, tree)


def _callees(called: ast.expr, scope: _Function | ast.Module) -> list[ast.expr]:
    """Sees through `kind = A if ... else B`, and then `kind(...)`."""
    options = _bound(called.id, scope) if isinstance(called, ast.Name) else []
    return [
        each
        for option in [called, *options]
        for each in ([option.body, option.orelse] if isinstance(option, ast.IfExp) else [option])
    ]


def _error_classes(modules: list[ast.Module]) -> set[_Maker]:
    classes = [n for module in modules for n in ast.walk(module) if isinstance(n, ast.ClassDef)]

    def family(node: ast.ClassDef, status: int | None) -> Iterator[_Maker]:
        for line in node.body:
            match line:
                case ast.Assign([ast.Name("status")], ast.Constant(int(own))):
                    status = own
        yield _Maker(node.name, 0, status)
        for child in classes:
            if node.name in map(_name, child.bases):
                yield from family(child, status)

    return set(family(next(node for node in classes if node.name == "ScorefoldError"), None))


def _uses(calls: list[_Call], makers: set[_Maker]) -> Iterator[tuple[_Call, _Maker, ast.expr]]:
    for call, maker in product(calls, makers):
        meant = call.name == maker.name and (not maker.home or maker.home.startswith(call.origin))
        if meant and (code := call.argument("code", maker.position)):
            yield call, maker, code


def _helpers(calls: list[_Call], makers: set[_Maker]) -> Iterator[_Maker]:
    for call, maker, code in _uses(calls, makers):
        match call.scope, code:
            case ast.FunctionDef(name, args) | ast.AsyncFunctionDef(name, args), ast.Name("code"):
                names = [p.arg for p in args.posonlyargs + args.args if p.arg != "self"]
                position = names.index("code") if "code" in names else None
                if _passed_in("code", args):
                    yield _Maker(name, position, _status(call, maker), maker.warns, call.module)


def _status(call: _Call, maker: _Maker) -> int | None:
    match call.name, call.argument("status", 0):
        case "problem", ast.Constant(int(status)):
            return status
    return maker.status


def _values(node: ast.expr, scope: _Function | ast.Module) -> list[str]:
    """Every string that the expression can be, less those that are found where they come from."""
    match node:
        case ast.Constant(str(code)):
            return [code]
        case ast.Attribute(attr="code"):
            return []
        case ast.IfExp(_, first, second):
            options = [first, second]
        case ast.Dict(_, values):
            options = values
        case ast.Call(ast.Attribute(table, "get"), [_, default]):
            options = [table, default]
        case ast.Name(name) if (options := _bound(name, scope)) or _passed_in(name, scope):
            pass
        case _:
            raise ValueError(f"Cannot read the code `{ast.unparse(node)}`, on line {node.lineno}.")
    return [code for option in options for code in _values(option, scope)]


def _passed_in(name: str, scope: ast.AST) -> bool:
    return name == "code" and any(isinstance(n, ast.arg) and n.arg == name for n in ast.walk(scope))


def _bound(name: str, scope: ast.AST) -> list[ast.expr]:
    """What is assigned to the name, or is its default."""
    return [
        value
        for target, value in _bindings(scope)
        if value and name in (getattr(target, "id", None), getattr(target, "arg", None))
    ]


@lru_cache
def _bindings(scope: ast.AST) -> list[tuple[ast.AST, ast.expr | None]]:
    pairs: list[tuple[ast.AST, ast.expr | None]] = []
    for node in ast.walk(scope):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs += zip(targets, values, strict=False)
            case ast.Assign([target], value):
                pairs.append((target, value))
            case ast.arguments():
                pairs += zip(reversed(node.args), reversed(node.defaults), strict=False)
                pairs += zip(node.kwonlyargs, node.kw_defaults, strict=True)
    return pairs
