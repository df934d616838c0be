#include "report/replay.h"

#include "report/shared_rows.h"

#include <string.h>

static void print_check(Out *out, int width, const Replayed *replayed) {
    SCOPED_POOL(local);
    const bool differs = replay_differs(replayed);
    out_part(out,
             !replayed->run ? STYLE_WARNING
             : differs      ? STYLE_BAD
                            : STYLE_GOOD,
             "  %-7s",
             !replayed->run ? "skipped"
             : differs      ? "differs"
                            : "same");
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

json_t *replay_json(const Replay *replay) {
    json_t *results = json_build("[]");
    EACH (replayed, replay->checks) {
        const Finding *then = replayed->recorded;
        const CheckRun *now = replayed->run;
        json_push(
            results,
            json_build("{ss so so so so ss? ss? ss so}", "check", replayed->check->label.id,
                       "covers", json_strings(&replayed->check->label.covers), "recorded",
                       then ? result_json(then->result, then->cause) : json_null(), "replayed",
                       now ? result_json(now->evidence.result, now->evidence.cause) : json_null(),
                       "same", now ? json_boolean(!replay_differs(replayed)) : json_null(),
                       "skipped", replayed->skipped, "output", now ? now->words : NULL, "strength",
                       STRENGTH_NAMES[replayed->check->label.strength], "trials",
                       trials_json(now ? &now->evidence.trials : &(Trials){0})));
    }
    return json_build("{ss sb so}", "snapshot", replay->snapshot.text, "same",
                      replay->differing == 0, "results", results);
}
