#include "cli/shared/session.h"

#include <string.h>

enum { LONGEST_QUESTION = 4096, MOST_UNANSWERED = 20 };

static bool check_question(const char *question, Error *error) {
    return session_check_text("the question", question, error) &&
           (strlen(question) <= LONGEST_QUESTION ||
            FAIL(error, "the question is past the limit of 4 KiB"));
}

static bool check_room(const Session *session, Error *error) {
    const Facts *facts = &session->facts;
    size_t unanswered = 0;
    EACH (question, facts->questions)
        unanswered += question->stamp.seq > facts->approvals.latest.stamp.seq &&
                      same(question->change, session->change);
    return unanswered < MOST_UNANSWERED ||
           FAIL(error, "this change has %d questions that wait for the principal", MOST_UNANSWERED);
}

bool command_ask(Call *call, Error *error) {
    const char *question = call->operands.items[0];
    Session session;
    call->is_for_builder = true;
    if (!check_question(question, error))
        return FAIL_OPENLY(error);
    if (!session_open(call, LOAD_INTENT, &session, error) ||
        !session_check_promises(&session, &call->options[OPTION_PROMISE], error))
        return false;
    session.wants_questions = true;
    if (!session_read(&session, LEDGER_WRITE, error) || !check_room(&session, error))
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
