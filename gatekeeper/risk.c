#include "gatekeeper/risk.h"

#include "policy/risk_keys.h"

/* Reads the classes in which the snapshot has earned this gate before. It keeps them, because a
 * second request is measured against the snapshot's own warrant, finds no change, and would
 * otherwise fall into the lowest class. False if the policy no longer has one of the classes. */
static bool recall_classes(Pool *pool, const RiskClasses *classes, const Entry *own,
                           Strings *names) {
    const json_t *earlier = json_object_get(own->data, "risk");
    size_t known = 0;
    if (earlier && !json_get_strings(pool, earlier, "classes", names))
        return false;
    EACH (class, *classes)
        known += strings_has(names, class->name);
    return known == names->count;
}

/* Returning to an old snapshot undoes the work since, which nobody saw when they signed that
 * snapshot off. In that case this returns the entry of its old warrant, before which no sign-off
 * counts. Otherwise it returns 0. */
static uint64_t signoffs_spent_before(const LatestWarrants *warrants, const Risk *risk,
                                      Measure measure) {
    Digest base = {""};
    const bool undoes_nothing = risk->changed == 0 && measure != MEASURED_IN_PART;
    if (warrants->own.seq == warrants->latest.seq || undoes_nothing)
        return 0;
    const bool had_base =
        json_get_digest(json_object_get(warrants->own.data, "risk"), "base", &base);
    if (had_base && digest_equal(&base, &risk->base))
        return 0;
    return warrants->own.seq;
}

void risk_judge(Pool *pool, const RiskClasses *classes, const LatestWarrants *warrants,
                const Strings *paths, Measure measure, Risk *risk) {
    Strings kept = {0};
    Strings touched = {0};
    bool is_known = measure != MEASURED_IN_PART;
    if (measure == MEASURED_ON_WARRANTS)
        is_known = recall_classes(pool, classes, &warrants->own, &kept);
    if (paths->count > 0 || kept.count == 0)
        touched = risk_classify(pool, classes, paths);

    /* A change that cannot be measured is in every class. */
    EACH (class, *classes)
        if (!is_known || strings_has(&kept, class->name) || strings_has(&touched, class->name))
            VEC_PUSH(pool, &risk->classes, class->name);
    risk->changed = paths->count;
    risk->spent = signoffs_spent_before(warrants, risk, measure);
}
