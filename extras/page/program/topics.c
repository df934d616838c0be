#include "extras/page/program/topics.h"

#include "base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_LINES = 40, LEVELS = 3 };

const char *topics_time(Pool *pool, int64_t time) {
    const char *text = clock_format(pool, time);
    return pool_printf(pool, "%.10s %.5s UTC", text, text + sizeof "2026-01-31");
}

static const char *say_when(Pool *pool, const Stamp *stamp) {
    return pool_printf(pool, "on %s (entry %" PRIu64 ")", topics_time(pool, stamp->time),
                       stamp->seq);
}

static const char *say_who(Pool *pool, const char *verb, const Stamp *stamp, const char *words) {
    const char *start = pool_printf(pool, "%s by %s %s", verb, stamp->by, say_when(pool, stamp));
    if (*words == '\0')
        return pool_printf(pool, "%s.", start);
    return pool_printf(pool, "%s: %s", start, text_flatten(pool, words));
}

static void begin(Pool *pool, Topics *topics, const char *label, const char *gloss) {
    VEC_PUSH(pool, topics, (Topic){.label = label, .gloss = gloss});
}

/* Adds a line to the topic that was begun last. */
PRINTF_LIKE(3, 4) static void say(Pool *pool, Topics *topics, const char *format, ...) {
    Buf line = buf_new(pool);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&line, format, arguments);
    va_end(arguments);
    VEC_PUSH(pool, &topics->items[topics->count - 1].lines, line.data);
}

static const char *const STRENGTH_MEANINGS[LEVELS] = {
    [STRENGTH_JUDGED] = "an opinion, such as a model's",
    [STRENGTH_TESTED] = "the code was tried on examples",
    [STRENGTH_PROVED] = "shown to hold in every case"};
static const char *const ISOLATION_MEANINGS[LEVELS] = {
    [ISOLATION_NONE] = "no sandbox stood between the code and the machine",
    [ISOLATION_SHARED] = "the code could read the check, or tamper with it",
    [ISOLATION_SPLIT] = "the code could neither read the check nor alter it"};

/* Strength and isolation each have three levels. The best comes first. */
static void say_levels(Pool *pool, Topics *topics, Strings *checks, const char *const *names,
                       const char *const *meanings) {
    size_t count = 0;
    for (int level = LEVELS - 1; level >= 0; level--) {
        count += checks[level].count;
        strings_sort(&checks[level]);
        if (checks[level].count > 0)
            say(pool, topics, "%zu %s: %s (%s).", checks[level].count, names[level],
                meanings[level], text_list(pool, &checks[level]));
    }
    if (count == 0)
        say(pool, topics, "None has run on this snapshot.");
}

static void say_measures(Pool *pool, Topics *topics, const PrivateStatus *private) {
    begin(pool, topics, "Controls", "Do the checks know good code from bad?");
    if (private->controls)
        say(pool, topics, "%s their controls %s.",
            private->controls->is_sound ? "Yes. They passed" : "No. They did not pass",
            say_when(pool, &private->controls->stamp));
    else
        say(pool, topics, "Not measured for these checks. `warrant check --controls` does that.");
    EACH (score, private->scores) {
        begin(pool, topics, score->title, score->question);
        if (score->text)
            say(pool, topics, "The score is %s, %s.", score->text, say_when(pool, &score->stamp));
        else
            say(pool, topics, "Not measured for this snapshot. `%s` does that.", score->command);
    }
}

Topics topics_of_check_quality(Pool *pool, const OpenStatus *open, const PrivateStatus *private) {
    const PromiseRows *rows = status_promises(open, private);
    Strings by_strength[LEVELS] = {0};
    Strings by_isolation[LEVELS] = {0};
    Map seen = {0};
    Topics topics = {0};
    EACH (row, *rows)
        EACH (result, row->results)
            if (map_add(pool, &seen, result->id)) {
                VEC_PUSH(pool, &by_strength[result->strength], result->id);
                VEC_PUSH(pool, &by_isolation[result->isolation], result->id);
            }
    begin(pool, &topics, "Strength",
          private ? "What kind of checks ran?" : "What kind of visible checks ran?");
    say_levels(pool, &topics, by_strength, STRENGTH_NAMES, STRENGTH_MEANINGS);
    begin(pool, &topics, "Isolation", "Could the code cheat them?");
    say_levels(pool, &topics, by_isolation, ISOLATION_NAMES, ISOLATION_MEANINGS);
    if (private) {
        say_measures(pool, &topics, private);
    } else if (open->hidden.passed + open->hidden.failed > 0) {
        begin(pool, &topics, "Hidden checks", "A builder is told only how many");
        say(pool, &topics, "%zu passed, %zu failed.", open->hidden.passed, open->hidden.failed);
    }
    return topics;
}

/* `incident` is NULL for a builder, who is not told its description. */
static void say_open_incident(Pool *pool, Topics *topics, const OpenIncident *open,
                              const Incident *incident) {
    begin(pool, topics, open->id,
          pool_printf(pool, "Open%s", list_after(pool, "; concerns ", &open->promises)));
    if (!incident) {
        say(pool, topics, "No check guards against it yet.");
        return;
    }
    say(pool, topics, "%s", text_flatten(pool, incident->description));
    say(pool, topics, "%s No check guards against it yet.",
        say_who(pool, "Recorded", &incident->stamp, ""));
}

static void say_settled_incident(Pool *pool, Topics *topics, const IncidentRow *row) {
    const Closing *closing = &row->incident->closing;
    begin(pool, topics, row->incident->id, row->state == INCIDENT_CLOSED ? "Closed" : "Guarded");
    say(pool, topics, "%s", text_flatten(pool, row->incident->description));
    if (row->state == INCIDENT_CLOSED)
        say(pool, topics, "%s", say_who(pool, "Closed", &closing->stamp, closing->reason));
    else
        say(pool, topics, "Guarded against by %s.", text_list(pool, &row->guards));
}

Topics topics_of_incidents(Pool *pool, const OpenStatus *open, const PrivateStatus *private) {
    Topics topics = {0};
    for (size_t i = 0; i < open->incidents.count; i++) {
        const Incident *incident = private ? private->incidents.items[i].incident : NULL;
        say_open_incident(pool, &topics, &open->incidents.items[i], incident);
    }
    if (private)
        EACH (row, private->settled)
            say_settled_incident(pool, &topics, row);
    return topics;
}

Topics topics_of_questions(Pool *pool, const Questions *questions) {
    Topics topics = {0};
    EACH (question, *questions) {
        begin(pool, &topics,
              question->promise ? pool_printf(pool, "On %s", question->promise) : "In general",
              pool_printf(pool, "From %s", question->change));
        say(pool, &topics, "%s", text_flatten(pool, question->text));
        say(pool, &topics, "Asked %s.", say_when(pool, &question->stamp));
    }
    return topics;
}

/* A check's ID keeps its case. */
static const char *sentence_of(Pool *pool, const WordedReason *reason) {
    const char *text = reasons_view_message(pool, reason);
    const size_t length = strlen(text);
    char *sentence = pool_printf(pool, "%s%s", text, text[length - 1] == '.' ? "" : ".");
    if (!reason->check)
        sentence[0] = (char)toupper((unsigned char)sentence[0]);
    return sentence;
}

static Strings lines_of(Pool *pool, WordedReasons reasons) {
    Strings lines = {0};
    for (size_t i = 0; i < reasons.count && i < MOST_LINES; i++)
        VEC_PUSH(pool, &lines, sentence_of(pool, &reasons.items[i]));
    if (reasons.count > MOST_LINES)
        VEC_PUSH(pool, &lines, pool_printf(pool, "And %zu more.", reasons.count - MOST_LINES));
    return lines;
}

static void say_claim(Pool *pool, Topics *topics, const char *action, const Strings *delivers) {
    begin(pool, topics, "Claim", "What is to be shown");
    say(pool, topics, "The snapshot keeps the promises that %s demands%s.", action,
        list_after(pool, ", and delivers ", delivers));
}

static void say_rebuttals(Pool *pool, Topics *topics, WordedReasons rebuttals) {
    if (rebuttals.count > 0)
        VEC_PUSH(pool, topics,
                 (Topic){.label = "Rebuttals",
                         .gloss = "What this does not show",
                         .lines = lines_of(pool, rebuttals)});
}

void topics_argue(Pool *pool, const Decision *decision, Argument *argument) {
    Topics *topics = &argument->topics;
    const Override *override = decision->override;
    argument->reasons = lines_of(pool, reasons_for_principal(pool, &decision->reasons));
    say_claim(pool, topics, argument->action, &decision->request.delivers);
    begin(pool, topics, "Grounds", "The evidence");
    say(pool, topics, "%s.", gate_view_grounds_text(pool, decision));
    begin(pool, topics, "Rule", "The gate's policy");
    say(pool, topics, "It demands: %s.", gate_view_rule_text(pool, decision->request.gate));
    begin(pool, topics, "Backing", "Who made that binding");
    if (!decision->backing)
        say(pool, topics, "No approval stands.");
    else
        EACH (signer, decision->backing->signers)
            say(pool, topics, "%s", say_who(pool, "Approved", &signer->stamp, signer->note));
    begin(pool, topics, "Qualifier", "The weakest evidence used");
    if (decision->grounds.count == 0)
        say(pool, topics, "There is no evidence.");
    else
        say(pool, topics, "It is %s: %s.", STRENGTH_NAMES[decision->qualifier],
            STRENGTH_MEANINGS[decision->qualifier]);
    say_rebuttals(pool, topics, reasons_for_principal(pool, &decision->rebuttals));
    if (override) {
        begin(pool, topics, "Override", "Who set the rule aside");
        say(pool, topics, "%s", say_who(pool, "Overridden", &override->stamp, override->reason));
    }
}

void topics_argue_openly(Pool *pool, const OpenGateView *verdict, Argument *argument) {
    argument->reasons = lines_of(pool, verdict->reasons);
    say_claim(pool, &argument->topics, argument->action, &verdict->delivers);
    say_rebuttals(pool, &argument->topics, verdict->rebuttals);
}
