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
    bool is_valid = labelled_read(pool, name, &file->text, NULL, &labelled, error);
    /* If the intent is a single file with plain items such as "- G1: ...", only those are its
     * promises. Earlier releases read it so, and its approval must go on meaning the same. */
    const bool is_openspec = spec.found.count > 0 && (file->path[0] || !labelled.has_plain_item);
    if (is_openspec) {
        *error = (Error){0};
        is_valid = labelled_read(pool, name, &file->text, spec.is_detail, &labelled, error);
        EACH (requirement, spec.found)
            VEC_PUSH(pool, &labelled.found, *requirement);
        VEC_SORT(&labelled.found, compare_lines);
    }
    *found = labelled.found;
    return is_valid;
}

/* The prefix of a promise's ID in a folder of specs, or "". Spec tools number each spec's promises
 * from 1, and a derived ID can recur in another spec. An ID that a person chose needs no prefix. */
static const char *spec_name(Pool *pool, const char *path, const Found *found) {
    const char *name = path_name(path);
    if (intent_files_is_named_by_folder(path)) {
        if (name == path)
            return "";
        const char *folder = pool_copy(pool, path, (size_t)(name - path) - 1);
        return path_name(folder);
    }

    const char *ending = strrchr(name, '.');
    if (!found->is_derived || !ending)
        return "";
    return pool_copy(pool, name, (size_t)(ending - name));
}

/* The part of the path below its last folder named "specs". */
static const char *subject_of(const char *path) {
    const char *subject = path;
    const char *at = path;
    while (*at) {
        if (starts_with(at, "specs/"))
            subject = at + strlen("specs/");
        at = strchrnul(at, '/');
        if (*at == '/')
            at++;
    }
    return subject;
}

static const char *name_in_errors(Pool *pool, const char *intent, const IntentFile *file) {
    if (file->path[0] == '\0' || intent_files_is_gherkin(intent))
        return intent;
    return path_join(pool, intent, file->path);
}

/* Refuses a spec in which no promise was found. It is probably written in a form that we do not
 * read, and among many specs nobody would notice. */
static bool check_spec_has_promises(const char *name, const IntentFile *file, const Founds *own,
                                    Error *error) {
    const bool only_takes_away = strstr(file->text.data, "## REMOVED Requirements") ||
                                 strstr(file->text.data, "## RENAMED Requirements");
    if (own->count > 0 || only_takes_away || !intent_files_is_named_by_folder(file->path))
        return true;
    error_set(error, "%s:1: this spec makes no promise", name);
    return FAIL_ADVISING(
        error, "Give each an ID, as in \"- FR-001: ...\", or give the file another name.");
}

/* Appends the file's promises to `all`, even if it fails: a stored intent is read despite
 * errors. */
static bool read_file(Pool *pool, const char *intent, const IntentFile *file, Founds *all,
                      Error *error) {
    const char *name = name_in_errors(pool, intent, file);
    Founds own = {0};
    bool is_valid = false;
    if (intent_files_is_gherkin(file->path))
        is_valid = gherkin_read(pool, name, &file->text, &own, error);
    else
        is_valid = read_markdown(pool, name, file, &own, error);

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
    if (!is_valid)
        return false;
    return check_spec_has_promises(name, file, &own, error);
}

static void keep_promises(Pool *pool, const Founds *all, Intent *intent) {
    EACH (found, *all)
        VEC_PUSH(pool, &intent->promises,
                 (Promise){.id = found->id,
                           .text = found->text,
                           .section = found->section,
                           .line = found->lines_before + found->line});

    /* The maps point into the list, so they are filled only once it has stopped growing. */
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
    /* "R3.2" or "3.2" may be meant as the position of one of Kiro's criteria. */
    const char *position = id[0] == 'R' ? id + 1 : id;
    const Promise *placed = map_get(&intent->by_position, position);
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
