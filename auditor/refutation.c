#include "auditor/refutation.h"

#include <inttypes.h>

static bool is_against(const Incident *incident, const DecisionCase *warrant) {
    const Target *target = &incident->against;
    if (target->warrant == 0 || !digest_equal(&target->snapshot, &warrant->snapshot))
        return false;
    return derive_rests_on(&warrant->baseline.policy, warrant->decision.request.gate,
                           target->action);
}

/* Asking the gate again is no answer to an incident. A principal must have closed it, or the new
 * warrant must rest on a check that guards against it. */
static bool was_answered(const Incident *incident, const DecisionCase *warrant) {
    if (incident->stamp.seq > warrant->entry.seq)
        return false;
    if (incident->closing.stamp.seq > 0)
        return true;
    EACH (ground, warrant->decision.grounds)
        if (strings_has(&ground->check->regression_for, incident->id))
            return true;
    return false;
}

const char *refutation_find(Pool *pool, const DecisionCase *warrant) {
    EACH (ground, warrant->decision.grounds) {
        const Finding *failure = standing_of(&warrant->now, ground->check).failure;
        if (failure)
            return pool_printf(pool,
                               "in entry %" PRIu64 " the same snapshot has failed the check %s",
                               failure->seq, ground->check->label.id);
    }

    /* Each refuted outcome has opened an incident, so the incidents cover outcomes too. */
    EACH (incident, warrant->now.incidents)
        if (is_against(incident, warrant) && !was_answered(incident, warrant))
            return pool_printf(pool, "entry %" PRIu64 " holds the incident %s against it: %s",
                               incident->stamp.seq, incident->id, incident->description);
    return NULL;
}
