#include "report/pin.h"

#include "base/text.h"

#include <string.h>

const char *const PINNED_KIND_NAMES[] = {[PINNED_NOT] = "source",
                                         [PINNED_TEST] = "test",
                                         [PINNED_HARNESS] = "harness",
                                         [PINNED_MIXED] = "build"};

static void print_diff(Out *out, const char *diff) {
    enum { DIFF_INDENT = 4 };
    SCOPED_POOL(local);
    const Strings lines = strings_split(local, diff, '\n');
    EACH (line, lines) {
        Style style = STYLE_FAINT;
        if (**line == '+')
            style = STYLE_GOOD;
        if (**line == '-')
            style = STYLE_BAD;
        out_code(out, DIFF_INDENT, style, *line);
    }
}

/* A new test gives the builder no more power than its own code has, unless it will run beside the
 * tests that cross the bridge. The names of a deleted file's tests are listed. Whatever else a pin
 * accepts is shown whole, since a line that is left out could be the one that matters. */
bool pin_shows_diff(const ReviewedFile *file) {
    return file->kind != PINNED_TEST || file->change == FILE_CHANGED || file->joins_bridge;
}

static void print_files(Out *out, const char *heading, const ReviewedFiles *files) {
    if (files->count == 0)
        return;
    out_line(out, STYLE_BOLD, "%s", heading);
    EACH (file, *files) {
        out_part(out, file->change == FILE_ADDED ? STYLE_GOOD : STYLE_WARNING, "  %-7s",
                 FILE_CHANGE_NAMES[file->change]);
        out_line(out, STYLE_PLAIN, "  %s (%s)", file->path, PINNED_KIND_NAMES[file->kind]);
        if (pin_shows_diff(file))
            print_diff(out, file->diff);
    }
    out_gap(out);
}

static void print_names(Out *out, Style style, const char *label, const Strings *names) {
    EACH (name, *names) {
        out_part(out, style, "  %-7s", label);
        out_line(out, STYLE_PLAIN, "  %s", *name);
    }
}

static void print_tests(Out *out, const ReviewedTests *tests) {
    SCOPED_POOL(local);
    const char *id = tests->check->label.id;
    if (!tests->is_known) {
        out_line(out, STYLE_WARNING, "The tests of %s could not be listed, since it does not run.",
                 id);
        out_gap(out);
        return;
    }
    const size_t worse =
        tests->removed.count + tests->skipped.count + tests->failing.count + tests->uncrossed.count;
    if (worse + tests->added.count == 0)
        return;
    out_line(out, STYLE_BOLD, "Tests of %s: %zu pass", id, tests->passing);
    print_names(out, STYLE_BAD, "removed", &tests->removed);
    print_names(out, STYLE_WARNING, "skipped", &tests->skipped);
    print_names(out, STYLE_BAD, "failing", &tests->failing);
    print_names(out, STYLE_BAD, "shared", &tests->uncrossed);
    if (tests->uncrossed.count > 0)
        out_line(out, STYLE_BAD,
                 "  Those marked shared do not pass across the bridge, as the pinned tests did. "
                 "The code may be forging their results: read it before you pin.");
    /* These need no review, and may be many. */
    const NameSample added = name_sample(local, &tests->added);
    print_names(out, STYLE_GOOD, "added", &added.first);
    if (added.count > added.first.count)
        out_line(out, STYLE_PLAIN, "  %-7s  and %zu more", "",
                 (size_t)added.count - added.first.count);
    out_gap(out);
}

void pin_review_print(Out *out, const PinReview *review) {
    print_files(out, "Pinned files that this change alters", &review->files);
    print_files(out, "Pinned files that were granted or merged since the last pin",
                &review->merged);
    EACH (tests, review->tests)
        print_tests(out, tests);
    if (review->dependencies.count == 0)
        return;
    out_line(out, STYLE_BOLD, "Dependencies and install scripts");
    EACH (line, review->dependencies)
        out_line(out, STYLE_PLAIN, "  %s", *line);
    out_gap(out);
}

static json_t *clean_json(const char *text, TextShape shape) {
    SCOPED_POOL(local);
    Buf clean = buf_new(local);
    text_add_clean(&clean, text, strlen(text), shape);
    return json_string(clean.data);
}

static json_t *names_json(const Strings *names) {
    json_t *list = json_build("[]");
    EACH (name, *names)
        json_push(list, clean_json(*name, TEXT_ONE_LINE));
    return list;
}

static json_t *files_json(const ReviewedFiles *files) {
    SCOPED_POOL(local);
    json_t *list = json_build("[]");
    EACH (file, *files) {
        json_t *item = json_build("{}");
        json_put(item, "path", json_string(text_percent_encode(local, file->path)));
        json_put(item, "kind", json_string(PINNED_KIND_NAMES[file->kind]));
        json_put(item, "change", json_string(FILE_CHANGE_NAMES[file->change]));
        json_put(item, "diff", clean_json(file->diff, TEXT_LINES));
        json_push(list, item);
    }
    return list;
}

json_t *pin_review_json(const PinReview *review) {
    json_t *checks = json_build("[]");
    EACH (tests, review->tests) {
        json_t *item = json_build("{}");
        json_put(item, "check", json_string(tests->check->label.id));
        json_put(item, "shared", names_json(&tests->uncrossed));
        json_put(item, "known", json_boolean(tests->is_known));
        json_put(item, "passing", json_count(tests->passing));
        json_put(item, "added", names_json(&tests->added));
        json_put(item, "removed", names_json(&tests->removed));
        json_put(item, "skipped", names_json(&tests->skipped));
        json_put(item, "failing", names_json(&tests->failing));
        json_push(checks, item);
    }

    json_t *object = json_build("{}");
    json_put(object, "others", files_json(&review->others));
    json_put(object, "base", *review->base.text ? json_string(review->base.text) : json_null());
    json_put(object, "files", files_json(&review->files));
    json_put(object, "merged", files_json(&review->merged));
    json_put(object, "tests", checks);
    json_put(object, "dependencies", names_json(&review->dependencies));
    return object;
}

PinnedCounts pinned_counts(const Baseline *baseline, const Tree *tree) {
    SCOPED_POOL(local);
    const PinnedPatterns *patterns = pinned_compile(local, baseline);
    PinnedCounts counts = {0};
    EACH (file, tree->files) {
        const PinnedKind kind = pinned_kind(patterns, file->path);
        counts.tests += kind == PINNED_TEST;
        counts.harness += kind == PINNED_HARNESS || kind == PINNED_MIXED;
    }
    return counts;
}

const char *pinned_counts_text(Pool *pool, PinnedCounts counts) {
    const char *tests = "no test file";
    if (counts.tests > 0)
        tests = text_count(pool, counts.tests, "test file");
    if (counts.harness == 0)
        return tests;
    return pool_printf(pool, "%s, and the test settings in %s", tests,
                       text_count(pool, counts.harness, "other file"));
}

json_t *pinned_counts_json(PinnedCounts counts) {
    return json_build("{so so}", "tests", json_count(counts.tests), "harness",
                      json_count(counts.harness));
}
