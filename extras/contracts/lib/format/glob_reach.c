#include "extras/contracts/lib/format/glob_reach.h"

#include "base/buf.h"
#include "base/text.h"

#include <string.h>

Reach glob_reach(const Strings *patterns, const char *folder) {
    SCOPED_POOL(local);
    const char *start = same(folder, ".") ? "" : pool_printf(local, "%s/", folder);
    Reach reach = {0};
    EACH (pattern, *patterns) {
        /* A pattern is a fixed text, and then the rest from its first wildcard on. */
        const size_t length = strcspn(*pattern, "*?[");
        const char *fixed = pool_copy(local, *pattern, length);
        const char *rest = *pattern + length;
        const bool has_wildcard = *rest != '\0';
        const bool has_only_stars = rest[strspn(rest, "*")] == '\0';

        const bool is_wild_above = has_wildcard && starts_with(start, fixed);
        const bool is_below = starts_with(fixed, start);
        const bool is_wild_here = is_below && has_wildcard && !strchr(fixed + strlen(start), '/');
        reach.any |= is_wild_above || is_below;
        reach.all |= is_wild_above && has_only_stars;
        reach.anywhere |= is_wild_above;
        reach.new_here |= is_wild_above || is_wild_here;
    }
    return reach;
}
