/* Reading the file, by one table of its keys. */
#include "extras/contracts/lib/format/contract.h"

#include "base/text.h"
#include "extras/contracts/lib/format/conditions.h"
#include "extras/contracts/lib/format/glob.h"
#include "extras/contracts/lib/format/json_schema.h"
#include "policy/url_patterns.h"

#include <string.h>

enum { NEWEST_MAJOR = 1, MOST_CONDITIONS = 200 };

#define AUTHORIZED "effects.authorized"
#define BUDGETS "resources.budgets"
#define PRECONDITION "inputs.preconditions[]"
#define POSTCONDITION "contract.postconditions[]"

typedef struct {
    Loader loader;
    Contract contract;
    Conditions conditions;
    Condition condition; /* the one being read */
} Load;

typedef struct Row Row;

/* A value of the file. Its `path` differs from its row's by naming the condition that it is in. */
typedef struct {
    const Row *row;
    const char *path;
    const Node *node;
} Setting;

typedef enum { KEY_INERT, KEY_RESTRICTS, KEY_REQUIRED } KeyRole;

struct Row {
    const char *section;
    const char *key;
    KeyRole role;
    bool (*read)(Load *load, const Setting *setting); /* NULL for what only describes */
    size_t offset;                                    /* in a Load */
};

static bool read_map(Load *load, const char *section, const char *path, const Node *map);

#define REFUSE_SETTING(load, setting, format, ...)                                                 \
    REFUSE(&(load)->loader.reader, (setting)->node, "%s " format, (setting)->path, __VA_ARGS__)

static void *slot_of(Load *load, const Setting *setting) {
    return (char *)load + setting->row->offset;
}

static bool read_unenforced(Load *load, const Setting *setting) {
    return key_note_unenforced(&load->loader, setting->path, setting->node);
}

static bool read_section(Load *load, const Setting *setting) {
    load->contract.limits_effects |= same(setting->path, AUTHORIZED);
    return read_map(load, setting->path, setting->path, setting->node);
}

static bool read_words(Load *load, const Setting *setting) {
    return read_text(&load->loader.reader, setting->path, setting->node, slot_of(load, setting));
}

/* Whether the text starts with three numbers that dots separate. */
static bool parse_version(const char *text, uint64_t *major) {
    const char *rest = NULL;
    if (!text_number(text, UINT64_MAX, major, &rest))
        return false;
    for (int part = 0; part < 2; part++) {
        uint64_t minor = 0;
        if (*rest != '.')
            return false;
        if (!text_number(rest + 1, UINT64_MAX, &minor, &rest))
            return false;
    }
    return true;
}

static bool check_version(const Reader *reader, const char *path, const Node *node,
                          uint64_t *major) {
    if (!node->text || !parse_version(node->text, major))
        return REFUSE(reader, node, "%s must be a version of three numbers, such as 1.0.0", path);
    return true;
}

static bool read_version(Load *load, const Setting *setting) {
    uint64_t major = 0;
    if (!check_version(&load->loader.reader, setting->path, setting->node, &major))
        return false;
    return read_words(load, setting);
}

static bool read_patterns(Load *load, const Setting *setting) {
    Strings *patterns = slot_of(load, setting);
    if (!read_texts(&load->loader.reader, setting->path, setting->node, patterns))
        return false;
    EACH (pattern, *patterns)
        if (strlen(*pattern) > GLOB_LONGEST)
            return REFUSE_SETTING(load, setting, "has a pattern past the limit of %d bytes",
                                  GLOB_LONGEST);
    return true;
}

static bool read_network(Load *load, const Setting *setting) {
    Error cause;
    if (!read_patterns(load, setting))
        return false;
    EACH (pattern, load->contract.network)
        if (!hosts_check_pattern(*pattern, &cause))
            return REFUSE_SETTING(load, setting, "has a fault: %s", cause.text);
    return true;
}

static bool read_state_writes(Load *load, const Setting *setting) {
    if (!read_patterns(load, setting))
        return false;
    return read_unenforced(load, setting);
}

static bool read_budget(Load *load, const Setting *setting) {
    const BudgetKind *kind = BUDGET_KINDS;
    while (!same(kind->key, setting->row->key))
        kind++;
    const json_t *value = json_own(load->loader.reader.pool, value_from_yaml(setting->node));
    const double amount = json_number_value(value) * (double)kind->scale;
    const bool is_in_range = amount > 0 && amount <= (double)JSON_MAX_INTEGER;
    const bool must_be_whole = kind->scale == 1;
    if (!is_in_range || (must_be_whole && amount != (double)(uint64_t)amount))
        return REFUSE_SETTING(load, setting,
                              "must be a %snumber above 0 and at most %s, with no quotes or unit",
                              must_be_whole ? "whole " : "",
                              budget_spell(load->loader.reader.pool, kind, JSON_MAX_INTEGER));

    /* It is rounded to the nearest unit, but never to zero, which would be no limit. */
    const uint64_t whole = amount < 1 ? 1 : (uint64_t)amount;
    budget_set(&load->contract.budgets, kind, whole + (amount - (double)whole > 0.5));
    return true;
}

static bool read_schema(Load *load, const Setting *setting) {
    return json_schema_read(&load->loader, setting->path, setting->node, slot_of(load, setting));
}

static bool check_choice(Load *load, const Setting *setting, const char *first, const char *second,
                         const char *third) {
    const char *text = setting->node->text;
    if (text && (same(text, first) || same(text, second) || same(text, third)))
        return true;
    return REFUSE_SETTING(load, setting, "must be %s, %s or %s", first, second, third);
}

static bool read_enforcement(Load *load, const Setting *setting) {
    if (!check_choice(load, setting, "sync_block", "sync_warn", "async_monitor"))
        return false;
    load->condition.is_blocking = same(setting->node->text, "sync_block");
    return true;
}

static bool read_severity(Load *load, const Setting *setting) {
    if (!check_choice(load, setting, "critical", "major", "minor"))
        return false;
    return read_unenforced(load, setting);
}

static bool read_check(Load *load, const Setting *setting) {
    const Reader *reader = &load->loader.reader;
    const bool is_before_run = same(setting->row->section, PRECONDITION);
    Condition *condition = &load->condition;
    if (!read_text(reader, setting->path, setting->node, &condition->text))
        return false;
    if (!is_before_run && starts_with(condition->text + strspn(condition->text, " \t\n"), "eval:"))
        return read_unenforced(load, setting);
    if (!expression_parse(reader->pool, condition->text, is_before_run, &condition->expression,
                          reader->error))
        return FAIL_WITHIN(reader->error, "%s:%zu: %s", reader->file, setting->node->line,
                           setting->path);
    EACH (id, condition->expression.checks)
        if (!strings_has(&load->contract.checks, *id))
            VEC_PUSH(reader->pool, &load->contract.checks, *id);
    return true;
}

static bool read_conditions(Load *load, const Setting *setting) {
    Pool *pool = load->loader.reader.pool;
    Side *side = slot_of(load, setting);
    const bool is_before_run = side == &load->conditions.before;
    const size_t count = schema_item_count(setting->node);
    if (count > MOST_CONDITIONS || (count == 0 && !is_before_run))
        return REFUSE_SETTING(load, setting, "must list from 1 to %d conditions", MOST_CONDITIONS);
    for (size_t i = 0; i < count; i++) {
        const Node *item = schema_item(setting->node, i);
        const Node *name = yaml_member(item, "name");
        const char *label =
            name && name->kind == NODE_TEXT ? name->text : pool_printf(pool, "%zu", i);
        load->condition = (Condition){.is_blocking = is_before_run};
        if (!read_map(load, is_before_run ? PRECONDITION : POSTCONDITION,
                      key_path(&load->loader, setting->path, label), item))
            return false;
        VEC_PUSH(pool, &side->conditions, load->condition);
    }
    return true;
}

#define AT(member) offsetof(Load, member)

static const Row ROWS[] = {
    {"", "agent_contract", KEY_REQUIRED, NULL, 0},
    {"", "identity", KEY_REQUIRED, read_section, 0},
    {"", "contract", KEY_REQUIRED, read_section, 0},
    {"", "inputs", KEY_RESTRICTS, read_section, 0},
    {"", "outputs", KEY_RESTRICTS, read_section, 0},
    {"", "effects", KEY_RESTRICTS, read_section, 0},
    {"", "resources", KEY_RESTRICTS, read_section, 0},
    {"", "failure_model", KEY_INERT, read_unenforced, 0},
    {"", "delegation", KEY_INERT, read_unenforced, 0},
    {"", "observability", KEY_INERT, read_unenforced, 0},
    {"", "versioning", KEY_INERT, read_unenforced, 0},
    {"", "slo", KEY_INERT, read_unenforced, 0},
    {"identity", "name", KEY_REQUIRED, read_words, AT(contract.name)},
    {"identity", "version", KEY_REQUIRED, read_version, AT(contract.version)},
    {"identity", "description", KEY_INERT, NULL, 0},
    {"identity", "authors", KEY_INERT, NULL, 0},
    {"contract", "postconditions", KEY_REQUIRED, read_conditions, AT(conditions.after)},
    {POSTCONDITION, "name", KEY_REQUIRED, read_words, AT(condition.name)},
    {POSTCONDITION, "check", KEY_REQUIRED, read_check, 0},
    {POSTCONDITION, "enforcement", KEY_RESTRICTS, read_enforcement, 0},
    {POSTCONDITION, "severity", KEY_INERT, read_severity, 0},
    {POSTCONDITION, "description", KEY_INERT, NULL, 0},
    {POSTCONDITION, "slo", KEY_INERT, read_unenforced, 0},
    {"inputs", "schema", KEY_RESTRICTS, read_schema, AT(conditions.before.schema)},
    {"inputs", "preconditions", KEY_RESTRICTS, read_conditions, AT(conditions.before)},
    {PRECONDITION, "name", KEY_REQUIRED, read_words, AT(condition.name)},
    {PRECONDITION, "check", KEY_REQUIRED, read_check, 0},
    {PRECONDITION, "description", KEY_INERT, NULL, 0},
    {"outputs", "schema", KEY_RESTRICTS, read_schema, AT(conditions.after.schema)},
    {"effects", "authorized", KEY_RESTRICTS, read_section, 0},
    {"effects", "declared", KEY_INERT, read_unenforced, 0},
    {AUTHORIZED, "tools", KEY_RESTRICTS, read_patterns, AT(contract.tools)},
    {AUTHORIZED, "network", KEY_RESTRICTS, read_network, AT(contract.network)},
    {AUTHORIZED, "state_writes", KEY_INERT, read_state_writes, AT(contract.state_writes)},
    {AUTHORIZED, "filesystem", KEY_RESTRICTS, read_section, 0},
    {AUTHORIZED, "shell", KEY_RESTRICTS, read_section, 0},
    {AUTHORIZED ".filesystem", "read", KEY_RESTRICTS, read_patterns, AT(contract.read)},
    {AUTHORIZED ".filesystem", "write", KEY_RESTRICTS, read_patterns, AT(contract.write)},
    {AUTHORIZED ".shell", "commands", KEY_RESTRICTS, read_patterns, AT(contract.commands)},
    {"resources", "budgets", KEY_RESTRICTS, read_section, 0},
    {BUDGETS, "max_cost_usd", KEY_RESTRICTS, read_budget, 0},
    {BUDGETS, "max_tokens", KEY_RESTRICTS, read_budget, 0},
    {BUDGETS, "max_tool_calls", KEY_RESTRICTS, read_budget, 0},
    {BUDGETS, "max_shell_commands", KEY_RESTRICTS, read_budget, 0},
    {BUDGETS, "max_duration_seconds", KEY_RESTRICTS, read_budget, 0},
    {0},
};

static const Row *find_row(const char *section, const char *key) {
    for (const Row *row = ROWS; row->key; row++)
        if (same(row->section, section) && same(row->key, key))
            return row;
    return NULL;
}

/* A key that restricts is refused in the wrong section too: a slip in the indentation would lift a
 * limit as surely as one in the spelling. */
static bool read_unknown(Load *load, const char *section, const char *path, const Node *map,
                         const Node *key) {
    SCOPED_POOL(local);
    Strings restricting = {0};
    for (const Row *row = ROWS; row->key; row++) {
        const bool is_harmless = same(section, PRECONDITION) && same(row->section, POSTCONDITION);
        if (row->role == KEY_RESTRICTS && same(row->key, key->text) && !is_harmless)
            return REFUSE(&load->loader.reader, key, "%s does nothing there; it belongs %s%s",
                          key_path(&load->loader, path, key->text),
                          *row->section ? "under " : "at the top", row->section);
        if (row->role != KEY_INERT && same(row->section, section))
            VEC_PUSH(local, &restricting, row->key);
    }
    if (same(key->text, "postconditions"))
        return REFUSE(&load->loader.reader, key, "postconditions belong under contract");
    return key_note_unknown(&load->loader, path, map, key, &restricting);
}

static bool read_member(Load *load, const char *section, const char *path, const Node *map,
                        const NodeItem *item) {
    const Row *row = find_row(section, item->key->text);
    if (!row)
        return read_unknown(load, section, path, map, item->key);
    if (!row->read)
        return true;
    const Setting setting = {
        .row = row, .path = key_path(&load->loader, path, row->key), .node = item->value};
    return row->read(load, &setting);
}

static bool read_map(Load *load, const char *section, const char *path, const Node *map) {
    const Reader *reader = &load->loader.reader;
    const char *name = *path ? path : "a contract";
    if (map->kind != NODE_MAP && map->kind != NODE_NULL)
        return REFUSE(reader, map, "%s must be a mapping", name);
    EACH (item, map->children)
        if (!read_member(load, section, path, map, item))
            return false;
    for (const Row *row = ROWS; row->key; row++)
        if (row->role == KEY_REQUIRED && same(row->section, section) && !yaml_member(map, row->key))
            return REFUSE(reader, map, "%s lacks the key \"%s\"", name, row->key);
    return true;
}

/* The version is checked before all else, since the rest of a newer file may mean something else.
 */
static bool check_format(const Reader *reader, const Node *root) {
    const Node *version = yaml_member(root, "agent_contract");
    uint64_t major = 0;
    if (version && !check_version(reader, "agent_contract", version, &major))
        return false;
    if (major <= NEWEST_MAJOR)
        return true;
    return REFUSE(reader, version, "agent_contract %s is newer than this program, which reads %d.x",
                  value_clip(reader->pool, version->text), NEWEST_MAJOR);
}

/* Drops byte-order marks and makes every line end LF, so that the digest is the same whichever
 * editor has saved the file. */
static bool normalize(const Reader *reader, const Buf *bytes, Buf *text) {
    static const char MARK[] = "\xef\xbb\xbf";
    const size_t valid = text_valid_length(bytes->data, bytes->size);
    Node place = {.line = 1};
    *text = buf_new(reader->pool);
    for (const char *at = bytes->data; at < bytes->data + valid; at++) {
        while (text->size == 0 && starts_with(at, MARK))
            at += strlen(MARK);
        if (at == bytes->data + valid || starts_with(at, "\r\n"))
            continue;
        buf_add(text, *at == '\r' ? "\n" : at, 1);
        place.line += *at == '\r' || *at == '\n';
    }
    if (valid != bytes->size)
        return REFUSE(reader, &place, "this is not UTF-8; save the file as UTF-8");
    return true;
}

bool contract_parse(Pool *pool, const char *file, const Buf *bytes, Contract *contract,
                    Error *error) {
    Load *load = POOL_NEW(pool, Load);
    load->loader = (Loader){{pool, file, error}, &load->contract.unenforced};
    const Reader *reader = &load->loader.reader;
    Buf *text = &load->contract.text;
    const Node *root = NULL;
    if (bytes->size > YAML_LARGEST_FILE)
        return FAIL(error, "%s:1: past the limit of 4 MiB", file);
    if (!normalize(reader, bytes, text))
        return false;
    if (!yaml_parse(pool, file, text, &root, error))
        return false;
    if (!check_format(reader, root))
        return false;
    if (!read_map(load, "", "", root))
        return false;

    load->contract.digest = digest_of(text->data, text->size);
    load->contract.conditions = &load->conditions;
    *contract = load->contract;
    return true;
}

bool contract_load(Pool *pool, const char *path, Contract *contract, Error *error) {
    Buf bytes;
    if (!file_read(pool, path, YAML_LARGEST_FILE, &bytes, error))
        return false;
    return contract_parse(pool, path, &bytes, contract, error);
}
