/* Reading scripts for the programs that they name. */
#include "tests/unit/support.h"

#include "examiner/diagnose/named_programs.h"

#include <string.h>

static Programs programs_in(const char *script) {
    const char *words[] = {"bash", "-eo", "pipefail", "-c", script};
    return programs_of(pool, &(Strings){.items = words, .count = LENGTH(words)}, NULL, false);
}

TEST(a_program_in_a_branch_is_named_but_not_needed) {
    const Programs programs = programs_in("if one; then two; fi; three | four 2>&1; five || six");
    ASSERT_LIST(programs.named, "one two three four five six");
    ASSERT_LIST(programs.needed, "one three four");
}

TEST_TIMES(any_text_is_read_to_its_end_and_gives_only_plain_names, 20) {
    static const char *const PIECES[] = {
        "$(", ")", "(",  "`", "'", "\"", "\\", "\n",    "<<",   "<",   ">",  "&",      "|",
        "a",  " ", "${", "}", "=", "#",  "$'", "case ", "esac", "[[ ", "]]", "sh -c ", "function "};
    random_seed(row);
    for (int round = 0; round < 200; round++) {
        Buf script = buf_new(pool);
        for (size_t left = random_below(16); left > 0; left--)
            buf_puts(&script, RANDOM_ITEM(PIECES));
        const Programs programs = programs_in(pool_copy(pool, script.data, script.size));
        EACH (name, programs.needed)
            ck_assert(strings_has(&programs.named, *name) && !strpbrk(*name, " \n$()<>|&'\""));
    }
}
