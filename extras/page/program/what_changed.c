#include "extras/page/program/what_changed.h"

#include "base/text.h"
#include "report/pin.h"

/* A comment on a pull request has little room, and `warrant pin --dry-run` shows all. */
enum { MOST_PINNED_FILES = 20 };

static void add_list(Pool *pool, Strings *lines, const char *label, const Strings *names) {
    if (names->count > 0)
        VEC_PUSH(pool, lines, pool_printf(pool, "%s: %s", label, text_list(pool, names)));
}

static void add_files(Pool *pool, Page *page, const char *label, const ReviewedFile *files,
                      size_t count) {
    Topic topic = {.label = label, .gloss = text_count(pool, count, "file")};
    for (FileChange change = FILE_ADDED; change <= FILE_DELETED; change++) {
        Strings paths = {0};
        for (size_t i = 0; i < count; i++)
            if (files[i].change == change)
                VEC_PUSH(pool, &paths, files[i].path);
        add_list(pool, &topic.lines, FILE_CHANGE_NAMES[change], &paths);
    }
    if (count > 0)
        VEC_PUSH(pool, &page->changes, topic);
}

static void add_pinned(Pool *pool, Page *page, const ReviewedFiles *files) {
    const size_t shown = files->count < MOST_PINNED_FILES ? files->count : MOST_PINNED_FILES;
    for (size_t i = 0; i < shown; i++) {
        const ReviewedFile *file = &files->items[i];
        const char *gloss = pool_printf(pool, "%s, %s", PINNED_KIND_NAMES[file->kind],
                                        FILE_CHANGE_NAMES[file->change]);
        VEC_PUSH(pool, &page->changes,
                 (Topic){.label = file->path,
                         .gloss = gloss,
                         .quotation = pin_shows_diff(file) ? file->diff : NULL});
    }
    if (files->count > shown)
        add_files(pool, page, "More pinned files", files->items + shown, files->count - shown);
}

static void add_tests(Pool *pool, Page *page, const ReviewedTests *tests) {
    Topic topic = {.label = pool_printf(pool, "Tests of %s", tests->check->label.id),
                   .gloss = pool_printf(pool, "%zu pass", tests->passing)};
    add_list(pool, &topic.lines, "removed", &tests->removed);
    add_list(pool, &topic.lines, "skipped", &tests->skipped);
    add_list(pool, &topic.lines, "failing", &tests->failing);
    add_list(pool, &topic.lines, "added", &tests->added);
    if (topic.lines.count > 0)
        VEC_PUSH(pool, &page->changes, topic);
}

void page_add_changes(Pool *pool, Page *page, const WhatChanged *changes) {
    const PinReview *review = changes->review;
    EACH (need, changes->needs)
        VEC_PUSH(pool, &page->needs,
                 (Topic){.label = need->cause, .gloss = "run", .quotation = need->command});
    if (changes->problem)
        VEC_PUSH(pool, &page->changes, (Topic){.label = "Unknown", .gloss = changes->problem});
    if (!review)
        return;
    add_pinned(pool, page, &review->files);
    EACH (tests, review->tests)
        add_tests(pool, page, tests);
    if (review->dependencies.count > 0)
        VEC_PUSH(pool, &page->changes,
                 (Topic){.label = "Dependencies",
                         .gloss = "since the last pin",
                         .lines = review->dependencies});
    add_files(pool, page, "Other files", review->others.items, review->others.count);
}
