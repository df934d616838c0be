#include "report/quote.h"

#include "base/text.h"
#include "report/extra_views.h"
#include "report/shared_rows.h"

#include <inttypes.h>

/* The highest class of risk that the change is in, or NULL if the policy has none. */
static const char *highest_class(const RiskDemands *demands) {
    if (demands->classes.count == 0)
        return NULL;
    return demands->classes.items[demands->classes.count - 1];
}

static bool needs_signoff(const RiskDemands *demands) {
    return demands->demands_signoff || demands->falls_back_on_signoff;
}

static Strings checks_of(Pool *pool, const Decision *decision, bool is_for_builder) {
    Strings ids = {0};
    EACH (check, decision->binding)
        if (!(is_for_builder && (*check)->label.hidden))
            VEC_PUSH(pool, &ids, (*check)->label.id);
    return ids;
}

static const char *untrusted_base_text(Pool *pool, const Risk *risk) {
    return pool_printf(pool,
                       "%s is no base, since its files have no warrant and the builder can move "
                       "it; a whole commit ID would be one",
                       text_clean(pool, risk->untrusted_base));
}

const char *risk_text(Pool *pool, const Decision *decision) {
    const RiskDemands *demands = &decision->demands;
    Buf text = buf_new(pool);
    if (!highest_class(demands))
        return NULL;
    buf_printf(&text, "%s, with %s changed", highest_class(demands),
               text_count(pool, decision->request.risk.changed, "path"));
    if (decision->signoff)
        buf_printf(&text, "; signed off in entry %" PRIu64, decision->signoff->stamp.seq);
    EACH_EXTRA (extra)
        if (extra_views(extra)->add_to_risk_line)
            extra_views(extra)->add_to_risk_line(&text, decision);
    if (decision->request.risk.untrusted_base)
        buf_printf(&text, "; %s", untrusted_base_text(pool, &decision->request.risk));
    return text.data;
}

static void print_classes(Out *out, const RiskDemands *demands) {
    SCOPED_POOL(local);
    const char *highest = highest_class(demands);
    out_label(out, "risk");
    out_line(out, STYLE_BOLD, "%s", highest ? highest : "the policy has no classes");
    if (demands->classes.count > 1) {
        const Strings lower = {.items = demands->classes.items,
                               .count = demands->classes.count - 1};
        out_field(out, "also in", text_list(local, &lower));
    }
}

static const char *changed_text(Pool *pool, const Strings *paths, const Digest *base) {
    const char *changed = paths->count > 0 ? text_list(pool, paths) : "nothing";
    if (base->text[0] == '\0')
        return pool_printf(pool, "%s, with no snapshot to compare", changed);
    return pool_printf(pool, "%s, since snapshot %s", changed, digest_short(pool, base));
}

static const char *checks_text(Pool *pool, const Decision *decision, bool is_for_builder) {
    const Strings checks = checks_of(pool, decision, is_for_builder);
    const char *listed = checks.count > 0 ? text_list(pool, &checks) : "none";
    if (is_for_builder)
        return pool_printf(pool, "%s, besides any hidden ones", listed);
    return listed;
}

static const char *signoff_text(Pool *pool, const Decision *decision, const char *source) {
    const RiskDemands *demands = &decision->demands;
    if (!needs_signoff(demands))
        return "not needed";
    if (demands->signoff)
        return pool_printf(pool, "given, in entry %" PRIu64, demands->signoff->stamp.seq);
    return pool_printf(pool, "needed: a principal runs `warrant signoff %s%s --expect %s`",
                       decision->request.gate->name, source, digest_hex(&decision->snapshot));
}

void quote_print(Out *out, const Decision *decision, const Strings *paths, const char *source,
                 bool is_for_builder) {
    SCOPED_POOL(local);
    const Request *request = &decision->request;
    out_line(out, STYLE_PLAIN, "What %s demands of snapshot %s", request->gate->name,
             snapshot_text(local, &decision->snapshot, request->commit, request->into));
    out_gap(out);

    print_classes(out, &decision->demands);
    if (highest_class(&decision->demands))
        out_field(out, "changed", changed_text(local, paths, &request->risk.base));
    if (request->risk.untrusted_base) {
        out_label(out, "base");
        out_line(out, STYLE_WARNING, "%s", untrusted_base_text(local, &request->risk));
    }
    out_field(out, "checks", checks_text(local, decision, is_for_builder));
    out_field(out, "sign-off", signoff_text(local, decision, source));
    EACH_EXTRA (extra)
        if (extra_views(extra)->print_quote)
            extra_views(extra)->print_quote(out, decision);
}

json_t *quote_json(const Decision *decision, const Strings *paths, bool is_for_builder) {
    SCOPED_POOL(local);
    const RiskDemands *demands = &decision->demands;
    const Digest *base = &decision->request.risk.base;
    const Strings checks = checks_of(local, decision, is_for_builder);
    json_t *names = json_build("[]");
    EACH (path, *paths)
        json_push(names, json_string(text_percent_encode(local, *path)));
    const char *builder = decision->request.builder;

    json_t *value = json_build("{}");
    json_put(value, "action", json_string(decision->request.gate->name));
    json_put(value, "snapshot", json_string(decision->snapshot.text));
    json_put(value, "base", *base->text ? json_string(base->text) : json_null());
    json_put(value, "risk", json_text_or_null(highest_class(demands)));
    json_put(value, "classes", json_strings(&demands->classes));
    json_put(value, "paths", names);
    json_put(
        value, "requires",
        json_build("{so sb}", "checks", json_strings(&checks), "signoff", needs_signoff(demands)));
    json_put(value, "signoff",
             demands->signoff ? json_count(demands->signoff->stamp.seq) : json_null());
    json_put(value, "builder", json_string(builder ? builder : UNNAMED_BUILDER));
    EACH_EXTRA (extra)
        if (extra_views(extra)->put_quote)
            extra_views(extra)->put_quote(value, decision);
    return value;
}
