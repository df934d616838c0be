#include "examiner/pinned/merges/requirements.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <ctype.h>
#include <string.h>

static const char *without_continuations(Pool *pool, const char *line) {
    Buf joined = buf_new(pool);
    for (; *line; line++) {
        if (starts_with(line, "\\\n"))
            line++;
        else
            buf_add(&joined, line, 1);
    }
    return line_trimmed(pool, joined.data);
}

const char *requirement_name(Pool *pool, const char *requirement) {
    const char *text = without_continuations(pool, requirement);
    const char *first = pool_copy(pool, text, strcspn(text, " \t@;<>=!~[("));
    const char *egg = strstr(text, "#egg=");
    Buf name = buf_new(pool);
    const char *start = egg ? egg + strlen("#egg=") : path_name(first);

    for (const char *at = start; *at; at++) {
        const bool is_separator = strchr("-_.", *at) != NULL;
        if (!is_separator && !isalnum((unsigned char)*at))
            break;
        if (!is_separator)
            buf_printf(&name, "%c", tolower((unsigned char)*at));
        else if (name.size > 0 && name.data[name.size - 1] != '-')
            buf_puts(&name, "-");
    }
    return name.data;
}

static bool option_is_setting(const Merge *merge, const char *line) {
    SCOPED_POOL(local);
    const size_t length = starts_with(line, "--") ? strcspn(line, " \t=") : strnlen(line, 2);
    const char *option = pool_copy(local, line, length);
    const char *value = line + length + strspn(line + length, " \t=");
    if (name_among(option, "-e --editable"))
        return *value == '-' || requirement_is_setting(merge, value);
    if (!name_among(option, "-r --requirement -c --constraint"))
        return true;
    /* Including another file is harmless only if that file is merged as requirements too. */
    const char *path = merge_path_of(merge, pool_copy(local, value, strcspn(value, " \t")));
    return !path || !name_among(path, "*.txt") || strstr(value, "://") ||
           pinned_kind(merge->plan->options->patterns, path) != PINNED_MIXED;
}

bool requirement_is_setting(const Merge *merge, const char *requirement) {
    SCOPED_POOL(local);
    const char *line = without_continuations(local, requirement);
    if (*line == '-')
        return option_is_setting(merge, line);

    /* pip skips such spaces, and reads the file in the encoding that a comment names. */
    if ((unsigned char)*line > '~' || (*line && (unsigned char)*line < ' '))
        return true;
    if (*line == '#')
        return name_among(line, "*coding[:=]*") || strchr(requirement, '\n');

    const char *name = requirement_name(local, line);
    if (merge->plan->may_add_runners && name_among(name, "pytest pluggy iniconfig coverage"))
        return false;
    return name_among(name, PYTHON_RUNNERS);
}

static Statements statements_of(const Merge *merge, const Strings *lines) {
    Pool *pool = merge->pool;
    const Strings whole_lines = lines_continued(pool, lines);
    Statements statements = {0};
    EACH (line, whole_lines) {
        Statement statement = {.text = pool_printf(pool, "%s\n", *line)};
        /* A backslash at the very end would take in a line that is put back after it. */
        if (requirement_is_setting(merge, *line) || name_among(*line, "*\\\\"))
            statement.setting = requirement_name(pool, *line);
        VEC_PUSH(pool, &statements, statement);
    }
    return statements;
}

const char *requirements_merged(const Merge *merge, const char *own, const char *pinned) {
    Pool *pool = merge->pool;
    const Strings own_lines = strings_split(pool, own, '\n');
    const Strings pinned_lines = strings_split(pool, pinned, '\n');
    const Statements own_statements = statements_of(merge, &own_lines);
    const Statements pinned_statements = statements_of(merge, &pinned_lines);
    Merge part = {.own = buf_new(pool), .out = buf_new(pool)};
    buf_puts(&part.own, own);
    (void)merge_statements(&part, &own_statements, &pinned_statements);
    if (same(part.out.data, own))
        return own;
    return pool_printf(pool, "\n%s", line_trimmed(pool, part.out.data));
}

bool merge_requirements(Merge *merge) {
    Strings own = {0};
    Strings pinned = {0};
    if (!lines_split(merge->pool, &merge->own, &own))
        return false;
    if (!lines_split(merge->pool, &merge->pinned, &pinned))
        return false;
    const Statements own_statements = statements_of(merge, &own);
    const Statements pinned_statements = statements_of(merge, &pinned);
    return merge_statements(merge, &own_statements, &pinned_statements);
}
