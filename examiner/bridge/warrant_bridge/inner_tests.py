"""Tests that live inside the library's package, as in mylib/tests/, are loaded on this side."""

from __future__ import annotations

import os
from pathlib import Path

TESTS_FOLDERS = {"test", "tests", "testing", "e2e", "testdata", "fixtures", "golden"}
MARK = b"# A runner names a test's module by the files like this one above it. It never runs.\n"


class InnerTests:
    def __init__(self, top: str, packages: list[str]) -> None:
        self.packages = packages
        self.folders: dict[str, list[str]] = {}  # of the library's packages, by their names
        self.modules: set[str] = set()  # the tests' modules and packages directly in those
        for folder, below, _ in os.walk(top):
            for name in set(below) & set(packages):
                self.add_package(Path(folder, name), name)
            below[:] = [name for name in below if self.may_hold_package(Path(folder, name))]

    def may_hold_package(self, folder: Path) -> bool:
        is_installed = folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()
        is_other = folder.name in TESTS_FOLDERS or folder.name.startswith(".")
        return not is_installed and not is_other and folder.name not in self.packages

    def add_package(self, folder: Path, name: str) -> None:
        mark = folder / "__init__.py"
        if not mark.exists():
            mark.write_bytes(MARK)
        # Then the library's own source was pinned, and must not stand in for it.
        if mark.read_bytes() != MARK:
            return
        self.folders.setdefault(name, []).append(str(folder))
        for path in folder.iterdir():
            if path.suffix == ".py" and path.stem != "__init__":
                self.modules.add(f"{name}.{path.stem}")
            elif not path.is_dir() or path.is_symlink() or not any(path.rglob("*.py")):
                continue
            elif path.name in TESTS_FOLDERS:
                self.modules.add(f"{name}.{path.name}")
            else:
                self.add_package(path, f"{name}.{path.name}")

    def has(self, name: str) -> bool:
        return any(name == own or name.startswith(f"{own}.") for own in self.modules)
