/* What libarchive's process could do if an archive took it over. */
#include "examiner/source/unarchiver.h"
#include "examiner/sandbox/seccomp.h"
#include "examiner/source/archive.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    RecordKind kind;
    const char *first; /* NULL ends a list */
    const char *second;
    uint64_t file_size;
} Sent;

static Buf records_of(const Sent *sent) {
    Buf records = buf_new(pool);
    for (; sent->first; sent++) {
        const RecordHeader header = {sent->kind, sent->file_size, 0, strlen(sent->first),
                                     strlen(sent->second)};
        buf_add(&records, &header, sizeof header);
        buf_printf(&records, "%s%s", sent->first, sent->second);
    }
    return records;
}

static bool read_records(const Buf *records, const Tree **tree) {
    FILE *stream = fmemopen(records->data, records->size, "r");
    ck_assert(stream);
    const bool is_read = archive_read(pool, stream, "a.tar", here("cache"), MIB, tree, why);
    ck_assert(fclose(stream) == 0);
    return is_read;
}

#define END                                                                                        \
    { RECORD_END, "", "", 0 }

static const struct {
    Sent sent[4];
    const char *refusal;
} HOSTILE[] = {
    {{{RECORD_PLAIN, "../key", "", 0}, END}, "would leave the root"},
    {{{RECORD_FOLDER, "/etc", "", 0}, END}, "would leave the root"},
    {{{RECORD_HARD_LINK, "a", "/etc/passwd", 0}, END}, "hard link to an earlier file"},
    {{{RECORD_LINK, "a", "", 0}, END}, "no usable target"},
    {{{RECORD_LINK, "a", "/", 0}, {RECORD_PLAIN, "a/b", "", 0}, END}, "a/b"},
    {{{RECORD_PLAIN, "a", "", 2 * MIB}, END}, "unpacks to more than 1 MiB"},
    {{{RECORD_PLAIN, "a", "", UINT64_MAX}, END}, "8 GiB for one file"},
    {{{RECORD_PLAIN, "a", "", 2}, {RECORD_BYTES, "abc", "", 0}, END}, "broke down"},
    {{{RECORD_PLAIN, "a", "", 4}, {RECORD_BYTES, "abc", "", 0}, END}, "broke down"},
    {{{RECORD_PLAIN, "a", "", 1}, {RECORD_BYTES, "", "", 0}, END}, "broke down"},
    {{{RECORD_BYTES, "abc", "", 0}, END}, "broke down"},
    {{{RECORD_FAILURE, "100%s", "", 0}, END}, "a.tar: 100%s"},
};

TEST_EACH(records_are_not_trusted, HOSTILE) {
    const Buf records = records_of(HOSTILE[row].sent);
    const Tree *tree = NULL;
    ASSERT_REFUSED(read_records(&records, &tree), HOSTILE[row].refusal);
}

TEST(only_whole_records_up_to_the_last_make_a_tree) {
    static const Sent HONEST[] = {{RECORD_EXECUTABLE, "./a", "", 3},
                                  {RECORD_BYTES, "ab", "", 0},
                                  {RECORD_BYTES, "c", "", 0},
                                  {RECORD_HARD_LINK, "b", "./a", 0},
                                  END,
                                  {0}};
    Buf records = records_of(HONEST);
    const Tree *tree = NULL;
    Buf content;
    ASSERT_OK(read_records(&records, &tree));
    ASSERT_OK(tree_load(pool, tree, tree_find(tree, "b"), &content, why));
    ck_assert_str_eq(content.data, "abc");
    while (--records.size > 0)
        ASSERT_REFUSED(read_records(&records, &tree), "broke down");

    const RecordHeader overlong = {.kind = RECORD_PLAIN, .first_size = RECORD_LONGEST_PART + 1};
    buf_add(&records, &overlong, sizeof overlong);
    buf_puts(&records, repeated("a", RECORD_LONGEST_PART + 1));
    ASSERT_REFUSED(read_records(&records, &tree), "broke down");
}

TEST(a_confined_process_keeps_its_descriptors_and_reaches_nothing_else) {
    put_file("key", "k");
    SCOPED_FD int given = open("key", O_RDONLY | O_CLOEXEC);
    const pid_t parent = getpid();
    const pid_t child = fork();
    int status = -1;
    if (child == 0) {
        char byte = 0;
        const bool is_confined = syscall_filter_keep_to_descriptors(why);
        const bool reads = read(given, &byte, 1) == 1;
        const bool opens = open("key", O_RDONLY | O_CLOEXEC) >= 0;
        const bool removes = unlink("key") == 0;
        const bool signals = syscall(SYS_kill, parent, 0) == 0;
        _exit(is_confined && reads && !opens && !removes && !signals ? 0 : 1);
    }
    ck_assert(waitpid(child, &status, 0) == child);
    ck_assert_int_eq(status, 0);
}
