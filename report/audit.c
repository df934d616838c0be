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

void audit_view_print(Out *out, const PackAudit *inspection, const Key *trusted) {
    SCOPED_POOL(local);
    const DecisionCase *warrant = inspection->warrant;
    const Ledger *ledger = inspection->ledger;
    if (warrant) {
        why_print(out, &(Trace){warrant, &ledger->registry, NULL, ledger_now(ledger)});
        out_gap(out);
    }
    if (inspection->replay) {
        replay_print(out, inspection->replay);
        out_gap(out);
    }
    print_faults(out, STYLE_WARNING, "Warning:", &inspection->warnings);
    print_faults(out, STYLE_BAD, "Error:", &inspection->errors);
    if (!warrant || inspection->errors.count > 0) {
        out_line(out, STYLE_BAD, "The audit fails.");
        return;
    }
    out_part(out, STYLE_GOOD, "The audit passes:");
    out_line(out, STYLE_PLAIN, " %s has a warrant for %s.",
             inspection->artifact ? "the artifact" : warrant->snapshot.text, warrant->action);
    out_line(out, STYLE_PLAIN,
             "The key %s vouches for entries 1 to %" PRIu64 " of %" PRIu64
             ", and so for the keys that signed the rest.",
             keys_name(&ledger->registry, key_id(trusted)), inspection->vouched,
             ledger->state.count);
    out_line(out, STYLE_PLAIN, "That there were no more entries at %s is the word of the key %s.",
             clock_format(local, inspection->packed), inspection->packer);
}

static json_t *faults_json(const Faults *faults) {
    json_t *list = json_build("[]");
    EACH (fault, *faults)
        json_push(list, json_build("{ss ss}", "code", FAULT_NAMES[fault->code], "message",
                                   fault->message));
    return list;
}

json_t *audit_view_json(const PackAudit *inspection, const Key *trusted) {
    SCOPED_POOL(local);
    const DecisionCase *warrant = inspection->warrant;
    const Ledger *ledger = inspection->ledger;
    json_t *pack =
        warrant ? json_build("{so ss so ss ss sb}", "vouched", json_count(inspection->vouched),
                             "signer", inspection->packer, "entries",
                             json_count(ledger->state.count), "head", ledger->state.head.text,
                             "time", clock_format(local, inspection->packed), "with_hidden",
                             inspection->with_hidden)
                : json_null();
    return json_build(
        "{sb so so ss ss? ss? so so so ss? so}", "ok", inspection->errors.count == 0, "errors",
        faults_json(&inspection->errors), "warnings", faults_json(&inspection->warnings), "trust",
        key_id(trusted)->text, "action", warrant ? warrant->action : NULL, "snapshot",
        warrant ? warrant->snapshot.text : NULL, "entry",
        warrant ? json_count(warrant->entry.seq) : json_null(), "pack", pack, "decision",
        warrant ? why_json(&(Trace){warrant, &ledger->registry, NULL, ledger_now(ledger)})
                : json_null(),
        "artifact", inspection->artifact ? inspection->artifact->text : NULL, "replay",
        inspection->replay ? replay_json(inspection->replay) : json_null());
}
