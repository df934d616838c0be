/* What a principal is told of a task before she approves it. */
#include "cli/promise/task.h"

enum { OUTPUT_INDENT = 4 };

static const char *outcome_of(const CheckRun *run) {
    if (run->evidence.result == RESULT_PASS)
        return "passes on the pinned code";
    if (run->evidence.cause == CAUSE_BUILD)
        return "does not build or load with the pinned code";
    return "fails on the pinned code";
}

static void print_tests(Out *out, const Task *task, const TaskTests *tests) {
    const CheckRun *run = &tests->on_reference;
    const bool has_passed = run->evidence.result == RESULT_PASS;
    out_part(out, STYLE_BOLD, "%s", tests->check);
    out_part(out, STYLE_PLAIN, " (%s%s) ", RUNNER_NAMES[task->runner],
             tests->imports.count > 0 ? ", across the bridge" : "");
    out_line(out, has_passed ? STYLE_GOOD : STYLE_WARNING, "%s%s", outcome_of(run),
             task->fix ? ", and passes on the fix" : "");
    EACH (file, tests->files)
        out_line(out, STYLE_PLAIN, "  %s", file->path);
    if (tests->imports.count > 0)
        out_line(out, STYLE_PLAIN, "  The builder's code is what they import as %s.",
                 text_list(out->text.pool, &tests->imports));
    if (!has_passed)
        out_quote(out, OUTPUT_INDENT, run->words);
    if (tests->obstacle)
        out_line(out, STYLE_WARNING,
                 "These tests cannot cross the bridge (%s). So they will share a process with the "
                 "builder's code, which could read them or forge their results.",
                 tests->obstacle);
}

static void print_conflicts(Out *out, const Task *task) {
    enum { NAME_INDENT = 2 };
    EACH (conflict, task->conflicts) {
        const NameSample *tests = &conflict->tests;
        out_line(out, STYLE_WARNING, "The fix does not pass %s as it is pinned%s", conflict->check,
                 tests->count > 0 ? ":" : ".");
        EACH (name, tests->first)
            out_line(out, STYLE_PLAIN, "%*s%s", NAME_INDENT, "", *name);
        if (tests->count > tests->first.count)
            out_line(out, STYLE_PLAIN, "%*sand %zu more", NAME_INDENT, "",
                     (size_t)tests->count - tests->first.count);
    }
    if (task->conflicts.count > 0)
        out_line(out, STYLE_WARNING,
                 "If %s contradicts those tests, the builder must change them, and is denied until "
                 "you accept that with `warrant pin`.",
                 task->id);
}

void task_print(Out *out, const Task *task) {
    const Call *call = task->session->call;
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        if (task->tests[kind].check)
            print_tests(out, task, &task->tests[kind]);
    EACH (line, task->left)
        out_line(out, STYLE_PLAIN, "Not taken: %s.", *line);
    print_conflicts(out, task);
    if (call_has(call, OPTION_FIX_REV) && !call_has(call, OPTION_FROM))
        out_line(out, STYLE_WARNING,
                 "The commit's tests are visible, since the builder can read that commit, fix and "
                 "all. To hide them, keep it in another clone: --from CLONE --rev REV.");
    if (task->is_pending)
        out_line(out, STYLE_PLAIN, "%s is pending: it binds only a change that delivers it.",
                 task->id);
    else
        out_line(out, STYLE_PLAIN, "%s binds every change from now on.", task->id);
}

static json_t *tests_json(const Task *task, const TaskTests *tests) {
    const Evidence *evidence = &tests->on_reference.evidence;
    json_t *files = json_build("[]");
    EACH (file, tests->files)
        json_push(files, json_string(file->path));
    return json_build("{ss ss ss ss so ss}", "id", tests->check, "isolation",
                      ISOLATION_NAMES[tests->on_reference.check->isolation], "visibility",
                      visibility_name(tests->is_hidden), "tests", RUNNER_NAMES[task->runner],
                      "files", files, "on_reference", RESULT_NAMES[evidence->result]);
}

json_t *task_json(const Task *task) {
    json_t *checks = json_build("[]");
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        if (task->tests[kind].check)
            json_push(checks, tests_json(task, &task->tests[kind]));
    json_t *conflicts = json_build("[]");
    EACH (conflict, task->conflicts)
        json_push(conflicts, json_build("{ss so}", "check", conflict->check, "tests",
                                        json_strings(&conflict->tests.first)));
    return json_build("{ss ss sb so so}", "promise", task->id, "text", task->text, "pending",
                      task->is_pending, "checks", checks, "conflicts", conflicts);
}
