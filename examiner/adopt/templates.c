#include "examiner/adopt/templates.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>

/* A JSON string is a YAML string too. */
const char *templates_quote(Pool *pool, const char *text) {
    return json_canonical(pool, json_string(text_clean(pool, text))).data;
}

const char *templates_intent(const Adoption *adoption) {
    Pool *pool = adoption->survey.pool;
    const char *promise = "The tests that passed before a change still pass, and so do new ones.";
    const char *limit = "\nA test that already fails binds nobody. Each warrant lists those.\n";
    if (adoption->command) {
        promise = pool_printf(pool, "`%s` passes.", adoption->command);
        limit = "";
    }
    return pool_printf(pool,
                       "# Intent\n\n"
                       "Each list item that starts with an ID is a promise.\n\n"
                       "## Goals\n\n"
                       "- G1: %s\n%s",
                       promise, limit);
}

static void add_list(Buf *text, const char *indent, const char *key, const Strings *items) {
    Strings quoted = {0};
    EACH (item, *items)
        VEC_PUSH(text->pool, &quoted, templates_quote(text->pool, *item));
    buf_printf(text, "%s%s: [%s]\n", indent, key, strings_join(text->pool, &quoted, ", "));
}

static bool is_system_folder(const char *path) {
    return same(path, "/usr/local/bin") || same(path, "/usr/bin") || same(path, "/bin");
}

/* The system's folders go last, where they hide no toolchain of the user's. */
static void add_paths(Buf *text, const char *key, const Strings *paths) {
    Strings written = {0};
    EACH (path, *paths)
        if (!is_system_folder(*path))
            VEC_PUSH(text->pool, &written, user_path_as_written(text->pool, *path));
    EACH (path, *paths)
        if (is_system_folder(*path))
            VEC_PUSH(text->pool, &written, *path);
    if (written.count > 0)
        add_list(text, "  ", key, &written);
}

static void add_env(Buf *text, const char *indent, const Strings *env) {
    if (env->count > 0)
        buf_printf(text, "%senv:\n", indent);
    EACH (variable, *env) {
        const int length = (int)strcspn(*variable, "=");
        buf_printf(text, "%s  %.*s: %s\n", indent, length, *variable,
                   templates_quote(text->pool, *variable + length + 1));
    }
}

static void add_step(Buf *text, const RecipeStep *step, const char *source) {
    const Strings lines = strings_split(text->pool, step->run, '\n');
    buf_puts(text, "  - run: |\n");
    /* `verify` shows this comment in the place of the whole script. */
    if (lines.count > 1 && source)
        buf_printf(text, "      # packages: %s\n", text_clean(text->pool, source));
    EACH (line, lines)
        buf_printf(text, "      %s\n", text_clean(text->pool, *line));
    if (step->has_inputs)
        add_list(text, "    ", "inputs", &step->inputs);
    if (step->network)
        buf_puts(text, "    network: true\n");
    add_env(text, "    ", &step->env);
}

const char *templates_recipe(Pool *pool, const Recipe *recipe) {
    Buf text = buf_new(pool);
    if (recipe->path.count + recipe->mounts.count + recipe->env.count > 0)
        buf_puts(&text, "\nsandbox:\n");
    add_paths(&text, "path", &recipe->path);
    add_paths(&text, "mounts", &recipe->mounts);
    add_env(&text, "  ", &recipe->env);
    if (recipe->steps.count > 0)
        buf_puts(&text, "\nsetup:\n");
    EACH (step, recipe->steps)
        add_step(&text, step, recipe->source);
    return text.data;
}

const char *templates_checks(const Adoption *adoption) {
    Buf text = buf_new(adoption->survey.pool);
    buf_puts(&text, "# The builder sees these checks.\n"
                    "checks:\n"
                    "  - id: suite\n"
                    "    covers: [G1]\n");
    if (adoption->command)
        buf_printf(&text,
                   "    statement: The test suite passes.\n"
                   "    strength: tested\n"
                   "    cwd: workspace\n"
                   "    run: %s\n",
                   adoption->command);
    else
        buf_printf(&text,
                   "    statement: The test suite passes, except for tests that already failed.\n"
                   "    tests: %s\n",
                   RUNNER_NAMES[adoption->survey.runner]);
    if (adoption->imports.count > 0)
        add_list(&text, "    ", "imports", &adoption->imports);
    if (adoption->script.args.count > 0)
        add_list(&text, "    ", "args", &adoption->script.args);
    add_env(&text, "    ", &adoption->script.env);
    buf_printf(&text, "    timeout: %d\n", ADOPTED_TIMEOUT);
    return text.data;
}
