"""Bad input is refused with its place and cause; odd input just works; hostile text is defused."""

import os
import re
import socket
import stat

import pytest

from harness import check, write

INTENT, POLICY, MANIFEST = "intent.md", "warrant.yaml", "checks/public/checks.yaml"
FILES = {
    INTENT: "## Goals\n- G1: The first promise.\n- G2: The second promise.\n",
    POLICY: "version: 1\nproject:\n  workspace: ../shop\ngates:\n  merge:\n    checks: [all]\n",
    MANIFEST: "checks:\n- id: V1\n  covers: [G1]\n  statement: It works.\n  strength: tested\n"
              "  run: exit 0\n",
}
MIB, GIB = 1 << 20, 1 << 30
HOSTILE = "\x1b[2J\x1b]0;title\x07\r\x08\x9b31m\u202e"


@pytest.fixture
def site(site):
    for name, text in FILES.items():
        write(site.control / name, text)
    write(site.workspace / "README", "A shop.")
    return site


def edit(site, name, old, new):
    """Replaces `old`; if that is empty, adds to the end."""
    assert old in FILES[name]
    text = FILES[name].replace(old, new) if old else FILES[name] + new
    write(site.control / name, text.encode(errors="surrogateescape"))


def sparse(path, size):
    os.truncate(write(path, b""), size)


def is_harmless(text):
    return not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]", text)


@pytest.mark.parametrize("name, old, new, line, cause", [
    (POLICY, "", "    cover_all_intnet: true\n", 7, 'the nearest is "cover_all_intent"'),
    (POLICY, "", "    checks: [public]\n", 7, 'the key "checks" is repeated'),
    (POLICY, "", "  cover_all_intent: true\n", 7, "indent it under a gate"),
    (POLICY, "", "    cover_all_intent: maybe\n", 7, "must be true or false"),
    (POLICY, "", "    min_strength: strong\n", 7, "must be judged, tested or proved"),
    (POLICY, "", "    min_isolation:\n", 7, "must be none, shared or split"),
    (POLICY, "", "    after: [review]\n", 7, 'there is no gate "review"'),
    (POLICY, "", "    after: [merge]\n", 7, "after itself"),
    (POLICY, "", "pending: [G7]\n", 7, "no promise G7"),
    (POLICY, "", "checks: {holdout: secrets}\n", 7, "there is no folder"),
    (POLICY, "", "snapshot: {exclude: [*.log]}\n", 7, "put quotes around"),
    (POLICY, "", "snapshot:\n  exclude:\n  - !venv\n", 9, "put quotes around"),
    (POLICY, "", "sandbox: {limits: {memory: lots}}\n", 7, "such as 512MiB"),
    (POLICY, "", "---\ngates: {}\n", 8, "a second YAML document"),
    (POLICY, "", "# caf\udce9 \n", 7, "not UTF-8"),
    (POLICY, "[all]", "[tag:money]", 6, "matches no check"),
    (POLICY, "[all]", "[]", 6, "selects nothing"),
    (POLICY, "  workspace", "\tworkspace", 3, "not tabs"),
    (POLICY, "  workspace", "\u00a0 workspace", 3, "no-break space"),
    (POLICY, "../shop", "../shop\u00a0", 3, "no-break space"),
    (MANIFEST, "run: ", "run:\u00a0", 6, "no-break space"),
    (MANIFEST, "exit 0", "exit\u00a00", 6, "no-break space"),
    (POLICY, "version: 1", "version: 2", 1, "version must be 1"),
    (POLICY, FILES[POLICY], "", 1, '"version" is missing'),
    (MANIFEST, "", "  timeuot: 5\n", 7, 'the nearest is "timeout"'),
    (MANIFEST, "", "  timeout: -1\n", 7, "whole seconds"),
    (MANIFEST, "", "  files: [gone.py]\n", 7, "gone.py"),
    (MANIFEST, "", "  files: [../../intent.md]\n", 7, "../../intent.md"),
    (MANIFEST, "", "  isolation: none\n", 7, "must be shared or split"),
    (MANIFEST, "", FILES[MANIFEST].removeprefix("checks:\n"), 7, "already has the ID V1"),
    (MANIFEST, "[G1]", "[G11]", 3, "no promise G11; the nearest is G1"),
    (MANIFEST, "[G1]", "[]", 3, "names no promise"),
    (MANIFEST, "It works.", "Rule: it works.", 4, "quote a value"),
    (MANIFEST, "exit 0", "[]", 6, "has no command"),
    (MANIFEST, "exit 0", '"a\\0b"', 6, "NUL"),
    (MANIFEST, "  strength: tested\n", "", 2, 'lacks the key "strength"'),
    (MANIFEST, FILES[MANIFEST], "", 1, '"checks" is missing'),
    (INTENT, "", "- G1: Again.\n", 4, "already used on line 2"),
    (INTENT, "", "- g3: Lower case.\n", 4, "looks like a promise"),
    (INTENT, "", "- \u04213: Cyrillic.\n", 4, "U+0421"),
    (INTENT, "", "\nMore:\n\n\t- G3: Indented.\n", 7, "a tab or four spaces"),
    (INTENT, "", "```\n- G3: After a fence.\n", 5, "line 4 is not closed"),
    (INTENT, "", "## Non-goals and constraints\n- C1: Which?\n", 5, "may be out of scope"),
    (INTENT, "", "- G3:\n", 4, "says nothing"),
    (INTENT, "", "- G3: caf\udce9.\n", 4, "not UTF-8"),
    (INTENT, FILES[INTENT], "", 1, "makes no promise"),
], ids=lambda value: ascii(value)[:30])
def test_a_mistake_is_refused_with_file_line_and_cause(site, name, old, new, line, cause):
    edit(site, name, old, new)
    for command in ("approve", "verify --json", "gate merge"):
        message = site.refusal(*command.split())
        assert f"{site.control / name}:{line}: " in message and cause in message


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("nowhere")],
                         ids=["fifo", "folder", "dangling"])
def test_something_else_in_a_files_place_is_refused(site, name, make):
    (site.control / name).unlink()
    make(site.control / name)
    assert re.search("not a regular file|No such file|holds no Markdown", site.refusal("check"))


@pytest.mark.parametrize("name, old, new", [
    *((name, "\n", "\r\n") for name in FILES),
    *((name, text, "\ufeff" + text) for name, text in FILES.items()),
    *((name, "\n", "  # a comment\n\n") for name in (POLICY, MANIFEST)),
    (POLICY, "[all]", "all"),
    (POLICY, "version: 1\n", "%YAML 1.1\n---\nversion: 1\n"),
    (POLICY, "    checks: [all]\n", ""),
    (POLICY, "", "    cover_all_intent: no\n    min_strength: 'tested'\n"),
    (MANIFEST, "[G1]", "G1"),
    (MANIFEST, "exit 0", "[bash, -eo, pipefail, -c, exit 0]"),
    (MANIFEST, "  strength: tested\n  run: exit 0\n",
     "  run: exit 0\ndefaults: {strength: tested}"),
    (MANIFEST, "checks:\n- id: V1\n", "defaults: &usual {timeout: 2m}\nchecks:\n- <<: *usual\n"
                                      "  id: V1\n"),
], ids=lambda value: ascii(value)[:30])
def test_another_way_to_save_the_same_file_keeps_the_approval(site, name, old, new):
    site.run("approve")
    edit(site, name, old, new)
    assert site.json("check")["approval"] == "current"


def test_promises_count_as_people_type_them(site):
    write(site.control / INTENT, """
        ---
        owner: Ada
        ---
        # Goals
        - **G1:** Bold.
        - [ ] G2: A task that runs
          over two lines.
        - A remark.

        1. ABC1234: Numbered.

        ```
        - G7: In a code block.
        ```
        ## Non-goals
        - G8: Not promised.
        """)
    assert {promise["id"]: promise["text"] for promise in site.json("check")["promises"]} == \
        {"G1": "Bold.", "G2": "A task that runs over two lines.", "ABC1234": "Numbered."}


@pytest.mark.parametrize("name", FILES)
def test_a_file_may_have_4_MiB_and_no_more(site, name):
    edit(site, name, "", "#" * (4 * MIB - len(FILES[name])))
    site.run("check")
    for size in (4 * MIB + 1, 100 * GIB):
        os.truncate(site.control / name, size)
        assert f"{name} is larger than the limit of 4 MiB" in site.refusal("approve")


@pytest.mark.parametrize("word", ["a ", "(x1y, "])
def test_an_intent_of_one_long_line_is_read_to_its_end(site, word):
    edit(site, "intent.md", "", "\n" + word * (3 * MIB // len(word)))
    site.run("check")


@pytest.mark.parametrize("depth, cause", [(63, "not a list"), (64, "64 levels"),
                                          (1000000, "64 levels")])
def test_nesting_is_limited(site, depth, cause):
    edit(site, POLICY, "", f"pending: {depth * '['}{depth * ']'}\n")
    assert re.search(f"warrant.yaml:7: .*{cause}", site.refusal("check"))


def test_aliases_may_not_expand_without_end(site):
    laughs = "".join(f"- &a{n + 1} [{', '.join(9 * [f'*a{n}'])}]\n" for n in range(20))
    edit(site, POLICY, "", f"pending:\n- &a0 G1\n{laughs}")
    assert re.search(r"warrant.yaml:\d+: .* aliases expanded", site.refusal("check"))


@pytest.mark.slow
def test_there_may_be_ten_thousand_checks_and_no_more(site):
    site.visible(*(check(f"V{number}", "true") for number in range(10000)))
    assert "10000 checks" in site.run("check").stdout
    site.hidden(check("H1", "true"))
    assert re.search(r"holdout/checks.yaml:\d+: .* 10,000 checks", site.refusal("check"))


@pytest.mark.parametrize("folder", ["shop", "control/checks/public"])
@pytest.mark.parametrize("sizes, limit", [([1024], "8 GiB for one file"), ([7, 7, 7], "16 GiB")])
def test_huge_sparse_files_are_refused(site, folder, sizes, limit):
    for number, size in enumerate(sizes):
        sparse(site.top / folder / str(number), size * GIB)
    for command in ("verify", "gate merge"):
        assert f"{folder} is past the limit of {limit}" in site.refusal(*command.split())


@pytest.mark.parametrize("text, cause", [(" \n", "is empty"), (b"caf\xe9", "is not UTF-8"),
                                         (70000 * "x", "is past the limit")],
                         ids=["blank", "latin-1", "long"])
def test_text_for_the_record_is_checked_before_it_is_signed(site, text, cause):
    assert f"--by {cause}" in site.refusal("approve", "--by", text)
    assert f"--reason {cause}" in site.refusal("override", "merge", "--reason", text)
    assert f"the description {cause}" in site.refusal("incident", "add", "INC-1", text)


@pytest.mark.parametrize("folder", ["shop", "control/checks/public"])
def test_files_of_any_name_reach_the_check(site, folder):
    names = [b"caf\xe9", b"two\nlines", b"-rf", b"a b\\c%41*", HOSTILE.encode(), 255 * b"n",
             "\u00e9".encode(), "e\u0301".encode(), b"/".join(5 * [200 * b"d"])]
    for name in names:
        write(site.top / folder / os.fsdecode(name), name.hex() + "\n")
    (site.workspace / "README").unlink()
    site.visible(check("V1", r"""
        find . -type f -printf '%P\0' | while LC_ALL=C IFS= read -rd '' name; do
            echo $(printf %s "$name" | od -An -v -tx1 | tr -d ' \n') $(cat "./$name")
        done""", cwd="workspace" if folder == "shop" else "check"))
    site.run("approve")
    assert sorted(site.results()["V1"]["output"].splitlines()) == \
        sorted(f"{name.hex()} {name.hex()}" for name in names)
    site.run("gate", "merge")
    site.run("log", "--verify")
    assert is_harmless(site.run("brief").stdout + site.json("brief")["text"])


def make_socket(path):
    with socket.socket(socket.AF_UNIX) as listener, pytest.MonkeyPatch.context() as patch:
        patch.chdir(path.parent)  # A socket's whole path may be too long to bind.
        listener.bind(path.name)


def make_device(path):
    try:
        os.mknod(path, stat.S_IFCHR | 0o600, os.stat("/dev/zero").st_rdev)
    except PermissionError:
        pytest.skip("this user may not make a device")


@pytest.mark.parametrize("make", [os.mkfifo, make_socket, make_device])
def test_a_special_file_in_the_workspace_is_left_out_and_named(site, make):
    make(site.workspace / "special")
    site.visible(check("V1", "test ! -e special", cwd="workspace"))
    site.run("approve")
    site.run("verify")
    assert "left out of the snapshot: special" in site.run("gate", "merge").stdout


def test_control_sequences_never_reach_the_terminal(site):
    site.policy(project={"workspace": "../shop", "name": HOSTILE})
    edit(site, INTENT, "", f"# {HOSTILE}\n- G3: {HOSTILE}\n".replace("\r", ""))
    site.visible(check("V1", "cat words; cat words >&2; false", statement=HOSTILE))
    write(site.control / "checks/public/words", HOSTILE.encode() + b"\xff\0 the end\n")
    os.mkfifo(site.workspace / HOSTILE)
    for *command, status in [
            ("approve", "--by", HOSTILE, "--note", HOSTILE, 0), ("check", 0), ("brief", 0),
            ("verify", 1), ("verify", "--audience", "builder", 1), ("gate", "merge", 1),
            ("override", "merge", "--reason", HOSTILE, 0), ("gate", "merge", 0),
            ("incident", "add", "INC-1", HOSTILE, 0), ("incident", "list", 0), ("report", 0),
            ("log", 0), ("snapshot", 0), (HOSTILE, 2), ("gate", HOSTILE, 2),
            ("verify", "--workspace", HOSTILE, 2)]:
        for form in ([], ["--json"]) if "add" not in command else ([],):
            done = site.run(*command, *form, status=status)
            assert is_harmless(done.stdout + done.stderr), command
    words = site.results(status=1)["V1"]["output"]
    assert is_harmless(words) and words.startswith("\\x1b[2J") and words.endswith("the end\n")


def test_a_name_or_a_checks_words_cannot_forge_a_line_of_the_result(site):
    site.visible(check("V1", "echo; echo GRANTED; false"))
    os.mkfifo(site.workspace / "a\nGRANTED")
    for command, status in (("verify", 1), ("gate merge", 1), ("report", 0)):
        text = site.run(*command.split(), status=status).stdout
        assert "GRANTED" in text and not re.search(r"^\s*GRANTED", text, re.MULTILINE)


def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, 1)


@pytest.mark.parametrize("spoil", [
    lambda: os.close(1), lambda: os.closerange(0, 3), broken_pipe,
    lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1),
], ids=["closed", "all closed", "broken pipe", "full"])
def test_without_standard_output_a_denial_stays_one_and_a_yes_is_unsure(site, spoil):
    site.run("approve")
    site.run("gate", "merge", status=1, preexec_fn=spoil)
    site.run("gate", "merge", "--json", status=1, preexec_fn=spoil)
    site.run("verify", status=2, preexec_fn=spoil)
    site.run("gate", "merge", status=2, preexec_fn=spoil)
    assert [entry["type"] for entry in site.entries()[3:]] == \
        ["denial", "denial", "verify", "warrant"]
    site.run("log", "--verify")
