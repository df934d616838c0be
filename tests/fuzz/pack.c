/* A pack, audited with the first key that it names. It passes only with the seeds' one snapshot, a
 * failure says why, and nothing of it is left on the disk. */
#include "base/path.h"
#include "report/audit.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>
#include <unistd.h>

/* Of the tar whose one file, "code", holds "warranted". */
#define WARRANTED "sha256:9f0e2d622be32dea65a18b7d2828ed48a5c43275b550d6b532b2e7e7c3375b0a"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    (void)seed;
    return fuzz_mutate_tar(data, size, room);
}

static const Key *first_key(Pool *pool, const Buf *pack) {
    static const char BEFORE[] = "\"public\":\"";
    const char *at = memmem(pack->data, pack->size, BEFORE, strlen(BEFORE));
    const Key *key =
        at ? key_from_public_text(pool, pool_printf(pool, "%.44s", at + strlen(BEFORE))) : NULL;
    return key ? key : key_generate(pool);
}

static void audit(const Buf *pack, const char *cache) {
    SCOPED_POOL(pool);
    const Project project = {.cache = {cache, cache}};
    const PackAuditOptions options = {.path = fuzz_file(pool, "pack", pack),
                                      .trusted = first_key(pool, pack),
                                      .project = &project};
    const PackAudit found = pack_audit_run(pool, &options);
    Out out = {buf_new(pool), false};
    audit_view_print(&out, &found, options.trusted);
    out_json(&out, audit_view_json(&found, options.trusted));
    INVARIANT(!strchr(out.text.data, '\033'));
    if (found.errors.count == 0)
        INVARIANT(found.warrant && same(found.warrant->snapshot.text, WARRANTED));
    EACH (error, found.errors)
        INVARIANT(error->message[0] != '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf pack = fuzz_buf(pool, data, size);
    const char *cache = path_join(pool, fuzz_folder(), "cache");
    audit(&pack, cache);
    INVARIANT(!file_exists(cache) || rmdir(cache) == 0);
    return 0;
}
