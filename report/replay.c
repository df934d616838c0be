#include "report/replay.h"

#include "report/shared_rows.h"

#include <string.h>

static void print_comparison(Out *out, const Replayed *replayed) {
    if (!replayed->run)
        out_part(out, STYLE_WARNING, "  %-7s", "skipped");
    else if (replay_differs(replayed))
        out_part(out, STYLE_BAD, "  %-7s", "differs");
    else
        out_part(out, STYLE_GOOD, "  %-7s", "same");
}

static void print_check(Out *out, int width, const Replayed *replayed) {
    SCOPED_POOL(local);
    const bool differs = replay_differs(replayed);
    print_comparison(out, replayed);
    out_part(out, STYLE_BOLD, "  %-*s", width, replayed->check->label.id);
    if (!replayed->run) {
        out_line(out, STYLE_PLAIN, "  %s", replayed->skipped);
        return;
    }
    const Evidence *now = &replayed->run->evidence;
    out_part(out, STYLE_PLAIN, "  %s",
             result_text(local, replayed->recorded->result, replayed->recorded->cause));
    if (differs)
        out_part(out, STYLE_PLAIN, " then, %s now", result_text(local, now->result, now->cause));
    out_line(out, STYLE_FAINT, " (%s%s)", text_list(local, &replayed->check->label.covers),
             replayed->check->label.strength == STRENGTH_JUDGED ? "; judged" : "");
    if (differs)
        out_quote(out, (int)strlen("  differs  "), replayed->run->words);
}

void replay_print(Out *out, const Replay *replay) {
    SCOPED_POOL(local);
    size_t width = 0;
    out_line(out, STYLE_BOLD, "Replay on snapshot %s", digest_short(local, &replay->snapshot));
    EACH (replayed, replay->checks)
        if (strlen(replayed->check->label.id) > width)
            width = strlen(replayed->check->label.id);
    EACH (replayed, replay->checks)
        print_check(out, (int)width, replayed);
    out_gap(out);
    out_line(out, replay->differing == 0 ? STYLE_GOOD : STYLE_BAD,
             "%zu of %s came out as recorded.", replay->ran - replay->differing,
             text_count(local, replay->ran, "replayed check"));
}

static json_t *result_json(Result result, Cause cause) {
    return json_build("{ss so}", "result", RESULT_NAMES[result], "cause", cause_json(cause));
}

static json_t *replayed_json(const Replayed *replayed) {
    const CheckLabel *label = &replayed->check->label;
    const Finding *then = replayed->recorded;
    const CheckRun *now = replayed->run;
    json_t *recorded = then ? result_json(then->result, then->cause) : json_null();

    /* A check that was skipped has these. */
    json_t *result = json_null();
    json_t *is_same = json_null();
    const char *output = NULL;
    Trials trials = {0};
    if (now) {
        result = result_json(now->evidence.result, now->evidence.cause);
        is_same = json_boolean(!replay_differs(replayed));
        output = now->words;
        trials = now->evidence.trials;
    }

    json_t *object = json_build("{}");
    json_put(object, "check", json_string(label->id));
    json_put(object, "covers", json_strings(&label->covers));
    json_put(object, "recorded", recorded);
    json_put(object, "replayed", result);
    json_put(object, "same", is_same);
    json_put(object, "skipped", json_text_or_null(replayed->skipped));
    json_put(object, "output", json_text_or_null(output));
    json_put(object, "strength", json_string(STRENGTH_NAMES[label->strength]));
    json_put(object, "trials", trials_json(&trials));
    return object;
}

json_t *replay_json(const Replay *replay) {
    json_t *results = json_build("[]");
    EACH (replayed, replay->checks)
        json_push(results, replayed_json(replayed));

    json_t *object = json_build("{}");
    json_put(object, "snapshot", json_string(replay->snapshot.text));
    json_put(object, "same", json_boolean(replay->differing == 0));
    json_put(object, "results", results);
    return object;
}
