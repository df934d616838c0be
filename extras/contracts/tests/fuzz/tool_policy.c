/* A hook's input, held to a contract that allows only writes and commands under src/. */
#include "extras/contracts/program/tool_policy.h"

#include "base/text.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const char *patterns[] = {"src/*"};
    const Strings allowed = {.items = patterns, .count = 1};
    const Contract contract = {.limits_effects = true, .write = allowed, .commands = allowed};
    const Buf input = fuzz_buf(pool, data, size);
    ToolCall call;
    Error error;
    if (!tool_call_read(pool, &input, fuzz_folder(), &call, &error))
        return 0;

    const Breach breach = tool_policy_judge(pool, &contract, fuzz_folder(), false, &call);
    if (breach.clause) {
        const size_t length = strlen(breach.message);
        INVARIANT(text_valid_length(breach.message, length) == length && length < 4 * KIB);
        return 0;
    }
    const char *summary = tool_call_summary(pool, &call, fuzz_folder());
    INVARIANT(call.effect != EFFECT_TOOL && call.effect != EFFECT_FETCH);
    INVARIANT(call.effect != EFFECT_WRITE || !*summary || starts_with(summary, "src/"));
    return 0;
}
