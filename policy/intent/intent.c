#include "policy/intent/intent.h"

#include "base/path.h"
#include "policy/intent/gherkin.h"
#include "policy/intent/labelled.h"
#include "policy/intent/openspec.h"

#include <string.h>

static int compare_lines(const void *left, const void *right) {
    const Found *first = left;
    const Found *second = right;
    if (first->line != second->line)
        return first->line < second->line ? -1 : 1;
    return strcmp(first->id, second->id);
}

static bool read_markdown(Pool *pool, const char *name, const IntentFile *file, Founds *found,
                          Error *error) {
    const OpenSpec spec = openspec_read(pool, &file->text);
    Labelled labelled;
    bool is_sound = labelled_read(pool, name, &file->text, NULL, &labelled, error);
    /* A file that lists its promises in the plain form has just those, as when it was approved. */
    const bool is_openspec = spec.found.count > 0 && (file->path[0] || !labelled.has_plain_item);
    if (is_openspec) {
        *error = (Error){0};
        is_sound = labelled_read(pool, name, &file->text, spec.is_detail, &labelled, error);
        EACH (requirement, spec.found)
            VEC_PUSH(pool, &labelled.found, *requirement);
        VEC_SORT(&labelled.found, compare_lines);
    }
    *found = labelled.found;
    return is_sound;
}

/* What goes before an ID in a folder of specs, or "". Tools number each spec's promises anew, and
 * the same name means something else in each. An ID that a person chose stands alone. */
static const char *spec_name(Pool *pool, const char *path, const Found *found) {
    const char *name = path_name(path);
    if (intent_files_is_named_by_folder(path))
        return name == path ? "" : path_name(pool_copy(pool, path, (size_t)(name - path) - 1));
    const char *ending = strrchr(name, '.');
    return found->is_derived && ending ? pool_copy(pool, name, (size_t)(ending - name)) : "";
}

static const char *subject_of(const char *path) {
    const char *subject = path;
    for (const char *at = path; *at; at += *at == '/') {
        if (starts_with(at, "specs/"))
            subject = at + strlen("specs/");
        at = strchrnul(at, '/');
    }
    return subject;
}

static const char *name_in_errors(Pool *pool, const char *intent, const IntentFile *file) {
    if (file->path[0] == '\0' || intent_files_is_gherkin(intent))
        return intent;
    return path_join(pool, intent, file->path);
}

/* Among many specs, nobody would notice one that is written in some other form. */
static bool check_promises_any(const char *name, const IntentFile *file, const Founds *own,
                               Error *error) {
    const bool only_takes_away = strstr(file->text.data, "## REMOVED Requirements") ||
                                 strstr(file->text.data, "## RENAMED Requirements");
    if (own->count > 0 || only_takes_away || !intent_files_is_named_by_folder(file->path))
        return true;
    error_set(error, "%s:1: this spec makes no promise", name);
    return FAIL_ADVISING(
        error, "Give each an ID, as in \"- FR-001: ...\", or give the file another name.");
}

/* Appends what it finds, also if it fails. */
static bool read_file(Pool *pool, const char *intent, const IntentFile *file, Founds *all,
                      Error *error) {
    const char *name = name_in_errors(pool, intent, file);
    Founds own = {0};
    const bool is_sound = intent_files_is_gherkin(file->path)
                              ? gherkin_read(pool, name, &file->text, &own, error)
                              : read_markdown(pool, name, file, &own, error);
    EACH (found, own) {
        const char *spec = spec_name(pool, file->path, found);
        if (spec[0] != '\0') {
            found_qualify(pool, found, spec);
            found->section = pool_printf(pool, "%s: %s", spec, found->section);
        }
        found->subject = subject_of(file->path);
        found->file = name;
        found->lines_before = file->lines_before;
        VEC_PUSH(pool, all, *found);
    }
    if (!is_sound)
        return false;
    return check_promises_any(name, file, &own, error);
}

static void keep_promises(Pool *pool, const Founds *all, Intent *intent) {
    EACH (found, *all)
        VEC_PUSH(
            pool, &intent->promises,
            (Promise){found->id, found->text, found->section, found->lines_before + found->line});
    for (size_t i = 0; i < intent->promises.count; i++) {
        Promise *promise = &intent->promises.items[i];
        map_put(pool, &intent->by_id, promise->id, promise);
        if (all->items[i].position)
            map_put(pool, &intent->by_position, all->items[i].position, promise);
    }
}

bool intent_parse(Pool *pool, const char *file, const Buf *bytes, Intent *intent, Error *error) {
    Intent parsed = {0};
    Founds all = {0};
    if (!intent_files_normalize(pool, file, bytes, &parsed.text, error))
        return false;
    parsed.digest = digest_of(parsed.text.data, parsed.text.size);
    parsed.files = intent_files_split(pool, &parsed.text);
    EACH (part, parsed.files)
        if (!read_file(pool, file, part, &all, error))
            return false;
    if (!found_settle(pool, &all, error))
        return false;
    if (all.count == 0) {
        error_set(error, "%s:1: the intent makes no promise", file);
        return FAIL_ADVISING(error, "Write each as a list item with an ID: \"- G1: ...\".");
    }
    keep_promises(pool, &all, &parsed);
    *intent = parsed;
    return true;
}

bool intent_load(Pool *pool, const char *path, Intent *intent, Error *error) {
    Buf bytes;
    if (!intent_files_join(pool, path, &bytes, error))
        return false;
    return intent_parse(pool, path, &bytes, intent, error);
}

Intent intent_read_stored(Pool *pool, const Buf *text) {
    Intent worded = {0};
    Founds all = {0};
    Error ignored;
    Buf normal;
    if (!intent_files_normalize(pool, "", text, &normal, &ignored))
        return worded;
    const IntentFiles files = intent_files_split(pool, &normal);
    EACH (file, files)
        (void)read_file(pool, "", file, &all, &ignored);
    if (found_settle(pool, &all, &ignored))
        keep_promises(pool, &all, &worded);
    return worded;
}

const Promise *intent_find(const Intent *intent, const char *id) {
    return map_get(&intent->by_id, id);
}

const char *intent_place(Pool *pool, const Intent *intent, const Promise *promise) {
    const IntentFile *own = NULL;
    EACH (file, intent->files)
        if (file->lines_before < promise->line)
            own = file;
    if (!own || own->path[0] == '\0')
        return pool_printf(pool, "line %zu of the intent", promise->line);
    return pool_printf(pool, "line %zu of %s", promise->line - own->lines_before, own->path);
}

const char *intent_explain_unknown(Pool *pool, const Intent *intent, const char *id) {
    const Promise *placed = map_get(&intent->by_position, id + (id[0] == 'R'));
    if (placed && intent->files.count == 1)
        return pool_printf(
            pool, "%s is a place, which another criterion may take; the one there now is %s: %s",
            id, placed->id, placed->text);
    Strings ids = {0};
    EACH (promise, intent->promises)
        VEC_PUSH(pool, &ids, promise->id);
    return pool_printf(pool, "the intent has no promise %s; the nearest is %s", id,
                       text_nearest(id, &ids));
}
