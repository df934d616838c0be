/* Reads the files of a workspace for `warrant init`. The builder may have written any of them. */
#pragma once

#include "base/common_types.h"
#include "base/file_tree.h"
#include "base/json.h"

typedef struct {
    Pool *pool;
    const Tree *tree;    /* its path is the workspace's real one */
    const char *control; /* the real path of the new project */
    TestRunner runner;
} Survey;

bool survey_has(const Survey *survey, const char *path);
/* The file's text, without a byte order mark. Empty if the file is absent, a link, huge or
 * unreadable. */
const char *survey_text(const Survey *survey, const char *path);
/* NULL if survey_text gives nothing for the file, or the text is not JSON. */
const json_t *survey_json(const Survey *survey, const char *path);
/* Adds patterns for a step's `inputs`: the files of this name, as deep as the tree has any. */
void survey_add_named(const Survey *survey, const char *name, Strings *inputs);
/* Those of the `paths`, which spaces separate, that the tree has. */
Strings survey_present(const Survey *survey, const char *paths);
