/* An input is a contract, then optionally a NUL and an agent's text. That text is put to the
 * contract as a command and as JSON output, and is drafted from, both alone and as a trace. */
#include "extras/contracts/lib/format/command.h"
#include "extras/contracts/lib/format/glob.h"
#include "extras/contracts/program/compat.h"
#include "extras/contracts/program/infer.h"
#include "extras/contracts/program/judge.h"
#include "tests/fuzz/support/fuzz.h"

#include "base/text.h"

#include <string.h>

#define FILE_NAME "AGENT_CONTRACT.yaml"

enum { LONGEST_MESSAGE = 2048, LONGEST_DRAFTED = GLOB_LONGEST / 3 };

static void check_messages(const Breaches *breaches) {
    EACH (breach, *breaches) {
        const size_t size = strlen(breach->message);
        INVARIANT(size < LONGEST_MESSAGE && text_valid_length(breach->message, size) == size);
    }
}

static void judge(Pool *pool, const Contract *contract, const char *text) {
    json_t *value = json_own(pool, json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL));
    json_t *checks = json_own(pool, json_build("{}"));
    EACH (id, contract->checks)
        json_put(checks, *id, json_build("{si ss}", "exit_code", 0, "status", "pass"));
    const Breaches before = contract_judge_input(pool, contract, value);
    const Breaches after = contract_judge_output(pool, contract, value, value, checks);
    check_messages(&before);
    check_messages(&after);
    EACH (breach, before)
        INVARIANT(breach->is_blocking);
    /* Taking the evidence away mends nothing. */
    INVARIANT(contract_judge_output(pool, contract, value, value, NULL).count >= after.count);
}

static Contract drafted(Pool *pool, const Observation *observation) {
    const char *draft = infer_draft(pool, observation);
    const Buf bytes = fuzz_buf(pool, draft, strlen(draft));
    Contract contract;
    Error error;
    INVARIANT(contract_parse(pool, "draft", &bytes, &contract, &error));
    INVARIANT(contract.limits_effects && contract.unenforced.count == 0);
    return contract;
}

static Contract drafted_from(Pool *pool, const char *text) {
    Strings seen = {0};
    VEC_PUSH(pool, &seen, text);
    const Contract draft = drafted(pool, &(Observation){.name = text,
                                                        .tools = seen,
                                                        .network = seen,
                                                        .read = seen,
                                                        .write = seen,
                                                        .commands = seen});
    const size_t size = strlen(text);
    if (*command_normalize(pool, text) && size <= LONGEST_DRAFTED &&
        text_valid_length(text, size) == size)
        INVARIANT(contract_allows_tool(&draft, text) && contract_allows_command(&draft, text));
    INVARIANT(!contract_allows_tool(&draft, pool_printf(pool, "%sx", text)));
    return draft;
}

static void check_fit(Pool *pool, const Contract *inner, const Contract *outer, const char *text) {
    bool fits = true;
    const Excesses excesses = compat_excesses(pool, inner, outer);
    EACH (excess, excesses)
        fits &= !same(excess->key, "effects.authorized.shell.commands");
    if (fits && contract_allows_command(inner, text))
        INVARIANT(contract_allows_command(outer, text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf all = fuzz_buf(pool, data, size);
    const Buf file = fuzz_buf(pool, data, strlen(all.data));
    const char *text = all.data + file.size + (file.size < size);
    const Buf trace = fuzz_buf(pool, text, strlen(text));
    const Contract draft = drafted_from(pool, text);
    Observation observation;
    Contract contract;
    Contract twin;
    Error error;
    if (infer_read_trace(pool, fuzz_file(pool, "trace.jsonl", &trace), &observation, &error))
        (void)drafted(pool, &observation);
    if (!contract_parse(pool, FILE_NAME, &file, &contract, &error)) {
        INVARIANT(fuzz_names_line(&error, FILE_NAME));
        return 0;
    }
    const Buf crlf = fuzz_with_crlf(pool, &contract.text);
    INVARIANT(contract_parse(pool, FILE_NAME, &crlf, &twin, &error));
    INVARIANT(digest_equal(&contract.digest, &twin.digest));
    INVARIANT(compat_excesses(pool, &contract, &twin).count == 0);
    check_fit(pool, &draft, &contract, text);
    judge(pool, &contract, text);
    return 0;
}
