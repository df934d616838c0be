/* `warrant ask`: records a builder's question for the principal. */
#include "cli/shared/session.h"

#include <string.h>

enum { LONGEST_QUESTION = 4096, MOST_UNANSWERED = 20 };

static bool check_question(const char *question, Error *error) {
    if (!session_check_text("the question", question, error))
        return false;
    if (strlen(question) > LONGEST_QUESTION)
        return FAIL(error, "the question is past the limit of 4 KiB");
    return true;
}

static bool check_unanswered_limit(const Session *session, Error *error) {
    const Facts *facts = &session->facts;
    size_t unanswered = 0;
    EACH (question, facts->questions) {
        /* An approval counts as the answer to every question before it. */
        const bool is_open = question->stamp.seq > facts->approvals.latest.stamp.seq;
        if (is_open && same(question->change, session->change))
            unanswered++;
    }
    if (unanswered >= MOST_UNANSWERED)
        return FAIL(error, "this change has %d questions that wait for the principal",
                    MOST_UNANSWERED);
    return true;
}

bool command_ask(Call *call, Error *error) {
    const char *question = call->operands.items[0];
    Session session;
    call->is_for_builder = true;
    if (!check_question(question, error))
        return FAIL_OPENLY(error);
    if (!session_open(call, LOAD_INTENT, &session, error))
        return false;
    if (!session_check_promises(&session, &call->options[OPTION_PROMISE], error))
        return false;

    session.wants_questions = true;
    if (!session_read(&session, LEDGER_WRITE, error))
        return FAIL_OPENLY(error);
    if (!check_unanswered_limit(&session, error))
        return FAIL_OPENLY(error);

    Entry entry = {.type = ENTRY_QUESTION,
                   .data = json_build("{ss ss ss?}", "change", session.change, "question", question,
                                      "promise", call_option(call, OPTION_PROMISE, NULL))};
    if (!session_record(&session, ROLE_EXAMINER, &entry, error))
        return false;
    session_confirm(
        &session, &entry,
        "The principal sees it in the report; an answer comes as a change to the brief.");
    return true;
}
