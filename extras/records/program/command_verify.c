#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands.h"
#include "extras/records/program/commands.h"
#include "extras/records/program/conformance.h"
#include "extras/records/program/verify.h"

#include <string.h>
#include <unistd.h>

#define LARGEST_REQUEST (16 * MIB)

/* Findings are written one by one, so that they are never all held as JSON values. */
static void print_report_json(Out *out, const StoreReport *report) {
    const Problems *problems = &report->problems;
    buf_printf(&out->text,
               "{\"report\":\"warrant.verify-report@v0\",\"grade\":\"base\",\"ok\":%s,"
               "\"records\":%zu,\"errors\":%zu,\"warnings\":%zu,\"findings\":[",
               problems->errors == 0 ? "true" : "false", report->records, problems->errors,
               problems->warnings);
    const char *separator = "";
    EACH (problem, problems->list) {
        json_t *finding = json_build("{}");
        json_put(finding, "level", json_string(problem->level == LEVEL_ERROR ? "ERR" : "WARN"));
        json_put(finding, "subject", json_string(problem->subject));
        json_put(finding, "message", json_string(problem->message));
        out_json_part(out, separator, finding);
        separator = ",";
    }
    buf_puts(&out->text, "]}\n");
}

static int compare_problems(const void *left_item, const void *right_item) {
    const Problem *left = left_item;
    const Problem *right = right_item;
    if (left->level != right->level)
        return left->level == LEVEL_ERROR ? 1 : -1;
    const int order = strcmp(left->message, right->message);
    if (order != 0)
        return order;
    return strcmp(left->subject, right->subject);
}

/* Every signature earns a warning, so like warnings share a line, and errors come last. */
static void print_problems(Out *out, Problems *problems) {
    VEC_SORT(&problems->list, compare_problems);
    const Problem *list = problems->list.items;
    for (size_t i = 0, alike = 1; i < problems->list.count; i += alike) {
        alike = 1;
        while (i + alike < problems->warnings && same(list[i].message, list[i + alike].message))
            alike++;
        if (list[i].level == LEVEL_ERROR)
            out_part(out, STYLE_BAD, "%-7s", "error");
        else
            out_part(out, STYLE_WARNING, "%-7s", "warning");
        out_part(out, STYLE_PLAIN, "  %-12.12s  %s", list[i].subject, list[i].message);
        if (alike > 1)
            out_part(out, STYLE_FAINT, " (and %zu more like it)", alike - 1);
        out_gap(out);
    }
}

bool command_records_verify(Call *call, Error *error) {
    (void)error; /* whatever goes wrong is a finding */
    /* This leaves nothing to clean up, so Ctrl-C may end it at once. */
    interrupt_deliver();
    StoreReport report = verify_folder(call->pool, call->operands.items[0]);
    call->says_yes = report.problems.errors == 0;
    if (call->wants_json) {
        print_report_json(&call->out, &report);
        return true;
    }
    print_problems(&call->out, &report.problems);
    if (call->says_yes)
        out_part(&call->out, STYLE_GOOD, "OK:");
    else
        out_part(&call->out, STYLE_BAD, "NOT OK:");
    out_line(&call->out, STYLE_PLAIN, " %s, %s, %s",
             text_count(call->pool, report.records, "record"),
             text_count(call->pool, report.problems.errors, "error"),
             text_count(call->pool, report.problems.warnings, "warning"));
    return true;
}

bool command_records_probe(Call *call, Error *error) {
    Buf request = buf_new(call->pool);
    json_t *response = NULL;
    interrupt_deliver(); /* else Ctrl-C would not end the wait for input */
    if (!fd_read(STDIN_FILENO, LARGEST_REQUEST, &request))
        return FAIL_ERRNO(error, "cannot read the request");
    if (!conformance_answer(call->pool, &request, &response, error))
        return false;
    out_json(&call->out, json_incref(response));
    call->says_yes = true;
    return true;
}
