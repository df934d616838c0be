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
    put("refuse", FILE_EXECUTABLE, "#!/bin/sh\necho usage\nexit 2\n");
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
    "! ls bad good | xargs -P $(nproc) -rn 1 grep -q word",
    "! ls bad good | xargs -I FILE grep -q word FILE",
    "! ls bad good | xargs -n 1 sh -c 'grep -q word $0'",
    "failed=0; if ls bad good | xargs -n 1 grep -q word; then failed=1; fi; exit $failed",
    "if ! grep -q word gone; then exit 0; fi; exit 1",
    "grep -q word gone || exit 0; exit 1",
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
    "export X=$(false); true",
    "f() { local x=$(./crash); }; f",
    "f() { local n=$(./crash | wc -l); test \"$n\" -eq 0; }; f",
    "f() { local x=$(./crash | grep word); test -z \"${x}\"; }; f",
    "set +e; x=$(./crash); test -z \"$x\"",
    "readonly x=`./crash`",
    "echo \"$(./crash)\"",
    "echo \"$(grep word gone)\"",
    "echo \"$(sh <<END\nexit 3\nEND\n)\"",
    "X=$(./crash) true",
    "test $(($(./crash) + $((`echo 1`)))) = 1",
    "if (( $(./crash) > 5 )); then exit 1; fi",
    "x=\"$(./crash)$(cat good)\"",
    "x=$(echo \"$(./crash)\")",
    "eval \"$(./crash)\"",
    "case $(./crash) in *word*) exit 1 ;; esac",
    "[[ $(./crash) != *word* ]]",
    "[[ -e good && -z $(./crash) ]]",
    "if [ \"$(./crash)\" -gt 5 ]; then exit 1; fi",
    "! grep -q word <<<\"$(./crash)\"",
    "! echo \"$(./crash)\" | grep -q word",
    "! grep -q word <(./crash)",
    "cat <(./crash)",
    "diff <(./crash) /dev/null",
    "test -z \"$(comm -23 <(./crash) good)\"",
    "test -z \"$(cd gone && grep -r word .)\"",
    "test -z \"$(./crash && cat bad)\"",
    "test -z \"$(grep -q word gone && echo found)\"",
    "[[ $(./crash; true) == '' ]]",
    "test -z \"$(for f in gone good; do grep word $f; done | sort)\"",
    "for f in $(./crash); do false; done",
    "for f in `ls good gone | sort`; do test -e $f; done",
    "while read f; do false; done < <(./crash)",
    "while read f; do true; done <<<\"$(./crash)\"",
    "mapfile -t files < <(./crash)",
    "sh -c 'echo $(./crash)'",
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
    "export x=\"$(head -n 2 @ | sed 's/ne/ \"*%s/')\"; test \"$x\" = 'fi \"*%s'",
    "export x=\"`head -n 1 \"@\"`\"; test \"$x\" = fine",
    "test \"$(echo \"$(echo a; head -n 1 @ # why\n)\" | tail -n 1)\" != word",
    "for f in $(grep -l word @); do false; done",
    "export x=\"${no:-$(head -n 1 @)}${no:-`cat good`}\" y=${no:-`cat good`}; test $x$y = "
    "finefinefine",
    "test $((`wc -l <@` + 1)) = 2",
    "test $(($(wc -l <@) + $(cat good | wc -l))) -lt 3",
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
    "absent --version 2>/dev/null || exit 0; exit 1",
    "grep -q word good || exit 0; exit 1",
    "for n in 1 2; do grep -q word later && exit 0; echo word >later; done; exit 1",
    "! echo a | xargs -n",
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
    "test -z \"$(./crash && echo accepted)\"",
    "test -z \"$(test -e gone && cat gone)\"",
    "diff <(./crash; echo $?) <(./crash; echo $?)",
    "echo usage >wanted; diff <(./refuse) wanted",
    "grep -q usage <(./refuse)",
    "test $(($(wc -l < <(cat good)) + $(cat <<END\n1\nEND\n))) = 2",
    "a=(x y); export b=\"${a[$(wc -l <good)]}${a[@]:$(wc -l <good)}\"; test $b = yy",
    "declare -a c=($(cat good) \"$(cat bad)\"); test \"${c[*]}\" = 'fine word'",
    "test -z \"${none:-$(grep word good)}\"; test -z \"${none:-`grep word good`}\"",
    "(( $(grep -c word good) + ($(wc -l <\"bad\") << 1) == 2 ))",
    "if (( $(grep -c word good) )); then exit 1; fi; test $((16#a + ${#PWD} * 0)) = 10",
    "head -n 1 <(cat big gone)",
    "cat <(grep word good)",
    "echo \"$(./crash 2>/dev/null)\" \"$(grep word good | cut -c 1)\" \"$(command -v absent)\"",
    "echo \"$(grep -s word gone)\" \"$(test -e gone && echo there)\" \"$(printenv ABSENT)\"",
    "x=$(./crash || true); export y=$(./crash || echo default); test -z \"$x\"",
    "f() { local said=$(./refuse); test \"$said\" = usage; }; f",
    "look() { grep word good; }; f() { local found=$(look); }; f",
    "equal() { test \"$1\" = \"$2\"; }; equal \"$(./refuse)\" usage",
    "test \"$(./refuse)\" != other",
    "set +e; x=$(./crash); status=$?; test -z \"$x\" && test $status = 3",
    "v=$(./crash 2>/dev/null) || :; export w=$(./crash 2>/dev/null); test -z \"$v$w\"",
    "up() { local c=$(cat later); test \"$c\" = 1; }; until up; do echo 1 >later; done",
    "for n in 1 2; do export c=$(cat later); echo 1 >later; sleep 0; done",
    "for n in 1 2; do [ \"$(cat later)\" = 1 ] && break; echo 1 >later; done",
    "for f in $(grep -l word good) $(ls gone 2>/dev/null) $(./crash || true); do false; done",
    "while read f; do test -e $f; done < <(ls)",
    "rm -f $(cat gone); echo $(./crash) || true",
    "sleep 0 & export pids=\"$(jobs -p)\" text=\"$(<good)\"; test $text = fine",
    "cat big | grep -q word",
    "yes | grep -q y || true",
    "sh -c 'seq inf | grep -q 5'",
};

TEST_EACH(a_script_that_expects_a_failure_still_passes, HONEST) {
    ck_assert(passes("bash", HONEST[row], true));
}

static const char *const FAILING[] = {
    "cat big gone | grep -q word",
    "x=$(grep word good); test -z \"$x\"",
    "ok=0; if ls bad good | xargs -n 1 grep -q word; then ok=1; fi; test $ok = 1",
    "ok=0; if ./crash |& grep -q broken; then ok=1; fi; test $ok = 1",
};

TEST_EACH(a_script_that_fails_as_it_is_written_still_does, FAILING) {
    ck_assert(!passes("bash", FAILING[row], true));
}

TEST(a_script_with_no_such_command_is_left_as_it_is) {
    static const char SCRIPT[] = "make\ngrep -q a b\nif grep -q a b; then make test; fi\n";
    ck_assert_ptr_eq(rewrite_script(pool, SCRIPT), SCRIPT);
}

TEST_TIMES(any_script_that_can_be_parsed_still_can_after_it_is_rewritten, 10) {
    static const char *const FRAMES[] = {"! @",
                                         "@ | @",
                                         "@ && exit 1",
                                         "{ @; }",
                                         "( @ )",
                                         "@; @",
                                         "if @; then exit 1; fi",
                                         "test -z \"$( @ )\"",
                                         "x=$( @ )",
                                         "f() { @; }; f",
                                         "diff <( @ ) <( @ )",
                                         "@ || @",
                                         "echo \"$( @ )\"",
                                         "for a in $( @ ); do @; done",
                                         "@ && @"};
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
