"""Starts the bridge's side in the workspace's cell, as `warrant_serve.py PACKAGE...`."""

import os
import sys
import tempfile
from importlib.machinery import PathFinder
from pathlib import Path

if __name__ == "__main__":
    os.environ["WARRANT_SCRATCH"] = tempfile.mkdtemp(dir="/tmp")

import warrant_python as shared  # noqa: E402
from warrant_bridge import workspace_side  # noqa: E402


def is_workspaces_own(path: str) -> bool:
    """Among its files, or installed from them by setup."""
    site = next((at for at in Path(path).parents if at.name.endswith("-packages")), None)
    if site is None:
        return shared.is_within(path, shared.WORKSPACE)
    origins = site.glob("*.dist-info/direct_url.json")
    return any(shared.WORKSPACE.as_uri() in origin.read_text() for origin in origins)


def shut_out_installed_copy(package: str) -> None:
    """Tests would otherwise pass for code that was deleted or moved."""
    spec = PathFinder.find_spec(package)
    if spec and spec.origin and not is_workspaces_own(spec.origin):
        sys.modules[package] = None  # type: ignore[assignment]


if __name__ == "__main__":
    shared.put_workspace_first(set())
    for name in sys.argv[1:]:
        shut_out_installed_copy(name)
    workspace_side.main()
