"""Real compilers and test runners in a cell, and toolchains that live in a private home folder."""

import json
import os
import re

import pytest

from harness import check, write
from observers import python, says


def needs(program):
    return pytest.mark.skipif(not os.access(f"/usr/bin/{program}", os.X_OK),
                              reason=f"no /usr/bin/{program}: scripts/packages install toolchains")


def suite(site, files, run, build=None):
    """What a passing suite prints, run in a workspace of these files."""
    for name, content in files.items():
        write(site.workspace / name, content)
    site.policy(setup=[{"run": build}] if build else [])
    return "\n".join(says(site, run, cwd="workspace"))


def test_pytest_runs_with_multiprocessing_and_a_pty(site):
    assert "2 passed" in suite(site, {"test_it.py": """
        import multiprocessing, os, pty

        def test_pool():
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                assert pool.map(abs, [-1, -2]) == [1, 2]

        def test_terminal():
            child, screen = pty.fork()
            if child == 0:
                os.execvp("sh", ["sh", "-c", "test -t 0 && printf drawn >/dev/tty"])
            assert os.read(screen, 5) == b"drawn"
        """}, "/usr/bin/python3 -m pytest -q")


@needs("node")
def test_node_runs_its_tests_with_a_server_and_a_worker(site):
    assert "# fail 0" in suite(site, {"it.test.mjs": """
        import assert from "node:assert";
        import {once} from "node:events";
        import {readFile} from "node:fs/promises";
        import net from "node:net";
        import test from "node:test";
        import {Worker} from "node:worker_threads";

        test("server", async () => {
            const server = net.createServer(caller => caller.end("hello")).listen(0);
            await once(server, "listening");
            const [reply] = await once(net.connect(server.address().port, "localhost"), "data");
            assert.equal(reply, "hello");
            server.close();
        });
        test("worker", async () => {
            assert.deepEqual(await once(new Worker("process.exit(7)", {eval: true}), "exit"), [7]);
            assert.match(await readFile("it.test.mjs", "utf8"), /^import/);
        });
        """}, "/usr/bin/node --test --test-reporter=tap it.test.mjs")


@pytest.mark.slow
@needs("cargo")
def test_cargo_tests_what_setup_built_without_building_it_again(site):
    said = suite(site, {"Cargo.toml": """
        [package]
        name = "sums"
        version = "0.1.0"
        """, "src/lib.rs": """
        #[test]
        fn a_thread_adds() {
            assert_eq!(std::thread::spawn(|| 40 + 2).join().unwrap(), 42);
        }
        """}, "cargo test --offline --lib", build="cargo test --offline --lib --no-run")
    assert "1 passed" in said and "Compiling" not in said


@needs("go")
def test_go_runs_its_tests(site):
    assert "--- PASS: TestSum" in suite(site, {"go.mod": "module sums\n", "sum_test.go": """
        package sums

        import "testing"

        func TestSum(t *testing.T) {
            sum := make(chan int)
            go func() { sum <- 40 + 2 }()
            if <-sum != 42 {
                t.Fail()
            }
        }
        """}, "go test -v -vet=off")


@pytest.mark.slow
@needs("javac")
def test_java_compiles_and_finds_its_settings_and_certificates(site):
    assert suite(site, {"Probe.java": """
        import java.security.KeyStore;
        import javax.net.ssl.*;

        class Probe {
            public static void main(String[] arguments) throws Exception {
                var trust = TrustManagerFactory.getInstance("PKIX");
                trust.init((KeyStore) null);
                var manager = (X509TrustManager) trust.getTrustManagers()[0];
                assert manager.getAcceptedIssuers().length > 0;
                assert new ProcessBuilder("true").start().waitFor() == 0;
                System.out.println(System.getProperty("user.name") + " "
                                   + java.net.InetAddress.getLocalHost().getHostAddress());
            }
        }
        """}, "java -ea Probe", build="javac Probe.java") == "warrant 127.0.0.1"


@needs("gcc")
def test_sanitizers_pass_sound_code_and_catch_each_kind_of_fault(site):
    write(site.workspace / "faults.c", """
        #include <limits.h>
        #include <stdlib.h>

        int main(int count, char **words) {
            char *volatile block = calloc(1, 1);
            switch (words[1][0]) {
            case 'o': return block[count];
            case 'u': return INT_MAX + count;
            case 'l': for (int i = 0; i < 9; i++) block = malloc(9);
            }
            free(block);
        }
        """)
    site.policy(setup=[{"run": "gcc -fsanitize=address,undefined -fno-sanitize-recover faults.c"}])
    site.visible(*(check(name, ["./a.out", name]) for name in ("sound", "overrun", "ub", "leak")),
                 cwd="workspace")
    results = site.results(status=1)
    assert results["sound"]["result"] == "pass", results["sound"]["output"]
    for name, words in (("overrun", "heap-buffer-overflow"), ("ub", "signed integer overflow"),
                        ("leak", "detected memory leaks")):
        assert results[name]["result"] == "fail" and words in results[name]["output"]


@needs("git")
def test_git_commits_as_the_cells_user(site):
    assert says(site, """
        git init -q -b main; git -c user.email=a@example.org commit -q --allow-empty -m é
        git log --format='%an %s'""", env={"GIT_AUTHOR_NAME": "A", "GIT_COMMITTER_NAME": "A"},
                cwd="workspace") == ["A é"]


def test_a_cell_trusts_the_hosts_certificates_and_has_its_library_cache(site):
    count = "import ssl; print(ssl.create_default_context().cert_store_stats()['x509_ca'] > 0)"
    assert says(site, f'/usr/bin/python3 -c "{count}"; /sbin/ldconfig -p | grep -cF libc.so.6 '
                      "| sed 's/^[1-9].*/listed/'") == ["True", "listed"]


def test_asyncio_serves_on_localhost_and_the_snapshots_files_can_be_zipped(site):
    write(site.workspace / "file", "text")
    assert says(site, python("""
        import asyncio, zipfile
        async def main():
            server = await asyncio.start_server(lambda _, out: out.write(b"hi"), "localhost", 8080)
            async with server:
                reader, _ = await asyncio.open_connection("localhost", 8080)
                print((await reader.readexactly(2)).decode())
                with zipfile.ZipFile("/tmp/a.zip", "w") as archive:
                    archive.write("file")
                    print(*archive.namelist())
                server.close()
        asyncio.new_event_loop().run_until_complete(asyncio.wait_for(main(), 30))
        """), cwd="workspace")[:2] == ["hi", "file"]


def pyenv(home):
    write(home / ".pyenv/shims/tool", f'#!/bin/sh\nexec {home}/.pyenv/libexec/pyenv tool\n')
    write(home / ".pyenv/libexec/pyenv",
          f'#!/bin/sh\ncd {home}/.pyenv; exec versions/$(cat version)/bin/$1\n')
    write(home / ".pyenv/version", "3.12\n")
    write(home / ".pyenv/versions/3.12/bin/tool", "#!/bin/sh\necho works\n")
    return home / ".pyenv/shims"


def nvm(home):
    top = home / ".nvm/versions/node/v20.0.0"
    write(top / "bin/runtime", "#!/bin/sh\necho works\n")
    write(top / "lib/node_modules/tool/bin/cli.js", "#!/usr/bin/env runtime\n")
    (top / "bin/tool").symlink_to("../lib/node_modules/tool/bin/cli.js")
    return top / "bin"


def rustup(home):
    write(home / ".cargo/bin/rustup", """
        #!/bin/sh -e
        mkdir -p ~/.cargo/registry
        exec ~/.rustup/toolchains/stable/bin/$(basename $0)
        """)
    (home / ".cargo/bin/tool").symlink_to("rustup")
    write(home / ".cargo/credentials.toml", "private")
    write(home / ".rustup/toolchains/stable/bin/tool", "#!/bin/sh\necho works\n")
    return home / ".cargo/bin"


def pipx(home):
    real = write(home / ".local/pipx/venvs/tool/bin/tool",
                 f"#!/bin/sh\ncat {home}/.local/pipx/venvs/tool/lib/words\n")
    write(real.parents[1] / "lib/words", "works\n")
    write(home / ".local/lib/credentials.toml", "private")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to(real)
    return home / ".local/bin"


def own_bin(home):
    write(home / "lib/notes", "")
    return write(home / "bin/tool", "#!/bin/sh\necho works\n").parent


def linked(home):
    (home / "bin").mkdir()
    (home / "bin/tool").symlink_to(write(home / "apps/tool-1.0/tool", "#!/bin/sh\necho works\n"))
    return home / "bin"


def install(site, layout):
    """Puts `tool` on the user's PATH, in a home that no one else may enter."""
    home = site.top / "user"
    write(home / "credentials.toml", "private")
    site.env["PATH"] = f"{layout(home)}:{site.env['PATH']}"
    home.chmod(0o700)


def follow_advice(site, output):
    """Adds the line that the output ends with to warrant.yaml, as it stands."""
    line = output.splitlines()[-1]
    assert line.startswith("sandbox: "), output
    policy = site.control / "warrant.yaml"
    keys = json.loads(policy.read_text())
    policy.write_text("".join(f"{key}: {json.dumps(keys[key])}\n" for key in keys) + line + "\n")


@pytest.mark.parametrize("layout", [pyenv, nvm, rustup, pipx, own_bin, linked])
def test_the_line_that_a_missing_command_gives_brings_its_toolchain_and_no_more(site, layout):
    install(site, layout)
    site.visible(check("V1", ["tool"]))
    follow_advice(site, site.results(status=1)["V1"]["output"])
    assert says(site, f"tool; find {site.top}/user -name credentials.toml") == ["works"]
    assert says(site, "warrant-run tool", isolation="split") == ["works"]
    assert says(site, "tool", "--no-sandbox") == ["works"]


@pytest.mark.parametrize("run", ["true && tool --flag", ["sh", "-c", "tool"], ["env", "tool"],
                                 "warrant-run tool"], ids=["bash", "sh", "env", "warrant-run"])
@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_the_line_is_given_however_the_command_is_started(site, run, isolation):
    install(site, own_bin)
    site.visible(check("V1", run, isolation=isolation))
    follow_advice(site, site.results(status=1)["V1"]["output"])
    assert site.results()["V1"]["output"] == "works\n"


def test_the_line_is_given_for_a_step_of_setup(site):
    install(site, rustup)
    site.policy(setup=[{"run": "tool"}])
    site.visible(check("V1", "true"))
    assert re.search(r"(?m)^ +\S? *sandbox: \{path: ", site.run("verify", status=1).stdout)
    follow_advice(site, site.json("verify", status=1)["setup"][0]["output"])
    assert site.json("verify")["setup"][0]["output"] == "works\n"


def test_the_line_is_given_for_a_service(site):
    install(site, own_bin)
    site.visible(check("V1", "true", services=[{"run": "tool; touch up", "ready": "test -e up"}]))
    follow_advice(site, site.results(status=1)["V1"]["output"])
    assert site.results()["V1"]["output"] == "works\n"


def test_no_line_is_given_for_what_the_host_lacks_or_only_the_builders_code_names(site):
    install(site, own_bin)
    write(site.workspace / "program", "#!/bin/sh\ntool\n")
    site.visible(check("V1", "no-such-program"), check("V2", "$WARRANT_WORKSPACE/program"))
    for row in site.results(status=1).values():
        assert re.search("not found|Install no-such", row["output"])
        assert "sandbox:" not in row["output"]
