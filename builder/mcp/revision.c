#include "builder/mcp/revision.h"

/* Newest first. */
static const Revision REVISIONS[] = {
    {.name = "2026-07-28", .has_annotations = true, .has_structure = true, .is_stateless = true},
    {.name = "2025-11-25", .has_annotations = true, .has_structure = true},
    {.name = "2025-06-18", .has_annotations = true, .has_structure = true},
    {.name = "2025-03-26", .has_annotations = true, .has_batches = true},
    {.name = "2024-11-05"},
};

const Revision *revision_find(const char *name) {
    for (size_t i = 0; i < LENGTH(REVISIONS); i++)
        if (same(REVISIONS[i].name, name))
            return &REVISIONS[i];
    return NULL;
}

const Revision *revision_agree(const char *name) {
    const Revision *asked = revision_find(name);
    const Revision *revision = asked ? asked : REVISIONS;
    /* A stateless revision has no `initialize`, so the next older one is offered. */
    while (revision->is_stateless)
        revision++;
    return revision;
}

json_t *revision_names(void) {
    json_t *names = json_build("[]");
    for (size_t i = 0; i < LENGTH(REVISIONS); i++)
        json_push(names, json_string(REVISIONS[i].name));
    return names;
}
