#include "base/clock.h"
#include "base/path.h"
#include "cli/shared/session.h"
#include "extras/outcomes/lib/rule.h"
#include "extras/outcomes/lib/track_view.h"
#include "extras/outcomes/program/commands.h"
#include "extras/outcomes/program/outcome_read.h"

#define LEDGER_NAME "ledger.jsonl"

typedef struct {
    Ledger *ledger;
    const char *domain; /* NULL unless it was named by its project */
    Facts facts;
    bool is_copy; /* another source has all of it */
} SourceLedger;

typedef VEC(const Key *) Keys;

typedef struct {
    Pool *pool;
    Session session;
    const Digest *pin; /* of WARRANT_TRUST, or NULL */
    Keys trusted;      /* by --trust */
    VEC(SourceLedger) ledgers;
    Strings files;
    Tracks tracks;
} Sources;

static bool read_keys(Sources *sources, Error *error) {
    const Project *project = &sources->session.project;
    const Key *key = NULL;
    if (project->trusted_key.real &&
        !keyring_read_public(sources->pool, project->trusted_key.real, &key, error))
        return FAIL_WITHIN(error, "WARRANT_TRUST");
    sources->pin = key ? key_id(key) : project->pin;
    EACH (path, sources->session.call->options[OPTION_TRUST_ANY]) {
        if (!keyring_read_public(sources->pool, *path, &key, error))
            return false;
        VEC_PUSH(sources->pool, &sources->trusted, key);
    }
    return true;
}

/* The ledger gets no remote: this machine must not fetch from where a stranger's policy points. */
static void add_ledger(Sources *sources, const Place *folder, const char *domain) {
    Ledger *ledger = ledger_new(sources->pool, folder->real, folder->named, NULL);
    ledger->keyring = session_keyring(&sources->session);
    ledger->pin = sources->pin;
    ledger->allows_older_copy = true;
    VEC_PUSH(sources->pool, &sources->ledgers, (SourceLedger){.ledger = ledger, .domain = domain});
}

static bool add_project(Sources *sources, const char *root, Error *error) {
    Project *project = POOL_NEW(sources->pool, Project);
    const Policy *policy = &project->baseline.policy;
    if (!project_open(sources->pool, root, project, error))
        return false;
    if (policy->remote && !file_exists(path_join(sources->pool, project->ledger.real, LEDGER_NAME)))
        return FAIL(error, "the ledger of %s is not here yet: run `warrant sync` there", root);
    add_ledger(sources, &project->ledger, policy_domain(policy));
    return true;
}

static bool add_source(Sources *sources, const char *source, Error *error) {
    Pool *pool = sources->pool;
    struct stat status;
    const char *here = NULL;
    Place place;
    if (stat(source, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", source);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (!is_folder && !same(path_name(source), LEDGER_NAME)) {
        VEC_PUSH(pool, &sources->files, source);
        return true;
    }
    if (!path_resolve(pool, ".", &here, error))
        return false;
    const char *folder = is_folder ? source : path_parent(pool, path_join(pool, here, source));
    if (!place_find(pool, here, folder, &place, error))
        return false;
    if (is_folder && file_exists(path_join(pool, place.real, POLICY_FILE)))
        return add_project(sources, place.real, error);
    if (!file_exists(path_join(pool, place.real, LEDGER_NAME)))
        return FAIL(error, "%s has neither a " POLICY_FILE " nor a " LEDGER_NAME, source);
    add_ledger(sources, &place, NULL);
    return true;
}

/* Leaves the ledger open. If it cannot be read as usual, a key from --trust is tried as its pin.
 * That replaces only the pin, so what this machine remembers of the ledger still holds. */
static bool open_ledger(const Sources *sources, SourceLedger *source, Error *error) {
    Ledger *ledger = source->ledger;
    Error usual = {0};
    if (facts_read(sources->pool, ledger, LEDGER_READ, NULL, &source->facts, &usual))
        return true;
    EACH (key, sources->trusted)
        if (!member_doubt(key_registry_member(&ledger->registry, key_id(*key)))) {
            ledger->pin = key_id(*key);
            return facts_read(sources->pool, ledger, LEDGER_READ, NULL, &source->facts, error);
        }
    *error = usual;
    if (!error->damage && ledger->state.count > 0)
        error_set_advice(error, "To trust it, give --trust the public key of a principal who has "
                                "signed in it.");
    return false;
}

static bool check_copies_agree(void *context, const Ledger *ledger, const Line *line,
                               Error *error) {
    const Sources *sources = context;
    EACH (source, sources->ledgers) {
        const ChainHead *copy = &source->ledger->state;
        if (copy->count == line->seq && digest_equal(&copy->first, &ledger->state.first) &&
            !digest_equal(&copy->head, &ledger->state.head))
            return FAIL(error, "%s and %s begin alike, but neither continues the other",
                        source->ledger->file, ledger->file);
    }
    return true;
}

/* Ledgers with the same first entry are copies of one another, and only the longest is counted. */
static void mark_copies(Sources *sources) {
    EACH (source, sources->ledgers)
        EACH (other, sources->ledgers) {
            const ChainHead *own = &source->ledger->state;
            const ChainHead *theirs = &other->ledger->state;
            if (!digest_equal(&own->first, &theirs->first))
                continue;
            const bool is_earlier_twin = theirs->count == own->count && other < source;
            if (theirs->count > own->count || is_earlier_twin)
                source->is_copy = true;
            if (!source->domain)
                source->domain = other->domain;
        }
}

static bool count_ledgers(Sources *sources, Error *error) {
    const bool has_several = sources->ledgers.count > 1;
    /* One lock at a time, so that no writer waits for all to be read. */
    for (size_t i = 0; has_several && i < sources->ledgers.count; i++) {
        if (!open_ledger(sources, &sources->ledgers.items[i], error))
            return false;
        ledger_close(sources->ledgers.items[i].ledger);
    }
    mark_copies(sources);
    EACH (source, sources->ledgers) {
        if (source->is_copy)
            continue;
        if (!open_ledger(sources, source, error))
            return false;
        if (has_several &&
            !ledger_revisit(source->ledger, (LedgerVisitor){check_copies_agree, sources}, error))
            return false;
        if (!track_add_ledger(sources->pool, &sources->tracks, source->ledger,
                              bonds_of(&source->facts), source->domain, error))
            return false;
        ledger_close(source->ledger);
    }
    return true;
}

static void add_gatekeepers(Sources *sources, const KeyRegistry *registry, Keys *keys) {
    track_note_compromised_keys(sources->pool, &sources->tracks, registry);
    EACH (member, *registry)
        if (outcome_file_may_sign(member))
            VEC_PUSH(sources->pool, keys, member->key);
}

static bool count_file(Sources *sources, const char *path, const Keys *keys, Error *error) {
    OutcomeFile file;
    if (!outcome_file_read(sources->pool, path, keys->items, keys->count, &file, error))
        return false;
    const BuilderTrack track = {
        .builder = file.builder, .harness = file.harness, .domain = file.domain};
    return track_add_outcome(sources->pool, &sources->tracks, file.id, track, file.verdict,
                             &file.key, error);
}

static bool count_files(Sources *sources, Error *error) {
    SourceLedger own = {.ledger = sources->session.ledger};
    Keys keys = {0};
    if (own.ledger) {
        if (!open_ledger(sources, &own, error))
            return false;
        ledger_close(own.ledger);
        add_gatekeepers(sources, &own.ledger->registry, &keys);
    }
    EACH (source, sources->ledgers)
        add_gatekeepers(sources, &source->ledger->registry, &keys);
    EACH (key, sources->trusted)
        VEC_PUSH(sources->pool, &keys, *key);
    EACH (path, sources->files) {
        if (!count_file(sources, *path, &keys, error)) {
            /* No question was put, so the answer cannot be no. */
            error->is_no = false;
            if (!starts_with(error->text, *path))
                error_add_context(error, "%s", *path);
            return FAIL_ADVISING(
                error,
                "Nothing was counted. A revoked or outside key is trusted only with --trust.");
        }
    }
    return true;
}

/* With sources, the command needs no project of its own. */
static bool open_session(Call *call, Session *session, Error *error) {
    if (call->operands.count > 0)
        return session_open_or_none(call, session, error);
    return session_open(call, LOAD_POLICY, session, error);
}

bool command_rep(Call *call, Error *error) {
    const bool by_harness = call_has(call, OPTION_BY_HARNESS);
    Sources sources = {.pool = call->pool};
    Session *session = &sources.session;
    if (!open_session(call, session, error))
        return false;
    if (!read_keys(&sources, error))
        return false;
    if (call->operands.count == 0)
        VEC_PUSH(call->pool, &sources.ledgers,
                 (SourceLedger){.ledger = session->ledger,
                                .domain = policy_domain(&session->project.baseline.policy)});
    EACH (source, call->operands)
        if (!add_source(&sources, *source, error))
            return false;
    if (!count_ledgers(&sources, error))
        return false;
    if (sources.files.count > 0 && !count_files(&sources, error))
        return false;
    const TrackRows rows = track_rows(call->pool, &sources.tracks, by_harness, clock_now());
    if (call->wants_json)
        out_json(&call->out, track_json(&rows, by_harness));
    else
        track_print(&call->out, &rows);
    call->says_yes = true;
    return true;
}
