/* Writing the draft. All that was observed is an agent's text, so it is escaped twice: as a glob,
 * and then as YAML. */
#include "extras/contracts/program/infer.h"

#include "base/map.h"
#include "base/text.h"
#include "extras/contracts/lib/format/command.h"
#include "extras/contracts/lib/format/glob.h"
#include "extras/contracts/lib/format/value.h"
#include "policy/url_patterns.h"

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
        if (same(*name, "..")) {
            depth--;
        } else if (!same(*name, ".")) {
            if (depth == 0)
                top = *name;
            depth++;
        }
    }
    if (*path == '/' || depth == 0)
        return NULL;
    return pool_printf(pool, "%s%s", glob_escape(pool, top), depth > 1 ? "/**" : "");
}

/* The whole host. The URL's user, path and query may hold secrets, and stay out of the draft. */
static const char *url_pattern(Pool *pool, const char *text) {
    const char *authority = strstr(text, "://");
    Url url;
    Error unfit;
    if (!authority)
        return NULL;
    authority += strlen("://");
    const char *whole = pool_copy(pool, authority, strcspn(authority, "/?#"));
    const char *host = strchr(whole, '@') ? strrchr(whole, '@') + 1 : whole;
    const char *origin = pool_printf(pool, "%.*s%s", (int)(authority - text), text, host);
    if (!hosts_parse_url(pool, origin, &url, &unfit))
        return NULL;
    return pool_printf(pool, "%s://%s/*", url.scheme, hosts_authority(pool, &url));
}

static void add_list(Buf *draft, int indent, const char *key, const Strings *observed,
                     Generalize *generalize) {
    SCOPED_POOL(local);
    Map seen = {0};
    Map written = {0};
    Strings patterns = {0};
    EACH (text, *observed) {
        if (!map_add(local, &seen, *text))
            continue;
        const char *pattern = generalize(local, *text);
        if (!pattern || !is_text(pattern) || strlen(pattern) > GLOB_LONGEST)
            buf_printf(draft, "%*s# Seen, but no pattern can allow it: %s\n", indent, "",
                       quoted(local, value_clip(local, *text)));
        else if (map_add(local, &written, pattern))
            VEC_PUSH(local, &patterns, pattern);
    }
    strings_sort(&patterns);
    buf_printf(draft, "%*s%s:%s\n", indent, "", key, patterns.count ? "" : " []");
    EACH (pattern, patterns)
        buf_printf(draft, "%*s  - %s\n", indent, "", quoted(local, *pattern));
}

static const char *as_it_is(Pool *pool, const char *pattern) {
    (void)pool;
    return pattern;
}

static void add_commands(Buf *draft, const Observation *observation) {
    SCOPED_POOL(local);
    Strings patterns = {0};
    EACH (command, observation->commands)
        VEC_PUSH(local, &patterns, command_pattern(local, *command));
    EACH (program, observation->programs) {
        VEC_PUSH(local, &patterns, glob_escape(local, *program));
        VEC_PUSH(local, &patterns, pool_printf(local, "%s *", glob_escape(local, *program)));
    }
    add_list(draft, 6, "commands", &patterns, as_it_is);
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
        "      enforcement: %s\n\n"
        "effects:\n  authorized:\n",
        quoted(pool, name), observation->is_recorded ? "sync_warn" : "sync_block");
    add_list(&draft, 4, "tools", &observation->tools, glob_escape);
    add_list(&draft, 4, "network", &observation->network, url_pattern);
    buf_puts(&draft, "    filesystem:\n");
    if (observation->is_recorded)
        buf_puts(&draft, "      # What a run reads is not recorded.\n      read: [\"*\"]\n");
    else
        add_list(&draft, 6, "read", &observation->read, path_pattern);
    if (observation->is_partial)
        buf_puts(&draft, "      # It wrote more files than were recorded.\n");
    add_list(&draft, 6, "write", &observation->write, path_pattern);
    buf_puts(&draft, "    shell:\n");
    add_commands(&draft, observation);
    add_budgets(&draft, &observation->used);
    return draft.data;
}
