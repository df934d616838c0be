"""The Action's steps, the example workflows and the GitLab job, against a forge on loopback."""

import base64
import copy
import http.server
import json
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path

import pytest
import yaml

from harness import TOP, WARRANT, check, needs_extra, write
from team import bare, branch, ci_key, found
from test_commits import git
from test_submodules import add_submodule, needs_lfs, save

SUM = 'echo canary; test $(($(warrant-run cat a) + $(warrant-run cat b))) -lt 3'
TOKENS = {"shop": "token-for-code", "control": "token-for-ledger"}
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


def load(path):
    """The last document of a file: GitLab's has its inputs in one before."""
    return list(yaml.safe_load_all((TOP / path).read_text()))[-1]


class Forge(http.server.BaseHTTPRequestHandler):
    """Git over HTTP, and what the job uses of GitHub's and GitLab's APIs."""

    def log_message(self, *_):
        pass

    def answer(self, code, body=b"{}", headers=()):
        self.send_response(code)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        site = self.server.site
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        if path.startswith("/download/"):
            return self.serve_lfs_file(site, path)
        if token != TOKENS["control" if path.startswith("/acme/control.git/") else "shop"]:
            return self.answer(403)
        if path.endswith("/info/lfs/objects/batch"):
            return self.serve_lfs_links(site, path, json.loads(body))
        if path.startswith("/acme/"):
            return self.serve_git(site, path, query, body)
        site.calls += 1
        if site.limits:
            return self.answer(*site.limits.pop(0))
        route = re.fullmatch("/api/(repos/acme/shop|projects/acme%2Fshop)/(.*)", path)
        commit = re.search("[0-9a-f]{40}|$", path)[0]
        if self.command == "POST":
            return self.take_status(site, commit, json.loads(body), "projects" in route[1])
        asked = dict(urllib.parse.parse_qsl(query))
        statuses = [each for each in site.statuses if each["commit"] == commit]
        rows = {"pulls": site.requests, f"commits/{commit}/statuses": statuses[::-1],
                "merge_requests": site.requests,
                f"repository/commits/{commit}/statuses": statuses}[route[2]]
        size, page = int(asked["per_page"]), int(asked["page"])
        self.answer(200, json.dumps(rows[size * (page - 1):size * page]).encode())

    do_POST = do_GET

    def serve_git(self, site, path, query, body):
        variables = {"GIT_PROJECT_ROOT": str(site.top), "GIT_HTTP_EXPORT_ALL": "1",
                     "REMOTE_USER": "job", "REQUEST_METHOD": self.command, "PATH_INFO": path,
                     "QUERY_STRING": query, "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                     "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                     "GIT_PROTOCOL": self.headers.get("Git-Protocol", "")}
        out = subprocess.run(["git", "http-backend"], input=body, env=site.env | variables,
                             capture_output=True).stdout
        head, _, content = out.partition(b"\r\n\r\n")
        self.answer(200, content, [line.split(": ") for line in head.decode().split("\r\n")])

    def serve_lfs_links(self, site, path, request):
        store = path.removesuffix("/info/lfs/objects/batch")
        for each in request["objects"]:
            each["actions"] = {"download": {"href": f"{site.url}/download{store}/{each['oid']}",
                                            "header": {"Authorization": "Bearer download"}}}
        self.answer(200, json.dumps({"objects": request["objects"]}).encode(),
                    [("Content-Type", "application/vnd.git-lfs+json")])

    def serve_lfs_file(self, site, path):
        store, _, name = path.removeprefix("/download/").rpartition("/")
        if self.headers.get_all("Authorization") != ["Bearer download"]:
            return self.answer(400)
        file = site.top / store / "lfs/objects" / name[:2] / name[2:4] / name
        self.answer(200, file.read_bytes())

    def take_status(self, site, commit, status, is_gitlab):
        state = status["state"]
        known = ["pending", "success", *(["failed"] if is_gitlab else ["failure", "error"])]
        if state in site.refusals:
            return self.answer(site.refusals.pop(state), headers=[("Location", self.path)])
        if (state not in known or len(status["description"]) > 140
                or is_gitlab and states(site, commit)[-1:] == [state] == ["pending"]):
            return self.answer(400)
        site.statuses.append({**status, "status": state, "commit": commit,
                              "id": len(site.statuses)})
        self.answer(201)


@pytest.fixture
def site(site):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forge)
    server.site = site
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    try:
        site.url = f"http://127.0.0.1:{server.server_port}"
        site.requests, site.statuses, site.refusals = [], [], {}
        site.limits, site.calls = [], 0
        site.code = bare(site, "acme/shop.git")
        bare(site, "acme/control.git")
        found(site, a="0\n", b="0\n")
        git(site, "push", "-q", site.code, "main")
        # Past the server, which is quicker.
        git(site, "config", "--global", f"url.{site.top}/.insteadOf", f"{site.url}/")
        site.project = {"workspace": "../shop", "remote": f"{site.url}/acme/control.git"}
        site.policy(project=site.project)
        site.visible(check("V1", "! warrant-run grep -s . noise", isolation="split"))
        site.hidden(check("canary-check", SUM, covers="G2"))
        site.run("approve")
        site.secrets = {"WARRANT_MACHINE_KEY": ci_key(site).read_text().strip(),
                        "WARRANT_BUNDLE_SECRET": "sealing-wax-" * 3}
        site.trust = site.public_key("principal").read_text()
        site.tools = site.top / "tools"
        for name in ("sudo", "apt-get", "make"):
            write(site.tools / name, f'#!/bin/sh\necho "{name} $*" >>{site.top}/calls\n')
        (site.tools / "warrant").symlink_to(WARRANT)
        yield site
    finally:
        server.shutdown()
        server.server_close()


def propose(site, number, into="main", labels=(), **files):
    """Opens a request, in the words of both forges. Gives its commit."""
    commit = branch(site, f"work{number}", **files)
    git(site, "push", "-qf", site.code, f"HEAD:refs/pull/{number}/head")
    site.requests[:] = [each for each in site.requests if each["number"] != number]
    site.requests.append({
        "number": number, "head": {"sha": commit}, "base": {"ref": into}, "user": {"id": 9},
        "labels": [{"name": label} for label in labels], "iid": number, "sha": commit,
        "target_branch": into, "author": {"id": 9}, "source_project_id": 1, "target_project_id": 1})
    return commit


def advance(site, **files):
    commit = branch(site, "main", **files)
    git(site, "push", "-q", site.code, "main")
    return commit


def states(site, commit):
    return [each["state"] for each in site.statuses if each["commit"] == commit]


def told(site):
    return site.statuses[-1]["description"]


def recorded(site, kind):
    site.run("sync")
    return [each["data"] for each in site.entries() if each["type"] == kind]


class Runner:
    """A machine with a checkout of the control repository, and nothing else."""

    def __init__(self, site, action=TOP, needs_tokens=False):
        self.site, self.action, self.log, self.status = site, action, "", 0
        top = Path(tempfile.mkdtemp(dir=site.top))
        self.checkout, self.temp, self.files = top / "work/control", top / "temp", top
        shutil.copytree(site.control, self.checkout, ignore=shutil.ignore_patterns("ledger"))
        self.temp.mkdir()
        if not needs_tokens:
            shutil.copy(site.top / "user/.gitconfig", top)
        self.env = {"PATH": f"{site.tools}:/usr/bin:/bin", "HOME": str(top),
                    "TMPDIR": str(self.temp)}
        self.context = {
            "github.token": TOKENS["control"], "github.server_url": site.url,
            "github.api_url": f"{site.url}/api", "github.run_attempt": "1",
            "runner.temp": str(self.temp), "steps.app.outputs.token": TOKENS["shop"],
            "env.OWNER": "acme", "env.CODE": "shop", "env.TARGET": "main", "inputs.request": "",
            "vars.WARRANT_TRUST": site.trust,
            **{f"secrets.{name}": value for name, value in site.secrets.items()}}

    def while_running(self, process):
        """For a test that steps in."""

    def shell(self, script, variables):
        """Runs a step, and sees that it leaks nothing and leaves no key."""
        with subprocess.Popen([*BASH, script], cwd=self.checkout, env=self.env | variables,
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as step:
            if "WARRANT_CI_MODE" in variables:
                self.while_running(step)
            self.log += step.communicate(timeout=120)[0]
        self.status = step.returncode
        key = self.site.secrets["WARRANT_MACHINE_KEY"].split("\n")[1]
        shown = self.log + json.dumps(self.site.statuses)
        for secret in ("canary", "Traceback", "Sanitizer", "sealing-wax", "token-for", key):
            assert secret not in shown
        assert not re.search(r"^\s*::|##\[", self.log, re.MULTILINE)
        assert not list(self.temp.glob("warrant-ci.*"))

    def use(self, given):
        """Runs the steps of action.yml, up to the first that fails. Gives its outputs."""
        action = load("action.yml")
        assert set(given) <= set(action["inputs"])
        context = {f"inputs.{name}": given.get(name, fill(about.get("default", ""), self.context))
                   for name, about in action["inputs"].items()}
        outputs, paths = write(self.files / "outputs", ""), write(self.files / "paths", "")
        for step in action["runs"]["steps"]:
            assert "${{" not in step["run"]
            if self.status == 0 and holds(step.get("if"), context):
                self.shell(step["run"], {
                    "PATH": ":".join([*paths.read_text().splitlines(), self.env["PATH"]]),
                    "GITHUB_ACTION_PATH": str(self.action), "GITHUB_OUTPUT": str(outputs),
                    "GITHUB_PATH": str(paths), "RUNNER_TEMP": str(self.temp),
                    **{name: fill(value, context) for name, value in step.get("env", {}).items()}})
        written = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        return {name: fill(about["value"], {f"steps.warrant.outputs.{name}": written.get(name, "")})
                for name, about in action["outputs"].items()}

    def job(self, job, **changes):
        """Runs a workflow's job, with a folder for the artifacts."""
        artifacts, outputs = self.site.top / "artifacts", {}
        artifacts.mkdir(exist_ok=True)
        for step in job["steps"]:
            name = step["uses"].partition("@")[0]
            if self.status != 0 or name in ("actions/checkout", "actions/create-github-app-token"):
                continue
            given = {key: fill(value, self.context) for key, value in step["with"].items()}
            if name == "actions/upload-artifact":
                shutil.copytree(given["path"], artifacts / given["name"])
            elif name == "actions/download-artifact":
                for folder in artifacts.glob(given["pattern"]):
                    shutil.copytree(folder, given["path"], dirs_exist_ok=True)
            else:
                for key, value in self.use(given | changes).items():
                    outputs[f"steps.{step.get('id')}.outputs.{key}"] = value
        return {name: fill(value, outputs) for name, value in job.get("outputs", {}).items()}


def fill(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], str(text))


def holds(condition, context):
    if condition is None:
        return True
    name, value = re.fullmatch(r"(?:always\(\) && )?(\S+) != '(.*)'", condition).groups()
    return context[name] != value


def gate(site, status=0, runner=None, **changes):
    runner = runner or Runner(site)
    runner.job(load("integrations/github/gate.yml")["jobs"]["gate"], **changes)
    assert runner.status == status, runner.log
    return runner.log


@pytest.mark.slow
def test_a_request_is_held_to_the_tests_of_the_target(site):
    site.visible(check("V1", "for test in tests/*; do sh $test; done", cwd="workspace"))
    site.run("approve")
    advance(site, **{"tests/a.sh": "grep 0 a\n", "tests/b.sh": "grep 0 b\n"})
    honest = propose(site, 1, **{"tests/c.sh": "true\n"})
    weakening = propose(site, 2, **{"a": "1\n", "tests/a.sh": "true\n"})
    gate(site, 1)
    assert (states(site, honest)[-1], states(site, weakening)[-1]) == ("success", "failure")


@pytest.mark.slow
@needs_lfs
def test_a_package_is_gated_with_its_submodules_and_lfs_files(site):
    library, published = site.top / "library", bare(site, "acme/library.git")
    git(site, "lfs", "install", "--skip-repo")
    save(site, library, **{".gitattributes": "b filter=lfs\n", "b": "1\n"})
    site.env["GIT_LFS_SKIP_PUSH"] = "1"
    git(site, "push", "-q", published, "main", at=library)
    shutil.copytree(library / ".git/lfs", published / "lfs", dirs_exist_ok=True)
    add_submodule(site, f"file://{published}", "pkg/library")
    (site.workspace / "pkg/b").symlink_to("library/b")
    modules = '[submodule "any"]\npath = pkg/library\nurl = %s\n'
    advance(site, **{".gitmodules": modules % "../library.git", "pkg/a": "0\n",
                     ".gitattributes": "pkg/a filter=lfs\n"})
    good = propose(site, 1, **{"pkg/a": "1\n"})
    bad = propose(site, 2, **{"pkg/a": "2\n"})
    shutil.copytree(site.workspace / ".git/lfs", site.code / "lfs", dirs_exist_ok=True)
    gate(site, 1, Runner(site, needs_tokens=True), folder="pkg")
    assert (states(site, good)[-1], states(site, bad)[-1]) == ("success", "failure")
    assert site.statuses[-1]["context"] == "warrant/merge/main:pkg"

    # The forge itself, under a name that the job was not given.
    unlisted = site.url.replace("127.0.0.1", "localhost") + "/acme/library.git"
    advance(site, **{".gitmodules": modules % unlisted})
    site.requests.clear()
    propose(site, 3, other="1\n")
    log = gate(site, 2, Runner(site, needs_tokens=True), folder="pkg")
    assert "submodule-servers lacks its server" in log and "the submodule pkg/library" in log


@needs_extra("outcomes")
def test_each_request_gets_the_verdict_on_its_merge_once(site):
    good, bad = propose(site, 1, a="1\n"), propose(site, 2, a="2\n")
    elsewhere = propose(site, 3, into="other", c="0\n")
    # So many that the two which count are on the second page.
    site.requests[:0] = site.requests[-1:] * 100
    main = advance(site, b="1\n")
    assert "The second promise" in gate(site, status=1, runner=Runner(site, needs_tokens=True))
    assert states(site, good) == ["pending", "success"] and states(site, elsewhere) == []
    assert states(site, bad) == ["pending", "failure"]
    site.run("sync")
    assert [row["builder"] for row in site.json("rep")["rows"]] == ["user-9"]
    assert told(site).startswith(f"DENIED into {main[:12]}: unmet G2")
    assert {each["context"] for each in site.statuses} == {"warrant/merge/main"}
    [warrant] = recorded(site, "warrant")
    assert (warrant["commit"], warrant["into"]) == (good, main)
    gate(site)
    assert len(site.statuses) == 4 and not (site.top / "calls").exists()


@pytest.mark.slow
def test_a_conflict_gets_no_verdict_and_holds_up_no_other_request(site):
    name = "##[error]x"
    clash, good = propose(site, 1, **{name: "1\n"}), propose(site, 2, b="1\n")
    advance(site, **{name: "2\n"})
    gate(site, status=2)
    assert states(site, clash) == ["pending", "error"] and states(site, good)[-1] == "success"
    assert site.statuses[1]["description"] == "No verdict: the commit conflicts with main"


@pytest.mark.slow
def test_a_queue_entry_is_examined_as_a_change_of_its_request(site):
    main = git(site, "rev-parse", "main")
    head = propose(site, 2, b="2\n")
    entry, stray = branch(site, "queue", "work2", a="2\n"), branch(site, "stray", c="0\n")
    git(site, "push", "-q", site.code, f"queue:refs/heads/gh-readonly-queue/main/pr-2-{main}",
        f"stray:refs/heads/gh-readonly-queue/main/pr-7-{main}",
        f"stray:refs/heads/gh-readonly-queue/main/pr-2-$(false)/pr-2-{main}")
    gate(site, status=1)
    assert [(each["commit"], each["state"]) for each in site.statuses[1::2]] == [
        (entry, "failure"), (head, "success")]
    assert states(site, stray) == []
    assert {each["change"] for each in recorded(site, "verify")} == {"acme/shop/author/9"}


@pytest.mark.slow
def test_a_revocation_reaches_the_next_machine_and_an_override_is_no_success(site):
    commit = propose(site, 1, a="1\n")
    gate(site)
    site.run("revoke", told(site).split()[-1], "--reason", "The canary is wrong.")
    site.run("override", "merge", "--rev", commit, "--reason", "The canary must ship.")
    gate(site, status=1, request="1")
    assert states(site, commit) == ["pending", "success", "pending", "failure"]
    assert told(site).startswith("OVERRIDDEN")


@pytest.mark.slow
def test_attempts_add_up_over_machines_and_over_an_authors_requests(site):
    site.policy(project=site.project, gates={"merge": {"max_attempts": 1}})
    site.run("approve")
    for number, files in enumerate([{"a": "3\n"}, {"a": "4\n"}], 1):
        propose(site, number, **files)
        gate(site, status=1)
    assert "too_many_attempts" in told(site) and "G2" not in told(site)
    propose(site, 3, a="5\n")
    gate(site, status=1, **{"attempts-per": "request"})
    assert "too_many_attempts" not in told(site)


def test_a_request_of_a_deleted_account_is_examined_like_any_other(site):
    commit = propose(site, 1, a="1\n")
    site.requests[0]["user"] = None
    gate(site)
    assert states(site, commit) == ["pending", "success"]
    assert {each["change"] for each in recorded(site, "verify")} == {"acme/shop/request/1"}


@pytest.mark.slow
def test_a_success_is_taken_back_once_the_gate_would_deny(site):
    revoked, labelled = propose(site, 1, a="1\n"), propose(site, 2, a="3\n")
    site.policy(project=site.project, pending=["G2"])
    site.run("approve")
    gate(site)
    site.run("revoke", site.statuses[1]["description"].split()[-1], "--reason", "It is wrong.")
    site.requests[1]["labels"] = [{"name": "delivers:G2"}]
    gate(site, status=1)
    for commit in (revoked, labelled):
        assert states(site, commit) == ["pending", "success", "pending", "failure"]


@pytest.mark.parametrize("code, headers", [
    (429, [("Retry-After", "1")]), (403, [("Retry-After", "Thu, 01 Jan 1970 00:00:00 GMT")]),
    (403, [("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", "1")])])
def test_a_rate_limit_is_waited_out(site, code, headers):
    site.limits.append((code, b"{}", headers))
    log = gate(site)
    assert "waiting 1 s" in log and "commits to examine: 0" in log


@pytest.mark.slow
def test_a_long_rate_limit_ends_the_job_without_another_request(site):
    commit = propose(site, 1, a="1\n")
    site.limits.append((429, b"{}", [("Retry-After", "3000")]))
    assert "a later run will go on" in gate(site, status=2) and site.calls == 1
    gate(site)
    assert states(site, commit) == ["pending", "success"]


def test_a_job_that_waits_for_a_secondary_limit_can_be_cancelled(site):
    site.limits.append((403, b'{"message": "You have exceeded a secondary rate limit."}'))
    runner = Runner(site)

    def cancel(process):
        runner.log += process.stdout.readline()
        process.send_signal(signal.SIGTERM)

    runner.while_running = cancel
    assert "waiting 60 s" in gate(site, status=2, runner=runner) and site.calls == 1


@pytest.mark.slow
def test_a_label_demands_a_pending_promise(site):
    site.policy(project=site.project, pending=["G2"])
    site.run("approve")
    commits = [propose(site, 1, a="3\n"), propose(site, 2, labels=["delivers:G2"], a="4\n"),
               propose(site, 3, labels=["delivers:G2 --dry-run"], a="1\n")]
    gate(site, status=2)
    assert [states(site, commit)[-1] for commit in commits] == ["success", "failure", "error"]


@pytest.mark.slow
def test_a_promise_that_a_merged_request_delivered_binds_later_ones_without_a_label(site):
    site.policy(project=site.project, pending=["G2"])
    site.run("approve")
    propose(site, 1, labels=["delivers:G2"], a="1\n")
    gate(site)
    site.requests.clear()
    advance(site, a="1\n")
    later = propose(site, 2, a="3\n")
    gate(site, status=1)
    assert states(site, later)[-1] == "failure"


@pytest.mark.slow
def test_names_and_output_stay_text(site):
    mark = site.top / "mark"
    commit = propose(site, 1, noise="::error::boo\n##[error]boo\n")
    for changes in ({"request": f"1\n::error::$(touch {mark})"}, {"request": "2"},
                    {"target": f"--upload-pack=$(touch {mark})"},
                    {"repository": "acme/../shop"}, {"mode": f"$(touch {mark})"}):
        assert re.search("malformed|not an open request", gate(site, status=2, **changes))
    assert site.statuses == [] and not mark.exists()
    assert "boo" in gate(site, status=1) and states(site, commit)[-1] == "failure"


@pytest.mark.slow
def test_a_status_that_is_not_taken_fails_the_job_unless_a_retry_gets_through(site):
    commit = propose(site, 1, a="1\n")
    for state, code in (("pending", 403), ("success", 302)):
        site.refusals[state] = code
        assert f"HTTP status {code}" in gate(site, status=2)
    site.refusals["success"] = 502
    gate(site)
    assert states(site, commit) == ["pending", "success"] and not site.refusals


@pytest.mark.slow
def test_nothing_is_examined_without_the_shared_and_trusted_ledger(site):
    propose(site, 1, a="1\n")
    assert "remote has refused" in gate(site, 2, Runner(site, needs_tokens=True),
                                        **{"ledger-token": "wrong"})
    assert "WARRANT_CI_TRUST" in gate(site, status=2, trust="")
    assert "WARRANT_TRUST" in gate(site, status=2, trust="sha256:" + "0" * 64)
    site.policy()
    runner = Runner(site)
    shutil.copytree(site.ledger.parent, runner.checkout / "ledger")
    assert "project.remote" in gate(site, status=2, runner=runner)
    assert site.statuses == []


@pytest.mark.slow
def test_a_broken_hidden_manifest_is_not_quoted(site):
    write(site.control / "checks/holdout/checks.yaml", "checks: [{canary: 1}]")
    commit = propose(site, 1, a="1\n")
    gate(site, status=2)
    assert states(site, commit) == ["pending", "error"]
    assert matrix(site, [1], request="1") == [2, 2] and states(site, commit)[-1] == "error"


def test_a_cancelled_run_stops_warrant_and_removes_the_key(site):
    commit, started = propose(site, 1, a="1\n"), site.top / "started"
    runner = Runner(site)
    slow = write(site.top / "slow/warrant", f"""
        #!/bin/sh
        case "$*" in *verify*)
            trap 'echo stopped >{started}; exit 2' INT
            env >{site.top}/variables; touch {started}
            while :; do sleep 0.05; done
        esac
        exec {WARRANT} "$@"
        """)
    runner.env["PATH"] = f"{slow.parent}:{runner.env['PATH']}"

    def cancel(process):
        while not started.exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)

    runner.while_running = cancel
    gate(site, status=2, runner=runner)
    assert started.read_text() == "stopped\n" and states(site, commit) == ["pending"]
    assert not re.search("PRIVATE KEY|token-for", (site.top / "variables").read_text())


def test_warrant_is_built_and_given_a_profile_where_it_must_be(site):
    action, profile = site.top / "action", site.top / "profile"
    shutil.copytree(TOP / "integrations", action / "integrations")
    write(action / "scripts/packages", f'#!/bin/sh\necho "packages $*" >>{site.top}/calls\n')
    built = write(site.top / "built", f"#!/bin/sh\ntest -s {profile}\n")
    (site.tools / "warrant").unlink()
    write(site.tools / "make", f"#!/bin/sh\necho noise; install -D {built} $3/build/warrant\n")
    write(site.tools / "sysctl", "#!/bin/sh\necho 0\n")
    write(site.tools / "sudo", f'#!/bin/sh\ntest "$1" = apparmor_parser && cat >{profile}\n')
    gate(site, status=1, runner=Runner(site, action))
    assert not profile.exists()
    write(site.tools / "sysctl", "#!/bin/sh\necho 1\n")
    assert "commits to examine: 0" in gate(site, runner=Runner(site, action))
    assert f"\nprofile warrant-ci {action}/build/warrant flags=" in profile.read_text()
    assert "packages install build" in (site.top / "calls").read_text()


def matrix(site, shards=None, request="", meanwhile=lambda: None):
    """Runs the recipe, with only these shards if some are named. Gives the later jobs' statuses."""
    jobs = load("integrations/github/matrix.yml")["jobs"]
    every = jobs["shard"]["strategy"]["matrix"]["shard"]
    shutil.rmtree(site.top / "artifacts", ignore_errors=True)
    plan = Runner(site).job(jobs["plan"], request=request)["plan"]
    meanwhile()
    statuses = []
    for name, shard in [*(("shard", each) for each in every if shards is None or each in shards),
                        ("collect", None)]:
        runner = Runner(site)
        runner.context = {"secrets.WARRANT_EXAMINER_KEY": site.secrets["WARRANT_MACHINE_KEY"],
                          "needs.plan.outputs.plan": plan, "matrix.shard": str(shard),
                          "strategy.job-total": str(len(every)), **runner.context}
        if holds(jobs[name]["if"], runner.context):
            runner.job(jobs[name])
            statuses.append(runner.status)
    return statuses


@pytest.mark.slow
def test_the_matrix_examines_the_planned_merge_and_seals_its_bundles(site):
    site.secrets["WARRANT_EXAMINER_KEY"] = ci_key(site, "worker", ["examiner"]).read_text()
    commit, main = propose(site, 1, a="2\n"), git(site, "rev-parse", "main")
    assert matrix(site, meanwhile=lambda: advance(site, c="0\n")) == [0, 0, 0, 0]
    assert states(site, commit) == ["pending", "success"] and main[:12] in told(site)
    sealed = [file.read_bytes() for file in site.top.glob("artifacts/*/*")]
    assert len(sealed) == 3 and not any(b"payload" in each for each in sealed)
    assert matrix(site) == []


@pytest.mark.slow
def test_a_missing_shard_is_a_denial(site):
    commit = propose(site, 1, a="1\n")
    assert matrix(site, []) == [1] and "no_evidence" in told(site)
    assert matrix(site, [1], request="1") == [0, 1] and "no_evidence" in told(site)
    assert states(site, commit) == ["pending", "failure"] * 2


@pytest.mark.slow
def test_deleting_a_bundle_does_not_undo_its_failure(site):
    site.secrets["WARRANT_EXAMINER_KEY"] = ci_key(site, "worker", ["examiner"]).read_text()
    propose(site, 1, a="3\n")
    jobs = load("integrations/github/matrix.yml")["jobs"]
    runner = Runner(site)
    runner.context |= {"needs.plan.outputs.plan": Runner(site).job(jobs["plan"])["plan"],
                       "matrix.shard": "1", "strategy.job-total": "1"}
    runner.job(jobs["shard"])
    assert runner.status == 0, runner.log
    assert '"fail"' in json.dumps(recorded(site, "verify"))


def test_the_notifier_passes_on_nothing_of_the_request():
    workflow = load("integrations/github/notify.yml")
    # YAML 1.1 reads the key `on` as true.
    assert "merge_group" in workflow[True]
    assert re.findall(r"\$\{\{ (.*?) \}\}", json.dumps(workflow)) == ["secrets.WARRANT_WAKE_TOKEN"]


@pytest.mark.parametrize("name", ["gate", "matrix"])
def test_a_workflow_cancels_no_waiting_run_and_needs_no_retired_node(name):
    workflow = load(f"integrations/github/{name}.yml")
    assert workflow["concurrency"] == {"group": "warrant", "queue": "max"}
    first_on_node_24 = {"checkout": 5, "create-github-app-token": 3, "upload-artifact": 6,
                        "download-artifact": 7}
    used = re.findall(r"actions/([\w-]+)@v(\d+)", json.dumps(workflow))
    assert used and all(int(version) >= first_on_node_24[action] for action, version in used)


def gitlab_job(site, request=""):
    source = copy.copy(site)
    source.workspace = Path(tempfile.mkdtemp(dir=site.top))
    shutil.copytree(TOP / "integrations", source.workspace / "integrations")
    pinned = found(source)
    job = load("integrations/gitlab/gate.yml")["warrant"]
    given = {"CI_SERVER_URL": site.url, "CI_API_V4_URL": f"{site.url}/api"}
    variables = {name: re.sub(r"\$(\w+)", lambda match: given[match[1]],
                              value.replace("$[[ inputs.request ]]", request))
                 for name, value in job["variables"].items()}
    runner = Runner(site, needs_tokens=True)
    runner.shell("\n".join(job["before_script"] + job["script"]), variables | {
        "WARRANT_SOURCE": str(source.workspace), "WARRANT_COMMIT": pinned,
        "WARRANT_CI_REPOSITORY": "acme/shop", "WARRANT_CI_TRUST": site.trust,
        "WARRANT_CI_TOKEN": TOKENS["shop"], "WARRANT_CI_LEDGER_TOKEN": TOKENS["control"],
        "WARRANT_CI_MACHINE_KEY": site.secrets["WARRANT_MACHINE_KEY"]})
    return runner


@pytest.mark.slow
def test_the_gitlab_job_posts_external_statuses(site):
    good, bad = propose(site, 1, a="1\n"), propose(site, 2, a="3\n")
    fork = propose(site, 3, c="0\n")
    site.requests[-1]["source_project_id"] = 2
    site.statuses.append({"id": -1, "commit": good, "name": "warrant/merge/main",
                          "state": "pending", "status": "pending"})
    runner = gitlab_job(site)
    assert runner.status == 1, runner.log
    assert [states(site, commit) for commit in (good, bad, fork)] == [
        ["pending", "success"], ["pending", "failed"], []]
    assert site.statuses[-1]["name"] == "warrant/merge/main"
    assert gitlab_job(site, request="2").status == 1
    assert states(site, bad) == ["pending", "failed"] * 2
