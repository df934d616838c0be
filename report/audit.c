#include "report/audit.h"

#include "base/clock.h"
#include "report/keys.h"
#include "report/replay.h"
#include "report/why.h"

#include <inttypes.h>

static void print_faults(Out *out, Style style, const char *label, const Faults *faults) {
    EACH (fault, *faults) {
        out_part(out, style, "%s", label);
        out_line(out, STYLE_PLAIN, " %s", fault->message);
    }
}

static Trace trace_of(const PackAudit *audit) {
    return (Trace){.traced = audit->warrant,
                   .registry = &audit->ledger->registry,
                   .now = ledger_now(audit->ledger)};
}

void audit_view_print(Out *out, const PackAudit *audit, const Key *trusted) {
    SCOPED_POOL(local);
    const DecisionCase *warrant = audit->warrant;
    const Ledger *ledger = audit->ledger;
    if (warrant) {
        const Trace trace = trace_of(audit);
        why_print(out, &trace);
        out_gap(out);
    }
    if (audit->replay) {
        replay_print(out, audit->replay);
        out_gap(out);
    }
    print_faults(out, STYLE_WARNING, "Warning:", &audit->warnings);
    print_faults(out, STYLE_BAD, "Error:", &audit->errors);
    if (!warrant || audit->errors.count > 0) {
        out_line(out, STYLE_BAD, "The audit fails.");
        return;
    }
    out_part(out, STYLE_GOOD, "The audit passes:");
    out_line(out, STYLE_PLAIN, " %s has a warrant for %s.",
             audit->artifact ? "the artifact" : warrant->snapshot.text, warrant->action);
    out_line(out, STYLE_PLAIN,
             "The key %s vouches for entries 1 to %" PRIu64 " of %" PRIu64
             ", and so for the keys that signed the rest.",
             keys_name(&ledger->registry, key_id(trusted)), audit->vouched, ledger->state.count);
    out_line(out, STYLE_PLAIN, "That there were no more entries at %s is the word of the key %s.",
             clock_format(local, audit->packed), audit->packer);
}

static json_t *faults_json(const Faults *faults) {
    json_t *list = json_build("[]");
    EACH (fault, *faults)
        json_push(list, json_build("{ss ss}", "code", FAULT_NAMES[fault->code], "message",
                                   fault->message));
    return list;
}

static json_t *pack_json(const PackAudit *audit) {
    SCOPED_POOL(local);
    const ChainHead *chain = &audit->ledger->state;

    json_t *object = json_build("{}");
    json_put(object, "vouched", json_count(audit->vouched));
    json_put(object, "signer", json_string(audit->packer));
    json_put(object, "entries", json_count(chain->count));
    json_put(object, "head", json_string(chain->head.text));
    json_put(object, "time", json_string(clock_format(local, audit->packed)));
    json_put(object, "with_hidden", json_boolean(audit->with_hidden));
    return object;
}

static void put_warrant(json_t *object, const PackAudit *audit) {
    const DecisionCase *warrant = audit->warrant;
    const Trace trace = trace_of(audit);
    json_put(object, "action", json_text_or_null(warrant->action));
    json_put(object, "snapshot", json_string(warrant->snapshot.text));
    json_put(object, "entry", json_count(warrant->entry.seq));
    json_put(object, "pack", pack_json(audit));
    json_put(object, "decision", why_json(&trace));
}

static void put_no_warrant(json_t *object) {
    static const char *const KEYS[] = {"action", "snapshot", "entry", "pack", "decision"};
    for (size_t i = 0; i < LENGTH(KEYS); i++)
        json_put(object, KEYS[i], json_null());
}

json_t *audit_view_json(const PackAudit *audit, const Key *trusted) {
    json_t *object = json_build("{}");
    json_put(object, "ok", json_boolean(audit->errors.count == 0));
    json_put(object, "errors", faults_json(&audit->errors));
    json_put(object, "warnings", faults_json(&audit->warnings));
    json_put(object, "trust", json_string(key_id(trusted)->text));
    if (audit->warrant)
        put_warrant(object, audit);
    else
        put_no_warrant(object);
    json_put(object, "artifact",
             audit->artifact ? json_string(audit->artifact->text) : json_null());
    json_put(object, "replay", audit->replay ? replay_json(audit->replay) : json_null());
    return object;
}
