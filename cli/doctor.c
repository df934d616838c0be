/* `warrant doctor`: tries what cells need of this machine, and tells how to fix it. */
#include "examiner/diagnose/doctor.h"
#include "cli/commands.h"

static const char *const HEALTH_NAMES[] = {
    [HEALTH_BROKEN] = "broken", [HEALTH_REDUCED] = "reduced", [HEALTH_GOOD] = "ok"};

static void print_diagnoses(Call *call, const Diagnoses *diagnoses) {
    static const Style STYLES[] = {
        [HEALTH_BROKEN] = STYLE_BAD, [HEALTH_REDUCED] = STYLE_WARNING, [HEALTH_GOOD] = STYLE_GOOD};
    EACH (diagnosis, *diagnoses) {
        const Strings fix = strings_split(call->pool, diagnosis->fix ? diagnosis->fix : "", '\n');
        out_part(&call->out, STYLES[diagnosis->health], "%-7s", HEALTH_NAMES[diagnosis->health]);
        out_part(&call->out, STYLE_BOLD, "  %-16s", diagnosis->name);
        out_line(&call->out, STYLE_PLAIN, "  %s", diagnosis->detail);
        EACH (line, fix)
            out_line(&call->out, STYLE_PLAIN, "         %s", *line);
    }
    out_gap(&call->out);
    out_line(&call->out, STYLE_PLAIN, "%s",
             call->says_yes ? "Checks run in cells here, fully isolated."
                            : "No cell can be made here, so `warrant verify` refuses to run.");
}

bool command_doctor(Call *call, Error *error) {
    Project project;
    if (!project_open_none(call->pool, &project, error))
        return false;
    const Diagnoses diagnoses = doctor_examine(call->pool, &project);
    call->says_yes = true;
    EACH (diagnosis, diagnoses)
        call->says_yes &= diagnosis->health != HEALTH_BROKEN;

    if (!call->wants_json) {
        print_diagnoses(call, &diagnoses);
        return true;
    }
    json_t *features = json_build("[]");
    EACH (diagnosis, diagnoses)
        json_push(features, json_build("{ss ss ss ss?}", "name", diagnosis->name, "state",
                                       HEALTH_NAMES[diagnosis->health], "detail", diagnosis->detail,
                                       "fix", diagnosis->fix));
    out_json(&call->out, json_build("{sb so}", "ok", call->says_yes, "features", features));
    return true;
}
