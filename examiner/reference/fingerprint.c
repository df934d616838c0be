#include "examiner/reference/fingerprint.h"

#include "base/path.h"
#include "examiner/pinned/doctests.h"
#include "examiner/pinned/indirect_pins.h"

#include <string.h>

static bool add_doctests(Hasher *hasher, const Tree *tree, const TreeFile *file, Error *error) {
    SCOPED_POOL(local);
    Strings examples;
    if (!doctests_in(local, tree, file, &examples, error))
        return false;
    hasher_add(hasher, &examples.count, sizeof examples.count);
    EACH (example, examples)
        hasher_add(hasher, *example, strlen(*example) + 1);
    return true;
}

bool fingerprint_of(const PinnedPatterns *patterns, const Tree *tree, Digest *fingerprint,
                    Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    IndirectPins pins;
    Map indirect = {0};
    if (!indirect_pins(local, patterns, tree, &pins, error))
        return false;

    EACH (pin, pins.files)
        (void)map_add(local, &indirect, pin->path);
    EACH (file, tree->files) {
        const unsigned char kind = (unsigned char)file->kind;
        hasher_add(hasher, file->path, strlen(file->path) + 1);
        hasher_add(hasher, &kind, sizeof kind);
        if (file->kind == FILE_LINK) {
            hasher_add(hasher, file->target, strlen(file->target) + 1);
        } else if (pinned_kind(patterns, file->path) != PINNED_NOT ||
                   map_get(&indirect, file->path)) {
            hasher_add(hasher, &file->size, sizeof file->size);
            if (!tree_read(tree, file, hasher_sink(hasher), error))
                return false;
        } else if (!add_doctests(hasher, tree, file, error)) {
            return false;
        }
    }
    *fingerprint = hasher_finish(hasher);
    return true;
}

/* The key includes the baseline, since both the policy and the checks' commands decide what is
 * pinned. */
static const char *path_in_cache(Pool *pool, const Project *project, const Digest *snapshot) {
    const Digest name =
        json_digest(json_build("{ss ss ss}", "examiner", WARRANT_VERSION, "snapshot",
                               snapshot->text, "baseline", project->baseline.digest.text));
    return pool_printf(pool, "%s/" FINGERPRINT_CACHE "/%s/digest", project->cache.real,
                       digest_hex(&name));
}

static bool read_cached(const char *path, Digest *fingerprint) {
    SCOPED_POOL(local);
    Error ignored;
    Buf text;
    if (!file_read(local, path, KIB, &text, &ignored))
        return false;
    return digest_parse(text.data, fingerprint);
}

bool fingerprint_get(const PinSources *sources, const PinnedPatterns *patterns, LazyTree *tree,
                     Digest *fingerprint, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_in_cache(local, sources->project, &tree->digest);
    if (read_cached(path, fingerprint))
        return true;
    if (!sources_open(sources, tree, error))
        return false;
    if (!fingerprint_of(patterns, tree->tree, fingerprint, error))
        return false;

    Buf text = buf_new(local);
    buf_puts(&text, fingerprint->text);
    if (!folder_make(path_parent(local, path), 0700, error))
        return false;
    return file_save(path, &text, 0600, DRAFT_REPLACE, error);
}
