"""The report as a page, as Markdown and as JUnit; and others' text stays text in every format."""

import fcntl
import html.parser
import json
import os
import re
import shutil
import signal
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from harness import check, write

BUILDER = ("--audience", "builder")
FORMATS = ("text", "markdown", "html", "json", "junit")
AWKWARD = ("</pre><script>alert(1)</script><img src=x> \"'&amp; ]]> [link](http://a.example) "
           "![i](x) @someone #12 www.a.example ``` \x1bc ##[error]a #\u200b#[group]b")
COMMANDS = "::error::a\n  ::add-mask::b\n\u00a0\t::stop-commands::c\r::warning::d\n```\n"


@pytest.fixture
def site(site):
    """G1 is kept, a hidden check finds G2 broken unless the answer is 7, and none covers G3."""
    site.visible(check("V1", "true"))
    site.hidden(check("SECRET", "warrant-run grep -qx 7 answer || { echo wanted seven; exit 1; }",
                      covers="G2"))
    write(site.workspace / "answer", "0\n")
    site.run("approve")
    return site


class Page(html.parser.HTMLParser):
    """Its source, its tags, its text, and for each promise the states in the grid."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.parts = source, set(), []
        self.feed(re.sub("<style>.*?</style>", "", source, count=1, flags=re.S))
        self.text = " ".join("".join(self.parts).split())
        rows = re.findall(r'<th scope="row"><div><a href="#promise-(\w+)">(.*)', source)
        self.grid = {name: re.findall(r'aria-label="(\w+)"', row) for name, row in rows}

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.parts.append(data)


def report(site, form, *flags):
    return site.run("report", "--format", form, *flags).stdout


def page(site, *flags):
    return Page(report(site, "html", *flags))


def attempt(site, answer, *flags):
    write(site.workspace / "answer", f"{answer}\n")
    site.run("verify", *flags, status=None)


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.S)


def commands_in(text):
    """The lines that GitHub's runner could obey, were it to ignore all that is not ASCII."""
    lines = re.split("[\r\n]", text.encode("ascii", "ignore").decode())
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_json_is_a_format_that_no_other_may_contradict(site):
    assert report(site, "json") == report(site, "json", "--json") == site.run(
        "report", "--json").stdout
    assert report(site, "text") == site.run("report").stdout
    assert "contradicts" in site.refusal("report", "--json", "--format", "html")
    assert "markdown, html" in site.refusal("report", "--format", "pdf", *BUILDER)


def test_the_page_gives_the_verdict_then_each_promise_with_its_reason(site):
    attempt(site, 1)
    site.run("incident", "add", "INC-1", "It overcharged.", "--clause", "G2")
    site.run("ask", "Which answer?", "--promise", "G2")
    assert in_order(
        page(site).text, "Not ready for merge.", "1 broken, 1 unchecked, 1 kept",
        "broken G2 The second promise.", "SECRET failed", "wanted seven",
        "unchecked G3", "No check covers it.", "kept G1", "Strength", "2 tested",
        "Isolation", "1 split", "1 shared", "Controls", "Mutation score", "It overcharged.",
        "Which answer?", "merge ✕ would deny", "Claim", "Grounds", "1 of 2 checks passed",
        "Rule", "Backing", "Approved by", "Qualifier", "Rebuttals")


def test_a_denial_with_no_broken_promise_is_explained_beside_the_verdict(site):
    site.policy(gates={"merge": {}, "release": {"require_regressions": True}})
    attempt(site, 7)
    assert in_order(page(site).text, "Not ready for merge or release.", "have changed", "Promises")
    site.earn()
    site.run("incident", "add", "INC-1", "It overcharged.")
    assert in_order(page(site).text, "Ready for merge. Not ready for release.",
                    "The incident INC-1 is open", "Promises Attempts")
    site.run("override", "release", "--reason", "A rollback.")
    assert in_order(page(site).text, "Overridden for release, with no warrant.", "A rollback.")


@pytest.mark.parametrize("form", ["markdown", "html", "junit"])
def test_a_judged_check_is_called_an_opinion(site, form):
    site.visible(check("V1", "false", strength="judged"))
    attempt(site, 7)
    assert "Judged, which is an opinion, by V1." in report(site, form)


def test_the_grid_has_each_snapshot_of_the_change_once(site):
    attempt(site, 1)
    attempt(site, 2, "--select", "public")
    attempt(site, 3, "--change", "other")
    attempt(site, 7)
    attempt(site, 7)
    assert page(site).grid == {"G1": ["kept"] * 3, "G2": ["broken", "unchecked", "kept"],
                               "G3": ["unchecked"] * 3}
    assert page(site, "--change", "other").grid["G2"] == ["broken"]


def test_the_grid_counts_only_the_present_checks_and_failures_that_stand(site):
    attempt(site, 1)
    site.visible(check("V1", "true # another"))
    site.run("reopen", "SECRET", "--reason", "A fault of the machine.")
    assert page(site).grid == {name: ["unchecked"] for name in ("G1", "G2", "G3")}


@pytest.mark.slow
def test_the_grid_says_how_many_attempts_it_leaves_out(site):
    for answer in range(26):
        attempt(site, answer, "--select", "public")
    shown = page(site)
    assert len(shown.grid["G1"]) == 24 and "Left out: 2 earlier attempts." in shown.text


def test_a_recorded_warrant_is_argued_as_it_was_until_it_is_revoked(site):
    attempt(site, 7)
    entry = site.earn()
    attempt(site, 1)
    assert in_order(page(site).text, "would deny", "merge ✓ granted", f"Entry {entry} of",
                    "for another snapshot", "2 of 2 checks passed", "No check of this gate covers")
    site.run("revoke", str(entry), "--reason", "It leaks.")
    assert in_order(page(site).text, "merge ✕ withdrawn", "It leaks.")


@pytest.mark.parametrize("form", FORMATS)
def test_a_builder_sees_nothing_of_hidden_checks_or_of_the_past(site, form):
    attempt(site, 7)
    site.earn()
    attempt(site, 1)
    site.run("incident", "add", "INC-1", "It overcharged.")
    shown = report(site, form, *BUILDER)
    assert "broken" in shown and "undisclosed" in shown
    assert not re.search("SECRET|seven|split|overcharged|Attempts|Mutation|Warrants", shown)


@pytest.mark.parametrize("form", FORMATS)
def test_a_builder_out_of_attempts_cannot_tell_a_pass_from_a_failure(site, form):
    site.policy(gates={"merge": {"max_attempts": 1}})
    site.run("approve")
    views = []
    for answer in (1, 2, 7):
        attempt(site, answer)
        views.append(re.sub("[0-9a-f]{12,}", "", report(site, form, *BUILDER)))
    assert views[1] == views[2] != views[0]


def test_junit_has_a_case_for_each_promise_and_each_gate(site):
    attempt(site, 1)
    suites = ElementTree.fromstring(report(site, "junit"))
    cases = {case.get("name"): case for case in suites.iter("testcase")}
    assert {name: [part.tag for part in case if part.tag != "system-out"]
            for name, case in cases.items()} == {
        "G1: The first promise.": [], "G2: The second promise.": ["failure"],
        "G3: The third promise.": ["skipped"], "merge": ["failure"]}
    assert "wanted seven" in cases["G2: The second promise."].find("failure").text
    assert [(suite.get("tests"), suite.get("failures"), suite.get("skipped"))
            for suite in suites] == [("3", "1", "1"), ("1", "1", "0")]


def test_markdown_fits_in_a_comment_and_puts_the_broken_first(site):
    write(site.control / "intent.md",
          "".join(f"- G{number}: {'A long promise. ' * 9}\n" for number in range(1, 900)))
    attempt(site, 1)
    shown = report(site, "markdown")
    assert len(shown) < 65536
    assert in_order(shown, "## ✕ Not ready", "**G2 broken.**", "wanted seven", "more\n", "Gates")


@pytest.fixture
def awkward(site):
    """Markup, escapes and workflow commands, wherever others' text comes in."""
    printable = AWKWARD.replace("\x1b", "")
    write(site.control / "intent.md", f"- G1: {printable}\n- G2: Two.\n")
    site.policy(project={"workspace": "../shop", "name": "::error::<i>##[error]"})
    site.visible(check("V1", "cat $WARRANT_WORKSPACE/words; exit 1", statement=printable))
    write(site.workspace / "words", f"{AWKWARD}\n{COMMANDS}".encode() + b"\xff\0\xef\xbf\xbe")
    write(site.workspace / AWKWARD.replace("/", "") / ".DS_Store", "")
    site.run("approve", "--note", AWKWARD)
    site.run("verify", status=1)
    site.run("incident", "add", "INC-1", COMMANDS + AWKWARD)
    site.run("ask", COMMANDS + AWKWARD)
    return site


def test_no_command_prints_a_workflow_command_or_an_escape(awkward):
    calls = [("report", "--format", form) for form in FORMATS]
    for call in ("verify", "gate merge", "why", "check", "log", "incident list", "gate ##[error]"):
        calls += [call.split(), [*call.split(), "--json"]]
    for call in calls:
        done = awkward.run(*call, status=None)
        assert not commands_in(done.stdout + done.stderr) and "\x1b" not in done.stdout, call
    assert "##[error]a" in awkward.results(status=1)["V1"]["output"]


def test_markup_stays_text_in_html_and_junit(awkward):
    shown = page(awkward)
    assert not shown.tags & {"script", "img"} and "::error::<i>##[error]" in shown.text
    failure = ElementTree.fromstring(report(awkward, "junit")).find(".//failure").text
    for text in (shown.text, failure):
        assert AWKWARD.replace("\x1b", "\\x1b") in text and "\\xff\\x00\\ufffe" in text


def test_markup_stays_text_in_markdown(awkward):
    prose = re.sub(r"    ```text\n(    \| .*\n)+    ```\n", "", report(awkward, "markdown"))
    assert "script" in prose and not re.search(r"@\w|#12|://|www\.", prose)
    prose, commands = re.subn(r" `warrant [a-z -]+` ", " ", prose)
    assert commands > 0 and not re.search(r"[<\[\]`]", re.sub(r"\\.", "", prose))


class Browser:
    """Headless Chromium, driven over a pair of pipes. It can resolve no name."""

    def __init__(self, folder):
        (theirs_in, ours_out), (ours_in, theirs_out) = os.pipe(), os.pipe()

        def place_pipes():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (theirs_in, theirs_out)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        self.process = subprocess.Popen(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={folder}"],
            env={"PATH": os.environ["PATH"], "HOME": str(folder)}, stderr=subprocess.DEVNULL,
            close_fds=False, preexec_fn=place_pipes, start_new_session=True)
        os.close(theirs_in)
        os.close(theirs_out)
        self.requests, self.replies = open(ours_out, "wb", 0), open(ours_in, "rb", 0)
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Log.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.replies.read(1 << 16)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.requests.write(json.dumps(request).encode() + b"\0")
        while "id" not in self.receive():
            pass
        return self.events.pop()["result"]

    def show(self, file, width, scheme):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=file.as_uri())
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.receive()

    def value(self, code):
        return self.call("Runtime.evaluate", expression=code, returnByValue=True)["result"]["value"]

    def press(self, key, code, text=""):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code,
                      text=text)

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.requests.close()
        self.replies.close()


@pytest.fixture
def browser(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    opened = Browser(tmp_path / "browser")
    yield opened
    opened.close()


LEAST_CONTRAST = """(() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
        .map(part => part <= .04045 ? part / 12.92 : ((part + .055) / 1.055) ** 2.4)
        .reduce((sum, part, i) => sum + part * [.2126, .7152, .0722][i], .05);
    const ground = node => getComputedStyle(node).backgroundColor.startsWith("rgba")
        ? ground(node.parentElement) : getComputedStyle(node).backgroundColor;
    return Math.min(...[...document.body.querySelectorAll("*")]
        .map(node => light(getComputedStyle(node).color) / light(ground(node)))
        .map(ratio => Math.max(ratio, 1 / ratio)));
})()"""


@pytest.mark.slow
def test_in_a_browser_it_is_legible_on_a_phone_and_works_by_keyboard(awkward, browser):
    attempt(awkward, 1, "--select", "public")
    attempt(awkward, 7)
    file = awkward.top / "report.html"
    awkward.run("report", "--format", "html", "--out", file)
    papers = set()
    for scheme in ("light", "dark"):
        browser.show(file, 360, scheme)
        browser.value("document.querySelectorAll('details').forEach(part => part.open = true), 0")
        papers.add(browser.value("getComputedStyle(document.body).backgroundColor"))
        assert browser.value("document.documentElement.scrollWidth") <= 360
        assert browser.value(LEAST_CONTRAST) >= 4.5
        assert not [event for event in browser.events if event["method"] == "Log.entryAdded"]
    assert len(papers) == 2

    stops = []
    for _ in range(browser.value("document.querySelectorAll('a, summary, [tabindex]').length")):
        browser.press("Tab", 9)
        stops.append(browser.value("document.activeElement.localName"))
    assert {"a", "summary", "pre", "div"} == set(stops) and stops[-1] == "summary"
    browser.press("Enter", 13, "\r")
    assert not browser.value("document.activeElement.parentElement.open")
