#include "gatekeeper/risk.h"

#include "policy/risk_keys.h"

/* A snapshot keeps the classes in which it has earned the gate, or asking twice would shed them.
 * False if the policy no longer has one of them. */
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

/* Coming back to an old snapshot undoes later work, which its sign-off has not seen. */
static uint64_t find_spent(const LatestWarrants *warrants, const Risk *risk) {
    Digest base = {""};
    if (warrants->own.seq == warrants->latest.seq || risk->changed == 0)
        return 0;
    const bool had_base =
        json_get_digest(json_object_get(warrants->own.data, "risk"), "base", &base);
    return had_base && digest_equal(&base, &risk->base) ? 0 : warrants->own.seq;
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
    EACH (class, *classes)
        if (!is_known || strings_has(&kept, class->name) || strings_has(&touched, class->name))
            VEC_PUSH(pool, &risk->classes, class->name);
    risk->changed = paths->count;
    risk->spent = find_spent(warrants, risk);
}
