"""warrant mcp, as the official clients from npm see it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import WARRANT, check, needs_extra, write
from mcp_peer import STATELESS, text_of

MODULES = os.environ.get("WARRANT_TEST_NODE_MODULES")
NODE = shutil.which("node")


def client(name):
    is_there = NODE and MODULES and os.path.isdir(f"{MODULES}/@modelcontextprotocol/{name}")
    return pytest.param(name, marks=pytest.mark.skipif(not is_there, reason=(
        f"needs node, and @modelcontextprotocol/{name} in the folder $WARRANT_TEST_NODE_MODULES")))


pytestmark = pytest.mark.parametrize("name", [client("sdk"), client("client")])


def use(site, name, *arguments):
    done = subprocess.run(
        [NODE, Path(__file__).with_name("mcp_client.cjs"), name, WARRANT, "mcp", *arguments],
        cwd=site.control, env={**site.env, "NODE_PATH": MODULES}, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    found = json.loads(done.stdout)
    assert (found["server"], found["errors"]) == ("warrant", [])
    assert found["tools"] == ["brief", "verify", "report", "ask", "quote", "bond_list"]
    assert found["revision"] == (STATELESS if name == "client" else None)
    return found


def test_an_official_client_calls_the_tools(site, name):
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "exit 1", covers="G2"))
    site.run("approve")
    found = use(site, name)
    assert "The first promise." in text_of(found["brief"])
    assert not found["verify"]["isError"]
    assert found["verify"]["structuredContent"]["unmet"] == ["G2"]
    assert found["refused"]["isError"]


@needs_extra("contracts")
def test_an_official_client_connects_through_the_proxy_and_understands_a_denial(site, name):
    """The server's own project is sound; the proxy's cannot be read."""
    sound = shutil.copytree(site.control, site.top / "sound")
    write(site.control / "warrant.yaml", "{")
    assert use(site, name, "--proxy", "--", WARRANT, "mcp", "-C", sound)["brief"]["isError"]
