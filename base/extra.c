#include "base/extra.h"

#include "base/common_types.h"

/* The address of a weak symbol is NULL if nothing defines it. */
extern const Extra CONTRACTS_EXTRA __attribute__((weak));
extern const Extra MUTATION_EXTRA __attribute__((weak));
extern const Extra OUTCOMES_EXTRA __attribute__((weak));
extern const Extra PAGE_EXTRA __attribute__((weak));
extern const Extra RECORDS_EXTRA __attribute__((weak));

enum { MOST_COMMAND_WORDS = 3 };

/* The core knows the name and the commands of every extra, even one that was left out, so that it
 * can tell a user what is missing. */
static const struct {
    const char *name;
    const Extra *extra;
    const char *commands[MOST_COMMAND_WORDS + 1];
} EXTRAS[EXTRA_COUNT] = {
    [EXTRA_CONTRACTS] = {"contracts", &CONTRACTS_EXTRA, {"contract"}},
    [EXTRA_MUTATION] = {"mutation", &MUTATION_EXTRA, {"mutate", "arena"}},
    [EXTRA_OUTCOMES] = {"outcomes", &OUTCOMES_EXTRA, {"outcome", "bond", "rep"}},
    [EXTRA_PAGE] = {"page", &PAGE_EXTRA, {NULL}},
    [EXTRA_RECORDS] = {"records", &RECORDS_EXTRA, {"records"}},
};

const Extra *extra_get(ExtraId id) {
    static const Extra LEFT_OUT;
    return EXTRAS[id].extra ? EXTRAS[id].extra : &LEFT_OUT;
}

bool extra_is_built(ExtraId id) {
    return id == EXTRA_NONE || EXTRAS[id].extra != NULL;
}

const char *extra_name(ExtraId id) {
    return EXTRAS[id].name;
}

ExtraId extra_of_command(const char *word) {
    EACH_EXTRA (id)
        if (term_find(EXTRAS[id].commands, word) >= 0)
            return id;
    return EXTRA_NONE;
}

bool extra_require(ExtraId id, const char *user, Error *error) {
    if (extra_is_built(id))
        return true;
    error_set(error, "%s needs the extra \"%s\", and this warrant was built without it", user,
              extra_name(id));
    error_set_advice(error, "Install the package, or build with the folder extras/%s.",
                     extra_name(id));
    error->lacks_extra = true;
    return FAIL_OPENLY(error);
}
