"""The manual is true: its commands run, its samples load, and its links lead somewhere.

In the README, the tutorial and the guides, a `sh` or `console` block is typed into a shell, unless
`<!-- not run -->` stands above it. A command must end with 0, or as its comment `# status N` says.
In a `console` block it must print what is shown, where `[...]` stands for any lines. A `yaml`
block that starts with `# Add to warrant.yaml` is appended to that file.
"""

import functools
import os
import re
import shutil
import subprocess
from typing import NamedTuple

import pytest

from harness import Site, TOP, WARRANT, check, needs_extra, skip_without_extra, write

GUIDES = ["hidden-tests", "agents", "ci", "releases", "teams", "audits", "troubleshooting"]
PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "spec/*.md", "extras/*/README.md",
                                    "examples/**/README.md", "integrations/**/README.md",
                                    "dogfood/README.md")
               for page in TOP.glob(pattern))
FENCE = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[jC])\b")
# Digests, times, durations and the numbers of entries.
UNSTABLE = re.compile(r"\b[0-9a-f]{12,64}\b|\d{4}-[\d-]+T[\d:]+Z|[\d.]+ s\b"
                      r"|\d+ (entries|cached trees?)|[Ee]ntr(y|ies) \d+( to \d+)?")


class Step(NamedTuple):
    command: str
    shown: str | None = None


def blocks(page, *languages):
    """Each block as (is to be run, language, text)."""
    return [(not mark, language, text) for mark, language, text in FENCE.findall(page.read_text())
            if language in languages]


def console_steps(text):
    steps = []
    for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        end = "\nEND\n" if "<<'END'" in part else "\n"
        command, _, shown = part.partition(end)
        steps.append(Step(command + end, shown))
    return steps


def steps_of(page):
    steps = []
    for is_run, language, text in blocks(page, "sh", "console", "yaml"):
        if is_run and language == "console":
            steps += console_steps(text)
        elif is_run and language == "sh":
            steps += [Step(line) for line in text.splitlines()]
        elif text.startswith("# Add to warrant.yaml"):
            steps.append(Step(f"cat >>warrant.yaml <<'END'\n{text}END"))
    assert steps, page
    return steps


def is_as_shown(printed, shown):
    lines = UNSTABLE.sub("#", shown).splitlines()
    pattern = "".join("(.*\n)*" if line == "[...]" else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, UNSTABLE.sub("#", printed))


def shell(site, script, folder):
    """Runs a script as the reader would, who says yes to a question."""
    reader = {"PATH": f"{WARRANT.parent}:/usr/bin:/bin", "WARRANT_PASSPHRASE": "a passphrase",
              "GIT_AUTHOR_NAME": "reader", "GIT_COMMITTER_NAME": "reader",
              "EMAIL": "reader@example.org"}
    return subprocess.run(["bash", "-c", script], cwd=folder, env=site.env | reader, input="y\n",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)


def prepare(site, script, folder):
    done = shell(site, f"set -e; {script}", folder)
    assert done.returncode == 0, done.stdout


def follow(site, steps, folder):
    """Types the steps into one shell, and holds each to its status and its output."""
    script = "".join(f"{step.command}\nprintf '\\0%d\\0' $?\n" for step in steps)
    parts = shell(site, script, folder).stdout.split("\0")
    for step, printed, status in zip(steps, parts[:-1:2], parts[1::2], strict=True):
        meant = re.search(r"# status (\d)$", step.command)
        story = f"$ {step.command}\n{printed}"
        assert status == (meant[1] if meant else "0"), story
        assert step.shown is None or is_as_shown(printed, step.shown), story


def unit_test(module, **assertions):
    methods = "".join(f"    def test_{name}(self):\n        assert {module}.{assertion}\n"
                      for name, assertion in assertions.items())
    return f"import unittest, {module}\n\nclass Tests(unittest.TestCase):\n{methods}"


@pytest.fixture(scope="module")
def after_the_readme(tmp_path_factory):
    """The README's project once its steps are done. The agent's work is then the branch topic and
    the tag v1.2, and v1.3 has one more change."""
    site = Site(tmp_path_factory.mktemp("readme"))
    mine = site.top / "mine"
    write(mine / "app/dates.py", "def year(text):\n    return int(text)\n")
    write(mine / "app/tests/test_dates.py", unit_test("dates", year="year('2024') == 2024"))
    write(mine / "test_z.py", unit_test("dates", z="year('2024Z') == 2024"))
    write(mine / "test_sign.py", unit_test("dates", sign="sign('-44') == -1"))
    prepare(site, "git init -qb main; git add .; git commit -qm Start", mine / "app")
    agent = "sed -i 's/int(text)/int(text[:4])/' dates.py"
    follow(site, [Step(step.command.replace("AGENT...", agent))
                  for step in steps_of(TOP / "README.md")], mine)
    prepare(site, """git switch -qc topic; git commit -qam Z; git tag v1.2
                     git switch -qc next; echo >>dates.py; git commit -qam More; git tag v1.3
                     git switch -q topic""", mine / "app")
    return site


@pytest.mark.slow
@pytest.mark.xdist_group("readme")  # One worker takes them all, and makes the project once.
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_can_be_followed_in_the_readmes_project(after_the_readme, tmp_path, guide):
    # The ledger knows the workspace by its path, so each guide works there, and then puts it back.
    top = after_the_readme.top
    shutil.copytree(top, tmp_path / "before", symlinks=True, ignore=shutil.ignore_patterns("cache"))
    try:
        follow(after_the_readme, steps_of(TOP / f"docs/{guide}.md"), top / "mine/control")
    finally:
        for name in ("mine", "home/keys", "home/ledgers"):
            shutil.rmtree(top / name)
            (tmp_path / "before" / name).rename(top / name)


@pytest.mark.slow
def test_the_tutorial_can_be_followed_on_a_stand_in_for_its_library(site):
    library = site.top / "mine/inflection"
    write(library / "inflection/__init__.py", """
        PLURALS = {}
        _irregular = PLURALS.__setitem__

        def pluralize(word):
            return PLURALS.get(word, word + "s")

        def singularize(word):
            return {plural: one for one, plural in PLURALS.items()}.get(word, word[:-1])

        _irregular('cow', 'kine')
        """)
    write(library / "test_inflection.py", """
        import unittest, inflection

        class Tests(unittest.TestCase):
            def test_regular(self): assert inflection.pluralize("cat") == "cats"
            def test_kine(self): assert inflection.pluralize("cow") == "kine"
        """)
    write(library / ".gitignore", "*.pyc\n")
    prepare(site, "git init -q; git add .; git commit -qm Start", library)
    page = (TOP / "docs/tutorial.md").read_text()
    for real, stand_in in [("pytest", "unittest"), ("467 passed", "2 passed"),
                           ("455 passed", "2 passed"), ("464 pass", "1 pass"),
                           ("7 other files", "1 other file"),
                           ("test_pluralize_plural[cow-kine]", "Tests::test_kine")]:
        page = page.replace(real, stand_in)
    follow(site, steps_of(write(site.top / "tutorial.md", page)), library.parent)


def help_of(*words):
    return subprocess.run([WARRANT, *words], capture_output=True, text=True).stdout


@functools.cache
def commands():
    """Each command, with its options."""
    listing = help_of("--help", "--all")
    names = re.findall(r"^  ([a-z]+(?: [a-z-]+)?)  ", listing, re.MULTILINE)
    return {name: set(re.findall(r"^  (-[\w-]+)", help_of(*name.split(), "--help"), re.MULTILINE))
            for name in names}


def calls_in(page):
    """What follows each `warrant` in the page's shell blocks and code spans."""
    texts = [text for _, _, text in blocks(page, "sh")]
    for _, _, text in blocks(page, "console"):
        texts += [step.command for step in console_steps(text)]
    texts += re.findall(r"`([^`]+)`", FENCE.sub("", page.read_text()).replace("\n", " "))
    call = r"(?:^|&& |\| |exec |mock-judge )warrant (?:-C \S+ )?([a-z].*?)(?= -- | &&| #| >|'?$)"
    return [words for text in texts for words in re.findall(call, text, re.MULTILINE)]


@needs_extra("contracts", "mutation", "outcomes", "records")
def test_each_command_that_is_shown_exists_with_its_options():
    unknown = []
    for page in PAGES:
        for call in calls_in(page):
            words = call.split()
            name = " ".join(words[:2]) if " ".join(words[:2]) in commands() else words[0]
            is_family = any(command.startswith(f"{call} ") for command in commands())
            # The verifier of records quotes advice that is meant for another program.
            if is_family or call == "resign":
                continue
            if name not in commands() or set(OPTION.findall(call)) - commands()[name]:
                unknown.append((page, call))
    assert not unknown


def test_the_reference_names_each_command_with_its_options():
    text = (TOP / "docs/commands.md").read_text()
    cells = re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    spans = [span for cell in cells for span in re.findall(r"`(.*?)`", cell)]
    common = {"--help", *(span.split()[0] for span in spans if span.startswith("-"))}
    for name, options in commands().items():
        rows = [span for span in spans if re.fullmatch(f"{name}( [^a-z].*)?", span)]
        assert len(rows) == 1, name
        own = set(OPTION.findall(rows[0]))
        assert own <= options <= own | common, name


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_in_a_deleted_extra(name):
    extra = re.match("extras/(contracts|mutation|outcomes|page|records)/", name)
    return extra and not (TOP / extra[0]).exists()


def test_each_link_leads_to_a_file_and_a_heading():
    # tests/run-e2e copies only a part of the checkout, and lists the rest.
    listed = set((TOP / "paths").read_text().splitlines()) if (TOP / "paths").exists() else set()
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            name = os.path.relpath(target, TOP)
            if is_in_a_deleted_extra(name):
                continue
            is_there = target.exists() or name in listed
            if not is_there or (anchor and anchor not in anchors_of(target)):
                broken.append((page.relative_to(TOP), link))
    assert not broken


def samples():
    return [pytest.param(text, id=f"{page.relative_to(TOP)}-{place}") for page in PAGES
            for place, (_, _, text) in enumerate(blocks(page, "yaml"))]


def as_checks_file(sample):
    """Gives a few keys of a check, or a few checks, the rest of their file."""
    if sample.startswith(("run:", "services:")):
        rest = "id: H\ncovers: G1\nstatement: It works.\nstrength: tested\nisolation: split\n"
        rest += "" if sample.startswith("run:") else "run: ./test\n"
        sample = "  - " + (rest + sample).replace("\n", "\n    ")
    return "checks:\n" + sample if sample.startswith("  - ") else sample


def put_policy(site, sample):
    """Writes the sample as warrant.yaml, with all that it names."""
    sample = sample.replace("/opt/agent", str(site.top / "agent"))
    sample = re.sub("remote: .*", "remote: ../control.git", sample)
    gates = "" if "gates:" in sample else "gates: {merge: {}, release: {}}\n"
    write(site.control / "warrant.yaml", f"version: 1\n{gates}{sample}".encode())
    prepare(site, "mkdir -p agent/bin solution ignores-z; git init -q --bare control.git", site.top)
    if "contract:" in sample:
        skip_without_extra("contracts")
        contract = blocks(TOP / "extras/contracts/README.md", "yaml")[0][2]
        write(site.control / "AGENT_CONTRACT.yaml", contract)
    site.visible(check("totals", "./test"))


@pytest.mark.parametrize("sample", samples())
def test_a_yaml_sample_loads(site, sample):
    if sample.startswith("agent_contract:"):
        site.run("contract", "validate", write(site.top / "contract.yaml", sample))
        return
    sample = as_checks_file(sample)
    if sample.startswith("checks:"):
        for name in ("test_dates.py", "G2-hidden/test_z.py"):
            write(site.control / "checks/public" / name, "def test_z(): pass\n")
        write(site.control / "checks/public/checks.yaml", sample.encode())
    else:
        put_policy(site, sample)
    site.run("check")
