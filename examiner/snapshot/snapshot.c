#include "examiner/snapshot/snapshot.h"

#include "examiner/snapshot/tar.h"

typedef struct {
    SnapshotCopies copies;
    Hasher *hasher;
    Buf framing; /* padding and headers that have yet to be passed on */
    uint64_t size;
} Taking;

bool snapshot_list(Pool *pool, const char *workspace, const Strings *exclude, const Tree **tree,
                   Error *error) {
    const Ignore ignore = ignore_compile(pool, exclude);
    Tree *listed = NULL;
    if (!tree_list(pool, workspace, &ignore, &listed, error))
        return FAIL_OPENLY(error);
    *tree = listed;
    return true;
}

static bool add_to_tar(Taking *taking, const void *bytes, size_t size, Error *error) {
    const SnapshotCopies *copies = &taking->copies;
    hasher_add(taking->hasher, bytes, size);
    taking->size += size;
    return (!copies->tar.write || copies->tar.write(copies->tar.context, bytes, size, error)) &&
           (!copies->stored || chunks_add(copies->stored, bytes, size, error));
}

static bool flush_framing(Taking *taking, Error *error) {
    const bool added = add_to_tar(taking, taking->framing.data, taking->framing.size, error);
    buf_set_size(&taking->framing, 0);
    return added;
}

static bool add_content(void *context, const void *bytes, size_t size, Error *error) {
    Taking *taking = context;
    const Sink unpacked = unpack_sink(taking->copies.unpacked);
    return add_to_tar(taking, bytes, size, error) &&
           (!unpacked.context || unpacked.write(unpacked.context, bytes, size, error));
}

static bool add_file(Taking *taking, const Tree *tree, const TreeFile *file, Error *error) {
    const SnapshotCopies *copies = &taking->copies;
    tar_add_header(&taking->framing, file);
    if ((copies->stored && !chunks_next_file(copies->stored, file->path, error)) ||
        (copies->unpacked && !unpack_begin(copies->unpacked, file, error)) ||
        !flush_framing(taking, error) ||
        (file->kind != FILE_LINK && !tree_read(tree, file, (Sink){add_content, taking}, error)))
        return false;
    tar_add_padding(&taking->framing, file->size);
    return flush_framing(taking, error) &&
           (!copies->unpacked || unpack_end(copies->unpacked, error));
}

bool snapshot_take(const Tree *tree, SnapshotCopies copies, Snapshot *snapshot, Error *error) {
    SCOPED_POOL(local);
    Taking taking = {copies, hasher_new(local), buf_new(local), 0};
    EACH (file, tree->files)
        if (!add_file(&taking, tree, file, error))
            return FAIL_OPENLY(error);
    tar_add_end(&taking.framing);
    if (!flush_framing(&taking, error))
        return FAIL_OPENLY(error);
    const Digest digest = hasher_finish(taking.hasher);
    if (copies.stored && !chunks_finish(copies.stored, &digest, error))
        return FAIL_OPENLY(error);
    *snapshot = (Snapshot){digest, tree, taking.size};
    return true;
}
