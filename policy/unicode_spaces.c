#include "policy/unicode_spaces.h"

#include "base/text.h"

#include <string.h>

static bool is_no_break(uint32_t character) {
    return character == 0xa0 || character == 0x2007 || character == 0x202f;
}

static bool is_invisible(uint32_t character) {
    return character == 0x200b || character == 0x2060 || character == 0xfeff;
}

bool space_is_unusual(uint32_t character) {
    const bool has_other_width =
        (character >= 0x2000 && character <= 0x200a) || character == 0x3000;
    return is_no_break(character) || is_invisible(character) || has_other_width;
}

size_t space_unusual_length(const char *text) {
    uint32_t character = 0;
    const size_t length = text_decode(text, strnlen(text, 4), &character);
    return space_is_unusual(character) ? length : 0;
}

uint32_t space_find_unusual(const char *text) {
    for (const char *at = text; *at; at++) {
        uint32_t character = 0;
        if (text_decode(at, strnlen(at, 4), &character) > 0 && space_is_unusual(character))
            return character;
    }
    return 0;
}

const char *space_name(Pool *pool, uint32_t character) {
    const char *kind = "a typographic";
    if (is_no_break(character))
        kind = "a no-break";
    else if (is_invisible(character))
        kind = "an invisible";
    return pool_printf(pool, "%s space (U+%04X)", kind, (unsigned)character);
}
