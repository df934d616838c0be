/* Which scripts lose a failure, and which are honest. bash itself is the judge of both tables. */
#include "policy/script/lint.h"
#include "tests/unit/support.h"

#include <sys/wait.h>
#include <unistd.h>

static bool accepts_yaml(const char *yaml, ScriptRole role) {
    const Buf text = buf_of(yaml);
    const Reader reader = {.pool = pool, .file = "a.yaml", .error = why};
    const Node *root = NULL;
    ASSERT_OK(yaml_parse(pool, "a.yaml", &text, &root, why));
    return script_check(&reader, root, "run", role);
}

/* The script starts on line 2. */
static const char *as_block(const char *script) {
    Buf yaml = buf_of("run: |\n  ");
    for (const char *at = script; *at; at++) {
        buf_add(&yaml, at, 1);
        if (*at == '\n')
            buf_puts(&yaml, "  ");
    }
    return yaml.data;
}

static bool accepts(const char *script) {
    return accepts_yaml(as_block(script), SCRIPT_DECIDES);
}

/* In the scripts, ./yes succeeds. ./claim succeeds and ./deny fails if the work is good. */
static bool passes_in_bash(const char *script, bool is_good) {
    put("yes", FILE_EXECUTABLE, "#!/bin/sh\n");
    put("claim", FILE_EXECUTABLE, is_good ? "#!/bin/sh\n" : "#!/bin/sh\nexit 1\n");
    put("deny", FILE_EXECUTABLE, is_good ? "#!/bin/sh\nexit 1\n" : "#!/bin/sh\n");
    const char *quiet = pool_printf(pool, "exec >log 2>&1\n%s", script);
    const pid_t child = fork();
    if (child == 0) {
        execlp("bash", "bash", "-eo", "pipefail", "-c", quiet, NULL);
        _exit(127);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status == 0;
}

static const Example LOSING[] = {
    {"! ./deny\n./yes", "2: run: `! ./deny` can fail unnoticed"},
    {"./yes; ! ./deny; ./yes", "2: run: `! ./deny`"},
    {"./yes\n\n# a note\n./claim && ./yes\n./yes", "5: run: `./claim && ./yes` can fail"},
    {"./claim &&\n  echo fine\n./yes", "2: run: `./claim &&`"},
    {"./deny || ./claim && ./yes; ./yes", "before && fails"},
    {"./yes && ! ./deny; ./yes", "before && fails"},
    {"./claim || ! ./deny; ./yes", "`! ./deny`"},
    {"! ./deny; ./yes || exit $?", "`! ./deny`"},
    {"for f in deny claim; do\n  ! ./$f\ndone", "3: run: `! ./$f`"},
    {"for f in claim yes; do ./$f && ./yes; done", "`./$f && ./yes`"},
    {"printf 'deny\\nclaim\\n' | while read f; do ! ./$f; done", "`! ./$f`"},
    {"{ ! ./deny; }; ./yes", "`! ./deny`"},
    {"( ! ./deny; ./yes )", "`! ./deny`"},
    {"if ./yes; then ! ./deny; fi; ./yes", "`! ./deny`"},
    {"case a in\n  a) ./claim && ./yes ;;\nesac\n./yes", "3: run: `./claim && ./yes`"},
    {"f() {\n  ! ./deny\n  ./yes\n}\nf", "3: run: `! ./deny`"},
    {"f() { ! ./deny; ./yes; }; name=f; $name", "`! ./deny`"},
    {"f() { ./claim; ./yes; }; f || exit 1", "`./claim` can fail unnoticed: bash ignores -e"},
    {"function f { ./claim; ./yes; }; if ! f; then exit 1; fi", "bash ignores -e"},
    {"( set -e; ./claim; ./yes ) || exit 1", "bash ignores -e"},
    {"{ ./claim; ./yes; } && ./yes", "bash ignores -e"},
    {"said=$(test -e absent; ./yes)", "`test -e absent`"},
    {"set +e; test -e absent; ./yes", "-e is off there"},
    {"set +o pipefail; ./claim | tee out", "pipefail is off"},
    {"sh -c './claim; ./yes'", "runs a script in which `./claim` can fail"},
    {"timeout 99 bash -ec './claim | tail -n 1'", "pipefail is off"},
    {"./claim || echo FAILED", "only prints a message"},
    {"./claim && echo ok || { echo FAILED >&2; }", "only prints a message"},
    {"set +e; ./claim; echo done", "`./claim` can fail unnoticed: the script ends with a message"},
    {"set +e\n./claim\nset -e\necho done", "3: run: `./claim`"},
    {"find . -name claim -exec {} \\;", "succeeds even if"},
    {"./claim & ./yes & wait", "in the background"},
    {"test -e absent &\n./yes", "in the background"},
    {"cat <<END\n  text\n  END\n./claim", "2: run: `END` opens a here-document"},
    {"# ./claim", "2: run: `# ./claim` starts a script that runs no command"},
    {"set -u\nmain() { ./claim; }\n# main", "runs no command"},
    {"! ./deny\xc2\xa0-q", "a no-break space (U+00A0)"},
};

TEST_EACH(a_script_that_passes_bad_work_is_refused_with_its_line_and_a_cure, LOSING) {
    ck_assert(passes_in_bash(LOSING[row].given, false));
    ASSERT_REFUSED(accepts(LOSING[row].given), LOSING[row].expected);
    ck_assert_str_ne(why->advice, "");
}

static const char *const HONEST[] = {
    "./yes\n! ./deny",
    "./yes\n./claim && ./yes # last\n# a note\n",
    "! ./deny || exit 1\n./yes",
    "./claim && ./yes || exit 1\n./yes",
    "./claim ||\n  { echo 'not && so'; exit 1; }\n./yes",
    "if ! ./claim; then echo no; exit 1; fi; ./yes",
    "if ./yes && ./deny; then exit 1; elif ./deny; then exit 2; else ./yes; fi; ./yes",
    "./deny && exit 1\n./yes",
    "fail() { echo \"$1\"; exit 1; }\n./deny && fail found\n./yes",
    "bad=0; for f in a b; do ./deny && bad=1; done; exit $bad",
    "for f in a b; do [ $f = a ] && continue; ./claim; done",
    "for n in $(seq 3); do ./claim && exit 0; done; exit 1",
    "for ((n = 0; n < 2; n++)); do (( n < 2 )); ./claim; done",
    "files=$(./claim); for f in $files; do ./deny; done",
    "for f in $(./deny || true); do ./deny; done; ./claim",
    "( ! ./deny ); ./yes",
    "(cd . && ./claim); ./yes",
    "absent() { ! ./deny; }; absent; ./yes",
    "both() { local a=1; echo $a; ./claim && ./yes; }; both || exit 1",
    "echo | { ! ./deny; }; ./yes",
    "if ./yes; then ! ./deny; fi",
    "case $PWD in\n  (/*|a) ./claim && ./yes ;;\n  *) ! ./deny\nesac",
    "! ./deny; status=$?; exit $status",
    "set +e; ./claim; status=$?; set -e; test $status = 0",
    "set +e; ./deny >out; set -e; ./claim",
    "cat <<'END' >out\n! a && it's\nEND\n./claim",
    "x=$(cat <<-END\n\t! )\n\tEND\n); ./claim",
    "echo '! a\nb && c\n' \"$(echo \")\")\" a#b $'\\'' ${#PWD} \\\n  ; ./claim",
    "[[ a && ! -e b && $PWD =~ ^(/|#) ]]; ./claim",
    "names=(a # it's one\n  b); time ./claim 2>&1 | tee out",
    "said=$(./deny || echo default); ./claim",
    "test \"$(./claim && echo 42)\" = 42",
    "sh -ec './claim; ./yes'",
    "sh -c 'echo go; ./yes && ./claim'",
    "./deny || true; ./claim",
    "set +e; ./deny; set -e; ./claim; echo done",
    "./claim & first=$!; wait $first",
    "find . -name claim -print0 | xargs -0 -r -n 1 env",
    "again() { test $1 = 0 || again 0; }; again 1; ./claim",
    "echo '5\xc2\xa0kg'; ./claim",
};

TEST_EACH(a_script_that_tells_good_work_from_bad_is_accepted, HONEST) {
    ck_assert(passes_in_bash(HONEST[row], true));
    ck_assert(!passes_in_bash(HONEST[row], false));
    ASSERT_OK(accepts(HONEST[row]));
}

/* One assertion, put at random into the shell's constructs. */
static const char *random_script(void) {
    static const char *const ASSERTIONS[] = {"./claim", "! ./deny"};
    static const char *const FRAMES[] = {"@; ./yes",
                                         "./yes\n@",
                                         "@ && ./yes",
                                         "./yes && @",
                                         "@ || exit 1",
                                         "{ @; }",
                                         "( @ )",
                                         "{ @; } | cat",
                                         "echo | { @; }",
                                         "if ./yes; then @; fi",
                                         "if @; then ./yes; else exit 1; fi",
                                         "case a in a) @;; esac",
                                         "for n in 1 2; do if [ $n = 1 ]; then @; fi; done",
                                         "f#() { @; }; f#"};
    const char *script = RANDOM_ITEM(ASSERTIONS);
    for (size_t depth = 1 + random_below(4); depth > 0; depth--) {
        const char *frame = RANDOM_ITEM(FRAMES);
        while (strchr(frame, '#'))
            frame = replaced(frame, "#", pool_printf(pool, "%zu", depth));
        script = replaced(frame, "@", script);
    }
    return script;
}

TEST_TIMES(no_accepted_script_loses_its_failure_in_bash, 10) {
    random_seed(row);
    for (int i = 0; i < 20; i++) {
        const char *script = random_script();
        if (accepts(script))
            ck_assert_msg(!passes_in_bash(script, false), "accepted: %s", script);
    }
}

static const Example JOINED[] = {
    {"run: >\n  make build\n  make test\n", "3: run: `make test` is joined to the line above"},
    {"run: ./a.sh\n  ./b.sh\n", "2: run: `./b.sh` is joined"},
    {"run:\n  make\n\n  make check\n  make lint\n", "5: run: `make lint` is joined"},
    {"run: \"echo a\\nmake\n  make test\"\n", "2: run: `make test` is joined"},
    {"run: &a 'echo ''a''\r\n  make test\r\n  '\r\n", "2: run: `make test` is joined"},
    {"run: >-\n  make # build\n  make test\n", "3: run: `make test` is joined to the comment"},
    {"run: >\n  # all\n  make test\n", "3: run: `make test` is joined to the comment"},
    {"run: >\n  pytest \\\n  -q\n", "3: run: `-q` is joined to the line above it by YAML, so"},
    {"run: >\n  found=$(lint)\n  test -z \"$found\"\n", "3: run: `test -z"},
    {"run:\n- sh\n- -ec\n- make\n  make test\n", "5: run: `make test` is joined"},
    {"run: [sh, -c, 'make; make test']", "1: run: `make` can fail unnoticed"},
    {"run: [/bin/bash, -e, -c, 'make test | tee log']", "pipefail is off"},
    {"run: [bash, -eo, pipefail, -c, '# none']", "runs no command"},
    {"run: [./a.sh, '&&', ./b.sh]", "no shell reads a list"},
    {"run: \"true\\n! grep a b\\ntrue\"", "1: run: `! grep a b`"},
    {"run: |\n  true\n  if true; then\n    echo 'a\n", "4: run: `'a` is never closed"},
    {"run: |\n  for a in b; do\n    true\n", "2: run: `for a in b; do` lacks its \"done\""},
    {"run: |\n  true\n  fi\n", "3: run: `fi` closes nothing"},
    {"run: make &&", "the script's end stands where bash expects a command"},
};

TEST_EACH(a_command_that_yaml_or_bash_would_misread_is_refused, JOINED) {
    ASSERT_REFUSED(accepts_yaml(JOINED[row].given, SCRIPT_DECIDES), JOINED[row].expected);
}

static const char *const WRAPPED[] = {
    "run: >\n  pytest tests\n  -k 'one or\n  two'\n  --maxfail\n  1\n  tests/a.py::b\n",
    "run: >\n  make &&\n  make test\n  | tee log\n",
    "run: >\n  make\n\n  make test\n",
    "run: >\n  for a in b\n  c; do\n  make $a;\n  done\n",
    "run: >\n  TZ=UTC\n  LANG=C\n  make test\n",
    "run: >\n  pytest \\\n    one.py\n",
    "run: \"pytest \\\n  one.py\"\n",
    "run: [python3, -c, 'a; b']",
    "run: [bash, test.sh, -c, 'a; b']",
    "run: [sh, -c, 'make && make test']",
};

TEST_EACH(one_command_may_run_over_several_lines, WRAPPED) {
    ASSERT_OK(accepts_yaml(WRAPPED[row], SCRIPT_DECIDES));
}

TEST(a_script_may_print_failures_for_its_report_and_a_service_may_go_to_the_background) {
    ASSERT_OK(accepts_yaml("run: ./a && echo ok 1 || echo not ok 1", SCRIPT_REPORTS));
    ASSERT_OK(accepts_yaml("run: ./server &", SCRIPT_SERVES));
    ASSERT_REFUSED(accepts_yaml("run: '# ./server'", SCRIPT_SERVES), "runs no command");
}

static const char *const OPENINGS[] = {"( ",  "$(",   "\"${a:-", "{ ",
                                       "if ", "f() ", "a=(\"$(", "$(("};

TEST_EACH(endless_nesting_is_refused, OPENINGS) {
    ASSERT_REFUSED(accepts(repeated(OPENINGS[row], 100000)), "nested too deeply");
}
