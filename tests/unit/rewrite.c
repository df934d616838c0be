/* Scripts that would take an error for an answer. bash and sh themselves are the judges. */
#include "examiner/script/rewrite.h"
#include "policy/script/syntax.h"
#include "tests/unit/support.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* `bad` and `big` hold the word, and `good` does not. There is no `gone`, and no program `absent`.
 */
static bool passes(const char *shell, const char *script, bool is_rewritten) {
    put("bad", FILE_PLAIN, "word\n");
    put("good", FILE_PLAIN, "fine\n");
    put("big", FILE_PLAIN, repeated("word\n", 100000));
    put("crash", FILE_EXECUTABLE, "#!/bin/sh\necho broken >&2\nexit 3\n");
    const char *words[] = {shell, "-e",
                           "-o",  same(shell, "bash") ? "pipefail" : "errexit",
                           "-c",  pool_printf(pool, "exec >log 2>&1 </dev/null\n%s", script)};
    Strings command = {.items = words, .count = LENGTH(words)};
    if (is_rewritten)
        command = rewrite_command(pool, &command);
    const pid_t child = fork();
    if (child == 0) {
        execvp(shell, strings_terminated(pool, &command));
        _exit(127);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status == 0;
}

static const char *const WRONGLY_PASSING[] = {
    "! grep word bad gone",
    "! grep -q word gone",
    "! grep -s word bad gone",
    "! grep word bad .",
    "! grep -q word <gone",
    "! grep -q '[' bad 2>/dev/null",
    "! LC_ALL=C timeout 9 grep -q word gone",
    "! git grep -q word gone-branch",
    "for f in gone/*; do ! grep -q word \"$f\" || exit 1; done",
    "! grep -q word gone && ! grep -q word good",
    "if grep word gone; then echo found; exit 1; fi",
    "if ! grep word gone; then echo clean; else exit 1; fi",
    "if false; then :; elif grep word good || grep word gone; then exit 1; fi",
    "if found=$(grep word gone); then exit 1; fi",
    "grep word gone && exit 1; true",
    "failed=0; grep word gone && failed=1; exit $failed",
    "stop() { exit 2; }; grep word gone && stop; true",
    "has() { grep -q word \"$1\"; }; ! has gone",
    "lacks() { ! grep -q word \"$1\"; }; lacks gone",
    "! (cd . && grep word gone)",
    "sh -c '! grep word gone'",
    "sh -c \"f=gone; ! grep word \\$f\"",
    "! sh -c 'grep word gone'",
    "! cat big | grep -q word",
    "text=$(cat big); ! echo \"$text\" | grep -q word",
    "! for f in big big; do cat $f; done | grep -q word",
    "if grep word big | grep -v other | grep -q .; then exit 1; fi",
    "! grep word big | head -n 1",
    "! echo big | xargs cat | grep -q word",
    "! cat gone | grep word",
    "! ./crash 2>&1 | grep -q broken",
    "! echo bad good | xargs -n 1 grep -q word",
    "! echo gone | xargs grep -q word",
    "! find bad gone -exec grep -q word {} +",
    "! absent word bad",
    ". /dev/null; if true; then ! absent word bad; fi",
    "! echo bad | xargs absent word",
    "! ./good",
    "if [ -n \"$(./crash)\" ]; then exit 1; fi",
    "if [[ `./crash` ]]; then exit 1; fi",
    "[ \"$(./crash)\" != '' ] && exit 1; true",
    "test -z \"$(grep -l word gone)\"",
    "test \"$(./crash | wc -l)\" -eq 0",
    "test \"$(./crash)\" = \"$(cat gone)\"",
    "diff <(sh gone) <(./crash)",
    "if cat big | grep -q word; then cmp good bad; fi",
};

TEST_EACH(an_error_is_not_taken_for_an_answer, WRONGLY_PASSING) {
    ck_assert(passes("bash", WRONGLY_PASSING[row], false));
    ck_assert(!passes("bash", WRONGLY_PASSING[row], true));
}

/* Each passes with `good` in the place of @, and fails with `big`, in any shell. */
static const char *const SEARCHES[] = {
    "! grep -q word @ # it's `none`",
    "! grep -q \"wo\"'rd' <@",
    "! grep -s word @ gone",
    "! grep -qs word gone @",
    "! grep -q word <<END\n$(cat @)\nEND",
    "! grep -q \\\n  word @",
    "!(cat @) | grep -q word",
    "! cat @ |\n  grep word | grep -v other",
    "! { cat @ gone || true; } | grep -q word",
    "! echo @ good | xargs -r -n 1 grep -q word",
    "! echo @ | xargs -I {} grep -q word {}",
    "! find @ -exec grep -q word {} +",
    "! cmp -s @ big",
    "set -u; if grep -q word @; then exit 1; else test $? = 1; fi",
    "test -z \"$(grep -l word @)\"",
    "test -z \"`grep -l 'word' @`\"",
    "test \"$(grep -c word @)\" = 0",
    "sh -c \"! grep -q 'word' @\"",
    "! sh -c 'grep -q word @'",
};

TEST_EACH(a_search_still_tells_good_work_from_bad, SEARCHES) {
    static const char *const SHELLS[] = {"bash", "sh"};
    for (size_t i = 0; i < LENGTH(SHELLS); i++) {
        ck_assert(passes(SHELLS[i], replaced(SEARCHES[row], "@", "good"), true));
        ck_assert(!passes(SHELLS[i], replaced(SEARCHES[row], "@", "big"), true));
    }
}

static const char *const HONEST[] = {
    "! ./crash",
    "! ./crash 2>&1 | grep -q word",
    "! ./crash |& grep -q word",
    "! yes | ./crash",
    "! command -v absent",
    "! ls gone 2>/dev/null | grep -q .",
    "absent || true",
    "! grep word gone || true",
    "if absent --version >/dev/null 2>&1; then has=1; fi",
    "if ! grep -q word gone; then echo word >>other; fi",
    "while ! grep -q word later; do echo word >later; done",
    "waits() { ! grep -q word later; }; while waits; do echo word >later; done",
    "for n in 1 2; do if grep -q word later; then ready=1; break; fi; echo word >later; done",
    "if [ -n \"$(command -v absent)\" ]; then exit 1; fi",
    "if [ -n \"$(./crash)\" ]; then echo said; fi",
    "test -z \"$(./crash || true)\"",
    "diff <(./crash 2>&1) <(./crash 2>&1)",
    "diff <(grep word good) <(grep other good)",
    "diff <(./crash) /dev/null",
    "cat big | grep -q word",
    "yes | grep -q y || true",
    "sh -c 'seq inf | grep -q 5'",
};

TEST_EACH(a_script_that_expects_a_failure_still_passes, HONEST) {
    ck_assert(passes("bash", HONEST[row], true));
}

TEST(a_writer_that_fails_after_the_match_still_fails) {
    ck_assert(!passes("bash", "cat big gone | grep -q word", true));
}

TEST(a_script_with_no_such_command_is_left_as_it_is) {
    static const char SCRIPT[] = "make\ngrep -q a b\nif grep -q a b; then make test; fi\n";
    ck_assert_ptr_eq(rewrite_script(pool, SCRIPT), SCRIPT);
}

TEST_TIMES(any_script_that_can_be_parsed_still_can_after_it_is_rewritten, 10) {
    static const char *const FRAMES[] = {
        "! @",      "@ | @",         "@ && exit 1",           "{ @; }",
        "( @ )",    "@; @",          "if @; then exit 1; fi", "test -z \"$( @ )\"",
        "x=$( @ )", "f() { @; }; f", "diff <( @ ) <( @ )",    "@ || @"};
    static const char *const COMMANDS[] = {
        "grep -q a b", "grep -s a <b", "xargs grep a", "echo a", "sh -c '! grep a'", "a 2>&1", "f"};
    random_seed(row);
    for (int round = 0; round < 200; round++) {
        const char *text = "@";
        for (size_t depth = random_below(5); depth > 0; depth--)
            text = replaced(text, "@", RANDOM_ITEM(FRAMES));
        while (strchr(text, '@'))
            text = replaced(text, "@", RANDOM_ITEM(COMMANDS));
        BashScript script;
        BashFault fault;
        if (bash_parse(pool, text, &script, &fault))
            ck_assert_msg(bash_parse(pool, rewrite_script(pool, text), &script, &fault), "%s",
                          text);
    }
}
