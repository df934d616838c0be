/* Writing the draft. All that was observed is an agent's text, so it is escaped twice: as a glob,
 * and then as YAML. */
#include "policy/contract/infer.h"

#include "base/index.h"
#include "base/text.h"
#include "policy/contract/command.h"
#include "policy/contract/glob.h"
#include "policy/contract/value.h"

#include <ctype.h>
#include <string.h>

/* The pattern that allows something seen, or NULL if none can. */
typedef const char *Generalize(Pool *pool, const char *seen);

static bool is_text(const char *bytes) {
    return *bytes && text_valid_length(bytes, strlen(bytes)) == strlen(bytes);
}

/* As printable ASCII, since YAML takes some other characters for line ends. */
static const char *quoted(Pool *pool, const char *text) {
    Buf yaml = buf_new(pool);
    buf_puts(&yaml, "\"");
    for (size_t length = 0; *text; text += length ? length : 1) {
        uint32_t character = '?';
        length = text_decode(text, strnlen(text, 4), &character);
        if (character >= ' ' && character <= '~')
            buf_printf(&yaml, "%s%c", strchr("\"\\", (int)character) ? "\\" : "", (int)character);
        else
            buf_printf(&yaml, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
    }
    buf_puts(&yaml, "\"");
    return yaml.data;
}

static const char *command_pattern(Pool *pool, const char *command) {
    return glob_escape(pool, command_normalize(pool, command));
}

/* The top folder, since the next run will touch other files there. */
static const char *path_pattern(Pool *pool, const char *path) {
    const Strings names = strings_split(pool, path, '/');
    const char *top = NULL;
    size_t depth = 0;
    EACH (name, names) {
        if (same(*name, "..") && depth == 0)
            return NULL;
        if (same(*name, ".."))
            depth--;
        else if (!same(*name, ".") && depth++ == 0)
            top = *name;
    }
    if (*path == '/' || depth == 0)
        return NULL;
    return pool_printf(pool, "%s%s", glob_escape(pool, top), depth > 1 ? "/**" : "");
}

/* The whole host, which also keeps a token in the URL out of the draft. */
static const char *url_pattern(Pool *pool, const char *url) {
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0)
        return NULL;
    const size_t scheme = strcspn(url, "/") + 2;
    const char *authority = pool_copy(pool, url + scheme, strcspn(url + scheme, "/?#"));
    const char *user_end = strrchr(authority, '@');
    const char *host = user_end ? user_end + 1 : authority;
    const char *bracket =
        *host == '[' ? host + 1 + strspn(host + 1, "0123456789abcdefABCDEF:.") : NULL;
    if (!*host || (bracket && *bracket != ']'))
        return NULL;
    for (const char *at = bracket ? bracket + 1 : host; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-._:", *at))
            return NULL;
    return pool_printf(pool, "%.*s%s/*", (int)scheme, url, host);
}

static void add_list(Buf *draft, int indent, const char *key, const Strings *observed,
                     Generalize *generalize) {
    SCOPED_POOL(local);
    Index seen = {0};
    Index written = {0};
    Strings patterns = {0};
    EACH (text, *observed) {
        if (!index_add(local, &seen, *text))
            continue;
        const char *pattern = generalize(local, *text);
        if (!pattern || !is_text(pattern) || strlen(pattern) > GLOB_LONGEST)
            buf_printf(draft, "%*s# Seen, but no pattern can allow it: %s\n", indent, "",
                       quoted(local, value_clip(local, *text)));
        else if (index_add(local, &written, pattern))
            VEC_PUSH(local, &patterns, pattern);
    }
    strings_sort(&patterns);
    buf_printf(draft, "%*s%s:%s\n", indent, "", key, patterns.count ? "" : " []");
    EACH (pattern, patterns)
        buf_printf(draft, "%*s  - %s\n", indent, "", quoted(local, *pattern));
}

/* A fifth more than was used, rounded up. */
static void add_budgets(Buf *draft, const Budgets *used) {
    const uint64_t most = JSON_MAX_INTEGER / 2;
    const char *heading = "\nresources:\n  budgets:\n";
    for (const BudgetKind *kind = BUDGET_KINDS; kind < BUDGET_KINDS + BUDGET_KIND_COUNT; kind++) {
        const uint64_t amount = budget_amount(used, kind);
        if (amount == 0)
            continue;
        buf_printf(
            draft, "%s    %s: %s\n", heading, kind->key,
            budget_spell(draft->pool, kind, amount < most ? amount + (amount + 4) / 5 : most));
        heading = "";
    }
}

const char *infer_draft(Pool *pool, const Observation *observation) {
    const char *name = observation->name && *observation->name ? observation->name : "agent";
    Buf draft = buf_new(pool);
    buf_printf(
        &draft,
        "# Drafted from what an agent did, which may be more than it should. Read it first.\n"
        "agent_contract: \"1.0.0\"\n\n"
        "identity:\n  name: %s\n  version: \"0.1.0\"\n\n"
        "contract:\n  postconditions:\n"
        "    - name: has_output\n      check: output is not None\n"
        "      enforcement: sync_block\n\n"
        "effects:\n  authorized:\n",
        quoted(pool, name));
    add_list(&draft, 4, "tools", &observation->tools, glob_escape);
    add_list(&draft, 4, "network", &observation->network, url_pattern);
    buf_puts(&draft, "    filesystem:\n");
    add_list(&draft, 6, "read", &observation->read, path_pattern);
    add_list(&draft, 6, "write", &observation->write, path_pattern);
    buf_puts(&draft, "    shell:\n");
    add_list(&draft, 6, "commands", &observation->commands, command_pattern);
    add_budgets(&draft, &observation->used);
    return draft.data;
}
