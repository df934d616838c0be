#include "examiner/adopt/workspace_survey.h"

#include "base/path.h"

#include <string.h>

enum { DEEPEST_MANIFEST = 5 };

bool survey_has(const Survey *survey, const char *path) {
    return tree_find(survey->tree, path) != NULL;
}

const char *survey_text(const Survey *survey, const char *path) {
    const TreeFile *file = tree_find(survey->tree, path);
    Error unreadable;
    Buf text;
    if (!file || file->kind == FILE_LINK || file->size > 4 * MIB)
        return "";
    if (!tree_load(survey->pool, survey->tree, file, &text, &unreadable))
        return "";
    return starts_with(text.data, "\xef\xbb\xbf") ? text.data + 3 : text.data;
}

const json_t *survey_json(const Survey *survey, const char *path) {
    json_t *value = json_loads(survey_text(survey, path), 0, NULL);
    return value ? json_own(survey->pool, value) : NULL;
}

static size_t depth_of(const char *path) {
    size_t depth = 0;
    for (const char *at = path; *at; at++)
        if (*at == '/')
            depth++;
    return depth;
}

void survey_add_named(const Survey *survey, const char *name, Strings *inputs) {
    size_t deepest = 0;
    EACH (file, survey->tree->files) {
        if (!same(path_name(file->path), name))
            continue;
        const size_t depth = depth_of(file->path);
        if (depth > deepest && depth <= DEEPEST_MANIFEST)
            deepest = depth;
    }
    const char *pattern = name;
    for (size_t depth = 0; depth <= deepest; depth++) {
        VEC_PUSH(survey->pool, inputs, pattern);
        pattern = path_join(survey->pool, "*", pattern);
    }
}

Strings survey_present(const Survey *survey, const char *paths) {
    const Strings all = strings_split(survey->pool, paths, ' ');
    Strings present = {0};
    EACH (path, all)
        if (survey_has(survey, *path))
            VEC_PUSH(survey->pool, &present, *path);
    return present;
}
