#include "base/interrupt.h"
#include "base/text.h"
#include "cli/shared/session.h"
#include "extras/outcomes/program/commands.h"
#include "extras/outcomes/program/outcome_read.h"

typedef VEC(const Key *) Signers;

typedef enum { FILE_REFUSED, FILE_UNCHECKED, FILE_VERIFIED, FILE_STATE_COUNT } FileState;

static const char *const STATE_NAMES[] = {
    [FILE_REFUSED] = "refused", [FILE_UNCHECKED] = "unchecked", [FILE_VERIFIED] = "verified"};

typedef struct {
    const char *path;
    FileState state;
    const char *problem; /* NULL if it is verified */
    OutcomeFile file;    /* zero unless it is */
} Judged;

/* The keys that --trust names, else the gatekeepers of the project's ledger. */
static bool find_signers(Call *call, Signers *signers, Error *error) {
    Session session;
    EACH (path, call->options[OPTION_TRUST_ANY]) {
        const Key *key = NULL;
        if (!keyring_read_public(call->pool, *path, &key, error))
            return false;
        VEC_PUSH(call->pool, signers, key);
    }
    if (signers->count > 0)
        return true;
    if (!session_open_or_none(call, &session, error))
        return false;
    if (!session.ledger)
        return true;
    if (!session_read(&session, LEDGER_READ, error))
        return false;
    EACH (member, session.ledger->registry)
        if (outcome_file_may_sign(member))
            VEC_PUSH(call->pool, signers, member->key);
    ledger_close(session.ledger);
    return true;
}

static Judged judge(Pool *pool, const char *path, const Signers *signers) {
    Judged judged = {.path = text_clean(pool, path), .state = FILE_UNCHECKED};
    Error why = {0};
    if (signers->count == 0) {
        if (outcome_file_inspect(path, &why))
            error_set(&why, "%s: there is no key to check its signature with; give --trust", path);
    } else if (outcome_file_read(pool, path, signers->items, signers->count, &judged.file, &why)) {
        judged.state = FILE_VERIFIED;
        return judged;
    }
    judged.state = why.is_no ? FILE_REFUSED : FILE_UNCHECKED;
    judged.problem = text_clean(pool, why.text);
    return judged;
}

static json_t *file_json(const OutcomeFile *file) {
    json_t *object = json_build("{}");
    json_put(object, "id", json_string(file->id));
    json_put(object, "issuer", json_string(file->issuer));
    json_put(object, "builder", json_string(file->builder));
    json_put(object, "harness", json_text_or_null(file->harness));
    json_put(object, "domain", json_string(file->domain));
    json_put(object, "verdict", json_string(OUTCOME_NAMES[file->verdict]));
    json_put(object, "key", json_string(file->key.text));
    return object;
}

static json_t *judged_json(const Judged *judged) {
    json_t *outcome = judged->state == FILE_VERIFIED ? file_json(&judged->file) : json_null();

    json_t *object = json_build("{}");
    json_put(object, "path", json_string(judged->path));
    json_put(object, "state", json_string(STATE_NAMES[judged->state]));
    json_put(object, "problem", json_text_or_null(judged->problem));
    json_put(object, "outcome", outcome);
    return object;
}

static void judged_print(Call *call, const Judged *judged) {
    static const Style STYLES[] = {
        [FILE_REFUSED] = STYLE_BAD, [FILE_UNCHECKED] = STYLE_WARNING, [FILE_VERIFIED] = STYLE_GOOD};
    const OutcomeFile *file = &judged->file;
    out_part(&call->out, STYLES[judged->state], "%-11s", STATE_NAMES[judged->state]);
    if (judged->state == FILE_VERIFIED)
        out_line(&call->out, STYLE_PLAIN, "%s: %s, signed by key %s, of %s in %s", judged->path,
                 OUTCOME_NAMES[file->verdict], digest_short(call->pool, &file->key), file->builder,
                 file->domain);
    else
        out_line(&call->out, STYLE_PLAIN, "%s", judged->problem);
}

bool command_outcome_verify(Call *call, Error *error) {
    Signers signers = {0};
    size_t counts[FILE_STATE_COUNT] = {0};
    json_t *files = json_own(call->pool, json_build("[]"));
    if (!find_signers(call, &signers, error))
        return false;
    EACH (path, call->operands) {
        const Judged judged = judge(call->pool, *path, &signers);
        if (!interrupt_check(error))
            return false;
        counts[judged.state]++;
        if (call->wants_json)
            json_push(files, judged_json(&judged));
        else
            judged_print(call, &judged);
    }
    call->says_yes = counts[FILE_VERIFIED] == call->operands.count;
    call->is_unsure = !call->says_yes && counts[FILE_REFUSED] == 0;
    if (call->wants_json)
        out_json(&call->out, json_build("{sb sO}", "ok", call->says_yes, "files", files));
    return true;
}
