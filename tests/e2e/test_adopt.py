"""`init --workspace` on repositories as they are, with registries that the tests serve."""

import http.server
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading
import zipfile

import pytest

from harness import write
from test_toolchains import needs

UV = os.environ.get("WARRANT_TEST_UV")
CREDENTIAL = "hunter2-credential"
UNITTEST = """
    import unittest
    import helper

    class Test(unittest.TestCase):
        def test_answer(self):
            self.assertEqual(helper.ANSWER, 42)
    """


def fill(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def adopt(site, *flags):
    """What init found. The user's home is private."""
    shutil.rmtree(site.control)
    (site.top / "user").chmod(0o700)
    found = site.json("init", site.control, "--workspace", site.workspace, *flags, cwd=site.top)
    for path in site.control.rglob("*"):
        assert not path.is_file() or CREDENTIAL.encode() not in path.read_bytes(), path
    return found["suite"]


def activate(site, venv):
    """Makes a virtual environment, and gives the one module that is installed in it."""
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    site.env.update(PATH=f"{venv}/bin:/usr/bin:/bin", VIRTUAL_ENV=str(venv))
    return write(next(venv.glob("lib/*/site-packages")) / "helper.py", "ANSWER = 42\n")


@pytest.mark.slow
def test_a_suite_is_adopted_with_the_python_that_has_its_runner(site):
    write(site.top / "user/bin/python3", '#!/bin/sh\nexec /usr/bin/python3 -S "$@"\n')
    site.env["PATH"] = f"{site.top}/user/bin:/usr/bin:/bin"
    fill(site.workspace, {"src/shop.py": "PRICE = 3\n", "tests/test_shop.py": """
        import shop

        def test_price():
            assert shop.PRICE == 3

        def test_wish():
            assert shop.PRICE == 0
        """})
    suite = adopt(site)
    assert (suite["tests"], suite["passed"]) == ("pytest", 1)
    assert suite["failed"] == ["tests/test_shop.py::test_wish"]
    site.earn()
    write(site.workspace / "src/shop.py", "PRICE = 0\n")
    site.run("verify", status=1)


def test_a_makefile_gets_the_users_toolchains_that_it_starts_and_no_other(site):
    for name in ("python3", "javac", "perl"):
        write(site.top / f"user/{name}/bin/{name}", "#!/bin/sh\necho mine\n")
        site.env["PATH"] = f"{site.top}/user/{name}/bin:{site.env['PATH']}"
    write(site.workspace / "Makefile", b"check:\n\tpython3 -V\n\tjavac -version | grep mine\n")
    assert adopt(site)["run"] == "make check"
    assert "perl" not in (site.control / "warrant.yaml").read_text()
    assert site.results()["suite"]["output"].count("\nmine") == 2


def test_a_suite_that_fails_only_in_a_cell_gets_the_line_that_mends_it(site):
    fill(site.workspace, {"Makefile": b"test:\n\tcat local.ini\n", ".gitignore": "*.ini\n",
                          "local.ini": ""})
    said = site.run("init", site.top / "new", "--workspace", site.workspace).stdout
    assert "The suite fails in a cell" in said
    line = said.split("`")[1]
    policy = site.top / "new/warrant.yaml"
    policy.write_text(policy.read_text().replace('- "*.ini"', f'- "*.ini"\n    {line}'))
    site.run("verify", cwd=policy.parent)


def test_an_empty_project_gets_samples_unless_its_runner_is_named(site):
    said = site.run("init", site.top / "new", "--workspace", site.workspace).stdout
    assert "No test suite was found" in said and "greet" in (site.top / "new/intent.md").read_text()
    assert "pytest, unittest" in site.refusal("init", site.top / "bad", "--tests", "none")
    activate(site, site.top / "user/environment")
    assert adopt(site, "--tests", "unittest")["tests"] == "unittest"
    site.run("approve")
    write(site.workspace / "test_it.py", UNITTEST)
    site.run("verify")
    site.run("gate", "merge")


def test_the_workspaces_environment_is_copied_so_that_the_builder_cannot_change_it(site):
    venv = site.workspace / ".venv"
    helper = activate(site, venv)
    fill(venv, {"pip.conf": CREDENTIAL, "bin/tool": f"#!{venv}/bin/python\nimport helper\n"})
    write(site.workspace / "test_it.py",
          UNITTEST + "        self.assertEqual(__import__('os').system('tool'), 0)\n")
    assert adopt(site)["dependencies"] == "a copy of the workspace's .venv"
    helper.write_text("ANSWER = 0\n")
    site.earn()


def make_wheel(wheels):
    wheels.mkdir()
    with zipfile.ZipFile(wheels / "helper-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("helper.py", "ANSWER = 42\n")
        about = "helper-1.dist-info"
        wheel.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: helper\nVersion: 1\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.mark.slow
def test_pip_fills_an_environment_from_the_users_own_index(site):
    if subprocess.run(["/usr/bin/python3", "-c", "import ensurepip"]).returncode:
        pytest.skip("no python3-venv: scripts/packages install toolchains")
    wheels = site.top / "user/wheels"
    write(site.top / "user/.config/pip/pip.conf", f"""
        [global]
        no-index = true
        find-links = {wheels}
        index-url = https://me:{CREDENTIAL}@unused.invalid/simple
        """)
    make_wheel(wheels)
    fill(site.workspace, {"test_it.py": UNITTEST, "pyproject.toml": """
        [project]
        name = "shop"
        optional-dependencies = {fast = ["helper"], test = ["shop[fast]"], docs = ["absent"]}
        """})
    assert adopt(site)["dependencies"].startswith("pip")
    site.earn()


@pytest.mark.skipif(not UV, reason="no uv: see .ci/run")
def test_uv_fills_an_environment_by_its_lock_from_the_users_own_wheels(site):
    wheels = site.top / "user/wheels"
    write(site.top / "user/.config/uv/uv.toml", f'no-index = true\nfind-links = ["{wheels}"]\n')
    make_wheel(wheels)
    fill(site.workspace, {"test_it.py": UNITTEST, "pyproject.toml": """
        [project]
        name = "shop"
        version = "1"
        dependencies = ["helper"]
        """})
    site.env["PATH"] = f"{UV}/bin:/usr/bin:/bin"
    subprocess.run(["uv", "lock", "-q"], cwd=site.workspace, env=site.env, check=True)
    assert adopt(site)["dependencies"].startswith("uv")
    site.earn()


class Registry(http.server.BaseHTTPRequestHandler):
    """Has one package, whose install script would fail."""

    def do_GET(self):
        self.server.credentials.append(self.headers["Authorization"])
        manifest = {"name": "helper", "version": "1.0.0", "scripts": {"install": "false"}}
        body = io.BytesIO()
        if self.path.endswith(".tgz"):
            with tarfile.open(fileobj=body, mode="w:gz") as archive:
                for name, text in ("package.json", json.dumps(manifest)), ("index.js", ""):
                    member = tarfile.TarInfo(f"package/{name}")
                    member.size = len(text)
                    archive.addfile(member, io.BytesIO(text.encode()))
        else:
            manifest["dist"] = {"tarball": f"http://{self.headers['Host']}/helper.tgz"}
            body.write(json.dumps({"name": "helper", "versions": {"1.0.0": manifest}}).encode())
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(body.getvalue())

    def log_message(self, *_):
        pass


@pytest.mark.slow
@needs("npm")
def test_npm_fetches_from_the_users_registry_or_else_the_workspaces_modules_are_copied(site):
    fill(site.workspace, {"check.js": "require('helper')\n", "package.json": json.dumps(
        {"scripts": {"test": "node check.js"}, "dependencies": {"helper": "1.0.0"}})})
    with http.server.HTTPServer(("127.0.0.1", 0), Registry) as registry:
        registry.status, registry.credentials = 200, []
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        address = f"//127.0.0.1:{registry.server_port}/"
        write(site.top / "user/.npmrc",
              f"registry=http:{address}\n{address}:_authToken={CREDENTIAL}\n")
        suite = adopt(site)
        assert (suite["run"], suite["result"]) == ("npm test", "pass")
        assert suite["dependencies"].startswith("npm")

        registry.status = 401
        shutil.rmtree(site.home)
        module = write(site.workspace / "node_modules/helper/index.js", "")
        suite = adopt(site)
        registry.shutdown()
    assert suite["dependencies"].startswith("a copy") and "credential" in suite["advice"][0]
    assert set(registry.credentials) == {None}
    module.write_text("throw 1\n")
    site.earn()


def test_a_link_in_the_place_of_the_modules_is_not_copied(site):
    write(site.top / "user/private/key", CREDENTIAL)
    write(site.top / "user/bin/npm", "#!/bin/sh\necho 'Cannot find module'; exit 1\n")
    site.env["PATH"] = f"{site.top}/user/bin:/usr/bin:/bin"
    write(site.workspace / "package.json", '{"scripts": {"test": "tap"}}')
    os.symlink(site.top / "user/private", site.workspace / "node_modules")
    assert adopt(site)["dependencies"] is None
    assert not (site.control / "dependencies").exists()
