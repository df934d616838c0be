#include "report/init.h"

#include "base/text.h"
#include "examiner/adopt/diagnosis.h"

#include <string.h>

enum { QUOTE_INDENT = 4, MOST_FAILURES_SHOWN = 10 };

static const Tryout *chosen_of(const Tryouts *tryouts) {
    return &tryouts->all.items[tryouts->chosen];
}

static Strings advice_for(const Adoption *adoption, const Tryouts *tryouts) {
    Pool *pool = adoption->survey.pool;
    const Tryout *chosen = chosen_of(tryouts);
    Strings advice = {0};
    if (tryout_ran_suite(chosen) && !tryout_has_passed(chosen))
        advice = diagnosis_advise(&adoption->survey, chosen);
    bool lacks_credential = false;
    EACH (tryout, tryouts->all)
        lacks_credential |= tryout->setup_words && tryout->recipe.lost_credential;
    if (lacks_credential)
        VEC_PUSH(pool, &advice,
                 "Your settings for the registry hold a credential, which init gives to no cell. "
                 "Without one, dependencies come from what you have installed before init.");
    return advice;
}

static void print_paths(Out *out, const char *label, const Strings *paths) {
    Pool *pool = out->text.pool;
    Strings written = {0};
    EACH (path, *paths)
        VEC_PUSH(pool, &written, user_path_as_written(pool, *path));
    if (written.count > 0)
        out_field(out, label, strings_join(pool, &written, ", "));
}

/* Why a tryout did not get as far as its suite. */
static const char *failure_words(const Tryout *tryout) {
    return tryout->refusal ? tryout->refusal : tryout->setup_words;
}

static void print_passed_over(Out *out, const Tryout *tryout) {
    const char *source = tryout->recipe.source;
    if (!source)
        return;
    const char *missed = diagnosis_missed_dependency(out->text.pool, tryout);
    if (tryout_ran_suite(tryout) && missed) {
        out_line(out, STYLE_FAINT, "Not used, since the suite needs more: %s.", source);
        out_quote(out, QUOTE_INDENT, missed);
    } else if (tryout_ran_suite(tryout)) {
        out_line(out, STYLE_FAINT, "Not used, since the suite did no better with it: %s.", source);
    } else if (diagnosis_misses_network(tryout)) {
        out_line(out, STYLE_WARNING, "No package index could be reached, so this is not used: %s.",
                 source);
    } else {
        out_line(out, STYLE_WARNING, "Not used, since it failed: %s.", source);
        out_quote(out, QUOTE_INDENT, failure_words(tryout));
    }
}

static void print_failures(Out *out, const TestReport *cases) {
    out_line(out, STYLE_WARNING, "These fail already, and bind nobody:");
    for (size_t i = 0; i < cases->failures.count && i < MOST_FAILURES_SHOWN; i++)
        out_line(out, STYLE_PLAIN, "  %s", cases->failures.items[i].name);
    if (cases->failed > MOST_FAILURES_SHOWN)
        out_line(out, STYLE_PLAIN, "  and %zu more", cases->failed - MOST_FAILURES_SHOWN);
}

static void print_result(Out *out, const Adoption *adoption, const Tryout *tryout) {
    const TestReport *cases = &tryout->suite.cases;
    if (!tryout_ran_suite(tryout)) {
        out_line(out, STYLE_BAD, tryout->refusal ? "The suite could not be run:" : "Setup failed:");
        out_quote(out, QUOTE_INDENT, failure_words(tryout));
    } else if (adoption->is_empty && cases->passed == 0) {
        out_line(out, STYLE_PLAIN, "There are no tests yet. The builder must write the first.");
    } else if (!tryout_will_pass(tryout)) {
        out_line(out, STYLE_BAD, "The suite fails in a cell:");
        out_quote(out, QUOTE_INDENT, tryout->suite.words);
    } else if (adoption->command) {
        out_line(out, STYLE_GOOD, "It passes in a cell.");
        /* Some suites only print their failures. */
        out_line(out, STYLE_PLAIN, "Make sure that its status is not 0 when a test fails.");
    } else {
        out_line(out, STYLE_GOOD, "In a cell: %zu passed, %zu failed, %zu skipped.", cases->passed,
                 cases->failed, cases->skipped);
        if (cases->failed > 0)
            print_failures(out, cases);
    }
}

static void print_bridged(Out *out, const CheckRun *run, const Tryout *native) {
    if (run->cases.passed == 0) {
        out_line(out, STYLE_WARNING,
                 "None crosses the bridge, so the builder's code could forge their results:");
        out_quote(out, QUOTE_INDENT, run->words);
        return;
    }
    out_line(out, STYLE_GOOD, "Across the bridge, out of the code's reach: %zu passed.",
             run->cases.passed);
    if (run->cases.passed < native->suite.cases.passed)
        out_line(out, STYLE_PLAIN,
                 "To see why the others do not: echo check | warrant shell suite --bridge");
}

static void print_found(Out *out, const Adoption *adoption, const Recipe *recipe) {
    out_line(out, STYLE_BOLD, "Found");
    out_field(out, "tests",
              adoption->command ? adoption->command : RUNNER_NAMES[adoption->survey.runner]);
    if (adoption->imports.count > 0)
        out_field(out, "library", strings_join(out->text.pool, &adoption->imports, ", "));
    const Strings *not_run = &adoption->script.not_run;
    if (not_run->count > 0)
        out_field(out, "not run",
                  pool_printf(out->text.pool, "the rest of the test script: %s",
                              strings_join(out->text.pool, not_run, "; ")));
    print_paths(out, "toolchain", &recipe->path);
    if (recipe->source)
        out_field(out, "packages", recipe->source);
    print_paths(out, "mounts", &recipe->mounts);
}

void init_view_print(Out *out, const Adoption *adoption, const Tryouts *tryouts) {
    const Tryout *chosen = chosen_of(tryouts);
    const Strings advice = advice_for(adoption, tryouts);
    for (size_t i = 0; i < tryouts->all.count; i++) {
        const Tryout *tryout = &tryouts->all.items[i];
        const bool both_were_refused = tryout->refusal && chosen->refusal;
        if (i != tryouts->chosen && !both_were_refused)
            print_passed_over(out, tryout);
    }
    if (tryouts->all.count > 1)
        out_gap(out);
    print_found(out, adoption, &chosen->recipe);
    out_gap(out);
    print_result(out, adoption, chosen);
    if (tryouts->bridged)
        print_bridged(out, tryouts->bridged, chosen);
    EACH (line, advice)
        out_line(out, STYLE_WARNING, "%s", *line);
}

static json_t *clean_json(Pool *pool, const Strings *texts) {
    json_t *list = json_build("[]");
    EACH (text, *texts)
        json_push(list, json_string(text_clean(pool, *text)));
    return list;
}

json_t *init_view_json(const Adoption *adoption, const Tryouts *tryouts) {
    Pool *pool = adoption->survey.pool;
    const Tryout *chosen = chosen_of(tryouts);
    const TestReport *cases = &chosen->suite.cases;
    const Strings advice = advice_for(adoption, tryouts);
    const char *source = chosen->recipe.source ? text_clean(pool, chosen->recipe.source) : NULL;
    const char *runner = adoption->command ? NULL : RUNNER_NAMES[adoption->survey.runner];
    const Result result = tryout_ran_suite(chosen) ? chosen->suite.evidence.result : RESULT_ERROR;
    Strings failed = {0};
    EACH (failure, cases->failures)
        VEC_PUSH(pool, &failed, failure->name);
    json_t *crossed = tryouts->bridged ? json_count(tryouts->bridged->cases.passed) : json_null();

    json_t *object = json_build("{}");
    json_put(object, "crossed", crossed);
    json_put(object, "tests", json_text_or_null(runner));
    json_put(object, "run", json_text_or_null(adoption->command));
    json_put(object, "dependencies", json_text_or_null(source));
    json_put(object, "result", json_string(RESULT_NAMES[result]));
    json_put(object, "passed", json_count(cases->passed));
    json_put(object, "failed", clean_json(pool, &failed));
    json_put(object, "advice", clean_json(pool, &advice));
    return object;
}
