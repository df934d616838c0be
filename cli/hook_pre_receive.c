/* Git's pre-receive hook. All that it prints goes to the pusher, who is a builder. */
#include "base/text.h"
#include "builder/git/messages.h"
#include "builder/rpc/client.h"
#include "cli/commands.h"
#include "cli/shared/push_history.h"
#include "cli/shared/pusher.h"
#include "cli/shared/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PUSH_OPTIONS = 1000 };

typedef struct {
    const char *old; /* NULL for a new branch */
    const char *new; /* NULL if it is deleted */
    const char *ref;
} Update;

typedef VEC(Update) Updates;

/* An object ID of SHA-1 or of SHA-256. */
static bool is_object_id(const char *word) {
    const size_t length = strlen(word);
    return (length == 40 || length == 64) && strspn(word, "0123456789abcdef") == length;
}

/* Git writes an ID of zeros for a ref that does not exist. */
static const char *id_or_null(const char *word) {
    return word[strspn(word, "0")] == '\0' ? NULL : word;
}

static bool read_update(Pool *pool, const char *line, Update *update, Error *error) {
    const Strings words = strings_split(pool, line, ' ');
    if (words.count != 3 || !is_object_id(words.items[0]) || !is_object_id(words.items[1]))
        return FAIL(error, "standard input is not what git gives a pre-receive hook");
    *update = (Update){.old = id_or_null(words.items[0]),
                       .new = id_or_null(words.items[1]),
                       .ref = words.items[2]};
    return true;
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

static bool ask(Call *call, const RpcClient *client, const Strings *words, Reply *reply,
                Error *error) {
    if (!rpc_call(call->pool, client, words, NULL, reply, error))
        return false;
    if (reply->status > 1)
        return rpc_client_complain(reply, error);
    return true;
}

/* Replaces an error that may quote the control side. That of a missing extra does not. */
static bool refuse_unreadable(Error *error) {
    if (error->lacks_extra)
        return false;
    return FAIL(error, "the policy or the contract cannot be read; a principal learns more from "
                       "`warrant check`");
}

/* `contract` is NULL unless the project has one that limits which files may be written. */
static bool load_contract(Pool *pool, const ContractFile **contract, Error *error) {
    Project *project = POOL_NEW(pool, Project);
    ContractFile *loaded = POOL_NEW(pool, ContractFile);
    const char *root = NULL;
    *contract = NULL;
    if (!project_find(pool, &root, error))
        return false;
    /* Without a project, verify refuses the push and says why. */
    if (!root)
        return true;

    /* Errors from here on may quote the control side, so the pusher gets another. */
    if (!project_open(pool, root, project, error))
        return refuse_unreadable(error);
    if (!project->contract.real)
        return true;
    if (!contract_file_load(pool, project->contract.real, loaded, error))
        return refuse_unreadable(error);
    if (loaded->limits_effects)
        *contract = loaded;
    return true;
}

static const char *base_of(const PushedRepository *repository, const Update *update) {
    return update->old ? update->old : repository->new_base;
}

/* Until some ref is protected, no commit of the repository has been examined. The principal has
 * seen only the history of what she has pinned. `base` is NULL if the push has none of that. */
static bool find_pinned_commit(const Call *call, const PushedRepository *repository,
                               const char *new, const char **base, Error *error) {
    Call own = {.pool = call->pool, .command = call->command, .is_for_builder = true};
    Session *session = POOL_NEW(call->pool, Session);
    Strings commits = {0};
    if (!session_open(&own, LOAD_POLICY, session, error))
        return refuse_unreadable(error);
    session->ledger->must_be_fresh = true;
    const bool is_read = session_read(session, LEDGER_READ, error);
    ledger_close(session->ledger);
    if (!is_read)
        return false;
    EACH (pin, session->facts.pins.accepted)
        if (pin->checkout.head)
            VEC_PUSH(call->pool, &commits, pin->checkout.head);
    return push_history_find_ancestor(repository, &commits, new, base, error);
}

/* `refusal` is NULL if the commits below the new tip may come in. */
static bool judge_history(const Call *call, const PushedRepository *repository,
                          const Update *update, const char **refusal, Error *error) {
    Pool *pool = call->pool;
    const bool is_first = repository->tips.count == 0;
    const char *base = base_of(repository, update);
    const ContractFile *contract = NULL;
    Strings strays = {0};
    bool is_forward = true;
    *refusal = NULL;
    if (update->old &&
        !push_history_is_forward(repository, update->old, update->new, &is_forward, error))
        return false;
    if (!is_forward) {
        *refusal = "can only move forward. To undo a commit, push a `git revert` of it";
        return true;
    }

    if (!load_contract(pool, &contract, error))
        return false;
    if (!contract)
        return true;
    if (is_first && !find_pinned_commit(call, repository, update->new, &base, error))
        return false;
    if (!push_history_find_strays(pool, repository, contract, base, update->new, &strays, error))
        return false;
    if (strays.count > 0)
        *refusal = pool_printf(pool,
                               "commits below the tip change what the contract forbids: %s. "
                               "Squash them, or rebase them without that%s",
                               notes_list(pool, &strays),
                               is_first ? "; or ask a principal to run `warrant pin --rev` on the "
                                          "last commit that she trusts"
                                        : "");
    return true;
}

/* All of a pusher's new refs share one change. A refused push makes no ref, so each new name would
 * otherwise bring new attempts at the hidden checks. */
static const char *change_of(const Call *call, const Update *update) {
    const char *pusher = pusher_name(call->pool, call_option(call, OPTION_AS, NULL));
    const char *ref = update->old ? update->ref : "new";
    return call_option(call, OPTION_CHANGE, pool_printf(call->pool, "%s:%s", ref, pusher));
}

static Strings verify_words(Pool *pool, const PushedRepository *repository, const Update *update) {
    const char *base = base_of(repository, update);
    Strings words = strings_split(pool, pool_printf(pool, "verify --rev=%s", update->new), ' ');
    if (base)
        VEC_PUSH(pool, &words, pool_printf(pool, "--base=%s", base));
    /* The ref only moves forward, so this merges nothing. It says whose tests must still pass. */
    if (update->old)
        VEC_PUSH(pool, &words, pool_printf(pool, "--merge-into=%s", update->old));
    add_deliveries(pool, &words);
    return words;
}

static Strings gate_words(const Call *call, const Update *update) {
    Pool *pool = call->pool;
    Strings words = strings_split(pool, pool_printf(pool, "gate --rev=%s", update->new), ' ');
    /* A new ref gets no --base, so its risk is measured from the last warrant. A new tag on the
     * default branch does not differ from that branch, but does differ from the last release. */
    if (update->old) {
        VEC_PUSH(pool, &words, pool_printf(pool, "--base=%s", update->old));
        VEC_PUSH(pool, &words, pool_printf(pool, "--merge-into=%s", update->old));
    }
    if (call_has(call, OPTION_AS))
        VEC_PUSH(pool, &words, pool_printf(pool, "--as=%s", call_option(call, OPTION_AS, "")));
    add_deliveries(pool, &words);
    VEC_PUSH(pool, &words, call_option(call, OPTION_GATE, "merge"));
    return words;
}

/* The commands answer as to a builder, so what they print may go to the pusher as it is. */
static bool judge_tip(Call *call, const PushedRepository *repository, const Update *update,
                      const char **refusal, Error *error) {
    Pool *pool = call->pool;
    const RpcClient client = {.workspace = repository->workspace,
                              .change = change_of(call, update)};
    const Strings verify = verify_words(pool, repository, update);
    const Strings gate = gate_words(call, update);
    Reply results;
    if (!ask(call, &client, &verify, &results, error))
        return false;
    Reply decision;
    if (!ask(call, &client, &gate, &decision, error))
        return false;

    *refusal = NULL;
    if (decision.status != 0)
        *refusal = pool_printf(pool, "this commit has no warrant. The change is %s", client.change);
    if (call->wants_json)
        return true;
    if (*refusal)
        buf_printf(&call->out.text, "%s\n", results.out.data);
    buf_puts(&call->out.text, decision.out.data);
    return true;
}

/* The history comes first, since its refusal costs no attempt and leaves no warrant behind. */
static bool judge(Call *call, const PushedRepository *repository, const Update *update,
                  const char **refusal, Error *error) {
    if (!update->new) {
        *refusal = "cannot be deleted";
        return true;
    }
    if (!judge_history(call, repository, update, refusal, error))
        return false;
    if (*refusal)
        return true;
    return judge_tip(call, repository, update, refusal, error);
}

static bool read_updates(Pool *pool, Updates *updates, Error *error) {
    Buf input = buf_new(pool);
    if (!fd_read(STDIN_FILENO, 64 * MIB, &input))
        return FAIL_ERRNO(error, "cannot read standard input");
    const Strings lines = strings_split(pool, input.data, '\n');
    EACH (line, lines) {
        Update update;
        if (!read_update(pool, *line, &update, error))
            return false;
        const bool is_deletion = !update.new;
        if (!is_deletion && starts_with(update.ref, "refs/replace/"))
            return FAIL(error, "%s is refused: it could change what a protected branch holds",
                        update.ref);
        VEC_PUSH(pool, updates, update);
    }
    /* Git gives at least one line. With none, an earlier command of the hook has read them all. */
    if (lines.count == 0)
        return FAIL(error, "standard input names no ref");
    return true;
}

static bool receive(Call *call, const char *path, Error *error) {
    Pool *pool = call->pool;
    json_t *refs = json_own(pool, json_build("[]"));
    PushedRepository repository;
    Updates updates = {0};
    if (!read_updates(pool, &updates, error))
        return false;
    if (!push_history_open(pool, path, &call->options[OPTION_PROTECT], &repository, error))
        return false;

    call->says_yes = true;
    EACH (update, updates) {
        const char *refusal = NULL;
        if (!push_history_protects(&repository, update->ref))
            continue;
        if (!judge(call, &repository, update, &refusal, error))
            return false;
        call->says_yes &= !refusal;
        json_push(refs, json_build("{ss ss? sb}", "ref", text_clean(pool, update->ref), "commit",
                                   update->new, "accepted", !refusal));
        if (refusal && !call->wants_json)
            out_line(&call->out, STYLE_BAD, "%s is protected, and %s.", update->ref, refusal);
    }
    if (call->wants_json)
        out_json(&call->out, json_build("{sO}", "refs", refs));
    return true;
}

/* Git starts a hook in the repository. */
bool command_hook_pre_receive(Call *call, Error *error) {
    const char *repository = call_option(call, OPTION_WORKSPACE, call->start);
    call->is_for_builder = true;
    if (!repository) {
        error_set(error, "name the repository with --workspace");
        return FAIL_OPENLY(error);
    }
    if (!receive(call, repository, error))
        return FAIL_OPENLY(error);
    return true;
}
