#include "ledger/memory.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

static const char *memory_path(Pool *pool, const char *home, const char *ledger) {
    const Digest name = digest_of(ledger, strlen(ledger));
    return pool_printf(pool, "%s/ledgers/%s.json", home, digest_hex(&name));
}

bool memory_recall(const char *home, const char *ledger, Memory *memory, Error *error) {
    SCOPED_POOL(local);
    const char *path = memory_path(local, home, ledger);
    Buf text;
    json_t *value = NULL;
    *memory = (Memory){0};
    if (!file_exists(path))
        return true;
    if (!file_read(local, path, MIB, &text, error))
        return false;
    Memory read = {0};
    if (json_read_canonical(local, text.data, text.size, &value, error) &&
        json_get_digest(value, "first", &read.first) &&
        json_get_digest(value, "head", &read.head)) {
        const json_int_t count = json_integer_value(json_object_get(value, "entries"));
        read.count = count > 0 ? (uint64_t)count : 0;
    }
    if (read.count == 0) {
        error_set(error, "%s, this machine's memory of the ledger, is damaged", path);
        return FAIL_ADVISING(error, "If you trust the ledger as it is, delete that file.");
    }
    *memory = read;
    return true;
}

json_t *memory_json(const Memory *memory) {
    return json_build("{so ss ss}", "entries", json_count(memory->count), "first",
                      memory->first.text, "head", memory->head.text);
}

bool memory_keep(const char *home, const char *ledger, const Memory *memory, Error *error) {
    SCOPED_POOL(local);
    const char *path = memory_path(local, home, ledger);
    json_t *value = memory_json(memory);
    json_put(value, "ledger", json_string(text_percent_encode(local, ledger)));
    const Buf text = json_canonical(local, value);
    return folder_make(path_parent(local, path), 0700, error) &&
           file_save(path, &text, 0600, DRAFT_REPLACE, error);
}
