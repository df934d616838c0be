#include "examiner/prepare/job_io.h"

#include "examiner/diagnose/kernel_advice.h"
#include "examiner/diagnose/missing_programs.h"
#include "examiner/test_report/colours.h"

#include <stdlib.h>
#include <string.h>

bool job_io_fetch_secrets(Pool *pool, const Strings *names, Strings *secrets, Error *error) {
    EACH (name, *names) {
        const char *value = getenv(*name);
        if (!value || *value == '\0')
            return FAIL(error, "the variable %s is named under \"secrets\", but is not set", *name);
        VEC_PUSH(pool, secrets, pool_printf(pool, "%s=%s", *name, value));
    }
    return true;
}

/* Output that was cut short may end in the first part of a secret. */
static void mark_secret(const Buf *output, bool is_cut, const char *value, bool *is_secret) {
    const size_t length = strlen(value);
    const char *const end = output->data + output->size;
    const char *at = memmem(output->data, output->size, value, length);
    while (at) {
        memset(is_secret + (at - output->data), true, length);
        /* Step on by one byte only, since occurrences can overlap. */
        at++;
        at = memmem(at, (size_t)(end - at), value, length);
    }

    for (size_t part = 1; is_cut && part < length && part <= output->size; part++)
        if (memcmp(end - part, value, part) == 0)
            memset(is_secret + output->size - part, true, part);
}

/* Marks all secrets before replacing any, since one secret may be part of another. */
void job_io_blot_out(Buf *output, bool is_cut, const Strings *secrets) {
    SCOPED_POOL(local);
    bool *is_secret = pool_alloc(local, output->size + 1, sizeof(bool));
    Buf clean = buf_new(output->pool);
    EACH (secret, *secrets)
        mark_secret(output, is_cut, strchr(*secret, '=') + 1, is_secret);
    for (size_t start = 0, end = 0; start < output->size; start = end) {
        while (end < output->size && is_secret[end] == is_secret[start])
            end++;
        if (is_secret[start])
            buf_puts(&clean, "***");
        else
            buf_add(&clean, output->data + start, end - start);
    }
    *output = clean;
}

void job_io_add_note(Buf *output, const char *text) {
    if (output->size > 0 && output->data[output->size - 1] != '\n')
        buf_puts(output, "\n");
    buf_printf(output, "warrant: %s\n", text);
}

static bool split_off_tail(Buf *output, uint64_t size, Buf *end, Error *error) {
    if (size > output->size)
        return FAIL(error, "a cell's report is lost");
    *end = buf_new(output->pool);
    buf_add(end, output->data + output->size - size, size);
    buf_set_size(output, output->size - size);
    return true;
}

/* Appends what the examiner knows of why a job has ended, and advice if it has any. */
static void add_notes(Pool *pool, const Strings *command, const Strings *secrets, JobEnd *end) {
    const Outcome *outcome = &end->outcome;
    Buf detail = buf_new(pool);
    buf_puts(&detail, outcome->detail.text);
    job_io_blot_out(&detail, false, secrets); /* the detail may quote the check's arguments */
    if (detail.size > 0)
        job_io_add_note(&end->output, detail.data);
    if (outcome->result != RESULT_ERROR && outcome->signal != 0)
        job_io_add_note(&end->output, pool_printf(pool, "ended by signal %d (%s)", outcome->signal,
                                                  strsignal(outcome->signal)));

    const char *advice = NULL;
    if (*outcome->missing != '\0')
        advice = toolchain_remedy(pool, outcome->missing);
    else if (outcome->result != RESULT_PASS)
        advice = toolchain_advise(pool, command, end->output.data);
    if (!advice && outcome->result != RESULT_PASS)
        advice = kernel_advice_for_output(end->output.data);
    if (advice)
        job_io_add_note(&end->output, advice);
}

bool job_io_collect(Pool *pool, const JobHandle *job_handle, const Strings *command,
                    const Strings *secrets, JobEnd *end, Error *error) {
    const Outcome *outcome = &end->outcome;
    end->output = buf_new(pool);
    sandbox_collect(job_handle, &end->outcome);
    if (!sandbox_read_output(job_handle, &end->output, error))
        return false;

    /* The sandbox gives the output, the report and the listeners' log one after another. */
    if (!split_off_tail(&end->output, outcome->log.size, &end->log, error))
        return false;
    if (!split_off_tail(&end->output, outcome->report.size, &end->report, error))
        return false;

    /* Remove colours first: an escape code in the middle of a secret would hide it from the search.
     */
    end->output = colours_remove(pool, end->output.data, end->output.size);
    if (secrets->count > 0)
        job_io_blot_out(&end->output, outcome->cause == CAUSE_OUTPUT, secrets);
    add_notes(pool, command, secrets, end);
    return true;
}
