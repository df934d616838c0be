#include "ledger/pins.h"

#include "base/text.h"

#include <string.h>

static const char *text_or_null(const Digest *digest) {
    return digest->text[0] != '\0' ? digest->text : NULL;
}

static bool read_optional_digest(const json_t *object, const char *key, Digest *digest) {
    if (!json_object_get(object, key))
        return true;
    return json_get_digest(object, key, digest);
}

json_t *checkout_put(json_t *object, const Checkout *checkout) {
    json_put(object, "folder", json_string(checkout->folder));
    if (checkout->head)
        json_put(object, "head", json_string(checkout->head));
    if (checkout->into)
        json_put(object, "into", json_string(checkout->into));
    if (checkout->is_committed)
        json_put(object, "committed", json_true());
    return object;
}

bool checkout_read(const json_t *object, Checkout *checkout) {
    checkout->head = json_string_value(json_object_get(object, "head"));
    checkout->into = json_string_value(json_object_get(object, "into"));
    checkout->is_committed = json_is_true(json_object_get(object, "committed"));
    return json_get_text(object, "folder", &checkout->folder);
}

json_t *pin_json(const Pin *pin) {
    json_t *data =
        json_build("{ss ss* ss*}", "snapshot", pin->snapshot.text, "proven",
                   text_or_null(&pin->proven), "difference", text_or_null(&pin->difference));
    return checkout_put(data, &pin->checkout);
}

bool pin_read(const Entry *entry, Pin *pin) {
    *pin = (Pin){.stamp = stamp_of(entry)};
    if (!json_get_digest(entry->data, "snapshot", &pin->snapshot))
        return false;
    if (!read_optional_digest(entry->data, "proven", &pin->proven))
        return false;
    if (!read_optional_digest(entry->data, "difference", &pin->difference))
        return false;
    return checkout_read(entry->data, &pin->checkout);
}

json_t *pinning_put(json_t *object, const Pinning *pinning) {
    json_put(object, "pin", json_count(pinning->pin));
    json_put(object, "base", json_string(pinning->base.text));
    if (*pinning->commit != '\0')
        json_put(object, "base_commit", json_string(pinning->commit));
    if (*pinning->into != '\0')
        json_put(object, "base_into", json_string(pinning->into));
    return object;
}

static void copy_commit(char room[sizeof(Digest)], const char *commit) {
    const size_t length = commit ? strspn(commit, "0123456789abcdef") : 0;
    memset(room, 0, sizeof(Digest));
    if (length > 0 && length < sizeof(Digest))
        memcpy(room, commit, length);
}

void pinning_set_base(Pinning *pinning, const Digest *base, const char *commit, const char *into) {
    pinning->base = *base;
    copy_commit(pinning->commit, commit);
    copy_commit(pinning->into, into);
}

bool pinning_read(const json_t *object, Pinning *pinning) {
    Digest base;
    if (!json_get_digest(object, "base", &base))
        return false;
    pinning_set_base(pinning, &base, json_string_value(json_object_get(object, "base_commit")),
                     json_string_value(json_object_get(object, "base_into")));
    if (!json_get_count(object, "pin", &pinning->pin))
        return false;
    return pinning->pin > 0;
}

bool pinning_equal(const Pinning *left, const Pinning *right) {
    return left->pin == right->pin && digest_equal(&left->base, &right->base);
}

NameSample name_sample(Pool *pool, const Strings *names) {
    NameSample sample = {.count = names->count};
    for (size_t i = 0; i < names->count && i < SAMPLE_MOST_NAMES; i++)
        VEC_PUSH(pool, &sample.first, pool_printf(pool, "%s", names->items[i]));
    return sample;
}

static json_t *sample_json(const NameSample *sample) {
    SCOPED_POOL(local);
    Strings names = {0};
    if (sample->count == 0)
        return NULL;
    EACH (name, sample->first)
        VEC_PUSH(local, &names, text_percent_encode(local, *name));
    return json_build("{so so}", "count", json_count(sample->count), "first", json_strings(&names));
}

static bool sample_read(Pool *pool, const json_t *value, NameSample *sample) {
    Strings names = {0};
    if (!value)
        return true;
    if (!json_get_count(value, "count", &sample->count))
        return false;
    if (!json_get_strings(pool, value, "first", &names))
        return false;
    EACH (name, names)
        VEC_PUSH(pool, &sample->first, text_percent_decode(pool, *name));
    return names.count <= sample->count;
}

json_t *pinned_run_json(const PinnedRun *run) {
    if (!run)
        return NULL;
    json_t *value =
        json_build("{ss ss so* so*}", "reference", run->reference.text, "proven", run->proven.text,
                   "tests", sample_json(&run->tests), "files", sample_json(&run->files));
    if (text_or_null(&run->own_pin))
        json_put(value, "own_pin", json_string(run->own_pin.text));
    if (run->has_failed_pinned)
        json_put(value, "failed", json_true());
    if (run->has_no_pinned_test)
        json_put(value, "no_tests", json_true());
    if (text_or_null(&run->bridge))
        json_put(value, "bridge",
                 json_build("{ss so so*}", "runtime", run->bridge.text, "crossed",
                            json_count(run->crossed), "shared", sample_json(&run->uncrossed)));
    return pinning_put(value, &run->pinning);
}

static bool read_bridge(Pool *pool, const json_t *value, PinnedRun *run) {
    if (!value)
        return true;
    if (!json_get_digest(value, "runtime", &run->bridge))
        return false;
    if (!json_get_count(value, "crossed", &run->crossed))
        return false;
    return sample_read(pool, json_object_get(value, "shared"), &run->uncrossed);
}

bool pinned_run_read(Pool *pool, const json_t *value, const PinnedRun **run) {
    *run = NULL;
    if (!value)
        return true;
    PinnedRun *read = POOL_NEW(pool, PinnedRun);
    read->has_failed_pinned = json_is_true(json_object_get(value, "failed"));
    read->has_no_pinned_test = json_is_true(json_object_get(value, "no_tests"));
    *run = read;
    if (!read_bridge(pool, json_object_get(value, "bridge"), read))
        return false;
    if (!read_optional_digest(value, "own_pin", &read->own_pin))
        return false;
    if (!pinning_read(value, &read->pinning))
        return false;
    if (!json_get_digest(value, "reference", &read->reference))
        return false;
    if (!json_get_digest(value, "proven", &read->proven))
        return false;
    if (!sample_read(pool, json_object_get(value, "tests"), &read->tests))
        return false;
    return sample_read(pool, json_object_get(value, "files"), &read->files);
}

static Strings copy_names(Pool *pool, const Strings *names) {
    Strings copies = {0};
    EACH (name, *names)
        VEC_PUSH(pool, &copies, pool_printf(pool, "%s", *name));
    return copies;
}

const PinnedRun *pinned_run_copy(Pool *pool, const PinnedRun *run) {
    if (!run)
        return NULL;
    PinnedRun *copy = POOL_NEW(pool, PinnedRun);
    *copy = *run;
    copy->tests.first = copy_names(pool, &run->tests.first);
    copy->files.first = copy_names(pool, &run->files.first);
    copy->uncrossed.first = copy_names(pool, &run->uncrossed.first);
    return copy;
}

void pins_snapshots_needed(Pool *pool, const PinnedRun *run, Digests *snapshots) {
    if (!run)
        return;
    digests_add(pool, snapshots, &run->pinning.base);
    digests_add(pool, snapshots, &run->reference);
    digests_add(pool, snapshots, &run->proven);
    if (text_or_null(&run->own_pin))
        digests_add(pool, snapshots, &run->own_pin);
}
