/* Reading a JSONL trace. Each line is one run, which may list its steps under "events". */
#include "extras/contracts/program/infer.h"

#include <string.h>

#define LARGEST_TRACE (64 * MIB)

typedef enum { SEEN_TOOL, SEEN_URL, SEEN_READ, SEEN_WRITE, SEEN_COMMAND } Seen;

/* A member that lists things seen: each is text, or an object with one of the `names`. */
static const struct {
    const char *parent; /* or NULL */
    const char *key;
    Seen seen;
    const char *names[2];
} LISTS[] = {
    {NULL, "tool_calls", SEEN_TOOL, {"name", "tool"}},
    {NULL, "network_requests", SEEN_URL, {"url"}},
    {NULL, "shell_commands", SEEN_COMMAND, {"command"}},
    {"filesystem", "read", SEEN_READ, {"path"}},
    {NULL, "file_reads", SEEN_READ, {"path"}},
    {NULL, "files_read", SEEN_READ, {"path"}},
    {NULL, "read_paths", SEEN_READ, {"path"}},
    {"filesystem", "write", SEEN_WRITE, {"path"}},
    {NULL, "file_writes", SEEN_WRITE, {"path"}},
    {NULL, "files_written", SEEN_WRITE, {"path"}},
    {NULL, "write_paths", SEEN_WRITE, {"path"}},
};

/* An event that is itself one thing seen. */
static const struct {
    const char *type;
    Seen seen;
    const char *names[2];
} TYPES[] = {
    {"tool_call", SEEN_TOOL, {"name", "tool_name"}}, {"file_read", SEEN_READ, {"path"}},
    {"filesystem.read", SEEN_READ, {"path"}},        {"file_write", SEEN_WRITE, {"path"}},
    {"filesystem.write", SEEN_WRITE, {"path"}},      {"shell", SEEN_COMMAND, {"command"}},
    {"shell_command", SEEN_COMMAND, {"command"}},    {"command", SEEN_COMMAND, {"command"}},
};

/* The value if it is text, or else its first member of those `names` that is. Never empty. */
static const char *text_of(const json_t *value, const char *const names[2]) {
    if (json_string_length(value) > 0)
        return json_string_value(value);
    for (size_t i = 0; i < 2 && names[i]; i++) {
        const json_t *member = json_object_get(value, names[i]);
        if (json_string_length(member) > 0)
            return json_string_value(member);
    }
    return NULL;
}

static void add(Pool *pool, Observation *all, Seen seen, const char *text) {
    Strings *const lists[] = {&all->tools, &all->network, &all->read, &all->write, &all->commands};
    if (text)
        VEC_PUSH(pool, lists[seen], pool_printf(pool, "%s", text));
}

static void read_event(Pool *pool, const json_t *event, Observation *all) {
    static const char *const ADDRESSES[] = {"url", "endpoint"};
    const char *type = json_string_value(json_object_get(event, "type"));
    for (size_t i = 0; i < LENGTH(LISTS); i++) {
        const json_t *parent = LISTS[i].parent ? json_object_get(event, LISTS[i].parent) : event;
        const json_t *list = json_object_get(parent, LISTS[i].key);
        for (size_t j = 0; j < json_array_size(list); j++)
            add(pool, all, LISTS[i].seen, text_of(json_array_get(list, j), LISTS[i].names));
    }
    for (size_t i = 0; type && i < LENGTH(TYPES); i++)
        if (same(type, TYPES[i].type))
            add(pool, all, TYPES[i].seen, text_of(event, TYPES[i].names));
    for (size_t i = 0; i < LENGTH(ADDRESSES); i++) {
        const char *url = json_string_value(json_object_get(event, ADDRESSES[i]));
        if (url && (starts_with(url, "http://") || starts_with(url, "https://")))
            add(pool, all, SEEN_URL, url);
    }
}

/* Raises `most` to the amount, rounded up, but not past what JSON can hold. */
static void raise_to(uint64_t *most, double amount) {
    if (amount <= (double)*most)
        return;
    if (amount >= (double)JSON_MAX_INTEGER) {
        *most = JSON_MAX_INTEGER;
        return;
    }
    *most = (uint64_t)amount;
    if (amount > (double)*most)
        *most += 1;
}

static void read_usage(const json_t *usage, Budgets *used) {
    raise_to(&used->cost, json_number_value(json_object_get(usage, "cost_usd")) * 1e6);
    raise_to(&used->tokens, json_number_value(json_object_get(usage, "total_tokens")));
    raise_to(&used->milliseconds,
             json_number_value(json_object_get(usage, "duration_seconds")) * 1e3);
    raise_to(&used->milliseconds, json_number_value(json_object_get(usage, "latency_ms")));
}

static void read_run(Pool *pool, const json_t *run, Observation *all) {
    const Observation before = *all;
    const json_t *events = json_object_get(run, "events");
    const char *name = text_of(json_object_get(run, "agent"), (const char *[]){"name", NULL});
    if (!name)
        name = text_of(run, (const char *[]){"agent_name", "agent_id"});
    if (name && !all->name)
        all->name = pool_printf(pool, "%s", name);
    read_event(pool, run, all);
    for (size_t i = 0; i < json_array_size(events); i++)
        read_event(pool, json_array_get(events, i), all);
    read_usage(run, &all->used);
    read_usage(json_object_get(run, "usage"), &all->used);
    raise_to(&all->used.tool_calls, (double)(all->tools.count - before.tools.count));
    raise_to(&all->used.shell_commands, (double)(all->commands.count - before.commands.count));
}

static bool read_line(Pool *pool, const char *line, size_t size, Observation *all, Error *error) {
    SCOPED_POOL(local);
    json_error_t problem;
    json_t *run = json_loadb(line, size, JSON_DECODE_INT_AS_REAL, &problem);
    if (!run)
        return FAIL(error, "not a JSON object on one line: %s", problem.text);
    json_own(local, run);
    if (!json_is_object(run))
        return FAIL(error, "not a JSON object");
    read_run(pool, run, all);
    return true;
}

bool infer_read_trace(Pool *pool, const char *path, Observation *observation, Error *error) {
    SCOPED_POOL(local);
    Observation all = {0};
    size_t runs = 0;
    Buf text;
    if (!file_read(local, path, LARGEST_TRACE, &text, error))
        return false;
    const char *end = text.data + text.size;
    const char *line = text.data + (starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0);
    for (size_t number = 1; line < end; number++) {
        const char *next = memchr(line, '\n', (size_t)(end - line));
        const size_t size = (size_t)((next ? next : end) - line);
        const bool is_blank = strspn(line, " \t\r") >= size;
        if (!is_blank && !read_line(pool, line, size, &all, error))
            return FAIL_WITHIN(error, "%s:%zu", path, number);
        runs += !is_blank;
        line += size + 1;
    }
    if (runs == 0)
        return FAIL(error, "%s: the trace is empty", path);
    *observation = all;
    return true;
}
