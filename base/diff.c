#include "base/diff.h"

#include "base/map.h"

#include <string.h>

enum { MOST_EDITS = 2000, MOST_LINES = 200000, IDENTITY_CONTEXT = 3 };
#define LARGEST_TEXT (8 * MIB)
#define MOST_STEPS ((size_t)50000000)

/* A text that both lists hold. Texts that only one list holds can match nothing, so the search
 * leaves them out. */
typedef struct {
    const void *identity; /* equal texts have the same address here, which is quick to compare */
    size_t place;         /* the index in the whole list */
} Item;

typedef VEC(Item) Items;

static Map index_of(Pool *pool, const Strings *list) {
    Map index = {0};
    EACH (item, *list)
        map_put(pool, &index, *item, item);
    return index;
}

static Items shared_items(Pool *pool, const Strings *list, const Map *before, const Map *after) {
    Items items = {0};
    for (size_t i = 0; i < list->count; i++) {
        const void *identity = map_get(before, list->items[i]);
        if (identity && map_get(after, list->items[i]))
            VEC_PUSH(pool, &items, (Item){.identity = identity, .place = i});
    }
    return items;
}

/* The next four functions are Myers's search for the shortest edit script. An edit removes an item
 * of `before` or adds one of `after`. `rows[edits][removals]` is the furthest index in `before`
 * that can be reached with that many edits, of which that many are removals. */

/* Whether the best path to this point ends by adding an item, and not by removing one. */
static bool comes_by_adding(const size_t *earlier, size_t edits, size_t removals) {
    return removals == 0 || (removals < edits && earlier[removals - 1] < earlier[removals]);
}

/* The index in `before` just after the last edit, where a run of matching items may start. */
static size_t start_of(size_t *const *rows, size_t edits, size_t removals) {
    if (edits == 0)
        return 0;
    const size_t *earlier = rows[edits - 1];
    if (comes_by_adding(earlier, edits, removals))
        return earlier[removals];
    return earlier[removals - 1] + 1;
}

static void trace_back(size_t *const *rows, size_t edits, size_t removals, const Items *before,
                       const Items *after, size_t *matches) {
    for (;; edits--) {
        for (size_t x = start_of(rows, edits, removals); x < rows[edits][removals]; x++)
            matches[before->items[x].place] = after->items[x + edits - 2 * removals].place;
        if (edits == 0)
            return;
        if (!comes_by_adding(rows[edits - 1], edits, removals))
            removals--;
    }
}

/* Matches nothing if the search passes its limits. */
static void match_shortest(const Items *before, const Items *after, size_t *matches) {
    SCOPED_POOL(local);
    size_t **rows = pool_alloc(local, MOST_EDITS, sizeof *rows);
    size_t steps = 0;
    for (size_t edits = 0; edits < MOST_EDITS && steps < MOST_STEPS; edits++) {
        rows[edits] = pool_alloc(local, edits + 1, sizeof(size_t));
        for (size_t removals = 0; removals <= edits; removals++) {
            size_t x = start_of(rows, edits, removals);
            size_t y = x + edits - 2 * removals;
            for (; x < before->count && y < after->count; x++, y++, steps++)
                if (before->items[x].identity != after->items[y].identity)
                    break;
            rows[edits][removals] = x;
            if (x >= before->count && y >= after->count) {
                trace_back(rows, edits, removals, before, after, matches);
                return;
            }
        }
    }
}

/* These two match the items that both lists start or end with, and drop them from the lists. */
static void match_common_start(Items *old, Items *new, size_t *matches) {
    while (old->count > 0 && new->count > 0 && old->items->identity == new->items->identity) {
        matches[old->items->place] = new->items->place;
        old->items++;
        old->count--;
        new->items++;
        new->count--;
    }
}

static void match_common_end(Items *old, Items *new, size_t *matches) {
    while (old->count > 0 && new->count > 0) {
        const Item *old_last = &old->items[old->count - 1];
        const Item *new_last = &new->items[new->count - 1];
        if (old_last->identity != new_last->identity)
            return;
        matches[old_last->place] = new_last->place;
        old->count--;
        new->count--;
    }
}

size_t *diff_match(Pool *pool, const Strings *before, const Strings *after) {
    SCOPED_POOL(local);
    size_t *matches = pool_alloc(pool, before->count + 1, sizeof *matches);
    const Map in_before = index_of(local, before);
    const Map in_after = index_of(local, after);
    Items old = shared_items(local, before, &in_before, &in_after);
    Items new = shared_items(local, after, &in_before, &in_after);
    for (size_t i = 0; i < before->count; i++)
        matches[i] = DIFF_UNMATCHED;

    /* These come first, so that they are matched even if the search gives up. */
    match_common_start(&old, &new, matches);
    match_common_end(&old, &new, matches);
    if (old.count > 0 && new.count > 0)
        match_shortest(&old, &new, matches);
    return matches;
}

/* Each line keeps its line end. False if the text is too large or has too many lines. */
static bool split_lines(Pool *pool, const Buf *text, Strings *lines) {
    if (text->size > LARGEST_TEXT)
        return false;
    for (size_t at = 0; at < text->size && lines->count <= MOST_LINES;) {
        size_t length = strcspn(text->data + at, "\n");
        if (at + length < text->size)
            length++;
        VEC_PUSH(pool, lines, pool_copy(pool, text->data + at, length));
        at += length;
    }
    return lines->count <= MOST_LINES;
}

typedef struct {
    char sign; /* '-', '+' or ' ' */
    const char *text;
    size_t before; /* how many lines of each text precede it */
    size_t after;
} Line;

typedef VEC(Line) Lines;

static Lines signed_lines(Pool *pool, const Strings *before, const Strings *after) {
    const size_t *matches = diff_match(pool, before, after);
    Lines lines = {0};
    size_t y = 0;
    for (size_t x = 0; x <= before->count; x++) {
        const size_t match = x < before->count ? matches[x] : after->count;
        if (x < before->count && match == DIFF_UNMATCHED) {
            VEC_PUSH(pool, &lines, (Line){'-', before->items[x], x, y});
            continue;
        }
        for (; y < match && y < after->count; y++)
            VEC_PUSH(pool, &lines, (Line){'+', after->items[y], x, y});
        if (x < before->count)
            VEC_PUSH(pool, &lines, (Line){' ', before->items[x], x, y});
        y++;
    }
    return lines;
}

static void add_hunk(Buf *out, const Line *first, const Line *last, bool is_numbered) {
    const size_t old = last->before - first->before + (last->sign != '+');
    const size_t new = last->after - first->after + (last->sign != '-');
    /* Lines are numbered from 1, but an empty range has the number of the line before it. */
    if (is_numbered)
        buf_printf(out, "@@ -%zu,%zu +%zu,%zu ", first->before + (old > 0), old,
                   first->after + (new > 0), new);
    buf_puts(out, "@@\n");
    for (const Line *line = first; line <= last; line++) {
        buf_add(out, &line->sign, 1);
        buf_puts(out, line->text);
        if (!strchr(line->text, '\n'))
            buf_puts(out, "\n\\ No newline at end of file\n");
    }
}

static void add_hunks(Buf *out, const Lines *lines, size_t context, bool is_numbered) {
    if (context > lines->count)
        context = lines->count;
    for (size_t at = 0; at < lines->count; at++) {
        if (lines->items[at].sign == ' ')
            continue;
        const size_t first = at > context ? at - context : 0;
        /* The hunk takes in each further change whose context touches that of the one before. */
        for (size_t next = at; next < lines->count && next <= at + 2 * context + 1; next++)
            if (lines->items[next].sign != ' ')
                at = next;
        const size_t last = at + context < lines->count ? at + context : lines->count - 1;
        add_hunk(out, &lines->items[first], &lines->items[last], is_numbered);
    }
}

static bool has_nul(const Buf *text) {
    return strlen(text->data) < text->size;
}

/* False, with nothing added, if either text is too large. */
static bool add_line_diff(Buf *out, const Buf *before, const Buf *after, size_t context,
                          bool is_numbered) {
    SCOPED_POOL(local);
    Strings old = {0};
    Strings new = {0};
    if (!split_lines(local, before, &old))
        return false;
    if (!split_lines(local, after, &new))
        return false;
    const Lines lines = signed_lines(local, &old, &new);
    add_hunks(out, &lines, context, is_numbered);
    return true;
}

static Buf describe(Pool *pool, const Buf *before, const Buf *after, size_t context,
                    bool is_for_people) {
    SCOPED_POOL(local);
    const Buf empty = buf_new(local);
    Buf out = buf_new(pool);
    if (!before || before->size == 0)
        before = &empty;
    if (!after || after->size == 0)
        after = &empty;
    if (before->size == after->size && memcmp(before->data, after->data, after->size) == 0)
        return out;

    const bool is_binary = has_nul(before) || has_nul(after);
    if (!is_binary && add_line_diff(&out, before, after, context, is_for_people))
        return out;

    if (is_for_people) {
        const char *reason = is_binary ? "Binary" : "Too large to compare";
        buf_printf(&out, "%s: %zu bytes, then %zu\n", reason, before->size, after->size);
    } else {
        const Digest first = digest_of(before->data, before->size);
        const Digest second = digest_of(after->data, after->size);
        buf_printf(&out, "%s %s", first.text, second.text);
    }
    return out;
}

Buf diff_unified(Pool *pool, const Buf *before, const Buf *after, size_t context) {
    return describe(pool, before, after, context, true);
}

Digest diff_identity(const Buf *before, const Buf *after) {
    SCOPED_POOL(local);
    const Buf hunks = describe(local, before, after, IDENTITY_CONTEXT, false);
    return digest_of(hunks.data, hunks.size);
}
