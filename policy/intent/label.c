#include "policy/intent/label.h"

#include "base/common_types.h"
#include "base/text.h"
#include "policy/intent/markdown.h"
#include "policy/unicode_spaces.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

enum { LONGEST_WORD = 100, LONGEST_TITLE = 200 };

/* Standards and products that look like IDs. The patterns match whole names and not prefixes, since
 * TLS-1 or HTTP-001 may well be somebody's promise. */
static const char *const KNOWN_NAMES[] = {
    "@(UTF|UCS)?([-_])@(2|4|7|8|16|32)",
    "SHA?(3)?([-_])@(1|2|3|224|256|384|512)",
    "@(RFC|ISO|IEC|IEEE|PEP|CWE|CVE|FIPS|ECMA|EIP|ERC|JSR|NIST|ITU)?([-_])[1-9][0-9][0-9]*",
    ("@(AES|RSA|CRC|BASE|INT|UINT|FP|ARM|AMD|WIN|IA)?([-_])"
     "@(16|32|58|64|128|192|256|1024|2048|3072|4096)"),
    "@(TLS|SSL|HTTP|WCAG|OAUTH|USB|GPL|AGPL|LGPL|MPL)?(-)[1-4].[0-9]*",
    "@(HMAC|RSA|AES|PBKDF2)-SHA*",
    "GPT-[3-9]*",
    "ES@(5|6|20[12][0-9])",
    "P@(50|75|90|95|99)*",
    "@(S3|EC2|R2|MD5|MP3|MP4|HTML5|CSS3|HTTP2|HTTP3|OAUTH2|SOC2|SOC-2|PEP8|PEP-8|COVID-19|X11)",
    "@(X.509|X509|H.26?|H26?|E.164|IPV[46]|RS256|HS256|ES256|ED25519|PBKDF2|X86*|FTS5|C99|CP125?)"};
static const char NUMBERED_THINGS[] =
    "@(PHASE|STAGE|STEP|TIER|LEVEL|LAYER|DAY|WEEK|MONTH|YEAR|SPRINT|ROUND|PART|OPTION|TYPE|TOP|SEV|"
    "GEN|BASE|LATIN|NODE|PYTHON|JAVA|LLAMA|CLAUDE|VERSION)[-_]*";
static const char RANKS[] = "[HLMPQTV][0-9]*([0-9.])";
static const char PLAIN_IDS[] = "+([A-Z])*([-_]+([A-Z]))?([-_.])+([0-9.])?([a-z])";
static const char USUAL_IDS[] = "@(FR|NFR|REQ|SC|AC|BR|SR|CON|INV)[-_0-9]*";

static bool matches(const char *pattern, const char *word) {
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static size_t decode(const char *text, uint32_t *character) {
    *character = 0;
    if (*text == '\0')
        return 0;
    return text_decode(text, strnlen(text, 4), character);
}

static bool is_within(uint32_t character, const uint32_t ranges[][2], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return true;
    return false;
}

/* Whether it is from a script that has letters like Latin ones: accented Latin, Greek, Cyrillic,
 * Armenian, Cherokee, Coptic and Lisu; Roman numerals; full-width, circled and mathematical
 * letters. */
static bool is_foreign_letter(uint32_t character) {
    static const uint32_t LETTERS[][2] = {
        {0xc0, 0xd6},       {0xd8, 0xf6},      {0xf8, 0x587},    {0x13a0, 0x167f},
        {0x1d00, 0x1fff},   {0x2102, 0x2115},  {0x2119, 0x211d}, {0x2124, 0x2138},
        {0x2145, 0x2149},   {0x2160, 0x217f},  {0x24b6, 0x24e9}, {0x2c60, 0x2cff},
        {0xa4d0, 0xa7ff},   {0xff21, 0xff3a},  {0xff41, 0xff5a}, {0x10280, 0x104ff},
        {0x1d400, 0x1d7cd}, {0x1f130, 0x1f149}};
    return is_within(character, LETTERS, LENGTH(LETTERS));
}

bool label_is_subscript(uint32_t character) {
    return character >= 0x2080 && character <= 0x2089;
}

static bool is_foreign_digit(uint32_t character) {
    static const uint32_t NUMERALS[][2] = {{0x660, 0x669},   {0x6f0, 0x6f9},    {0xe50, 0xe59},
                                           {0xed0, 0xed9},   {0x1040, 0x1049},  {0x17e0, 0x17e9},
                                           {0xff10, 0xff19}, {0x1d7ce, 0x1d7ff}};
    /* Each script of India has its digits at the same place in its block of 128 characters. */
    const bool is_indian = character >= 0x900 && character < 0xe00;
    if (is_indian)
        return character % 0x80 >= 0x66 && character % 0x80 <= 0x6f;
    return label_is_subscript(character) || is_within(character, NUMERALS, LENGTH(NUMERALS));
}

static bool is_invisible(uint32_t character) {
    static const uint32_t MARKS[][2] = {{0xad, 0xad},     {0x34f, 0x34f},   {0x61c, 0x61c},
                                        {0x200b, 0x200f}, {0x202a, 0x202e}, {0x2060, 0x2069},
                                        {0xfe00, 0xfe0f}, {0xfeff, 0xfeff}};
    return is_within(character, MARKS, LENGTH(MARKS));
}

static bool is_decoration(uint32_t character) {
    static const uint32_t SYMBOLS[][2] = {{0xa0, 0xbf},     {0x2000, 0x2017}, {0x2020, 0x2bff},
                                          {0x3000, 0x3011}, {0xfe00, 0xfeff}, {0x1f000, 0x1faff}};
    /* Quotes and tildes are not skipped: text that is quoted or struck through only mentions an
     * ID. */
    if (character < 0x80)
        return !isalpha((int)character) && !strchr("`\"'~", (int)character);
    return is_within(character, SYMBOLS, LENGTH(SYMBOLS));
}

/* Skips the bullets, numbers, checkboxes, HTML tags and symbols that may come before an ID. */
static const char *after_decorations(const char *at) {
    for (;;) {
        uint32_t character = 0;
        const size_t length = decode(at, &character);
        const size_t tag = *at == '<' ? strnlen(at, LONGEST_TITLE) : 0;
        /* A Roman numeral may number an item, or stand in an ID for a letter. */
        if (is_foreign_letter(character) &&
            (isalnum((unsigned char)at[length]) || at[length] == '-'))
            return at;
        if (memchr(at, '>', tag))
            at = strchr(at, '>') + 1;
        else if (starts_with(at, "[x]") || starts_with(at, "[X]"))
            at += 3;
        else if (*at == EMPHASIS_END[0])
            at++;
        else if (length > 0 && is_decoration(character))
            at += length;
        else
            return at;
    }
}

static const char *after_spaces(const char *at) {
    for (;;)
        if (*at == ' ' || *at == '\t' || *at == EMPHASIS_END[0])
            at++;
        else if (space_unusual_length(at) > 0)
            at += space_unusual_length(at);
        else
            return at;
}

/* The ASCII character that plays the same part in an ID: itself, a hyphen, 'X' for any foreign
 * letter or '2' for any foreign digit. 0 if it cannot be part of an ID. */
static char as_ascii(uint32_t character, bool has_digit) {
    const bool is_dash = character == 0x2013 || character == 0x2212;
    if (character < 0x80) {
        if (!isalnum((int)character) && !strchr("-_.", (int)character))
            return '\0';
        return (char)character;
    }
    /* After a number a dash starts the text, or a range. */
    if (character == 0x2010 || character == 0x2011 || (is_dash && !has_digit))
        return '-';
    if (is_foreign_letter(character))
        return 'X';
    return is_foreign_digit(character) ? '2' : '\0';
}

/* Reads letters and digits that are joined by "-", "_" or ".". Gives what follows them. */
static const char *read_word(const char *at, Buf *word, uint32_t *look_alike) {
    const char *end = at;
    size_t size = 0;
    while (word->size < LONGEST_WORD) {
        uint32_t character = 0;
        at += decode(at, &character);
        const char byte = as_ascii(character, strpbrk(word->data, DIGITS) != NULL);
        if (is_invisible(character))
            continue;
        /* `size` is the word's length up to its last letter or digit, so two signs in a row end
         * it. */
        if (byte == '\0' || (!isalnum((unsigned char)byte) && word->size > size))
            break;
        buf_add(word, &byte, 1);
        if (!isalnum((unsigned char)byte))
            continue;
        if (character >= 0x80)
            *look_alike = character;
        end = at;
        size = word->size;
    }
    buf_set_size(word, size);
    return end;
}

/* Capitals, then parts that end in a number and perhaps a letter: G1, FR-002a, REQ-SEC-1.2. */
static bool has_id_shape(const char *word) {
    const char *after_head = word + strspn(word, CAPITALS);
    const char *tail = word + strlen(word);
    while (tail > word && !isdigit((unsigned char)tail[-1]))
        tail--;
    if (after_head == word || tail == word || islower((unsigned char)*after_head))
        return false;
    /* E2E is a word, and AWS_S3 a variable. */
    const bool is_joined = strchr(word, '-') != NULL;
    const char *underscore = strrchr(word, '_');
    if (underscore && !isdigit((unsigned char)underscore[1]))
        return false;
    return is_identifier(word) &&
           (matches("?([a-z]|bis)", tail) || (is_joined && matches("?([-.])[A-Za-z]", tail)));
}

static Spelling spelling_of(const char *id) {
    for (size_t i = 0; i < LENGTH(KNOWN_NAMES); i++)
        if (matches(KNOWN_NAMES[i], id))
            return SPELLING_NAME;
    if (matches("*[A-Z_-]0[0-9]*", id) || matches(USUAL_IDS, id))
        return SPELLING_ID;
    return matches(PLAIN_IDS, id) && !matches(RANKS, id) ? SPELLING_OPEN : SPELLING_RANK;
}

static size_t mark_length(const char *at, const char *const *marks) {
    for (; *marks; marks++)
        if (starts_with(at, *marks))
            return strlen(*marks);
    return 0;
}

/* A title in brackets may come before the colon: "FR-2 (Speed): ...". */
static bool has_title_and_colon(const char *at, const char *const *colons) {
    if (*at != '(' && *at != '[')
        return false;
    const char bracket = *at == '(' ? ')' : ']';
    const char *closing = memchr(at, bracket, strnlen(at, LONGEST_TITLE));
    return closing && mark_length(after_spaces(closing + 1), colons) > 0;
}

/* The colon after the other IDs of "G2, G3:" or "G2/G3:"; or NULL. */
static const char *colon_after_others(const char *at) {
    const char *end = at + strspn(at, CAPITALS DIGITS ",/&+-_. " EMPHASIS_END);
    if (starts_with(end, "and "))
        end += 3 + strspn(end + 3, CAPITALS DIGITS "-_. " EMPHASIS_END);
    const bool has_digit = strcspn(at, DIGITS) < (size_t)(end - at);
    if (*end != ':' || !has_digit)
        return NULL;
    return end;
}

/* Sets the label's `form` and `rest` from what follows the ID, which ends at `end`. */
static void read_form(const char *end, Label *label) {
    static const char *const COLONS[] = {":", "：", NULL};
    static const char *const MARKS[] = {
        "- ", "-- ", "–", "—", ")", "]", "】", ". ", "." EMPHASIS_END, "=", "|", "·", NULL};
    const char *next = after_spaces(end);
    const size_t colon = mark_length(next, COLONS);
    const size_t mark = mark_length(next, MARKS);
    const bool is_bold = *end == EMPHASIS_END[0] || starts_with(end, "</");
    const bool is_range = next == end && starts_with(next, "–");
    const bool is_one_of_several = *next != '\0' && strchr(",/&+;.", *next) && mark == 0;

    label->rest = after_spaces(next + colon + mark);
    if (colon > 0) {
        label->form = LABEL_COLON;
        label->rest = next + colon;
    } else if (is_one_of_several && colon_after_others(next)) {
        label->form = LABEL_JOINT;
        label->rest = colon_after_others(next) + 1;
    } else if (is_range || is_one_of_several) {
        label->form = LABEL_NONE;
    } else if (mark > 0) {
        const size_t second = mark_length(label->rest, COLONS);
        label->form = second > 0 ? LABEL_COLON : LABEL_SET_OFF;
        label->rest += second;
    } else if (islower((unsigned char)*next) || *next == '\'') {
        label->form = is_bold ? LABEL_BOLD_SUBJECT : LABEL_SUBJECT;
    } else if (is_bold || *next == '\0' || has_title_and_colon(next, COLONS)) {
        label->form = LABEL_SET_OFF;
    } else if (next > end) {
        label->form = LABEL_BARE;
    }
}

static const char *family_of(Pool *pool, const char *word) {
    char *family = pool_copy(pool, word, strcspn(word, DIGITS));
    for (char *at = family; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return family;
}

/* For an ID that is typed with a space, as in "FR 2:", what follows its number. Otherwise NULL. */
static const char *after_spaced_number(const char *end, const char *word) {
    const bool is_prefix = strlen(word) <= 3 && word[strspn(word, CAPITALS)] == '\0';
    if (!is_prefix || *end != ' ' || !isdigit((unsigned char)end[1]))
        return NULL;
    return end + 1 + strspn(end + 1, DIGITS);
}

/* Whether a word that is not an ID was probably meant as one. That is so of g2, fr-002, Goal1,
 * Sec-2 and G1O, but not of IPv6, utf-8, or Python3 without a colon. */
static bool is_mistyped(Pool *pool, const char *word, LabelForm form) {
    const char *capitals = pool_printf(pool, "%s%s", family_of(pool, word), strpbrk(word, DIGITS));
    const Spelling spelling = spelling_of(capitals);
    if (spelling == SPELLING_NAME || form < LABEL_SET_OFF)
        return false;
    /* v2 is a version. */
    if (word[0] == 'v' && isdigit((unsigned char)word[1]))
        return false;
    if (spelling == SPELLING_ID && matches("+([A-Z_-])+([0-9])", capitals))
        return true;
    if (matches("[A-Za-z]?([A-Za-z])?([A-Za-z])+([0-9])?([Ol])", word))
        return true;
    if (form != LABEL_COLON || matches(NUMBERED_THINGS, capitals))
        return false;
    return matches("@(Goal|Rule|Req|Promise)+([0-9])", word) ||
           matches("+([A-Za-z])[-_][0-9]?([0-9])?([0-9])", word);
}

static Label read_at(Pool *pool, const char *words, const char *start) {
    SCOPED_POOL(local);
    Label label = {0};
    Buf word = buf_new(local);
    const char *end = read_word(start, &word, &label.look_alike);
    const char *spaced = after_spaced_number(end, word.data);
    const char *number = strpbrk(word.data, DIGITS);
    if (word.size == 0 || (start > words && isalnum((unsigned char)start[-1])))
        return (Label){0};

    if (spaced) {
        buf_printf(&word, "-%.*s", (int)(spaced - end - 1), end + 1);
        read_form(spaced, &label);
        if (label.form != LABEL_COLON || label.look_alike || spelling_of(word.data) != SPELLING_ID)
            return (Label){0};
        label.spelling = SPELLING_MISTYPED;
    } else if (number) {
        read_form(end, &label);
        label.is_first = matches("*(0)1", number);
        if (has_id_shape(word.data))
            label.spelling = spelling_of(word.data);
        else if (is_mistyped(local, word.data, label.form))
            label.spelling = SPELLING_MISTYPED;
        else
            return (Label){0};
    }
    if (label.form == LABEL_NONE)
        return (Label){0};

    label.id = pool_copy(pool, word.data, word.size);
    label.family = family_of(pool, word.data);
    label.is_usual = matches(USUAL_IDS, word.data);
    label.is_short = matches("[A-Z]?([A-Z])?([A-Z])[0-9]?([0-9])?([0-9])?([0-9])", word.data);
    return label;
}

/* What follows a tag or word that may come before the ID, as in "[MUST] FR-2" or "Requirement
 * FR-2". NULL if there is none. */
static const char *after_lead_in(const char *words, const char *start) {
    static const char *const WORDS[] = {"Requirement ", "Constraint ", "Promise ", "Goal ", NULL};
    const char *closing = memchr(start, ']', strnlen(start, LONGEST_TITLE));
    if (start > words && start[-1] == '[' && closing)
        return after_decorations(closing);
    const size_t length = mark_length(start, WORDS);
    if (length == 0)
        return NULL;
    return start + length;
}

Label label_read(Pool *pool, const char *words) {
    const char *start = after_decorations(words);
    const char *later = after_lead_in(words, start);
    const Label first = read_at(pool, words, start);
    if (!later || first.spelling == SPELLING_ID)
        return first;
    const Label second = read_at(pool, words, later);
    if (second.form >= LABEL_BARE && second.spelling >= SPELLING_OPEN)
        return second;
    return first;
}
