#include "extras/records/program/citation.h"

#include "base/ijson.h"
#include "base/text.h"
#include "policy/cwd.h"

json_t *citation_prose(const char *text) {
    return json_build("{ss ss}", "kind", "prose", "text", text);
}

static json_t *prose_of_run(const OpenRun *run) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_printf(&text, "Check %s, for %s: %s", run->id, strings_join(local, &run->covers, ", "),
               RESULT_NAMES[run->result]);
    if (run->cause)
        buf_printf(&text, " (%s)", run->cause);
    buf_printf(&text, ", with isolation %s.", ISOLATION_NAMES[run->isolation]);
    return citation_prose(text.data);
}

static Buf script_of(Pool *pool, const OpenRun *run, const json_t *definition,
                     const Strings *command) {
    const char *subfolder = NULL;
    const bool in_workspace = cwd_parse(pool, ijson_member(definition, "cwd"), &subfolder);
    Buf script = buf_new(pool);
    buf_printf(&script, "#!/bin/sh\n# Check %s, for %s: %s\n", run->id,
               strings_join(pool, &run->covers, ", "),
               text_clean(pool, ijson_member(definition, "statement")));
    buf_puts(&script,
             "# Its cell supplies the snapshot, after any setup, and the check's files and "
             "variables.\n");
    buf_printf(&script, "cd \"${%s:?}\"", in_workspace ? "WARRANT_WORKSPACE" : "WARRANT_CHECK_DIR");
    if (subfolder)
        buf_printf(&script, "/%s", text_shell_quote(pool, subfolder));
    buf_puts(&script, " && exec");
    EACH (word, *command)
        buf_printf(&script, " %s", text_shell_quote(pool, *word));
    buf_puts(&script, "\n");
    return script;
}

/* A step of setup can leave its secret where any check can print it, and a check's output is not
 * searched for the secrets of setup. */
static bool may_know_secrets(const json_t *definition) {
    const json_t *steps = json_object_get(definition, "setup");
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (json_array_size(json_object_get(json_array_get(steps, i), "secrets")) > 0)
            return true;
    return json_array_size(json_object_get(definition, "secrets")) > 0;
}

static bool cite(const Store *store, Writer *writer, const OpenRun *run, const json_t *definition,
                 json_t *because, Error *error) {
    SCOPED_POOL(local);
    Strings command = {0};
    if (!json_get_strings(local, definition, "run", &command))
        return FAIL(error, "the stored check %s has no command", run->id);

    const Buf script = script_of(local, run, definition, &command);
    Digest check;
    if (!writer_put_blob(writer, &script, &check, error))
        return false;

    json_t *reason = json_own(local, json_build("{}"));
    json_put(reason, "kind", json_string("check"));
    json_put(reason, "check", json_string(digest_hex(&check)));
    json_put(reason, "runtime", json_string("cmd@v1"));
    json_put(reason, "verdict", json_string(RESULT_NAMES[run->result]));
    if (!may_know_secrets(definition)) {
        Buf output;
        Digest transcript;
        if (!store_get(local, store, &run->output, &output, error))
            return false;
        if (!writer_put_blob(writer, &output, &transcript, error))
            return false;
        json_put(reason, "transcript", json_string(digest_hex(&transcript)));
    }
    json_push(because, json_incref(reason));
    return true;
}

bool citation_add(const Store *store, Writer *writer, const PublicDecision *decision,
                  const OpenRun *run, json_t *because, Error *error) {
    SCOPED_POOL(local);
    json_t *definition = NULL;
    /* An unapproved check may be stored by a later approval, which must not change this record. */
    const bool may_cite =
        decision->is_approved && run->isolation == ISOLATION_SHARED && run->result != RESULT_ERROR;
    if (may_cite && !store_get_json(local, store, &run->definition, &definition, error))
        return false;
    if (definition && !json_object_get(definition, "services"))
        return cite(store, writer, run, definition, because, error);
    json_push(because, prose_of_run(run));
    return true;
}
