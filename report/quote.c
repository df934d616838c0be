#include "report/quote.h"

#include "base/text.h"
#include "report/extra_views.h"
#include "report/shared_rows.h"

#include <inttypes.h>

static const char *class_of(const RiskDemands *demands) {
    return demands->classes.count > 0 ? demands->classes.items[demands->classes.count - 1] : NULL;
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

static const char *unvouched_text(Pool *pool, const Risk *risk) {
    return pool_printf(pool,
                       "%s is no base, since its files have no warrant and the builder can move "
                       "it; a whole commit ID would be one",
                       text_clean(pool, risk->untrusted_base));
}

const char *risk_text(Pool *pool, const Decision *decision) {
    const RiskDemands *demands = &decision->demands;
    Buf text = buf_new(pool);
    if (!class_of(demands))
        return NULL;
    buf_printf(&text, "%s, with %s changed", class_of(demands),
               text_count(pool, decision->request.risk.changed, "path"));
    if (decision->signoff)
        buf_printf(&text, "; signed off in entry %" PRIu64, decision->signoff->stamp.seq);
    EACH_EXTRA (extra)
        if (extra_views(extra)->add_to_risk_line)
            extra_views(extra)->add_to_risk_line(&text, decision);
    if (decision->request.risk.untrusted_base)
        buf_printf(&text, "; %s", unvouched_text(pool, &decision->request.risk));
    return text.data;
}

void quote_print(Out *out, const Decision *decision, const Strings *paths, bool is_for_builder) {
    SCOPED_POOL(local);
    const Request *request = &decision->request;
    const RiskDemands *demands = &decision->demands;
    const Strings checks = checks_of(local, decision, is_for_builder);
    out_line(out, STYLE_PLAIN, "What %s demands of snapshot %s", request->gate->name,
             snapshot_text(local, &decision->snapshot, request->commit, request->into));
    out_gap(out);
    out_label(out, "risk");
    out_line(out, STYLE_BOLD, "%s",
             class_of(demands) ? class_of(demands) : "the policy has no classes");
    if (demands->classes.count > 1) {
        out_label(out, "also in");
        out_line(out, STYLE_PLAIN, "%s",
                 text_list(local, &(Strings){.items = demands->classes.items,
                                             .count = demands->classes.count - 1}));
    }
    if (class_of(demands)) {
        out_label(out, "changed");
        out_line(out, STYLE_PLAIN, "%s, %s%s",
                 paths->count > 0 ? text_list(local, paths) : "nothing",
                 request->risk.base.text[0] ? "since snapshot " : "with no snapshot to compare",
                 request->risk.base.text[0] ? digest_short(local, &request->risk.base) : "");
    }
    if (request->risk.untrusted_base) {
        out_label(out, "base");
        out_line(out, STYLE_WARNING, "%s", unvouched_text(local, &request->risk));
    }
    out_label(out, "checks");
    out_line(out, STYLE_PLAIN, "%s%s", checks.count > 0 ? text_list(local, &checks) : "none",
             is_for_builder ? ", besides any hidden ones" : "");
    out_label(out, "sign-off");
    out_line(out, STYLE_PLAIN, "%s",
             !needs_signoff(demands) ? "not needed"
             : demands->signoff
                 ? pool_printf(local, "given, in entry %" PRIu64, demands->signoff->stamp.seq)
                 : pool_printf(local, "needed: a principal runs `warrant signoff %s --expect %s`",
                               request->gate->name, digest_hex(&decision->snapshot)));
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
    json_t *value = json_build(
        "{ss ss ss? ss? so so s{so sb} so ss}", "action", decision->request.gate->name, "snapshot",
        decision->snapshot.text, "base", base->text[0] ? base->text : NULL, "risk",
        class_of(demands), "classes", json_strings(&demands->classes), "paths", names, "requires",
        "checks", json_strings(&checks), "signoff", needs_signoff(demands), "signoff",
        demands->signoff ? json_count(demands->signoff->stamp.seq) : json_null(), "builder",
        builder ? builder : UNNAMED_BUILDER);
    EACH_EXTRA (extra)
        if (extra_views(extra)->put_quote)
            extra_views(extra)->put_quote(value, decision);
    return value;
}
