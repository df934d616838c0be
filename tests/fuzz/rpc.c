/* An agent's request, as the RPC server reads and checks it; what follows its words, as a hook's
 * input. Nothing gets through but the builder's own commands, and checking again changes nothing.
 */
#include "cli/shared/rpc.h"

#include "builder/rpc/wire.h"
#include "builder/tool_call.h"
#include "tests/fuzz/support/fuzz.h"

#include "base/text.h"

#include <string.h>

static void check_words(Pool *pool, const Strings *words) {
    const Strings commands =
        strings_split(pool, "brief verify report gate quote bond ask hook", ' ');
    Strings checked;
    Strings again;
    Error error;
    bool is_dry = false;
    if (!rpc_check_request(pool, words, &checked, &error))
        return;
    INVARIANT(strings_has(&commands, checked.items[0]));
    for (size_t i = 1; !same(checked.items[i], "--"); i++) {
        const char *word = checked.items[i];
        is_dry |= same(word, "--dry-run");
        INVARIANT(same(word, "--json") || same(word, "--dry-run") || same(word, "pre-tool-use") ||
                  same(word, "list") || starts_with(word, "--select") ||
                  starts_with(word, "--delivers") || starts_with(word, "--promise") ||
                  starts_with(word, "--format"));
    }
    INVARIANT(is_dry == same(checked.items[0], "gate"));
    INVARIANT(rpc_check_request(pool, &checked, &again, &error));
    const Buf first = wire_request(pool, &checked, NULL);
    const Buf second = wire_request(pool, &again, NULL);
    INVARIANT(fuzz_same(&first, &second));
}

static void check_hook(Pool *pool, const Buf *input) {
    ToolCall call;
    Error error;
    if (!tool_call_read(pool, input, fuzz_folder(), &call, &error))
        return;
    const char *summary = tool_call_summary(pool, &call, fuzz_folder());
    INVARIANT(text_valid_length(summary, strlen(summary)) == strlen(summary));
    INVARIANT(strlen(summary) < 4 * KIB);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf request = fuzz_buf(pool, data, size);
    Strings words;
    Buf input;
    if (wire_read_request(&request, &words, &input)) {
        check_words(pool, &words);
        check_hook(pool, &input);
    }
    return 0;
}
