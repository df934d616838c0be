/* What effects.authorized allows. */
#include "base/path.h"
#include "extras/contracts/lib/format/command.h"
#include "extras/contracts/lib/format/contract.h"
#include "extras/contracts/lib/format/glob.h"

bool contract_allows_tool(const Contract *contract, const char *name) {
    return !contract->limits_effects || globs_match(&contract->tools, name);
}

bool contract_allows_command(const Contract *contract, const char *command) {
    SCOPED_POOL(local);
    if (!contract->limits_effects)
        return true;
    const char *normal = command_normalize(local, command);
    if (!command_is_compound(normal))
        return globs_match(&contract->commands, normal);
    /* A wildcard would take in a second command, so only a pattern that spells it out will do. */
    EACH (pattern, contract->commands) {
        const char *literal = glob_literal(local, *pattern);
        if (literal && same(literal, normal))
            return true;
    }
    return false;
}

bool contract_allows_read(const Contract *contract, const char *path) {
    if (!contract->limits_effects)
        return true;
    return path_is_plain(path) && globs_match(&contract->read, path);
}

bool contract_allows_write(const Contract *contract, const char *path) {
    if (!contract->limits_effects)
        return true;
    return path_is_plain(path) && globs_match(&contract->write, path);
}
