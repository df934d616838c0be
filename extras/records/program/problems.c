#include "extras/records/program/problems.h"

#include "base/text.h"

static void keep(Problems *problems, Problem problem) {
    if (problem.level == LEVEL_ERROR)
        problems->errors++;
    else
        problems->warnings++;
    VEC_PUSH(problems->pool, &problems->list, problem);
}

void problems_add(Problems *problems, Level level, const char *format, ...) {
    SCOPED_POOL(local);
    if (problems_are_full(problems))
        return;
    if (problems->list.count == MOST_PROBLEMS) {
        keep(problems, (Problem){LEVEL_ERROR, SUBJECT_STORE,
                                 pool_printf(problems->pool,
                                             "it has more than %d findings; the rest is unchecked",
                                             MOST_PROBLEMS)});
        return;
    }
    Buf message = buf_new(local);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    keep(problems, (Problem){level, problems->subject, text_clean(problems->pool, message.data)});
}

bool problems_are_full(const Problems *problems) {
    return problems->list.count > MOST_PROBLEMS;
}
