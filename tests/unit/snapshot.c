/* The canonical tar: its exact bytes, what it depends on, and its copies. */
#include "tests/unit/support.h"

#include "base/path.h"
#include "examiner/sandbox/copy.h"
#include "examiner/snapshot/snapshot.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEEDS = 6, FILES = 10 };

typedef struct {
    const char *path;
    FileKind kind;
    const char *content;
} Sample;

static Digest take(const char *folder, SnapshotCopies copies) {
    const Tree *tree = NULL;
    Snapshot snapshot;
    ASSERT_OK(snapshot_list(pool, folder, &(Policy){0}, &tree, why));
    ASSERT_OK(snapshot_take(tree, copies, &snapshot, why));
    return snapshot.digest;
}

static const char *hex_of(const char *folder) {
    const Digest digest = take(folder, (SnapshotCopies){0});
    return buf_of(digest_hex(&digest)).data;
}

/* The digests pinned here are those of GNU tar's output, given the sorted paths:
 *
 *   tar -c --format=gnu -b1 --owner=0 --group=0 --numeric-owner --mtime=@946684800 \
 *       --mode=u=rwX,go=rX --hard-dereference --no-recursion --null -T LIST | sha256sum
 *
 * Every snapshot that was ever signed depends on them. Name and content are repeated texts. */
static const struct {
    const char *name;
    size_t name_times;
    FileKind kind;
    const char *content;
    size_t content_times;
    const char *hex;
} GOLDEN[] = {
    {"a", 1, FILE_PLAIN, "hello\n", 1,
     "c02fe7818846e35ff91204c8d9bc50db7f45eb68f681f8a8a4c5e4936aafed21"},
    {"a", 1, FILE_EXECUTABLE, "hello\n", 1,
     "d08600e493666602691d9c29307204f7398692037b5e3fc69e68a8cc98d2f6df"},
    {"a", 1, FILE_LINK, "b", 1, "5331a2b2b03bbc60bcb21cc69a9d1020f30e652aa58b7e5de2d117aaa352d007"},
    {"a", 1, FILE_PLAIN, "", 0, "044ee6274587ef4878b7e95f3b9f1e7d77d95415a831e29a16816e73ed4f97b9"},
    {"a", 1, FILE_PLAIN, "c", 512,
     "c441d0f5dc6b195eac7147aba0e51115f9b04fc56cf75899f8ab26d9522e1778"},
    {"n", 100, FILE_PLAIN, "c", 1,
     "427d8f85c22da7378b3298fee443cdbde565f8594cc72704aeb565c87c32b6b5"},
    {"n", 101, FILE_PLAIN, "c", 1,
     "c1fa312bceb07d4c9f311ea6052a9d391bfbc89dd0de1aeb4c8f03b336fe368e"},
    {"a", 1, FILE_LINK, "t", 100,
     "c78b1293357e66ea92803881f4e0138c939c2ebb4d50f3fd387c072084b70f39"},
    {"a", 1, FILE_LINK, "t", 101,
     "f5690100c1c8f12b3c8ee312461c6656dc8f1fba6fa0afcf891a6fb30d399908"},
    {"n", 200, FILE_LINK, "t", 600,
     "af742af826206aecdfb6a78adb4916271a4cc4f60f09663f3307b43c44fabb6b"},
    {"caf\xe9\xff\n", 1, FILE_PLAIN, "c", 1,
     "ab1f8905c09b4861f2bafa943f913c223a8d87d29c0cccdfc910c38ee5611549"},
};

TEST_EACH(one_file_has_the_digest_that_gnu_tar_gives, GOLDEN) {
    put(repeated(GOLDEN[row].name, GOLDEN[row].name_times), GOLDEN[row].kind,
        repeated(GOLDEN[row].content, GOLDEN[row].content_times));
    ck_assert_str_eq(hex_of("."), GOLDEN[row].hex);
}

TEST(no_files_have_the_digest_that_gnu_tar_gives) {
    ck_assert_int_eq(mkdir("empty", 0755), 0);
    ck_assert_str_eq(hex_of("."),
                     "5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef");
}

TEST(nested_and_hard_linked_files_have_the_digest_that_gnu_tar_gives) {
    const Strings names = words("a.b a0 B é");
    put_file("a/b", "c");
    put_file(path_join(pool, repeated("d", 200), repeated("e", 200)), "c");
    EACH (name, names)
        ck_assert_int_eq(link("a/b", *name), 0);
    ck_assert_str_eq(hex_of("."),
                     "fa7b3f78f22908a3963cd7567c9e382552904c63fe2ce64bc1daff32ff95b0d8");
}

static const char *random_bytes(size_t size, bool is_name) {
    char *bytes = pool_alloc(pool, size + 1, 1);
    for (size_t i = 0; i < size; i++) {
        const size_t byte = 1 + random_below(255);
        bytes[i] = (char)(is_name && byte == '/' ? '_' : byte);
    }
    return bytes;
}

/* Their numbers keep the paths distinct. The first is a file and the second a link. */
static Sample *random_samples(int seed) {
    static const char *const FOLDERS[] = {"", "a/", "a/b/", "a.b/", "\xff /"};
    static const size_t LENGTHS[] = {1, 5, 95, 97, 99, 100, 101, 240};
    static const size_t SIZES[] = {1, 511, 512, 513, 3000, 140000};
    Sample *samples = pool_alloc(pool, FILES, sizeof *samples);
    random_seed(seed);
    for (size_t i = 0; i < FILES; i++) {
        const char *folder = RANDOM_ITEM(FOLDERS);
        const FileKind kind = i == 0 ? FILE_PLAIN : i == 1 ? FILE_LINK : (FileKind)random_below(3);
        samples[i].kind = kind;
        samples[i].path =
            pool_printf(pool, "%s%zu%s", folder, i, random_bytes(RANDOM_ITEM(LENGTHS), true));
        samples[i].content =
            random_bytes(kind == FILE_LINK ? RANDOM_ITEM(LENGTHS) : RANDOM_ITEM(SIZES), false);
    }
    return samples;
}

static void put_sample(const char *folder, Sample sample) {
    put(path_join(pool, folder, sample.path), sample.kind, sample.content);
}

static const char *put_samples(const char *folder, const Sample *samples) {
    const size_t *order = random_order(FILES);
    for (size_t i = 0; i < FILES; i++)
        put_sample(folder, samples[order[i]]);
    return folder;
}

TEST_TIMES(order_times_and_others_permissions_do_not_change_the_digest, SEEDS) {
    const Sample *samples = random_samples(row);
    put_samples("other", samples);
    for (size_t i = 0; i < FILES; i++) {
        const char *path = path_join(pool, "other", samples[i].path);
        const struct timespec times[] = {{.tv_sec = 1}, {.tv_sec = (time_t)random_below(1 << 30)}};
        const mode_t own = samples[i].kind == FILE_PLAIN ? 0400 : 0500;
        ck_assert_int_eq(utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW), 0);
        if (samples[i].kind != FILE_LINK)
            ck_assert_int_eq(chmod(path, own | (mode_t)random_below(0100)), 0);
    }
    ck_assert_str_eq(hex_of(put_samples("work", samples)), hex_of("other"));
}

static void assert_is_new(Map *seen) {
    ck_assert(map_add(pool, seen, hex_of("work")));
}

TEST_TIMES(any_change_of_content_target_kind_or_name_changes_the_digest, SEEDS) {
    Sample *samples = random_samples(row);
    Map seen = {0};
    put_samples("work", samples);
    assert_is_new(&seen);
    for (Sample *sample = samples; sample < samples + FILES; sample++) {
        const Buf content = buf_of(sample->content);
        char *byte = &content.data[random_below(content.size)];
        *byte = *byte == 'x' ? 'y' : 'x';
        sample->content = content.data;
        put_sample("work", *sample);
        assert_is_new(&seen);

        sample->kind = sample->kind == FILE_PLAIN ? FILE_EXECUTABLE : FILE_PLAIN;
        put_sample("work", *sample);
        assert_is_new(&seen);

        ck_assert_int_eq(unlink(path_join(pool, "work", sample->path)), 0);
        assert_is_new(&seen);

        sample->path = pool_printf(pool, "%s~", sample->path);
        put_sample("work", *sample);
        assert_is_new(&seen);
    }
}

static int compare_samples(const void *left, const void *right) {
    return strcmp(((const Sample *)left)->path, ((const Sample *)right)->path);
}

static void assert_next_member(struct archive *reader, const Sample *sample) {
    static const mode_t MODES[] = {[FILE_PLAIN] = S_IFREG | 0644,
                                   [FILE_EXECUTABLE] = S_IFREG | 0755,
                                   [FILE_LINK] = S_IFLNK | 0755};
    struct archive_entry *member = NULL;
    ck_assert_int_eq(archive_read_next_header(reader, &member), ARCHIVE_OK);
    ck_assert_str_eq(archive_entry_pathname(member), sample->path);
    ck_assert_uint_eq(archive_entry_mode(member), MODES[sample->kind]);
    ck_assert_int_eq(archive_entry_mtime(member), 946684800);
    if (sample->kind == FILE_LINK) {
        ck_assert_str_eq(archive_entry_symlink(member), sample->content);
        return;
    }
    const size_t size = strlen(sample->content);
    char *content = pool_alloc(pool, size + 1, 1);
    ck_assert_int_eq(archive_read_data(reader, content, size + 1), (ssize_t)size);
    ck_assert(same(content, sample->content));
}

TEST_TIMES(libarchive_reads_exactly_the_files_from_the_bytes_that_were_hashed, SEEDS) {
    Sample *samples = random_samples(row);
    Buf tar = buf_new(pool);
    const Digest taken =
        take(put_samples("work", samples), (SnapshotCopies){.tar = sink_into(&tar)});
    const Digest hashed = digest_of(tar.data, tar.size);
    ck_assert_str_eq(hashed.text, taken.text);

    struct archive *reader = archive_read_new();
    struct archive_entry *extra = NULL;
    ck_assert_int_eq(archive_read_support_format_tar(reader), ARCHIVE_OK);
    ck_assert_int_eq(archive_read_open_memory(reader, tar.data, tar.size), ARCHIVE_OK);
    vec_sort(samples, FILES, sizeof *samples, compare_samples);
    for (size_t i = 0; i < FILES; i++)
        assert_next_member(reader, &samples[i]);
    ck_assert_int_eq(archive_read_next_header(reader, &extra), ARCHIVE_EOF);
    ck_assert_int_eq(archive_read_free(reader), ARCHIVE_OK);
}

static Unpacker *unpacker_into(const char *folder) {
    Unpacker *unpacker = NULL;
    ASSERT_OK(unpack_start(pool, folder, UNPACK_OWN, 0755, &unpacker, why));
    return unpacker;
}

TEST_TIMES(an_unpacked_snapshot_and_its_copy_have_the_same_digest, SEEDS) {
    put_samples("work", random_samples(row));
    UnpackCache *mirror = NULL;
    ASSERT_OK(unpack_cache_open(pool, "cache", "project", UNPACK_OWN, "../git", &mirror, why));
    const Digest taken = take("work", (SnapshotCopies){.unpack_cache = mirror});
    ck_assert_int_eq(symlink(unpack_cache_path(mirror), "unpacked"), 0);
    ck_assert_str_eq(hex_of("unpacked"), digest_hex(&taken));
    ASSERT_OK(copy_tree("unpacked", "copy", UNPACK_OWN, UINT64_MAX, why));
    ck_assert_str_eq(hex_of("copy"), digest_hex(&taken));
}

static const char *const ESCAPES[] = {"link", "link/file", "../outside/file"};

TEST_EACH(unpacking_writes_nothing_outside_its_folder, ESCAPES) {
    Unpacker *unpacker = unpacker_into("unpacked");
    ck_assert_int_eq(mkdir("outside", 0755), 0);
    ASSERT_OK(unpack_begin(unpacker, &(TreeFile){"link", "../outside", 0, FILE_LINK, 0}, 0, why));
    ASSERT_REFUSED(unpack_begin(unpacker, &(TreeFile){.path = ESCAPES[row]}, 0, why),
                   "cannot write");
    ck_assert_int_eq(rmdir("outside"), 0);
}

static Digest store_work(Store *store) {
    *store = (Store){.pool = pool, .path = here("store")};
    const Digest digest = take("work", (SnapshotCopies){.store = store});
    ASSERT_OK(store_commit(store, why));
    return digest;
}

TEST_TIMES(a_stored_snapshot_checks_until_any_of_its_files_is_altered_or_lost, 2) {
    Store *store = POOL_NEW(pool, Store);
    Tree *stored = NULL;
    put_samples("work", random_samples(row));
    put_file("work/large", random_bytes(1100000, false));
    const Digest digest = store_work(store);
    ASSERT_OK(tree_list(pool, "store", &(Ignore){0}, &stored, why));
    ck_assert_uint_ge(stored->files.count, 3);
    EACH (file, stored->files) {
        const char *path = path_join(pool, "store", file->path);
        Buf bytes;
        ASSERT_OK(chunks_read(store, &digest, (Sink){0}, why));
        ASSERT_OK(file_read(pool, path, 8 * MIB, &bytes, why));
        ck_assert_int_eq(unlink(path), 0);
        ck_assert(!chunks_read(store, &digest, (Sink){0}, why) && why->damage);
        bytes.data[bytes.size / 2] ^= 1;
        ASSERT_OK(file_create(path, bytes.data, bytes.size, 0644, why));
        ck_assert(!chunks_read(store, &digest, (Sink){0}, why) && why->damage);
        bytes.data[bytes.size / 2] ^= 1;
        ASSERT_OK(file_save(path, &bytes, 0644, DRAFT_REPLACE, why));
    }
}
