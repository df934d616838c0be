#include "extras/mutation/program/sample.h"

#include "base/interrupt.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define LARGEST_SOURCE (4 * MIB)
enum { HEAD_SIZE = 256, SHOWN_AROUND = 100 };

/* A fault in a test, or in someone else's code, says little of the checks. */
static const char USUAL_PATHS[] =
    "* !test !tests !__tests__/ !spec/ !testdata/ !test[-_.]* !tests.* !*[-_.]test.* !*[-_.]spec.* "
    "!*Test.* !*Tests.* !check_*.c !conftest.py !docs/ !examples/ !vendor/ !third_party/ "
    "!node_modules/ !*.min.js !.*";

/* Patterns that start by taking something out start from the usual ones. */
static Ignore scope_of(Pool *pool, const Strings *patterns) {
    Strings all = {0};
    if (patterns->count == 0 || patterns->items[0][0] == '!')
        all = strings_split(pool, USUAL_PATHS, ' ');
    EACH (pattern, *patterns)
        VEC_PUSH(pool, &all, *pattern);
    return ignore_compile_typed(pool, &all);
}

static bool find_language(const Tree *tree, const TreeFile *file, const Language **language,
                          Error *error) {
    char bytes[HEAD_SIZE + 1] = {0};
    const Buf head = {.data = bytes, .size = file->size < HEAD_SIZE ? file->size : HEAD_SIZE};
    SCOPED_FD int fd = -1;
    if (!tree_open_file(tree, file, &fd, error))
        return false;
    if (!tree_read_part(tree, file, fd, 0, bytes, head.size, error))
        return false;
    *language = language_of(file->path, &head);
    return true;
}

static int compare_ranks(const void *left, const void *right) {
    const uint64_t ranks[] = {((const Mutant *)left)->rank, ((const Mutant *)right)->rank};
    return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]);
}

static void keep_first(Sample *sample, size_t most) {
    VEC_SORT(&sample->mutants, compare_ranks);
    if (sample->mutants.count < most)
        return;
    sample->mutants.count = most;
    sample->bound = sample->mutants.items[most - 1].rank;
}

/* Each fault is ranked by a hash, so every one is as likely as another, and only the first few need
 * be kept. */
static bool add_file(Pool *pool, const Tree *tree, const SampleOptions *options, Mutant mutant,
                     Sample *sample, Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    Mutants *mutants = &sample->mutants;
    Buf text;
    if (mutant.file->size > LARGEST_SOURCE)
        return FAIL(
            error,
            "%s is past the limit of 4 MiB for a source file; leave it out under mutation.paths",
            mutant.file->path);
    if (!tree_load(local, tree, mutant.file, &text, error))
        return false;
    const Edits edits = edits_find(local, mutant.language, &text);
    Buf name = buf_new(local);
    sample->possible += edits.count;
    sample->files += edits.count > 0;
    for (size_t i = 0; i < edits.count; i++) {
        buf_set_size(&name, 0);
        buf_printf(&name, "%" PRIu64 " %zu %s", options->seed, i, mutant.file->path);
        hasher_add(hasher, name.data, name.size);
        const RawDigest hash = hasher_finish_raw(hasher);
        memcpy(&mutant.rank, hash.bytes, sizeof mutant.rank);
        if (mutants->count >= 2 * options->most)
            keep_first(sample, options->most);
        if (mutant.rank > sample->bound)
            continue;
        mutant.edit = edits.items[i];
        mutant.edit.replacement = pool_printf(pool, "%s", mutant.edit.replacement);
        VEC_PUSH(pool, mutants, mutant);
    }
    return true;
}

bool sample_draw(Pool *pool, const Tree *tree, const SampleOptions *options, Sample *sample,
                 Error *error) {
    SCOPED_POOL(local);
    const Ignore demanded = scope_of(local, options->policy_paths);
    const Ignore chosen = options->paths->count > 0 ? scope_of(local, options->paths) : demanded;
    *sample = (Sample){.is_whole = true, .bound = UINT64_MAX};
    EACH (file, tree->files) {
        const bool is_chosen = ignore_selects(&chosen, file->path);
        const bool is_demanded = ignore_selects(&demanded, file->path);
        Mutant mutant = {.file = file};
        if (file->kind == FILE_LINK || !(is_chosen || is_demanded))
            continue;
        if (!interrupt_check(error))
            return false;
        if (!find_language(tree, file, &mutant.language, error))
            return false;
        if (!mutant.language)
            continue;

        if (is_chosen && !add_file(pool, tree, options, mutant, sample, error))
            return false;
        if (is_chosen != is_demanded)
            sample->is_whole = false;
    }
    keep_first(sample, options->most);
    return true;
}

/* A line ends in "\n", or in a "\r" that has no "\n" after it. */
static bool ends_line(const Buf *text, size_t at) {
    return text->data[at] == '\n' || (text->data[at] == '\r' && text->data[at + 1] != '\n');
}

/* Without its indentation; of a long line, only what is near the fault. */
static const char *line_around(Pool *pool, const Buf *text, size_t offset, size_t length) {
    size_t start = offset;
    size_t end = offset + length;
    Buf line = buf_new(pool);
    while (start > 0 && !ends_line(text, start - 1) && offset - start < SHOWN_AROUND)
        start--;
    while (end < text->size && !strchr("\r\n", text->data[end]) &&
           end - offset - length < SHOWN_AROUND)
        end++;
    while (start < end && (text->data[start] == ' ' || text->data[start] == '\t'))
        start++;
    text_add_clean(&line, text->data + start, end - start < KIB ? end - start : KIB, TEXT_ONE_LINE);
    return line.data;
}

Buf sample_apply(Pool *pool, Pool *lasting, const Buf *text, Mutant *mutant) {
    const Edit *edit = &mutant->edit;
    Buf faulty = buf_new(pool);
    buf_add(&faulty, text->data, edit->offset);
    buf_puts(&faulty, edit->replacement);
    buf_add(&faulty, text->data + edit->offset + edit->length,
            text->size - edit->offset - edit->length);
    mutant->line = 1;
    for (size_t i = 0; i < edit->offset; i++)
        mutant->line += ends_line(text, i);
    mutant->before = line_around(lasting, text, edit->offset, edit->length);
    mutant->after = line_around(lasting, &faulty, edit->offset, strlen(edit->replacement));
    return faulty;
}
