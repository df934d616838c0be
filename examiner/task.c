#include "examiner/task.h"

#include "examiner/toolchain.h"

#include <stdlib.h>
#include <string.h>

bool task_fetch_secrets(Pool *pool, const Strings *names, Strings *secrets, Error *error) {
    EACH (name, *names) {
        const char *value = getenv(*name);
        if (!value || *value == '\0')
            return FAIL(error, "the variable %s is named under \"secrets\", but is not set", *name);
        VEC_PUSH(pool, secrets, pool_printf(pool, "%s=%s", *name, value));
    }
    return true;
}

static void blot_out(Buf *output, const char *secret) {
    const char *value = strchr(secret, '=') + 1;
    const char *const end = output->data + output->size;
    const char *rest = output->data;
    Buf clean = buf_new(output->pool);
    for (const char *found; (found = memmem(rest, (size_t)(end - rest), value, strlen(value)));) {
        buf_add(&clean, rest, (size_t)(found - rest));
        buf_puts(&clean, "***");
        rest = found + strlen(value);
    }
    if (rest != output->data) {
        buf_add(&clean, rest, (size_t)(end - rest));
        *output = clean;
    }
}

/* These go with the output, and into nothing that is signed, since they may name the command. */
static void add_last_word(Buf *output, const char *text) {
    if (output->size > 0 && output->data[output->size - 1] != '\n')
        buf_puts(output, "\n");
    buf_printf(output, "warrant: %s\n", text);
}

bool task_collect(Pool *pool, const Ticket *ticket, const Strings *command, const Strings *secrets,
                  TaskEnd *end, Error *error) {
    const Outcome *outcome = &end->outcome;
    end->output = buf_new(pool);
    sandbox_collect(ticket, &end->outcome);
    if (!sandbox_read_output(ticket, &end->output, error))
        return false;
    EACH (secret, *secrets)
        blot_out(&end->output, *secret);
    if (outcome->result == RESULT_ERROR)
        add_last_word(&end->output, outcome->detail.text);
    else if (outcome->signal != 0)
        add_last_word(&end->output, pool_printf(pool, "ended by signal %d (%s)", outcome->signal,
                                                strsignal(outcome->signal)));
    const char *advice =
        outcome->result == RESULT_PASS ? NULL : toolchain_advise(pool, command, end->output.data);
    if (advice)
        add_last_word(&end->output, advice);
    return true;
}
