#include "builder/desk.h"

#include "base/process.h"

bool desk_call(Pool *pool, const Desk *desk, const Strings *words, const Buf *input, Reply *reply,
               Error *error) {
    Launch launch = {.program = "/proc/self/exe", .input = input};
    Exit exit;
    VEC_PUSH(pool, &launch.words, "warrant");
    if (words->count > 0 && (same(words->items[0], "verify") || same(words->items[0], "report"))) {
        VEC_PUSH(pool, &launch.words, "--audience=builder");
        EACH (word, desk->fixed)
            VEC_PUSH(pool, &launch.words, *word);
    }
    EACH (word, *words)
        VEC_PUSH(pool, &launch.words, *word);
    if (!process_run(pool, &launch, &exit, error))
        return false;
    *reply = (Reply){exit.status, exit.out, exit.err};
    return true;
}
