"""The pre-receive hook: the commits below a tip, and whose attempts a push uses."""

import pytest

from harness import check, skip_without_extra, write
from team import branch, found, push, serve
from test_commits import commit, git
from test_git_formats import use_new_git
from test_merges import CONTRACT


@pytest.fixture
def site(site):
    found(site, a="0\n", b="0\n")
    site.visible(check("V1", "true"))
    site.hidden(check("H1", 'test "$(warrant-run cat a)" -lt 5'))
    site.run("approve")
    return site


def bind(site):
    """Only the file a may be written."""
    skip_without_extra("contracts")
    write(site.control / "contract.yaml", CONTRACT)
    site.policy(builder={"contract": "contract.yaml"})
    site.run("approve")


def test_several_commits_come_in_together_though_one_of_them_fails(site):
    bind(site)
    serve(site)
    branch(site, "main", a="9\n")
    tip = branch(site, "main", a="1\n")
    push(site, "main")
    assert [each["data"]["commit"] for each in site.entries() if each["type"] == "warrant"] == [tip]


@pytest.mark.slow
def test_a_protected_branch_moves_neither_back_nor_sideways(site):
    server = serve(site)
    warranted = branch(site, "main", a="1\n")
    push(site, "main")
    unexamined = branch(site, "main", a="9\n")
    tip = branch(site, "main", a="2\n")
    push(site, "main")
    entries = site.entries()
    for target in (warranted, unexamined, branch(site, "other", warranted, a="3\n")):
        assert "only move forward" in push(site, f"+{target}:refs/heads/main", accepted=False)
    assert git(site, "rev-parse", "main", at=server) == tip and site.entries() == entries
    branch(site, "main", a="1\n")
    push(site, "main")


def test_a_commit_below_a_tip_is_examined_before_it_becomes_one(site):
    serve(site, "--protect main --protect 'release/*'")
    unexamined = branch(site, "main", a="9\n")
    branch(site, "main", a="2\n")
    push(site, "main")
    assert "no warrant" in push(site, f"{unexamined}:refs/heads/release/1", accepted=False)


@pytest.mark.parametrize("way", ["directly", "by a merge", "by an unprotected branch"])
def test_a_forbidden_file_cannot_be_added_and_removed_again(site, way):
    bind(site)
    serve(site)
    branch(site, "side", smuggled="x\n")
    if way == "by an unprotected branch":
        push(site, "side")
    if way == "by a merge":
        branch(site, "main", a="1\n")
        git(site, "merge", "-q", "--no-edit", "-s", "ours", "side")
    else:
        (site.workspace / "smuggled").unlink()
        branch(site, "main", "side", a="1\n")
    entries = site.entries()
    assert "forbids: smuggled" in push(site, "main", accepted=False)
    assert site.entries() == entries
    git(site, "reset", "-q", "--soft", "origin/main")
    commit(site)
    push(site, "main")


@pytest.mark.parametrize("server", ["is empty", "has them on its default branch"])
def test_the_first_protected_ref_brings_no_forbidden_file_below_its_tip(site, server):
    bind(site)
    repository = serve(site, "--protect release")
    branch(site, "main", smuggled="x\n")
    (site.workspace / "smuggled").unlink()
    commit(site)
    if server == "is empty":
        git(site, "update-ref", "-d", "refs/heads/main", at=repository)
    else:
        push(site, "main")
    site.earn("--rev", "main")
    assert "forbids: smuggled" in push(site, "main:refs/heads/release", accepted=False)

    # A history that has nothing which the principal has pinned is held to the contract as a whole.
    write(site.workspace / "hidden", "x\n")
    git(site, "checkout", "-q", "--orphan", "afresh")
    commit(site)
    (site.workspace / "hidden").unlink()
    commit(site)
    assert "forbids: hidden" in push(site, "afresh:refs/heads/release", accepted=False)
    site.run("pin", "--rev", "main")
    push(site, "main:refs/heads/release")


def test_merging_what_a_protected_branch_holds_already_is_honest(site):
    bind(site)
    branch(site, "topic", a="1\n")
    branch(site, "main", b="by the principal\n")
    serve(site)
    git(site, "checkout", "-q", "topic")
    git(site, "merge", "-q", "--no-edit", "main")
    push(site, "topic:main")


@pytest.mark.parametrize("earlier", ["nothing", "a warrant", "a protected ref"])
def test_a_default_branch_that_anyone_can_move_is_no_base(site, earlier):
    bind(site)
    serve(site, "--protect 'release/*'")
    if earlier != "nothing":
        site.earn("--rev", "main")
    if earlier == "a protected ref":
        push(site, "main:refs/heads/release/1")
    branch(site, "main", b="1\n")
    push(site, "main")
    assert "contract" in push(site, "main:refs/heads/release/2", accepted=False)


def test_the_default_branch_of_a_reftable_repository_is_protected(site):
    site.policy(**use_new_git(site))
    site.run("approve")
    site.env["GIT_DEFAULT_REF_FORMAT"] = "reftable"
    server = serve(site)
    git(site, "symbolic-ref", "HEAD", "refs/heads/trunk", at=server)
    branch(site, "trunk", a="9\n")
    assert "no warrant" in push(site, "trunk", accepted=False)
    branch(site, "trunk", "trunk", a="1\n")
    assert "GRANTED" in push(site, "trunk")


def limit_attempts(site, flags=""):
    site.policy(gates={"merge": {"max_attempts": 1}})
    site.run("approve")
    serve(site, flags)


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["REMOTE_USER", "GL_ID", "SSH_USER_AUTH"])
def test_one_pushers_attempts_never_use_up_anothers(site, variable):
    """A local push hands its variables to the hook, as a server would its own."""
    def authenticate(name):
        key = write(site.top / name, f"publickey ssh-ed25519 AAAA{name}\n")
        site.env[variable] = str(key) if variable == "SSH_USER_AUTH" else name

    limit_attempts(site)
    authenticate("eve")
    for answer in ("8\n", "9\n"):
        branch(site, "main", a=answer)
        push(site, "main", accepted=False)
    branch(site, "main", a="1\n")
    assert "attempts" in push(site, "main", accepted=False)
    authenticate("ada")
    assert "GRANTED" in push(site, "main")


@pytest.mark.slow
def test_a_pusher_gets_no_new_attempts_by_a_new_name_or_a_new_ref(site):
    limit_attempts(site, "--protect 'release/*'")
    for number, answer in enumerate(("8\n", "9\n", "1\n")):
        site.env |= dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "USER"), f"n{number}")
        branch(site, f"release/{number}", a=answer)
        told = push(site, f"release/{number}", "-o", f"change=n{number}", accepted=False)
    assert "attempts" in told
    change = told.split("The change is ")[1].split()[0].rstrip(".")
    site.run("reopen", "--attempts", "--change", change, "--reason", "One more.")
    push(site, "release/2")
