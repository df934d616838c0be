#include "tests/fuzz/support/fuzz.h"

#include "base/file.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "examiner/source/unarchiver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Noreturn void fuzz_broken(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: the invariant is broken: %s\n", file, line, condition);
    abort();
}

/* The linker puts this in the place of die(), whose _exit would leave the input unsaved. */
_Noreturn void __wrap_die(const char *why);
_Noreturn void __wrap_die(const char *why) {
    (void)fprintf(stderr, "warrant: %s\n", why);
    abort();
}

static bool keep_records(void *records, const void *bytes, size_t size, Error *error) {
    buf_add(records, bytes, size);
    return ((const Buf *)records)->size < 64 * MIB || FAIL(error, "there are too many records");
}

static void close_records(void *records) {
    (void)fclose(records);
}

/* Likewise, so that archives are read in this process, where the fuzzer sees the code that runs. */
bool __wrap_unarchiver_start(Pool *pool, int archive, FILE **records, Error *error);
bool __wrap_unarchiver_start(Pool *pool, int archive, FILE **records, Error *error) {
    Buf bytes = buf_new(pool);
    unarchiver_choose_locale(pool, archive);
    if (!unarchiver_convert(archive, (Sink){keep_records, &bytes}, error))
        return false;
    *records = fmemopen(bytes.data, bytes.size, "r");
    INVARIANT(*records);
    pool_defer(pool, close_records, *records);
    return true;
}

Buf fuzz_buf(Pool *pool, const void *bytes, size_t size) {
    Buf copy = buf_new(pool);
    buf_add(&copy, bytes, size);
    return copy;
}

bool fuzz_same(const Buf *left, const Buf *right) {
    return left->size == right->size && memcmp(left->data, right->data, left->size) == 0;
}

Buf fuzz_with_crlf(Pool *pool, const Buf *text) {
    Buf saved = buf_new(pool);
    for (size_t at = 0; at < text->size; at++) {
        if (text->data[at] == '\n' && (at == 0 || text->data[at - 1] != '\r'))
            buf_puts(&saved, "\r");
        buf_add(&saved, text->data + at, 1);
    }
    return saved;
}

bool fuzz_names_line(const Error *error, const char *file) {
    const char *rest = error->text + strlen(file);
    uint64_t line = 0;
    return starts_with(error->text, file) && *rest == ':' &&
           text_number(rest + 1, UINT32_MAX, &line, &rest) && line > 0 && starts_with(rest, ": ");
}

const char *fuzz_folder(void) {
    static Pool lasting;
    static const char *folder;
    const char *parent = getenv("TMPDIR");
    Error error;
    /* Never released: the next fuzzer sweeps it away. */
    if (!folder)
        INVARIANT(temp_folder_make(
            &lasting, path_join(&lasting, parent ? parent : "/tmp", "fuzzers"), &folder, &error));
    return folder;
}

const char *fuzz_file(Pool *pool, const char *name, const Buf *content) {
    const char *path = path_join(pool, fuzz_folder(), name);
    Error error;
    (void)unlink(path); /* if one is left, the next line fails */
    INVARIANT(file_create(path, content->data, content->size, 0600, &error));
    return path;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

size_t fuzz_mutate_tar(uint8_t *data, size_t size, size_t room) {
    enum { TAR_SUM = 148, TAR_SUM_SIZE = 8, TAR_MAGIC = 257 };
    size = LLVMFuzzerMutate(data, size, room);
    for (uint8_t *header = data; header + TAR_BLOCK <= data + size; header += TAR_BLOCK) {
        unsigned sum = 0;
        if (memcmp(header + TAR_MAGIC, "ustar", strlen("ustar")) != 0)
            continue;
        memset(header + TAR_SUM, ' ', TAR_SUM_SIZE);
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += header[i];
        (void)snprintf((char *)header + TAR_SUM, TAR_SUM_SIZE, "%06o", sum);
    }
    return size;
}
