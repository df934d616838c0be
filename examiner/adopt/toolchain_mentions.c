#include "examiner/adopt/toolchain_mentions.h"

#include "examiner/diagnose/missing_programs.h"
#include "examiner/diagnose/named_programs.h"
#include "examiner/runners/job.h"

#include <string.h>

enum { MOST_FILES = 64 };

typedef struct {
    const Survey *survey;
    const Project *project;
    Strings unchosen; /* of the common toolchains */
    Strings read;     /* the workspace's files that were searched */
    ToolchainMentions found;
} Search;

static void search_text(Search *search, const char *text);

static void search_file(Search *search, const char *path) {
    if (search->read.count == MOST_FILES || !survey_has(search->survey, path))
        return;
    if (strings_has(&search->read, path))
        return;
    VEC_PUSH(search->survey->pool, &search->read, pool_printf(search->survey->pool, "%s", path));
    search_text(search, survey_text(search->survey, path));
}

static void search_word(Search *search, const char *word) {
    static const struct {
        const char *program;
        const char *file;
    } READERS[] = {{"make", "GNUmakefile"}, {"make", "makefile"},     {"make", "Makefile"},
                   {"npm", "package.json"}, {"pnpm", "package.json"}, {"yarn", "package.json"}};
    search->found.in_workspace |= strings_has(&search->unchosen, word);
    for (size_t i = 0; i < LENGTH(READERS); i++)
        if (same(word, READERS[i].program))
            search_file(search, READERS[i].file);
    /* A path may start with "./", or with a variable. */
    const char *slash = strchr(word, '/');
    search_file(search, word);
    if (slash)
        search_file(search, slash + 1);
}

static void search_text(Search *search, const char *text) {
    static const char BETWEEN[] = " \t\r\n;|&()<>{}`'\"=:,@";
    SCOPED_POOL(local);
    Buf word = buf_new(local);
    text += strspn(text, BETWEEN);
    while (*text != '\0' && !search->found.in_workspace) {
        const size_t length = strcspn(text, BETWEEN);
        buf_set_size(&word, 0);
        buf_add(&word, text, length);
        search_word(search, word.data);
        text += length;
        text += strspn(text, BETWEEN);
    }
}

/* `check` is NULL for a step of setup. */
static void search_command(Search *search, const Check *check, const Strings *command) {
    Pool *pool = search->survey->pool;
    const Programs programs =
        programs_of(pool, command, check ? check->view : NULL, !check || check->in_workspace);
    EACH (program, programs.named)
        if (toolchain_is_unchosen(search->project, *program) &&
            !strings_has(&search->found.named, *program))
            VEC_PUSH(pool, &search->found.named, *program);
    EACH (word, *command)
        search_text(search, *word);
    EACH (script, programs.scripts)
        search_text(search, script->text);
}

ToolchainMentions toolchain_mentions(const Survey *survey, const Project *project) {
    Search search = {.survey = survey,
                     .project = project,
                     .unchosen = toolchain_unchosen(survey->pool, project)};
    EACH (step, project->baseline.policy.sandbox.setup)
        search_command(&search, NULL, &step->command);
    EACH (check, project->baseline.checks) {
        const Strings command = runner_command(survey->pool, check);
        search_command(&search, check, &command);
        EACH (service, check->services)
            search_command(&search, check, &service->run);
    }
    return search.found;
}
