"""What real programs want of /etc and /sys, without the host's secrets or identity."""

import os
from pathlib import Path

import pytest

from harness import check, write
from observers import python, says
from test_toolchains import follow_advice, needs


@pytest.mark.slow
@needs("chromium")
def test_chromium_renders_a_page(site):
    write(site.workspace / "page.html", "<script>document.write(6 * 7)</script>")
    assert says(site, """
        chromium --headless --no-sandbox --disable-gpu --disable-background-networking \\
            --dump-dom file://$WARRANT_WORKSPACE/page.html 2>/dev/null | grep -o '>42<'
        """) == [">42<"]


@needs("fpc")
def test_free_pascal_compiles_with_its_units(site):
    write(site.workspace / "a.pas", "uses Math; begin writeln(Max(6, 42)) end.")
    assert says(site, "fpc a.pas >log; ./a", cwd="workspace") == ["42"]


@needs("cobc")
def test_gnucobol_compiles_and_the_hosts_variables_for_it_are_hidden(site):
    write(site.workspace / "a.cob", """
        identification division. program-id. a. procedure division. display "42".
        """)
    assert says(site, "cobc -free -x a.cob 2>log; ./a; cat /etc/gnucobol/runtime.cfg",
                cwd="workspace") == ["42"]


@needs("man")
def test_man_formats_a_page(site):
    write(site.workspace / "a.1", ".TH A 1\n.SH NAME\na \\- answers\n")
    seen = says(site, "man -l a.1", cwd="workspace")
    assert seen[0].startswith("A(1)") and "a - answers" in map(str.strip, seen)


@needs("java")
def test_the_jvm_sizes_its_heap_by_the_limit_on_memory(site):
    flags = "java -XX:+PrintFlagsFinal -version 2>&1 | awk '$2 == \"MaxHeapSize\" {print $4}'"
    assert says(site, flags, limits={"memory": "1GiB"}) == [str(2 ** 28)]


def test_a_cell_sees_the_processors_and_its_limits_but_no_cgroup_of_the_hosts(site):
    site.env["WARRANT_CGROUP"] = "none"
    online = Path("/sys/devices/system/cpu/online").read_text().strip()
    assert says(site, """
        cd /sys; cat devices/system/cpu/online fs/cgroup/memory.max
        test ! -w fs/cgroup; test ! -e fs/cgroup/cgroup.procs; echo *
        """, limits={"memory": "1GiB"}) == [online, str(2 ** 30), "devices fs"]


def test_a_cell_has_a_machine_id_of_its_own_and_no_api_keys(site):
    host = Path("/etc/machine-id")
    [own] = says(site, "test ! -e /etc/chromium.d/apikeys; cat /etc/machine-id")
    assert len(bytes.fromhex(own)) == 16
    assert not host.exists() or own not in host.read_text()


@pytest.mark.skipif(not os.path.exists("/usr/share/zoneinfo/Etc/UTC"), reason="no tzdata")
def test_the_local_time_is_utc(site):
    assert says(site, "cmp /etc/localtime /usr/share/zoneinfo/Etc/UTC; date +%Z") == ["UTC"]


def test_a_rename_that_an_overlay_refuses_gives_the_line_that_allows_it(site):
    write(site.workspace / "old" / "file", "")
    site.visible(check("V1", python("import os; os.rename('old', 'new')"), cwd="workspace"))
    row = site.results(status=None)["V1"]
    if row["result"] == "pass":
        pytest.skip("cells get no overlays here")
    follow_advice(site, row["output"])
    site.run("verify")
