"""Starts the bridge's side in the workspace's cell, with the workspace first on Python's path."""

import os
import tempfile

if __name__ == "__main__":
    os.environ["WARRANT_SCRATCH"] = tempfile.mkdtemp(dir="/tmp")

import warrant_python  # noqa: E402
from warrant_bridge import workspace_side  # noqa: E402

if __name__ == "__main__":
    warrant_python.put_workspace_first(set())
    workspace_side.main()
