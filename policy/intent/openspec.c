#include "policy/intent/openspec.h"

#include "policy/intent/markdown.h"
#include "policy/intent/sections.h"

#include <string.h>

/* What follows the keyword and its colon in a heading, or NULL if the heading does not start so. */
static const char *name_after(const char *heading, const char *keyword) {
    static const char *const COLONS[] = {":", " :", "："};
    if (strncasecmp(heading, keyword, strlen(keyword)) != 0)
        return NULL;
    const char *rest = heading + strlen(keyword);
    for (size_t i = 0; i < LENGTH(COLONS); i++)
        if (starts_with(rest, COLONS[i]))
            return rest + strlen(COLONS[i]);
    return NULL;
}

static const char *plain_words(Pool *pool, cmark_node *block) {
    SCOPED_POOL(local);
    return markdown_plain(pool, markdown_words(local, block));
}

/* The blocks between a heading and the next. */
static const char *statement_under(Pool *pool, cmark_node *heading) {
    Strings parts = {0};
    cmark_node *block = cmark_node_next(heading);
    for (; block && cmark_node_get_heading_level(block) == 0; block = cmark_node_next(block))
        VEC_PUSH(pool, &parts, plain_words(pool, block));
    return markdown_plain(pool, strings_join(pool, &parts, " "));
}

typedef struct {
    Pool *pool;
    OpenSpec spec;
    Section section;
    const char *group;     /* the latest heading outside any requirement */
    int requirement_level; /* 0 outside any */
    bool in_detail;
} OpenSpecReader;

static void read_requirement(OpenSpecReader *reader, cmark_node *heading, const char *name) {
    SCOPED_POOL(local);
    const bool is_removed = strcasestr(reader->group, "REMOVED Requirements") ||
                            strcasestr(reader->group, "RENAMED Requirements");
    reader->requirement_level = cmark_node_get_heading_level(heading);
    reader->in_detail = is_removed;
    if (is_removed || reader->section.scope == SCOPE_OUT)
        return;
    Found found =
        found_named(reader->pool, markdown_plain(local, name), statement_under(local, heading));
    found.line = markdown_line(heading);
    found.section = reader->group;
    found.replaces = strcasestr(reader->group, "MODIFIED Requirements") != NULL;
    if (found.text[0] == '\0')
        found.text = plain_words(reader->pool, heading);
    VEC_PUSH(reader->pool, &reader->spec.found, found);
}

static void read_heading(OpenSpecReader *reader, cmark_node *heading) {
    const int level = cmark_node_get_heading_level(heading);
    const char *words = plain_words(reader->pool, heading);
    const char *name = name_after(words, "Requirement");
    section_enter(reader->pool, &reader->section, level, words);
    if (name) {
        read_requirement(reader, heading, name);
    } else if (reader->requirement_level > 0 && name_after(words, "Scenario")) {
        reader->in_detail = true;
    } else if (reader->requirement_level == 0 || level <= reader->requirement_level) {
        reader->requirement_level = 0;
        reader->in_detail = false;
        reader->group = words;
    }
}

OpenSpec openspec_read(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const size_t lines = markdown_split(local, text->data, '\n').count;
    OpenSpecReader reader = {.pool = pool, .group = "", .section.heading = ""};
    reader.spec.is_detail = pool_alloc(pool, lines + 1, sizeof(bool));
    cmark_node *block = cmark_node_first_child(markdown_parse(local, text));
    for (; block; block = cmark_node_next(block)) {
        cmark_node *next = cmark_node_next(block);
        const size_t end = next ? markdown_line(next) : lines + 1;
        if (cmark_node_get_heading_level(block) > 0)
            read_heading(&reader, block);
        for (size_t line = markdown_line(block); line < end; line++)
            reader.spec.is_detail[line] = reader.in_detail;
    }
    return reader.spec;
}
