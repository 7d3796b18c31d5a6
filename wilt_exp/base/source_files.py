"""The source of the user's code, found without running it."""

import ast
import dis
import hashlib
import importlib.util
import inspect
import re
import site
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)


@dataclass(frozen=True)
class SourceFile:
    module: str
    text: str
    path: Path | None = None
    """None for what a notebook or the running script defines."""

    @property
    def is_installed(self) -> bool:
        return self.path is not None and any(map(self.path.is_relative_to, _LIBRARY_FOLDERS))

    @property
    def relative_name(self) -> str:
        package = "/__init__" if self.path and self.path.name == "__init__.py" else ""
        return f"{self.module.replace('.', '/')}{package}.py"

    @cached_property
    def digest(self) -> str:
        """Comments and layout do not count."""
        return hashlib.sha256(ast.unparse(ast.parse(self.text)).encode()).hexdigest()[:16]


def read_module(module: str) -> SourceFile | None:
    path = _find_file(module)
    if path is None:
        return None
    return SourceFile(module, importlib.util.decode_source(path.read_bytes()), path)


def with_own_imports(first: SourceFile) -> list[SourceFile]:
    """A module, and all that it imports from outside the installed libraries."""
    found, tried = [first], {first.module}
    for file in found:
        for module in () if file.is_installed else _imported_names(file):
            if module not in tried and module.partition(".")[0] != "wilt_exp":
                tried.add(module)
                if (imported := read_module(module)) and not imported.is_installed:
                    found.append(imported)
    return found


def definition(module: ModuleType, name: str) -> list[SourceFile]:
    """A class or function of a notebook or script, with all of the user's that it uses.

    The rest of a script, such as its call of `run`, may change without changing the model.
    """
    texts: list[str] = []
    imported: list[SourceFile] = []
    names = [name] if name in vars(module) else []
    for current in names:
        value = vars(module)[current]
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if home != module.__name__:
            imported += _own_files(home or "")
        if home == module.__name__ and isinstance(value, type | FunctionType):
            own, used = _defining_texts(current, value)
            texts += own
            names += [n for n in dict.fromkeys(used) if n in vars(module) and n not in names]
        elif not inspect.ismodule(value):
            texts.append(f"{current} = {_literal(value)}")
    defined = SourceFile(f"{module.__name__}.{name}", "\n\n".join(texts) + "\n")
    return [defined, *dict.fromkeys(imported)]


def _defining_texts(name: str, value: type | FunctionType) -> tuple[list[str], list[str]]:
    """Its parts as text, and the global names that they use."""
    texts, used = [], []
    members: dict[str, Any] = {name: value}
    if isinstance(value, type):
        members, used = dict(vars(value)), [base.__name__ for base in value.__bases__]
        texts.append(f"class {name}({', '.join(used)}): ...")
    for key, member in members.items():
        function = member.fget if isinstance(member, property) else member
        if isinstance(function := getattr(function, "__wrapped__", function), FunctionType):
            texts.append(_function_text(function))
            used += _global_names(function.__code__)
        elif not key.startswith("__"):
            texts.append(f"{name}.{key} = {_literal(member)}")
    return texts, used


def _own_files(module: str) -> list[SourceFile]:
    file = None if module.partition(".")[0] == "wilt_exp" else read_module(module)
    return with_own_imports(file) if file and not file.is_installed else []


def _find_file(module: str) -> Path | None:
    """`importlib.util.find_spec` would import the parents, and prefer what is loaded already."""
    top, *parts = module.split(".")
    spec = PathFinder.find_spec(top)
    for part in parts:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _imported_names(file: SourceFile) -> Iterator[str]:
    package = file.relative_name.rpartition("/")[0].replace("/", ".")
    for node in ast.walk(ast.parse(file.text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)
        else:
            yield instruction


def _global_names(code: CodeType) -> list[str]:
    return [step.argval for step in _instructions(code) if step.opname == "LOAD_GLOBAL"]


def _function_text(function: FunctionType) -> str:
    """Its source; or its instructions, where it was typed at a prompt that keeps none."""
    try:
        source = inspect.getsource(function)
        block = ast.parse(f"if True:\n{source}" if source[0].isspace() else source).body[0]
        return ast.unparse(block.body[0] if isinstance(block, ast.If) else block)
    except (OSError, SyntaxError):
        steps = [f"{step.opname} {step.argrepr}" for step in _instructions(function.__code__)]
        return f"{function.__name__} = {steps!r}, {_literal(function.__defaults__)}"


def _literal(value: object) -> str:
    """Its repr, quoted if that is no literal, and without addresses, which differ between runs."""
    try:
        return repr(ast.literal_eval(repr(value)))
    except (ValueError, SyntaxError):
        return repr(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)))
