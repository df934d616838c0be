#include "policy/intent/sections.h"

#include "policy/intent/markdown.h"
#include "policy/unicode_spaces.h"

#include <ctype.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { LONGEST_TITLE = 50 };

static const char *with_plain_spaces(Pool *pool, const char *title) {
    Buf plain = buf_new(pool);
    for (const char *at = title; *at;) {
        const size_t length = space_unusual_length(at);
        if (length > 0) {
            buf_puts(&plain, " ");
            at += length;
        } else {
            buf_add(&plain, at, 1);
            at++;
        }
    }
    return markdown_plain(pool, plain.data);
}

/* The length of a phrase such as "out of scope" at the start of `text`, or 0. */
static size_t exclusion_length(const char *text) {
    static const char *const PHRASES[] = {"out of scope", "out-of-scope", "non-goals", "non goals"};
    for (size_t i = 0; i < LENGTH(PHRASES); i++)
        if (strncasecmp(text, PHRASES[i], strlen(PHRASES[i])) == 0)
            return strlen(PHRASES[i]);
    return 0;
}

bool section_names_promises(const char *title) {
    static const char *const WORDS[] = {"constraint", "requirement", "invariant", "promise",
                                        "guarantee",  "criteria",    "goal",      "in scope"};
    for (size_t i = 0; i < LENGTH(WORDS); i++)
        if (strcasestr(title, WORDS[i]))
            return true;
    return false;
}

static bool has_word_among(const char *text, const char *const *words) {
    const char *at = text;
    while (*at) {
        const size_t length = strspn(at, LETTERS);
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncasecmp(at, *word, length) == 0)
                return true;
        at += length;
        if (*at != '\0')
            at++;
    }
    return false;
}

/* Whether the words go on to speak of what is left out, as "Also these:" and "for now" do. */
static bool goes_on_excluding(const char *text) {
    static const char *const WORDS[] = {
        "also",     "these",    "following", "not",    "no",         "never", "won",
        "excluded", "deferred", "later",     "future", "now",        "yet",   "for",
        "in",       "of",       "this",      "here",   "explicitly", "items", "features",
        "work",     "list",     "areas",     "topics", "examples",   NULL};
    return has_word_among(text, WORDS);
}

/* Whether the phrase goes on to name a thing. "Out-of-scope requests" may well head promises about
 * what the product does with such requests. */
static bool names_a_subject(const char *rest) {
    const bool has_word = rest[0] == ' ' && isalpha((unsigned char)rest[1]);
    return has_word && !strpbrk(rest, "0123456789") && !goes_on_excluding(rest);
}

/* The scope that a heading gives. "Non-goals / Out of scope" and "Out of scope (for now)" exclude
 * all that follows. "Non-goals and limits" names a second subject, so promises may follow. */
static Scope scope_of(const char *title) {
    static const char *const JOINERS[] = {" and ", " or ", " vs", "&", "/", "+", ",", ";"};
    if (exclusion_length(title) == 0)
        return SCOPE_IN;
    const char *rest = title + exclusion_length(title);
    const char *second = rest + strspn(rest, " /&+,(");
    if (strncasecmp(second, "and ", 4) == 0)
        second += 4;
    if (exclusion_length(second) > 0)
        rest = second + exclusion_length(second);
    if (section_names_promises(rest) || names_a_subject(rest))
        return SCOPE_UNCLEAR;
    const char *aside = strchrnul(rest, '(');
    for (size_t i = 0; i < LENGTH(JOINERS); i++) {
        const char *joiner = strcasestr(rest, JOINERS[i]);
        if (joiner && joiner < aside)
            return SCOPE_UNCLEAR;
    }
    return SCOPE_OUT;
}

/* The number in a heading such as "Requirement 3", or NULL. Kiro writes in its user's language. */
static const char *requirement_number(const char *heading) {
    static const char *const WORDS[] = {"Requirement", "Requisito",  "Requerimiento", "Anforderung",
                                        "Exigence",    "Требование", "要件",          "要求",
                                        "需求",        "요구사항"};
    for (size_t i = 0; i < LENGTH(WORDS); i++) {
        if (strncasecmp(heading, WORDS[i], strlen(WORDS[i])) != 0)
            continue;
        const char *number = heading + strlen(WORDS[i]);
        if (*number == ' ')
            number++;
        if (isdigit((unsigned char)*number))
            return number;
    }
    return NULL;
}

static bool names_criteria(const char *title) {
    static const char *const PHRASES[] = {"acceptance criteria",
                                          "criterios de acepta",
                                          "critérios de aceit",
                                          "akzeptanzkriterien",
                                          "critères d",
                                          "Критерии при",
                                          "受け入れ",
                                          "受入",
                                          "验收",
                                          "驗收",
                                          "수용 기준",
                                          "인수 기준",
                                          "승인 기준"};
    for (size_t i = 0; i < LENGTH(PHRASES); i++)
        if (strcasestr(title, PHRASES[i]))
            return true;
    return false;
}

static void follow_requirement(Pool *pool, Section *section, int level, const char *heading) {
    const char *number = requirement_number(heading);
    if (level <= section->requirement_level) {
        section->requirement = NULL;
        section->requirement_level = 0;
    }
    if (number) {
        size_t length = strspn(number, "0123456789.");
        if (number[length - 1] == '.')
            length--;
        section->requirement = pool_copy(pool, number, length);
        section->requirement_heading = heading;
        section->story = number + length;
        section->has_story = false;
        section->requirement_level = level;
        section->in_criteria = false;
    }
    section->in_criteria |= names_criteria(heading);
    section->is_past_preface |= number || starts_with(heading, "Expected Behavior");
}

void section_enter(Pool *pool, Section *section, int level, const char *heading) {
    section->heading = heading;
    heading = with_plain_spaces(pool, heading);
    const Scope own = scope_of(heading);
    follow_requirement(pool, section, level, heading);

    /* A heading below an excluding one cannot bring its section back into scope. It can only make
     * the scope unclear. */
    if (section->excluding_level == 0 || level <= section->excluding_level) {
        section->excluding_level = own == SCOPE_IN ? 0 : level;
        section->scope = own;
        section->outer_scope = own;
        section->doubt = heading;
    } else if (own != SCOPE_IN) {
        section->scope = own;
        section->doubt = heading;
    } else if (section_names_promises(heading)) {
        section->scope = SCOPE_UNCLEAR;
        section->doubt = heading;
    } else if (section->outer_scope == SCOPE_UNCLEAR) {
        section->scope = SCOPE_UNCLEAR;
    }
}

/* Whether a line may be meant as a heading, as "Constraints", "Security:" or "**Security** (must
 * hold)" are. */
static bool may_be_title(const char *words, const char *title) {
    if (section_names_promises(title) || strcasestr(title, "must"))
        return true;
    if (title[0] == '\0' || goes_on_excluding(title))
        return false;
    const char last = title[strlen(title) - 1];
    return last == ':' || (last != '.' && strchr(words, EMPHASIS_END[0]));
}

void section_note_line(Pool *pool, Section *section, const char *words) {
    SCOPED_POOL(local);
    if (section->scope == SCOPE_IN && !section->requirement)
        return;
    const char *title = with_plain_spaces(local, words);
    const char *emphasis_end = strchr(words, EMPHASIS_END[0]);
    const bool is_bold = emphasis_end && emphasis_end[strspn(emphasis_end, EMPHASIS_END ": ")] == 0;
    const bool is_short = strlen(title) <= LONGEST_TITLE;
    section->in_criteria |= is_short && names_criteria(title);
    if (!section->in_criteria && !section->has_story) {
        section->story = pool_printf(pool, "%s", title);
        section->has_story = true;
    }
    if (section->scope == SCOPE_IN)
        return;
    if (is_short && scope_of(title) == SCOPE_OUT) {
        section->scope = SCOPE_OUT;
    } else if (is_bold || title[0] == '#' || (is_short && may_be_title(words, title))) {
        section->scope = SCOPE_UNCLEAR;
        section->doubt = pool_printf(pool, "%s", title);
    }
}
