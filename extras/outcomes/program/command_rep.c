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
} Given;

typedef VEC(const Key *) Keys;

typedef struct {
    Pool *pool;
    Session session;
    const Digest *pin; /* of WARRANT_TRUST, or NULL */
    Keys trusted;      /* by --trust */
    VEC(Given) ledgers;
    Strings files;
    Tracks tracks;
} Survey;

static bool read_keys(Survey *survey, Error *error) {
    const Project *project = &survey->session.project;
    const Key *key = NULL;
    if (project->trusted_key.real &&
        !keyring_read_public(survey->pool, project->trusted_key.real, &key, error))
        return FAIL_WITHIN(error, "WARRANT_TRUST");
    survey->pin = key ? key_id(key) : project->pin;
    EACH (path, survey->session.call->options[OPTION_TRUST_ANY]) {
        if (!keyring_read_public(survey->pool, *path, &key, error))
            return false;
        VEC_PUSH(survey->pool, &survey->trusted, key);
    }
    return true;
}

/* It gets no remote: where another's policy points is not for this machine to follow. */
static void add_ledger(Survey *survey, const Place *folder, const char *domain) {
    Ledger *ledger = ledger_new(survey->pool, folder->real, folder->named, NULL);
    ledger->keyring = session_keyring(&survey->session);
    ledger->pin = survey->pin;
    ledger->allows_older_copy = true;
    VEC_PUSH(survey->pool, &survey->ledgers, (Given){.ledger = ledger, .domain = domain});
}

static bool add_project(Survey *survey, const char *root, Error *error) {
    Project *project = POOL_NEW(survey->pool, Project);
    const Policy *policy = &project->baseline.policy;
    if (!project_open(survey->pool, root, project, error))
        return false;
    if (policy->remote && !file_exists(path_join(survey->pool, project->ledger.real, LEDGER_NAME)))
        return FAIL(error, "the ledger of %s is not here yet: run `warrant sync` there", root);
    add_ledger(survey, &project->ledger, policy_domain(policy));
    return true;
}

static bool add_source(Survey *survey, const char *source, Error *error) {
    Pool *pool = survey->pool;
    struct stat status;
    const char *here = NULL;
    Place place;
    if (stat(source, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", source);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (!is_folder && !same(path_name(source), LEDGER_NAME)) {
        VEC_PUSH(pool, &survey->files, source);
        return true;
    }
    if (!path_resolve(pool, ".", &here, error) ||
        !place_find(pool, here,
                    is_folder ? source : path_parent(pool, path_join(pool, here, source)), &place,
                    error))
        return false;
    if (is_folder && file_exists(path_join(pool, place.real, POLICY_FILE)))
        return add_project(survey, place.real, error);
    if (!file_exists(path_join(pool, place.real, LEDGER_NAME)))
        return FAIL(error, "%s has neither a " POLICY_FILE " nor a " LEDGER_NAME, source);
    add_ledger(survey, &place, NULL);
    return true;
}

/* Leaves it open. --trust stands in for a pin, so what this machine remembers still holds. */
static bool open_ledger(const Survey *survey, Given *given, Error *error) {
    Ledger *ledger = given->ledger;
    Error usual = {0};
    if (facts_read(survey->pool, ledger, LEDGER_READ, NULL, &given->facts, &usual))
        return true;
    EACH (key, survey->trusted)
        if (!member_doubt(key_registry_member(&ledger->registry, key_id(*key)))) {
            ledger->pin = key_id(*key);
            return facts_read(survey->pool, ledger, LEDGER_READ, NULL, &given->facts, error);
        }
    *error = usual;
    if (!error->damage && ledger->state.count > 0)
        error_set_advice(error, "To trust it, give --trust the public key of a principal who has "
                                "signed in it.");
    return false;
}

static bool meet_copy(void *context, const Ledger *ledger, const Line *line, Error *error) {
    const Survey *survey = context;
    EACH (given, survey->ledgers) {
        const ChainHead *copy = &given->ledger->state;
        if (copy->count == line->seq && digest_equal(&copy->first, &ledger->state.first) &&
            !digest_equal(&copy->head, &ledger->state.head))
            return FAIL(error, "%s and %s begin alike, but neither continues the other",
                        given->ledger->file, ledger->file);
    }
    return true;
}

/* Of those that begin alike, the longest stands for all. */
static void mark_copies(Survey *survey) {
    EACH (given, survey->ledgers)
        EACH (other, survey->ledgers) {
            const ChainHead *own = &given->ledger->state;
            const ChainHead *theirs = &other->ledger->state;
            if (!digest_equal(&own->first, &theirs->first))
                continue;
            given->is_copy |=
                theirs->count > own->count || (theirs->count == own->count && other < given);
            if (!given->domain)
                given->domain = other->domain;
        }
}

static bool count_ledgers(Survey *survey, Error *error) {
    const bool has_several = survey->ledgers.count > 1;
    /* One lock at a time, so that no writer waits for all to be read. */
    for (size_t i = 0; has_several && i < survey->ledgers.count; i++) {
        if (!open_ledger(survey, &survey->ledgers.items[i], error))
            return false;
        ledger_close(survey->ledgers.items[i].ledger);
    }
    mark_copies(survey);
    EACH (given, survey->ledgers) {
        if (given->is_copy)
            continue;
        if (!open_ledger(survey, given, error) ||
            (has_several &&
             !ledger_revisit(given->ledger, (LedgerVisitor){meet_copy, survey}, error)) ||
            !track_add_ledger(survey->pool, &survey->tracks, given->ledger, bonds_of(&given->facts),
                              given->domain, error))
            return false;
        ledger_close(given->ledger);
    }
    return true;
}

/* A file's date is its signer's own word, so a revoked key vouches for none. */
static void add_gatekeepers(Survey *survey, const KeyRegistry *registry, Keys *keys) {
    track_heed(survey->pool, &survey->tracks, registry);
    EACH (member, *registry)
        if ((member->roles & ROLE_GATEKEEPER) && member->revoked == 0 && member->compromised == 0)
            VEC_PUSH(survey->pool, keys, member->key);
}

static bool count_files(Survey *survey, Error *error) {
    Given own = {.ledger = survey->session.ledger};
    Keys keys = {0};
    if (own.ledger) {
        if (!open_ledger(survey, &own, error))
            return false;
        ledger_close(own.ledger);
        add_gatekeepers(survey, &own.ledger->registry, &keys);
    }
    EACH (given, survey->ledgers)
        add_gatekeepers(survey, &given->ledger->registry, &keys);
    EACH (key, survey->trusted)
        VEC_PUSH(survey->pool, &keys, *key);
    EACH (path, survey->files) {
        OutcomeFile file;
        if (!outcome_file_read(survey->pool, *path, keys.items, keys.count, &file, error) ||
            !track_add_outcome(survey->pool, &survey->tracks, file.id,
                               (BuilderTrack){file.builder, file.harness, file.domain},
                               file.verdict, &file.key, error)) {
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

bool command_rep(Call *call, Error *error) {
    const bool by_harness = call_has(call, OPTION_BY_HARNESS);
    Survey survey = {.pool = call->pool};
    Session *session = &survey.session;
    if (!(call->operands.count > 0 ? session_open_or_none(call, session, error)
                                   : session_open(call, LOAD_POLICY, session, error)) ||
        !read_keys(&survey, error))
        return false;
    if (call->operands.count == 0)
        VEC_PUSH(call->pool, &survey.ledgers,
                 (Given){.ledger = session->ledger,
                         .domain = policy_domain(&session->project.baseline.policy)});
    EACH (source, call->operands)
        if (!add_source(&survey, *source, error))
            return false;
    if (!count_ledgers(&survey, error) || (survey.files.count > 0 && !count_files(&survey, error)))
        return false;
    const TrackRows rows = track_rows(call->pool, &survey.tracks, by_harness, clock_now());
    if (call->wants_json)
        out_json(&call->out, track_json(&rows, by_harness));
    else
        track_print(&call->out, &rows);
    call->says_yes = true;
    return true;
}
