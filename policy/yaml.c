#include "policy/yaml.h"

#include "base/file.h"
#include "base/map.h"
#include "policy/unicode_spaces.h"
#include "policy/yaml_source.h"

#include <string.h>
#include <yaml.h>

/* The size of a node with every alias written out. It is limited, since a few nested aliases in a
 * small file can stand for billions of values. */
typedef struct {
    size_t values;
    uint64_t bytes;
} Extent;

typedef struct {
    const Node *node;
    Extent extent;
} Anchor;

typedef struct {
    Pool *pool;
    const char *file;
    const Buf *text;
    Error *error;
    bool checks_spaces;
    yaml_parser_t parser;
    yaml_event_t event;
    YamlSource source;
    Map anchors;
    Extent extent;
} Parse;

static bool parse_node(Parse *parse, size_t depth, const Node **result);

static size_t line_of(const Parse *parse) {
    return parse->event.start_mark.line + 1;
}

static bool refuse(const Parse *parse, size_t line, const char *why) {
    return FAIL(parse->error, "%s:%zu: %s", parse->file, line, why);
}

static bool refuse_space(const Parse *parse, size_t line, uint32_t space) {
    return FAIL(parse->error,
                "%s:%zu: this line holds %s, which YAML takes for a letter; type a "
                "plain space, or put quotes around a value that needs it",
                parse->file, line, space_name(parse->pool, space));
}

/* After a syntax error, looks for an unusual space that may have caused it, and fails with that as
 * the reason. libyaml reports such an error only at a later line, so earlier lines are searched
 * too. */
static bool check_spaces_near_problem(const Parse *parse, bool *has_tab) {
    const size_t problem = parse->parser.problem_mark.line;
    YamlSource source = yaml_source_open(parse->text, parse->parser.encoding);
    uint32_t previous = '\n';
    size_t first = problem > 0 ? problem - 1 : 0;
    const bool has_token = parse->parser.error == YAML_SCANNER_ERROR && parse->parser.context;
    if (has_token && parse->parser.context_mark.line < first)
        first = parse->parser.context_mark.line;

    while (source.line <= problem) {
        const uint32_t next = yaml_source_next(&source);
        if (next == 0)
            break;
        const bool is_layout = previous < 0x80 && strchr("\n\t :-", (int)previous);
        if (source.line >= first && is_layout && space_is_unusual(next))
            return refuse_space(parse, source.line + 1, next);
        *has_tab |= source.line == problem && is_layout && next == '\t';
        previous = next;
    }
    return true;
}

static bool refuse_syntax(const Parse *parse) {
    const yaml_parser_t *parser = &parse->parser;
    const char *problem = parser->problem ? parser->problem : "cannot be read";
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t at = 0; at < parser->problem_offset && at < parse->text->size; at++)
            line += parse->text->data[at] == '\n';
        return refuse(parse, line, pool_printf(parse->pool, "not UTF-8 text: %s", problem));
    }
    bool has_tab = false;
    if (!check_spaces_near_problem(parse, &has_tab))
        return false;

    Buf why = buf_new(parse->pool);
    buf_printf(&why, "invalid YAML: %s", problem);
    if (parser->context)
        buf_printf(&why, " %s that starts on line %zu", parser->context,
                   parser->context_mark.line + 1);
    if (parser->context && (strstr(parser->context, "alias") || strstr(parser->context, "tag")))
        buf_puts(&why, "; put quotes around a value that starts with * or !");
    else if (has_tab)
        buf_puts(&why, "; this line holds a tab: use spaces, not tabs");
    else if (strstr(problem, "cannot start any token"))
        buf_puts(&why, "; put quotes around a value that starts with @, % or `");
    else if (strstr(problem, "mapping values are not allowed"))
        buf_puts(&why, "; check the indentation, and quote a value that holds \": \"");
    return refuse(parse, parser->problem_mark.line + 1, why.data);
}

static bool advance(Parse *parse) {
    yaml_event_delete(&parse->event);
    if (!yaml_parser_parse(&parse->parser, &parse->event))
        return refuse_syntax(parse);
    return true;
}

static bool count_extent(Parse *parse, Extent more) {
    parse->extent.values += more.values;
    parse->extent.bytes += more.bytes;
    if (parse->extent.values <= YAML_MOST_VALUES && parse->extent.bytes <= YAML_MOST_EXPANDED)
        return true;
    return refuse(parse, line_of(parse),
                  "past the limit of 1,000,000 values or 64 MiB, with aliases expanded");
}

/* Refuses an unusual space in an unquoted value where a plain one was surely meant: at either end,
 * or beside one of YAML's own signs. Between two words, as in "5 kg", it is allowed. */
static bool check_spaces(const Parse *parse, const Node *node) {
    const size_t first_word = strcspn(node->text, " ");
    size_t lines_begun = 0;
    size_t line = node->line;
    for (size_t at = 0; node->text[at] != '\0'; at++) {
        const bool starts_line =
            lines_begun < node->lines.count && node->lines.items[lines_begun].offset == at;
        if (starts_line) {
            line = node->lines.items[lines_begun].line;
            lines_begun++;
        }
        const char *text = node->text + at;
        const size_t length = space_unusual_length(text);
        if (length == 0)
            continue;
        const bool is_first = at == 0 || starts_line;
        const bool follows_mark = at == 1 && text[-1] == '-';
        const bool follows_key = at > 0 && text[-1] == ':' && at < first_word;
        const bool is_last = strchr("#", text[length]) != NULL;
        if (is_first || follows_mark || follows_key || is_last)
            return refuse_space(parse, line, space_find_unusual(text));
    }
    return true;
}

static bool parse_scalar(Parse *parse, Node *node) {
    const size_t length = parse->event.data.scalar.length;
    node->text = pool_copy(parse->pool, parse->event.data.scalar.value, length);
    if (strlen(node->text) != length)
        return refuse(parse, node->line, "a value holds a NUL character");

    const bool is_plain = parse->event.data.scalar.plain_implicit;
    const bool spells_null =
        length == 0 || same(node->text, "~") || strcasecmp(node->text, "null") == 0;
    node->kind = is_plain && spells_null ? NODE_NULL : NODE_TEXT;
    const char *tag = (const char *)parse->event.data.scalar.tag;
    node->is_quoted = tag ? same(tag, YAML_STR_TAG) : !is_plain;
    node->lines = yaml_source_lines(parse->pool, &parse->source, &parse->event);
    if (parse->checks_spaces && !node->is_quoted && !check_spaces(parse, node))
        return false;
    return count_extent(parse, (Extent){.bytes = length});
}

static bool parse_list(Parse *parse, size_t depth, Node *list) {
    list->kind = NODE_LIST;
    while (advance(parse)) {
        if (parse->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        NodeItem item = {0};
        if (!parse_node(parse, depth + 1, &item.value))
            return false;
        VEC_PUSH(parse->pool, &list->children, item);
    }
    return false;
}

/* Adds the keys of `other` that `map` does not have yet. So a map's own keys win over merged ones,
 * and an earlier merge wins over a later one. */
static bool merge_map(Parse *parse, const Node *other, Pool *local, Map *seen, Node *map) {
    if (other->kind != NODE_MAP)
        return refuse(parse, map->line, "\"<<\" must be followed by a mapping or its alias");
    EACH (item, other->children)
        if (map_add(local, seen, item->key->text))
            VEC_PUSH(parse->pool, &map->children, *item);
    return true;
}

/* `source` is the value of the key "<<": a mapping, a list of them, or NULL if there is none. */
static bool merge_maps(Parse *parse, const Node *source, Pool *local, Map *seen, Node *map) {
    if (!source)
        return true;
    if (source->kind != NODE_LIST)
        return merge_map(parse, source, local, seen, map);
    EACH (item, source->children)
        if (!merge_map(parse, item->value, local, seen, map))
            return false;
    return true;
}

static bool parse_map(Parse *parse, size_t depth, Node *map) {
    SCOPED_POOL(local);
    Map seen = {0};
    const Node *merged = NULL;
    map->kind = NODE_MAP;
    while (advance(parse)) {
        if (parse->event.type == YAML_MAPPING_END_EVENT)
            return merge_maps(parse, merged, local, &seen, map);
        NodeItem item = {0};
        if (!parse_node(parse, depth + 1, &item.key))
            return false;
        if (!item.key->text)
            return refuse(parse, item.key->line, "a key must be a plain word");
        if (!map_add(local, &seen, item.key->text))
            return refuse(parse, item.key->line,
                          pool_printf(local, "the key \"%s\" is repeated", item.key->text));
        if (!advance(parse))
            return false;
        if (!parse_node(parse, depth + 1, &item.value))
            return false;
        if (same(item.key->text, "<<"))
            merged = item.value;
        else
            VEC_PUSH(parse->pool, &map->children, item);
    }
    return false;
}

static bool follow_alias(Parse *parse, const Node **result) {
    const char *name = (const char *)parse->event.data.alias.anchor;
    const Anchor *anchor = map_get(&parse->anchors, name);
    if (!anchor)
        return refuse(parse, line_of(parse),
                      pool_printf(parse->pool,
                                  "no anchor is named \"%s\"; put quotes around a value that "
                                  "starts with *",
                                  name));
    *result = anchor->node;
    return count_extent(parse, anchor->extent);
}

/* An unquoted "!name" is a tag on an empty value. Ignoring tags would drop it in silence. */
static bool check_tag(const Parse *parse, const yaml_char_t *tag) {
    if (!tag || starts_with((const char *)tag, "tag:yaml.org,2002:"))
        return true;
    return refuse(parse, line_of(parse), "put quotes around a value that starts with !");
}

static bool parse_content(Parse *parse, size_t depth, Node *node) {
    if (parse->event.type == YAML_SCALAR_EVENT)
        return parse_scalar(parse, node);
    if (parse->event.type == YAML_SEQUENCE_START_EVENT)
        return parse_list(parse, depth, node);
    return parse_map(parse, depth, node);
}

static bool parse_node(Parse *parse, size_t depth, const Node **result) {
    const yaml_event_t *event = &parse->event;
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(parse, result);
    if (event->type != YAML_SCALAR_EVENT && depth > YAML_DEEPEST)
        return refuse(parse, line_of(parse), "nested past the limit of 64 levels");

    /* Scalar, sequence and mapping events all begin with an anchor and a tag. */
    const char *name = (const char *)event->data.scalar.anchor;
    /* Copy the name, since reading the node's children frees this event. */
    if (name)
        name = pool_printf(parse->pool, "%s", name);

    const Extent before = parse->extent;
    Node *node = POOL_NEW(parse->pool, Node);
    node->line = line_of(parse);
    if (!check_tag(parse, event->data.scalar.tag))
        return false;
    if (!count_extent(parse, (Extent){.values = 1}))
        return false;
    if (!parse_content(parse, depth, node))
        return false;

    if (name) {
        Anchor *anchor = POOL_NEW(parse->pool, Anchor);
        anchor->node = node;
        anchor->extent.values = parse->extent.values - before.values;
        anchor->extent.bytes = parse->extent.bytes - before.bytes;
        map_put(parse->pool, &parse->anchors, name, anchor);
    }
    *result = node;
    return true;
}

static bool is_structure(yaml_event_type_t type) {
    return type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
           type == YAML_DOCUMENT_END_EVENT;
}

static bool parse_stream(Parse *parse, const Node **root) {
    static const Node empty = {.kind = NODE_NULL, .line = 1, .text = ""};
    const Node *first = &empty;
    while (advance(parse)) {
        if (parse->event.type == YAML_STREAM_END_EVENT) {
            *root = first;
            return true;
        }
        if (parse->event.type == YAML_STREAM_START_EVENT)
            parse->source = yaml_source_open(parse->text, parse->event.data.stream_start.encoding);
        const Node *node = &empty;
        if (!is_structure(parse->event.type) && !parse_node(parse, 1, &node))
            return false;
        if (node->kind != NODE_NULL && first != &empty)
            return refuse(parse, node->line, "a second YAML document starts here; use only one");
        if (node->kind != NODE_NULL)
            first = node;
    }
    return false;
}

static bool parse_text(Parse *parse, const Node **root) {
    if (!yaml_parser_initialize(&parse->parser))
        die("out of memory");
    yaml_parser_set_input_string(&parse->parser, (const unsigned char *)parse->text->data,
                                 parse->text->size);
    const bool parsed = parse_stream(parse, root);
    yaml_event_delete(&parse->event);
    yaml_parser_delete(&parse->parser);
    return parsed;
}

bool yaml_parse(Pool *pool, const char *file, const Buf *text, const Node **root, Error *error) {
    Parse parse = {.pool = pool, .file = file, .text = text, .error = error};
    return parse_text(&parse, root);
}

bool yaml_load(Pool *pool, const char *path, const Node **root, Error *error) {
    Buf text;
    Parse parse = {
        .pool = pool, .file = path, .text = &text, .error = error, .checks_spaces = true};
    if (!file_read(pool, path, YAML_LARGEST_FILE, &text, error))
        return false;
    return parse_text(&parse, root);
}

const Node *yaml_member(const Node *map, const char *key) {
    if (!map || map->kind != NODE_MAP)
        return NULL;
    EACH (item, map->children)
        if (same(item->key->text, key))
            return item->value;
    return NULL;
}
