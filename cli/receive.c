/* Git's pre-receive hook. All that it prints goes to the pusher, who is a builder. */
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "builder/desk.h"
#include "cli/commands.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BRANCHES "refs/heads/"
enum { MOST_PUSH_OPTIONS = 1000 };

typedef struct {
    const char *old; /* NULL for a new branch */
    const char *new; /* NULL if it is deleted */
    const char *ref;
} Update;

static bool read_id(const char *word, const char **id) {
    const size_t length = strlen(word);
    *id = word[strspn(word, "0")] == '\0' ? NULL : word;
    return (length == 40 || length == 64) && strspn(word, "0123456789abcdef") == length;
}

static bool read_update(Pool *pool, const char *line, Update *update, Error *error) {
    const Strings words = strings_split(pool, line, ' ');
    update->ref = words.count == 3 ? words.items[2] : NULL;
    return (update->ref && read_id(words.items[0], &update->old) &&
            read_id(words.items[1], &update->new)) ||
           FAIL(error, "standard input is not what git gives a pre-receive hook");
}

static Strings protected_refs(const Call *call, const char *repository) {
    Pool *pool = call->pool;
    Strings names = call->options[OPTION_PROTECT];
    Strings refs = {0};
    Buf head;
    Error none;
    if (names.count == 0) {
        names = strings_split(pool, "main master", ' ');
        if (file_read(pool, path_join(pool, repository, "HEAD"), MIB, &head, &none) &&
            starts_with(head.data, "ref: "))
            VEC_PUSH(pool, &names,
                     pool_copy(pool, head.data + strlen("ref: "),
                               strcspn(head.data, "\r\n") - strlen("ref: ")));
    }
    EACH (name, names)
        VEC_PUSH(pool, &refs,
                 pool_printf(pool, "%s%s", starts_with(*name, "refs/") ? "" : BRANCHES, *name));
    return refs;
}

static bool is_protected(const Strings *patterns, const char *ref) {
    EACH (pattern, *patterns)
        if (fnmatch(*pattern, ref, 0) == 0)
            return true;
    return false;
}

/* `git push -o delivers=ID` can only make the gate stricter, so it is the pusher's to say. */
static void add_deliveries(Pool *pool, Strings *words) {
    for (int i = 0; i < MOST_PUSH_OPTIONS; i++) {
        const char *option = getenv(pool_printf(pool, "GIT_PUSH_OPTION_%d", i));
        if (!option)
            return;
        if (starts_with(option, "delivers="))
            VEC_PUSH(pool, words, pool_printf(pool, "--%s", option));
    }
}

static bool ask(Call *call, const Desk *desk, const Strings *words, Reply *reply, Error *error) {
    return desk_call(call->pool, desk, words, NULL, reply, error) &&
           (reply->status <= 1 || desk_complain(reply, error));
}

/* A new branch is a change to the default one. NULL if that has no commit yet. */
static bool find_default(Pool *pool, const char *repository, const char **id, Error *error) {
    const char *words[] = {"git", "-C", repository, "rev-parse", "-q", "--verify", "HEAD"};
    Exit exit;
    if (!process_run(pool,
                     &(Launch){.program = "git", .words = {.items = words, .count = LENGTH(words)}},
                     &exit, error))
        return false;
    *id = exit.status == 0 ? pool_copy(pool, exit.out.data, strcspn(exit.out.data, "\n")) : NULL;
    return exit.status <= 1 || FAIL(error, "git cannot read the repository's HEAD");
}

/* Their text is a builder's view already. */
static bool judge(Call *call, const char *repository, const Update *update, bool *is_let_in,
                  Error *error) {
    Pool *pool = call->pool;
    const Desk desk = {.workspace = repository,
                       .change = call_option(call, OPTION_CHANGE, update->ref)};
    Strings verify = strings_split(pool, pool_printf(pool, "verify --rev=%s", update->new), ' ');
    Strings gate = strings_split(pool, pool_printf(pool, "gate --rev=%s", update->new), ' ');
    Reply results;
    Reply decision;
    const char *base = update->old;
    if (!base && !find_default(pool, repository, &base, error))
        return false;
    if (base)
        VEC_PUSH(pool, &verify, pool_printf(pool, "--base=%s", base));
    /* A new tag on the default branch differs from that in nothing, but does from the last release.
     */
    if (update->old)
        VEC_PUSH(pool, &gate, pool_printf(pool, "--base=%s", update->old));
    if (call_has(call, OPTION_AS))
        VEC_PUSH(pool, &gate, pool_printf(pool, "--as=%s", call_option(call, OPTION_AS, "")));
    add_deliveries(pool, &gate);
    VEC_PUSH(pool, &gate, call_option(call, OPTION_GATE, "merge"));
    if (!ask(call, &desk, &verify, &results, error) || !ask(call, &desk, &gate, &decision, error))
        return false;
    *is_let_in = decision.status == 0;
    if (call->wants_json)
        return true;
    if (!*is_let_in)
        buf_printf(&call->out.text, "%s\n", results.out.data);
    buf_puts(&call->out.text, decision.out.data);
    return true;
}

static bool receive(Call *call, const char *repository, Error *error) {
    const Strings patterns = protected_refs(call, repository);
    json_t *refs = json_own(call->pool, json_build("[]"));
    Buf input = buf_new(call->pool);
    if (!fd_read(STDIN_FILENO, 64 * MIB, &input))
        return FAIL_ERRNO(error, "cannot read standard input");
    const Strings lines = strings_split(call->pool, input.data, '\n');
    call->says_yes = true;
    EACH (line, lines) {
        Update update;
        bool is_let_in = false;
        if (!read_update(call->pool, *line, &update, error))
            return false;
        if (update.new &&starts_with(update.ref, "refs/replace/"))
            return FAIL(error, "%s is refused: it could change what a protected branch holds",
                        update.ref);
        if (!is_protected(&patterns, update.ref))
            continue;
        if (update.new && !judge(call, repository, &update, &is_let_in, error))
            return false;
        call->says_yes &= is_let_in;
        json_push(refs, json_build("{ss ss? sb}", "ref", text_clean(call->pool, update.ref),
                                   "commit", update.new, "accepted", is_let_in));
        if (!is_let_in && !call->wants_json)
            out_line(&call->out, STYLE_BAD, "%s is protected, and %s.", update.ref,
                     update.new ? "this commit has no warrant" : "cannot be deleted");
    }
    if (call->wants_json)
        out_json(&call->out, json_build("{sO}", "refs", refs));
    /* Git gives at least one, so something before us has used them up. */
    return lines.count > 0 || FAIL(error, "standard input names no ref");
}

/* Git starts a hook in the repository. */
bool command_hook_pre_receive(Call *call, Error *error) {
    const char *repository = call_option(call, OPTION_WORKSPACE, call->start);
    call->is_for_builder = true;
    return ((repository || FAIL(error, "name the repository with --workspace")) &&
            receive(call, repository, error)) ||
           FAIL_OPENLY(error);
}
