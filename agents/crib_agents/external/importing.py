"""Finding the object that `package.module:name` or `folder/file.py:name` names, with any `:ARGUMENT`."""

import functools
import importlib
import importlib.machinery
import importlib.util
import re
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from crib_env.errors import BadInput
from crib_env.formats.files import nearest, user_path

PYTHON_SPEC = re.compile(
    r"(?P<module>\w[\w.-]*|.+?\.py)\s*:\s*(?P<name>[^\W\d][\w.]*)(?:\s*:(?P<argument>.*))?"
)

_OURS = Path(__file__).parents[1]
_folders: set[Path] = set()  # where the agents so far were looked for


def import_named(spec: str) -> Any:
    """The object that a `PYTHON_SPEC` names. If the spec has an argument, what the object makes of it."""
    parts = PYTHON_SPEC.fullmatch(spec)
    assert parts
    found = _attribute(_import(parts["module"], spec), parts["module"], parts["name"])
    if parts["argument"] is None:
        return found
    if not (argument := parts["argument"].strip()):
        raise BadInput(f"{spec!r:.200} ends in a colon: give an argument after it, or leave it out")
    try:
        return found(argument)
    except (Exception, SystemExit) as error:
        raise BadInput(f"calling {parts['name']}({argument!r:.200}) raised {described(error)}") from error


def _import(module_name: str, spec: str) -> ModuleType:
    """The current folder is searched too; for a file, its own."""
    file = None
    folder = Path.cwd()
    if module_name.endswith(".py"):
        if not user_path(module_name).is_file():
            raise BadInput(f"there is no file {module_name!r}")
        file = user_path(module_name).resolve()
        folder = file.parent
    _refuse_namesakes(folder, file, spec)
    _folders.add(folder)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        return _import_file(file) if file else importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise BadInput(f"there is no module {error.name!r}, installed or in {folder}") from None
        raise BadInput(f"importing {module_name!r} raised {described(error)}") from error


def _attribute(module: ModuleType, module_name: str, name: str) -> Any:
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [known for known in vars(module) if not known.startswith("_")][:20]
        hint = f": {nearest(name, public)}" if public else ""
        raise BadInput(f"module {module_name!r} has nothing called {name!r}{hint}") from None


def described(error: BaseException) -> str:
    """The error on one line, with the deepest place in the user's own code."""
    text = " ".join(f"{type(error).__name__}: {error}".split())[:200].removesuffix(":")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if _OURS not in Path(frame.filename).parents
    ]
    own = [frame for frame in frames if not frame.filename.startswith(("<", sys.prefix, sys.base_prefix))]
    return f"{text} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else text


def _import_file(file: Path) -> ModuleType:
    """Under its own name, unless that is another module's, as with old/agent.py and new/agent.py."""
    name = file.stem
    if name not in sys.modules and name.isidentifier():
        spec = importlib.util.find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve() == file:
            return importlib.import_module(name)
    if _file_of(sys.modules.get(name)) != file:
        name = f"_agent_{zlib.crc32(bytes(file)):08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _refuse_namesakes(folder: Path, file: Path | None, spec: str) -> None:
    """Python keeps one module of a name, so this agent would silently run an earlier agent's code."""
    earlier = _folders - {folder}
    for name, module in list(sys.modules.items()) if earlier else ():
        if "." in name or (file and name == file.stem):
            continue
        ours = _file_in(folder, name)
        theirs = _file_of(module)
        if ours and theirs and any(_file_in(other, name) == theirs for other in earlier):
            raise BadInput(
                f"{ours} has the same name as {theirs}, which another agent has imported. "
                f"Give this agent a process of its own: 'cmd:crib bot {spec}'"
            )


def _file_in(folder: Path, name: str) -> Path | None:
    spec = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _file_of(module: ModuleType | None) -> Path | None:
    path = getattr(module, "__file__", None)
    return Path(path).resolve() if isinstance(path, str) else None
