"""A control side, a workspace and a home in a temporary folder, driven through the real binary."""

import copy
import functools
import json
import os
import subprocess
import textwrap
from pathlib import Path

import jsonschema
import pytest

TOP = Path(__file__).resolve().parents[2]
WARRANT = TOP / "build" / "warrant"
TOOLS = TOP / "build" / "tools"
SCHEMAS = TOP / "docs" / "schemas"
FAMILIES = ("incident", "key", "records", "contract", "hook", "bond")


def has_extra(name):
    return (TOP / "build" / "libexec" / "warrant" / name).exists()


def needs_extra(*names):
    """Marks a test of the core that also uses these extras."""
    missing = [name for name in names if not has_extra(name)]
    return pytest.mark.skipif(bool(missing), reason=f"this build lacks {', '.join(missing)}")


def skip_without_extra(name):
    """As needs_extra, for a helper or a fixture."""
    if not has_extra(name):
        pytest.skip(f"this build lacks {name}")


def write(path, content, executable=False):
    """Writes dedented text, or bytes as they are. A script is made executable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        content = textwrap.dedent(content).lstrip("\n").encode()
    path.write_bytes(content)
    path.chmod(0o755 if executable or content.startswith(b"#!") else 0o644)
    return path


def check(name, run, covers="G1", **more):
    """A check, as it stands in a manifest."""
    if isinstance(run, str):
        run = textwrap.dedent(run)
    return {"id": name, "covers": covers, "statement": f"The statement of {name}.",
            "strength": "tested", "run": run, **more}


def _closed(schema, file):
    """The schema with each $ref written out, and with no room for fields it does not describe."""
    if isinstance(schema, list):
        return [_closed(item, file) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        other, _, pointer = schema["$ref"].partition("#/$defs/")
        file = other or file
        whole = json.loads((SCHEMAS / file).read_text())
        return _closed(whole["$defs"][pointer] if pointer else whole, file)
    closed = {key: _closed(value, file) for key, value in schema.items()}
    if "properties" in schema and "type" in schema:
        closed["additionalProperties"] = False
    return closed


@functools.cache
def validator(name):
    """Holds a command's output to its schema, which must describe every field."""
    file = f"{name}.json"
    return jsonschema.Draft202012Validator(_closed(json.loads((SCHEMAS / file).read_text()), file))


class Site:
    """Starts with the promises G1 to G3, the gate merge, no checks and an empty workspace.
    So its checks have `passes_on_empty`, unless a test turns that off."""

    def __init__(self, top):
        self.top = top
        self.control = top / "control"
        self.workspace = top / "shop"
        self.home = top / "home"
        self.ledger = self.control / "ledger" / "ledger.jsonl"
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(top / "user"),
                    "WARRANT_HOME": str(self.home), "TMPDIR": str(top / "tmp")}
        self.check_defaults = {"passes_on_empty": True}
        for folder in (self.workspace, top / "user", top / "tmp"):
            folder.mkdir()
        write(self.control / "intent.md", """
            ## Goals
            - G1: The first promise.
            - G2: The second promise.
            - G3: The third promise.
            """)
        self.policy()

    def policy(self, **keys):
        """Writes warrant.yaml (JSON is YAML too)."""
        policy = {"version": 1, "project": {"workspace": "../shop"}, "gates": {"merge": {}}, **keys}
        write(self.control / "warrant.yaml", json.dumps(policy, indent=1))

    def visible(self, *checks, **defaults):
        self._manifest("public", checks, defaults)

    def hidden(self, *checks, **defaults):
        self._manifest("holdout", checks, {"isolation": "split", **defaults})

    def _manifest(self, folder, checks, defaults):
        defaults = self.check_defaults | defaults
        write(self.control / "checks" / folder / "checks.yaml",
              json.dumps({"defaults": defaults, "checks": checks}, indent=1))

    def start(self, *arguments, **options):
        """Starts warrant in the control folder, without waiting for it."""
        options = {"cwd": self.control, "env": self.env, "stdin": subprocess.DEVNULL,
                   "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([WARRANT, *map(os.fspath, arguments)], **options)

    def run(self, *arguments, status=0, **options):
        """Runs warrant and insists on its exit status, unless that is None."""
        with self.start(*arguments, **options) as process:
            try:
                streams = process.communicate(timeout=300)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        out, err = ((stream or b"").decode() for stream in streams)
        assert "Sanitizer" not in err and "runtime error:" not in err, err
        assert status in (None, process.returncode), f"status {process.returncode}\n{out}{err}"
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **options):
        """Runs a command with --json, and holds what it prints to the command's schema."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        value = json.loads(self.run(*arguments[:end], "--json", *arguments[end:], **options).stdout)
        is_family = arguments[0] in FAMILIES or arguments[:2] == ("outcome", "verify")
        name = "-".join(arguments[:2]) if is_family else arguments[0]
        for flag in ("--verify", "--accept", "--bundle"):
            name += flag[1:] if flag in arguments else ""
        validator(name).validate(value)
        return value

    def refusal(self, *arguments, **options):
        """The message of a command that ends with status 2, prints no result and records none."""
        before = self.ledger.exists() and self.ledger.read_bytes()
        done = self.run(*arguments, status=2, **options)
        assert done.stdout == "" and done.stderr.startswith("warrant: "), done
        assert (self.ledger.exists() and self.ledger.read_bytes()) == before
        return done.stderr

    def results(self, *arguments, **options):
        """Runs verify, and gives each check's result by its ID."""
        return {row["check"]: row for row in self.json("verify", *arguments, **options)["results"]}

    def reasons(self, *arguments):
        """The codes with which a gate denies."""
        return [reason["code"] for reason in self.json("gate", *arguments, status=1)["reasons"]]

    def entries(self):
        lines = self.ledger.read_bytes().splitlines() if self.ledger.exists() else []
        return [json.loads(line) for line in lines]

    def earn(self, *arguments):
        """Approves, verifies and passes the gate merge. Gives the warrant's entry."""
        self.run("approve")
        self.run("verify", *arguments)
        return self.json("gate", "merge", *arguments)["entry"]

    def elsewhere(self, name, **variables):
        """The same project on another machine, which has a home of its own."""
        other = copy.copy(self)
        other.home = self.top / name
        other.env = {**self.env, "WARRANT_HOME": str(other.home), **variables}
        return other

    def public_key(self, name):
        """A file with the public half of one of this machine's keys."""
        return write(self.top / f"{self.home.name}-{name}.pem",
                     self.run("key", "export", name).stdout)
