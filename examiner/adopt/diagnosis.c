#include "examiner/adopt/diagnosis.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/templates.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMED = 3 };

#define IN_POLICY " in " POLICY_FILE
#define TO_CHECK " to the check in checks/public/" MANIFEST_FILE

/* Each is a list of the phrases in which programs report one cause, separated by bars. */
#define NO_DEPENDENCY                                                                              \
    "No module named|Cannot find module|Cannot find package|ERR_MODULE_NOT_FOUND|"                 \
    "PackageNotFoundError|no matching package|in offline mode|: not found|command not found|"      \
    "neither in node_modules|go: downloading|module lookup disabled|Could not find a package "     \
    "configuration"
#define NO_NETWORK                                                                                 \
    "name resolution|Name or service not known|ENOTFOUND|EAI_AGAIN|Network is unreachable|"        \
    "network is unreachable|ENETUNREACH|Could not resolve host|UnknownHostException|no such host"
#define NO_SERVICE "Connection refused|connection refused|ECONNREFUSED"
#define NO_ADDON "Could not locate the bindings file|.node'|failed to install correctly|postinstall"
#define NO_FILE "No such file|no such file|ENOENT|No module named|Cannot find module|not found"

static const char *output_of(const Tryout *tryout) {
    if (tryout->setup_words)
        return tryout->setup_words;
    return tryout->suite.output.data ? tryout->suite.output.data : "";
}

static bool has_phrase(const char *text, const char *phrases) {
    SCOPED_POOL(local);
    const Strings list = strings_split(local, phrases, '|');
    EACH (phrase, list)
        if (strstr(text, *phrase))
            return true;
    return false;
}

/* A runner may keep a failure's message for its report. */
static const char *output_and_messages(Pool *pool, const Tryout *tryout) {
    Buf words = buf_new(pool);
    buf_puts(&words, output_of(tryout));
    EACH (failure, tryout->suite.cases.failures)
        buf_printf(&words, "\n%s", failure->message);
    return words.data;
}

bool diagnosis_misses_dependency(const Tryout *tryout) {
    SCOPED_POOL(local);
    return has_phrase(output_and_messages(local, tryout), NO_DEPENDENCY);
}

bool diagnosis_misses_network(const Tryout *tryout) {
    return has_phrase(output_of(tryout), NO_NETWORK);
}

bool diagnosis_misses_program(const Tryout *tryout, const char *program) {
    static const char *const AFTER[] = {": not found",     ": command not found",
                                        ": No such file",  "\u2019: No such file",
                                        "': No such file", " ENOENT"};
    SCOPED_POOL(local);
    const char *words = output_and_messages(local, tryout);
    for (size_t i = 0; i < LENGTH(AFTER); i++) {
        const char *found = strstr(words, pool_printf(local, "%s%s", program, AFTER[i]));
        if (found && (found == words || !isalnum((unsigned char)found[-1])))
            return true;
    }
    return strstr(words, pool_printf(local, "No such file or directory: '%s'", program)) != NULL;
}

static bool is_name_part(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '-';
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
        const bool starts_word = at == text || !is_name_part(at[-1]);
        if (starts_word && !is_name_part(at[strlen(word)]))
            return true;
    }
    return false;
}

static const char *lines_with_phrase(Pool *pool, const char *words, const char *phrases) {
    const Strings lines = strings_split(pool, words, '\n');
    Buf kept = buf_new(pool);
    EACH (line, lines)
        if (has_phrase(*line, phrases))
            buf_printf(&kept, "%s\n", *line);
    return kept.data;
}

static bool is_installed_or_cached(const char *name) {
    return has_phrase(name, "node_modules|venv|cache|.git");
}

static void advise_on_left_out(Pool *pool, const Tryout *tryout, const char *words,
                               Strings *advice) {
    const char *missing = lines_with_phrase(pool, words, NO_FILE);
    size_t named = 0;
    EACH (path, tryout->left_out) {
        const char *name = path_name(*path);
        const size_t length = strlen(name);
        const bool is_module = length > 3 && same(name + length - 3, ".py");
        const char *word = is_module ? pool_copy(pool, name, length - 3) : name;
        if (is_installed_or_cached(name) || !has_word(missing, word))
            continue;
        if (named == MOST_NAMED)
            return;
        named++;
        VEC_PUSH(
            pool, advice,
            pool_printf(pool,
                        "It misses %s, which the snapshot leaves out. Add a step that makes it "
                        "under setup, or `- %s` at the end of snapshot.exclude," IN_POLICY ".",
                        *path, templates_quote(pool, pool_printf(pool, "!/%s", *path))));
    }
}

/* The advice names a variable but never its value, which may be a secret. */
static void advise_on_variables(Pool *pool, const char *words, Strings *advice) {
    const Strings given =
        strings_split(pool, "PATH HOME TMPDIR USER LOGNAME LANG PWD OLDPWD SHLVL _", ' ');
    const char *missing = lines_with_phrase(
        pool, words,
        "KeyError|not set|unset|undefined|unbound|not defined|not present|must be set");
    size_t named = 0;
    for (char **variable = environ; *variable; variable++) {
        const char *name = pool_copy(pool, *variable, strcspn(*variable, "="));
        if (!*name || strings_has(&given, name) || !has_word(missing, name))
            continue;
        if (named == MOST_NAMED)
            return;
        named++;
        VEC_PUSH(pool, advice,
                 pool_printf(pool,
                             "A cell lacks your variable %s. Add `env: {%s: VALUE}`" TO_CHECK ".",
                             name, name));
    }
}

const char *diagnosis_missed_dependency(Pool *pool, const Tryout *tryout) {
    const char *missing = lines_with_phrase(pool, output_and_messages(pool, tryout), NO_DEPENDENCY);
    const Strings lines = strings_split(pool, missing, '\n');
    if (lines.count == 0)
        return NULL;
    const char *last = lines.items[lines.count - 1];
    return pool_printf(pool, "%.200s", last + strspn(last, " \t"));
}

static const char *advise_on_dependency(Pool *pool, const Tryout *tryout) {
    return pool_printf(pool,
                       "A dependency is missing (%s). Declare or install it and run init afresh, "
                       "or add the step that brings it under setup" IN_POLICY ".",
                       diagnosis_missed_dependency(pool, tryout));
}

static const char *advise_on_limit(Pool *pool, Cause cause) {
    static const char *const LINES[CAUSE_COUNT] = {[CAUSE_TIMEOUT] = "timeout: 7200",
                                                   [CAUSE_MEMORY] = "limits: {memory: 16G}",
                                                   [CAUSE_PROCESSES] = "limits: {processes: 4096}",
                                                   [CAUSE_DISK] = "limits: {disk: 16G}",
                                                   [CAUSE_OUTPUT] = "limits: {output: 64M}"};
    if (!LINES[cause])
        return NULL;
    return pool_printf(pool, "It passed a limit of its cell. Give `%s`" TO_CHECK ".", LINES[cause]);
}

Strings diagnosis_advise(const Survey *survey, const Tryout *tryout) {
    Pool *pool = survey->pool;
    const char *words = output_and_messages(pool, tryout);
    const char *limit = advise_on_limit(pool, tryout->suite.evidence.cause);
    Strings advice = {0};
    if (limit)
        VEC_PUSH(pool, &advice, limit);
    advise_on_left_out(pool, tryout, words, &advice);
    advise_on_variables(pool, words, &advice);

    const bool is_explained = advice.count > 0;
    if (has_phrase(words, NO_ADDON) && survey_has(survey, "package.json"))
        VEC_PUSH(pool, &advice,
                 "A dependency needs its install script. Add `- run: npm rebuild` at the end of "
                 "setup" IN_POLICY ".");
    else if (has_phrase(words, NO_DEPENDENCY) && !is_explained)
        VEC_PUSH(pool, &advice, advise_on_dependency(pool, tryout));
    else if (has_phrase(words, NO_NETWORK))
        VEC_PUSH(pool, &advice,
                 "A test uses the network, and a cell has none. Add `network: true`" TO_CHECK ".");
    else if (has_phrase(words, NO_SERVICE))
        VEC_PUSH(pool, &advice,
                 "A test calls a server, and a cell has a loopback of its own. Add "
                 "`services: [{run: START, ready: PROBE}]`" TO_CHECK ".");

    if (geteuid() == 0 && has_phrase(words, "Permission denied|EACCES|Operation not permitted"))
        VEC_PUSH(pool, &advice,
                 "Under root, cells run as another user. If a toolchain is closed to others, "
                 "`chmod -R o+rX` its folder.");
    return advice;
}
