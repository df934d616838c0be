#include "cli/shared/shard.h"

#include "base/text.h"

#include <inttypes.h>

/* Parses "I/N". */
static bool parse_shard(const char *text, Shard *shard) {
    const char *rest = NULL;
    if (!text_number(text, SHARD_MOST, &shard->index, &rest))
        return false;
    if (*rest != '/')
        return false;
    if (!text_number(rest + 1, SHARD_MOST, &shard->count, &rest))
        return false;
    return *rest == '\0' && shard->index > 0 && shard->index <= shard->count;
}

bool shard_open(const Session *session, ShardOutput *output, Error *error) {
    Call *call = session->call;
    const Keyring keyring = session_keyring(session);
    *output = (ShardOutput){0};
    if (call_has(call, OPTION_SHARD) && !call_has(call, OPTION_BUNDLE))
        return FAIL(error, "--shard needs --bundle FILE");
    if (!call_has(call, OPTION_BUNDLE))
        return true;
    if (call_has(call, OPTION_BASE))
        return FAIL(error, "a shard judges no files; give --base to `warrant collect`");
    if (!parse_shard(call_option(call, OPTION_SHARD, "1/1"), &output->shard))
        return FAIL(error, "--shard must be I/N, such as 2/4, with I from 1 to N and N at most %d",
                    SHARD_MOST);

    if (!keyring_load(call->pool, &keyring, KEY_MACHINE, &output->key, error))
        return FAIL_ADVISING(error, "Set WARRANT_MACHINE_KEY to the file of an examiner's key.");
    call->options[OPTION_OUT] = call->options[OPTION_BUNDLE];
    return output_file_open_private(session, true, &output->destination, error);
}

bool shard_finish(const Session *session, const ShardOutput *output, Bundle bundle, json_t *work,
                  Error *error) {
    Call *call = session->call;
    const Digest *snapshot = &bundle.snapshot;
    bundle.baseline = session->project.baseline.digest;
    bundle.shard = output->shard;
    const Buf bytes = bundle_seal(call->pool, &bundle, work, output->key);
    const Digest digest = digest_of(bytes.data, bytes.size);
    const Sink sink = output_file_sink(output->destination);
    if (!sink.write(sink.context, bytes.data, bytes.size, error))
        return false;
    if (!output_file_finish(output->destination, error))
        return false;

    call->says_yes = true;
    if (output_file_is_stdout(output->destination))
        return true;
    if (call->wants_json)
        out_json(&call->out, json_build("{ss ss so so}", "snapshot", snapshot->text, "bundle",
                                        digest.text, "shard", json_count(bundle.shard.index),
                                        "shards", json_count(bundle.shard.count)));
    else
        out_line(&call->out, STYLE_PLAIN,
                 "Wrote %s: shard %" PRIu64 " of %" PRIu64
                 " for snapshot %s. `warrant collect` tells what it holds, and records it.",
                 call_option(call, OPTION_BUNDLE, ""), bundle.shard.index, bundle.shard.count,
                 digest_short(call->pool, snapshot));
    return true;
}
