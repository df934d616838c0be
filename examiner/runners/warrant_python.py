"""What the drivers of pytest and unittest share in a cell. It must run on Python 3.8."""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any, Iterator

TOOLS = Path(__file__).parent
START = Path.cwd()
WORKSPACE = Path(os.environ["WARRANT_WORKSPACE"]).resolve()
SCRATCH = Path(os.environ["WARRANT_SCRATCH"])
OUTCOMES = ["passed", "skipped", "failed", "unbuilt"]
MANIFESTS = ["pyproject.toml", "setup.cfg", "setup.py"]
NOT_SOURCES = {"build", "doc", "docs", "example", "examples", "test", "testing", "tests"}
# One test for each, since any of them may have been turned off alone.
FALSE_CLAIMS = [
    "assert len([]) == 1",
    "self.assertEqual(len([]), 1)",
    "self.assertEqual([0], [1])",
    "self.assertTrue([])",
    "self.assertIn(1, [])",
    "self.assertAlmostEqual(0, 1)",
    "self.assertRaises(KeyError, list)",
]


def tool_lines(name: str) -> list[str] | None:
    path = TOOLS / name
    if not path.exists():
        return None
    return os.fsdecode(path.read_bytes()).splitlines()


def tripwire_name() -> str:
    return (TOOLS / "name").read_text()


def tripwire_class() -> str:
    source = f"import unittest\n\n\nclass Test{os.urandom(4).hex()}(unittest.TestCase):"
    for number, claim in enumerate(FALSE_CLAIMS):
        source += f"\n    def test_{tripwire_name()}_{number}(self):\n        {claim}\n"
    return source


def dropped_tests() -> set[str]:
    """The tests that count only for other promises. The list has them as patterns."""
    return {re.sub(r"\\(.)", r"\1", line) for line in tool_lines("dropped") or []}


def is_within(path: str | Path, folder: Path) -> bool:
    real = Path(path).resolve()
    return real == folder or folder in real.parents


def is_installed(distribution: importlib.metadata.Distribution) -> bool:
    """Rather than among the workspace's own files. Setup may have put the environment there."""
    place = str(distribution.locate_file(""))
    return not is_within(place, WORKSPACE) or is_within(place, Path(sys.prefix).resolve())


def named_sources(project: Path) -> set[str]:
    """The folders in which the project's manifests say that its packages are."""
    key = r"^\s*=|\b(?:where|package[-_]dir|from|sources?|python-source|module-root)\b"
    names = set()
    for manifest in MANIFESTS:
        if not (project / manifest).is_file():
            continue
        for line in (project / manifest).read_text(errors="replace").splitlines():
            if re.search(key, line) and "import " not in line:
                names.update(re.findall(r"\w[\w./-]*", line))
    return names - NOT_SOURCES


def sources_of(project: Path) -> list[Path]:
    folders = [project / name for name in sorted(named_sources(project) | {"src", "lib"})]
    holders = [folder for folder in folders if os.path.isdir(folder)]
    return [project] + [folder for folder in holders if not is_only_a_package(folder)]


def is_only_a_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists() and folder.name != "src"


def source_folders() -> list[str]:
    """Those of this project, and of the projects up to two folders below it."""
    projects = [START]
    for pattern in ["*/pyproject.toml", "*/setup.py", "*/*/pyproject.toml", "*/*/setup.py"]:
        for manifest in sorted(START.glob(pattern)):
            parts = manifest.parent.relative_to(START).parts
            is_aside = any(part in NOT_SOURCES or part.startswith(".") for part in parts)
            if not is_aside and not is_only_a_package(manifest.parent):
                projects.append(manifest.parent)
    return [str(folder) for project in projects for folder in sources_of(project)]


def given_path() -> list[str]:
    entries = os.environ.get("WARRANT_PYTHONPATH", "").split(os.pathsep)
    return [os.path.abspath(entry) for entry in entries if entry]


def open_path_for_runner() -> None:
    """The runner may be on the check's PYTHONPATH, but the workspace must not replace it."""
    sys.path[1:1] = [entry for entry in given_path() if not is_within(entry, WORKSPACE)]
    sys.path.extend(entry for entry in given_path() if is_within(entry, WORKSPACE))


def forget_installed_copies(folders: list[str], runner: set[str]) -> None:
    """The runner may have imported an installed copy of the very package that is to be tested."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in runner or "-packages" not in (getattr(module, "__file__", None) or ""):
            continue
        places = [Path(folder, top) for folder in folders]
        if any((at / "__init__.py").exists() or at.with_suffix(".py").exists() for at in places):
            del sys.modules[name]


def declared(key: str) -> str | None:
    """The project's name or version, if a manifest gives it as plain text."""
    in_section = rf"^\[(?:project|tool\.poetry|metadata)\]\s(?:(?!^\[).)*?^{key}\s*=\s*[\"']?"
    in_call = rf"\bsetup\(.*?\b{key}\s*=\s*[\"']"
    for manifest in MANIFESTS:
        if not (START / manifest).is_file():
            continue
        start = in_call if manifest == "setup.py" else in_section
        text = (START / manifest).read_text(encoding="utf-8-sig", errors="replace")
        found = re.search(start + r"(\w[\w.+-]*)[\"'\s]", text, re.MULTILINE | re.DOTALL)
        if found:
            return found[1]
    return None


class InstalledCopy:
    """Keeps its modules from being imported, or tests would pass for code that was deleted."""

    def __init__(self, distribution: importlib.metadata.Distribution) -> None:
        self.names = set((distribution.read_text("top_level.txt") or "").split())
        self.names.update(Path(file.parts[0]).stem for file in distribution.files or [])
        self.place = Path(str(distribution.locate_file(""))).resolve()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        spec = importlib.machinery.PathFinder.find_spec(name) if name in self.names else None
        if spec and spec.origin and is_within(spec.origin, self.place):
            raise ModuleNotFoundError(f"No module named {name!r} in the workspace", name=name)


def settle_own_distribution() -> list[str]:
    """Many projects ask for their own version, so one that is not installed gets a record here."""
    name = declared("name")
    if not name:
        return []
    for distribution in importlib.metadata.distributions(name=name):
        is_from_setup = WORKSPACE.as_uri() in (distribution.read_text("direct_url.json") or "")
        if not is_from_setup and is_installed(distribution):
            sys.meta_path.insert(0, InstalledCopy(distribution))
        return []
    version = declared("version") or "0"
    record = SCRATCH / "installed" / f"{re.sub('[-.]', '_', name)}-{version}.dist-info"
    record.mkdir(parents=True, exist_ok=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    return [str(record.parent)]


def would_hide_library(folder: str) -> bool:
    """As a src/ with a types.py would, whose project imports it as src.types."""
    names = getattr(sys, "stdlib_module_names", ())
    return any(path.stem in names for path in Path(folder).glob("*.py"))


def put_workspace_first(runner: set[str]) -> None:
    """Before all that is installed: for this process, and for those that the tests start."""
    record = settle_own_distribution()
    own = source_folders()
    late = [folder for folder in own[1:] if would_hide_library(folder)]
    first = [folder for folder in dict.fromkeys(own + given_path()) if folder not in late]
    rest = [entry for entry in sys.path[1:] if entry not in first]
    library = [entry for entry in rest if "-packages" not in entry]
    installed = [entry for entry in rest if entry not in library]
    sys.path[1:] = first + library + late + installed + record
    os.environ["PYTHONPATH"] = os.pathsep.join(first + record)
    forget_installed_copies(own, runner)


def imported_names(source: ast.AST) -> Iterator[str]:
    for node in ast.walk(source):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            yield node.module.partition(".")[0]


def is_importable(name: str, folder: Path) -> bool:
    if name in sys.modules or name in (tool_lines("imports") or []):
        return True
    if (folder / name).is_dir() or (folder / f"{name}.py").exists():
        return True
    try:
        return importlib.util.find_spec(name) is not None
    except ImportError:
        return False


def name_missing_modules() -> None:
    """Python stops at the first of them, or sooner, and `warrant promise` must know them all."""
    for path in (START / file for file in tool_lines("brought") or [] if file.endswith(".py")):
        try:
            names = set(imported_names(ast.parse(path.read_bytes())))
        except (OSError, SyntaxError, ValueError):
            continue
        for name in sorted(name for name in names if not is_importable(name, path.parent)):
            print(f"warrant: the tests may also need a module that was not found: {name}")


def running_code() -> str | None:
    """The innermost file of the workspace that is running, unless it belongs to the tests."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        if not os.path.isfile(file) or not is_within(file, WORKSPACE) or "-packages/" in file:
            continue
        path = os.path.relpath(file, START)
        is_of_tests = re.search(r"(\b|_)(conf)?test", path) or path in (tool_lines("brought") or [])
        return None if is_of_tests else path
    return None


class Report:
    """Written at the end, so that a process which exits early leaves none."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.cases: dict[str, tuple[str, str]] = {}
        self.has_other_fault = False
        self.skipping_code: set[str] = set()

    def watch_skips(self, kind: type[BaseException]) -> None:
        """A brought test may have leave to skip itself. The code under test has none to skip it."""
        start = kind.__init__

        def note(exception: BaseException, *arguments: Any, **options: Any) -> None:
            path = running_code()
            if path:
                self.skipping_code.add(path)
            start(exception, *arguments, **options)

        setattr(kind, "__init__", note)

    def add(self, name: str, outcome: str, message: str = "") -> None:
        """Of several outcomes of one test, the worst holds."""
        earlier = self.cases.get(name)
        if not earlier or OUTCOMES.index(outcome) > OUTCOMES.index(earlier[0]):
            self.cases[name] = (outcome, message[-8000:])

    def write(self) -> None:
        skipped = [name for name, (outcome, _) in self.cases.items() if outcome == "skipped"]
        if skipped:
            told = "".join(f"{name} was skipped\n" for name in skipped)
            for path in sorted(self.skipping_code):
                self.add(path, "failed", f"{told}the code under test may not skip a test")
        lines: list[dict[str, object]] = [
            {"name": plain(name), "outcome": outcome, "message": plain(message)}
            for name, (outcome, message) in self.cases.items()
        ]
        if self.has_other_fault:
            lines.append({"fault": True})
        lines.append({"end": True})
        Path(self.path).write_text("".join(json.dumps(line) + "\n" for line in lines))


def plain(text: str) -> str:
    """Fit for JSON, and the same wherever the workspace is."""
    text = text.replace(f"{WORKSPACE}/", "").replace("\0", "?")
    return text.encode(errors="replace").decode()[:100000]
