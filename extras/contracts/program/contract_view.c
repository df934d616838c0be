#include "extras/contracts/program/contract_view.h"

#include "base/text.h"

void contract_print(Out *out, const char *file, const Contract *contract) {
    SCOPED_POOL(local);
    out_part(out, STYLE_GOOD, "Valid:");
    out_line(out, STYLE_PLAIN, " %s, the contract of %s %s", file, contract->name,
             contract->version);
    if (!contract->limits_effects)
        out_line(out, STYLE_WARNING,
                 "It has no effects.authorized, so it limits no tool, host, path or command.");
    if (contract->checks.count > 0)
        out_line(out, STYLE_PLAIN, "It needs the visible checks: %s",
                 strings_join(local, &contract->checks, ", "));
    if (contract->unenforced.count > 0)
        out_line(out, STYLE_WARNING, "Accepted, but not enforced:");
    EACH (key, contract->unenforced)
        out_line(out, STYLE_PLAIN, "  %s", *key);
}

static json_t *identity_json(const Contract *contract) {
    return json_build("{ss ss ss}", "name", contract->name, "version", contract->version, "digest",
                      contract->digest.text);
}

json_t *contract_json(const char *file, const Contract *contract) {
    SCOPED_POOL(local);
    return json_build("{ss sb sn so so so}", "file", text_clean(local, file), "valid", true,
                      "error", "contract", identity_json(contract), "checks",
                      json_strings(&contract->checks), "unenforced",
                      json_strings(&contract->unenforced));
}

void contract_print_invalid(Out *out, const Error *problem) {
    out_part(out, STYLE_BAD, "Invalid:");
    out_line(out, STYLE_PLAIN, " %s", problem->text);
    if (problem->advice[0] != '\0')
        out_line(out, STYLE_PLAIN, "  %s", problem->advice);
}

json_t *contract_invalid_json(const char *file, const Error *problem) {
    SCOPED_POOL(local);
    return json_build("{ss sb ss sn s[] s[]}", "file", text_clean(local, file), "valid", false,
                      "error", text_clean(local, problem->text), "contract", "checks",
                      "unenforced");
}

void compat_print(Out *out, const char *inner, const char *outer, const Excesses *excesses) {
    const bool fits = excesses->count == 0;
    out_line(out, fits ? STYLE_GOOD : STYLE_BAD, "%s %s inside %s%s", inner,
             fits ? "fits" : "does not fit", outer, fits ? "." : ":");
    EACH (excess, *excesses)
        out_line(out, STYLE_PLAIN, "  %s: %s", excess->key, excess->message);
}

json_t *compat_json(const Contract *inner, const Contract *outer, const Excesses *excesses) {
    json_t *rows = json_build("[]");
    EACH (excess, *excesses)
        json_push(rows, json_build("{ss ss}", "key", excess->key, "message", excess->message));
    return json_build("{sb so so so}", "fits", excesses->count == 0, "inner", identity_json(inner),
                      "outer", identity_json(outer), "excesses", rows);
}
