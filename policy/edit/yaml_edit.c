#include "policy/edit/yaml_edit.h"

#include "base/json.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <yaml.h>

/* Where things are around one key at the top of a file, as offsets into its text. */
typedef struct {
    bool is_flow_file;
    size_t file_start; /* of the top mapping's first key, or what follows its brace */
    size_t file_end;
    size_t indent; /* of the top keys */

    yaml_event_type_t kind; /* of the event that starts the value; YAML_NO_EVENT if it is absent */
    bool is_flow_list;
    size_t key_end;
    size_t start;
    size_t end;      /* of its last word or bracket */
    size_t last_end; /* of its last item; 0 if it has none */
} KeySite;

/* Turns libyaml's marks into byte offsets. libyaml counts characters, starting after any byte-order
 * mark. */
typedef struct {
    const Buf *text;
    size_t at;
    yaml_mark_t mark;
} Cursor;

static size_t line_break_length(const char *at) {
    static const char *const BREAKS[] = {"\r\n", "\n", "\r", "\xc2\x85", "\u2028", "\u2029"};
    for (size_t i = 0; i < LENGTH(BREAKS); i++)
        if (starts_with(at, BREAKS[i]))
            return strlen(BREAKS[i]);
    return 0;
}

/* Marks must come in the order of the file. */
static size_t offset_of(Cursor *cursor, yaml_mark_t mark) {
    const Buf *text = cursor->text;
    yaml_mark_t *own = &cursor->mark;
    while (cursor->at < text->size) {
        const size_t line_break = line_break_length(text->data + cursor->at);
        uint32_t character = 0;
        if (own->line > mark.line || (own->line == mark.line && own->column >= mark.column))
            break;
        if (line_break > 0) {
            cursor->at += line_break;
            own->line++;
            own->column = 0;
        } else {
            cursor->at += text_decode(text->data + cursor->at, text->size - cursor->at, &character);
            own->column++;
        }
    }
    return cursor->at;
}

typedef struct {
    const char *key;
    Cursor cursor;
    KeySite site;
    size_t depth;
    size_t top_nodes; /* how many top-level keys and values have begun */
    size_t value;     /* what `top_nodes` is while we are in the wanted value */
} Search;

static void note_top(Search *search, const yaml_event_t *event, size_t start, size_t end) {
    KeySite *site = &search->site;
    const bool is_key = search->top_nodes % 2 == 0;
    search->top_nodes++;
    if (search->top_nodes == 1)
        site->indent = event->start_mark.column;
    if (is_key && event->type == YAML_SCALAR_EVENT &&
        same((const char *)event->data.scalar.value, search->key)) {
        search->value = search->top_nodes + 1;
        site->key_end = end;
    } else if (search->top_nodes == search->value) {
        site->kind = event->type;
        site->start = start;
        site->is_flow_list = event->type == YAML_SEQUENCE_START_EVENT &&
                             event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    }
}

static void note_event(Search *search, const yaml_event_t *event) {
    KeySite *site = &search->site;
    const yaml_event_type_t type = event->type;
    const bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
    const bool closes = type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
    const size_t start = offset_of(&search->cursor, event->start_mark);
    const size_t end = offset_of(&search->cursor, event->end_mark);

    if (closes)
        search->depth--;
    if (search->depth == 0 && type == YAML_MAPPING_START_EVENT) {
        site->is_flow_file = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        site->file_start = end;
    } else if (search->depth == 0 && closes) {
        site->file_end = start;
    } else if (search->depth == 1 && !closes) {
        note_top(search, event, start, end);
    }
    /* The event that ends an indented block has no width, and lies after the comments that follow
     * the block. It must not move the value's end. */
    const bool is_in_value = search->depth > 0 && search->top_nodes == search->value;
    if (is_in_value && (end > start || !closes)) {
        site->end = end;
        if (search->depth > 1)
            site->last_end = end;
    }
    if (opens)
        search->depth++;
}

static bool find_site(const Buf *text, const char *key, KeySite *site) {
    Search search = {.key = key, .cursor.text = text};
    yaml_parser_t parser;
    yaml_event_t event;
    bool has_ended = false;
    if (starts_with(text->data, "\ufeff"))
        search.cursor.at = strlen("\ufeff");
    if (!yaml_parser_initialize(&parser))
        die("out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text->data, text->size);
    while (!has_ended && yaml_parser_parse(&parser, &event)) {
        note_event(&search, &event);
        has_ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    *site = search.site;
    return has_ended && search.top_nodes > 0;
}

/* Copies the old text from left to right, with changes on the way. */
typedef struct {
    const Buf *old;
    size_t copied;
    Buf new;
    const char *line_end;
} Editor;

static void copy_to(Editor *editor, size_t offset) {
    buf_add(&editor->new, editor->old->data + editor->copied, offset - editor->copied);
    editor->copied = offset;
}

/* Copies up to the start of the next line, unless `offset` is already at the start of one. */
static void copy_line(Editor *editor, size_t offset) {
    const char *text = editor->old->data;
    if (offset == 0 || strchr("\r\n", text[offset - 1])) {
        copy_to(editor, offset);
        return;
    }
    offset += strcspn(text + offset, "\r\n");
    copy_to(editor, offset + line_break_length(text + offset));
    if (text[offset] == '\0')
        buf_puts(&editor->new, editor->line_end);
}

/* `dash` is what the first line starts with, such as "  - ". */
static void put_block_item(Editor *editor, const char *dash, const YamlItem *item) {
    if (item->lines.count == 0)
        buf_printf(&editor->new, "%s%s%s", dash, item->flow, editor->line_end);
    EACH (line, item->lines)
        buf_printf(&editor->new, "%*s%s%s", (int)strlen(dash),
                   line == item->lines.items ? dash : "", *line, editor->line_end);
}

/* The indentation, dash and spaces that the list's first item starts with. */
static const char *dash_of(Pool *pool, const Buf *text, const KeySite *site) {
    const char *line = text->data + site->key_end;
    do {
        line += strcspn(line, "\r\n");
        line += strspn(line, "\r\n");
    } while (*line != '\0' && line[strspn(line, " ")] != '-');
    const size_t indent = strspn(line, " ");
    const size_t gap = line[indent] == '-' ? strspn(line + indent + 1, " ") : 0;
    const size_t more_spaces = gap > 1 ? gap - 1 : 0;
    return pool_printf(pool, "%*s- %*s", (int)indent, "", (int)more_spaces, "");
}

static void add_key(Editor *editor, const KeySite *site, const char *key, const YamlItem *item) {
    Pool *pool = editor->new.pool;
    if (site->is_flow_file) {
        copy_to(editor, site->file_start);
        buf_printf(&editor->new, "\"%s\": [%s], ", key, item->flow);
        return;
    }
    copy_line(editor, site->file_end);
    buf_printf(&editor->new, "%s%s%s: [%s]%s", editor->line_end,
               pool_printf(pool, "%*s", (int)site->indent, ""), key, item->flow, editor->line_end);
}

/* Puts a list of one item in the place of "[]", "null" or nothing. */
static void add_first(Editor *editor, const KeySite *site, const YamlItem *item) {
    size_t start = site->start;
    while (editor->old->data[start - 1] == ' ')
        start--;
    copy_to(editor, start);
    editor->copied = site->end;
    if (site->is_flow_file || item->lines.count == 0) {
        buf_printf(&editor->new, " [%s]", item->flow);
        return;
    }
    copy_line(editor, site->end);
    put_block_item(editor, pool_printf(editor->new.pool, "%*s  - ", (int)site->indent, ""), item);
}

static bool is_empty(const Buf *text, const KeySite *site) {
    SCOPED_POOL(local);
    const char *value = pool_copy(local, text->data + site->start, site->end - site->start);
    const bool is_null = same(value, "") || same(value, "~") || strcasecmp(value, "null") == 0;
    const bool follows_key =
        strcspn(text->data + site->key_end, "\r\n") >= site->end - site->key_end;
    return is_null || (follows_key && value[strspn(value, "[ ]")] == '\0');
}

static void add_to_value(Editor *editor, const KeySite *site, const YamlItem *item) {
    if (is_empty(editor->old, site)) {
        add_first(editor, site, item);
    } else if (site->kind == YAML_SCALAR_EVENT) {
        copy_to(editor, site->start);
        buf_puts(&editor->new, "[");
        copy_to(editor, site->end);
        buf_printf(&editor->new, ", %s]", item->flow);
    } else if (site->is_flow_list && site->last_end == 0) {
        copy_to(editor, site->end - 1);
        buf_puts(&editor->new, item->flow);
    } else if (site->is_flow_list) {
        copy_to(editor, site->last_end);
        buf_printf(&editor->new, ", %s", item->flow);
    } else {
        copy_line(editor, site->end);
        put_block_item(editor, dash_of(editor->new.pool, editor->old, site), item);
    }
}

bool yaml_append(Pool *pool, const char *file, const Buf *text, const char *key,
                 const YamlItem *item, Buf *edited, Error *error) {
    const char *line_end = strstr(text->data, "\r\n") ? "\r\n" : "\n";
    Editor editor = {.old = text, .new = buf_new(pool), .line_end = line_end};
    KeySite site;
    if (text_valid_length(text->data, text->size) != text->size)
        return FAIL(error, "%s: warrant can add to it only if it is saved as UTF-8", file);
    if (!find_site(text, key, &site))
        return FAIL(error, "%s: it holds no keys to add to", file);
    if (site.kind == YAML_ALIAS_EVENT || site.kind == YAML_MAPPING_START_EVENT)
        return FAIL(error, "%s: warrant can add to \"%s\" only if it is written as a list", file,
                    key);

    if (site.kind == YAML_NO_EVENT)
        add_key(&editor, &site, key, item);
    else
        add_to_value(&editor, &site, item);
    copy_to(&editor, text->size);
    *edited = editor.new;
    return true;
}

const char *yaml_spell(Pool *pool, const char *text) {
    const size_t length = strlen(text);
    bool is_plain = isalpha((unsigned char)text[0]) && text[length - 1] != ' ';
    for (const char *at = text; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr(" ._/-", *at);
    if (is_plain && strcasecmp(text, "null") != 0)
        return text;
    return json_canonical(pool, json_string(text)).data;
}

const char *yaml_spell_list(Pool *pool, const Strings *texts) {
    Strings spelt = {0};
    EACH (text, *texts)
        VEC_PUSH(pool, &spelt, yaml_spell(pool, *text));
    return pool_printf(pool, "[%s]", strings_join(pool, &spelt, ", "));
}

const char *yaml_spell_node(Pool *pool, const Node *node) {
    Strings parts = {0};
    if (node->kind == NODE_NULL)
        return "null";
    /* What was not quoted stays so where it can, so that a number or a flag remains one. */
    if (node->kind == NODE_TEXT && !node->is_quoted && !strpbrk(node->text, ",[]{}:?\n"))
        return node->text;
    if (node->kind == NODE_TEXT)
        return json_canonical(pool, json_string(node->text)).data;
    EACH (item, node->children) {
        const char *value = yaml_spell_node(pool, item->value);
        if (item->key)
            value = pool_printf(pool, "%s: %s", yaml_spell(pool, item->key->text), value);
        VEC_PUSH(pool, &parts, value);
    }
    const char *joined = strings_join(pool, &parts, ", ");
    if (node->kind == NODE_LIST)
        return pool_printf(pool, "[%s]", joined);
    return pool_printf(pool, "{%s}", joined);
}

const Node *yaml_overlay(Pool *pool, const Node *lower, const Node *upper) {
    Node *both = POOL_NEW(pool, Node);
    both->kind = NODE_MAP;
    EACH (item, lower->children)
        if (!yaml_member(upper, item->key->text))
            VEC_PUSH(pool, &both->children, *item);
    EACH (item, upper->children)
        VEC_PUSH(pool, &both->children, *item);
    return both;
}
