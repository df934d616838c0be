#include "policy/intent/labelled.h"

#include "base/map.h"
#include "base/text.h"
#include "policy/intent/mentions.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_QUOTE = 40 };

/* What a mention amounts to. Of the mentions of one ID, the first with the highest meaning defines
 * the promise. */
typedef enum {
    MEANING_PROSE,
    MEANING_DOUBTFUL,  /* a reference to a promise that is defined elsewhere; else an error */
    MEANING_WEAK,      /* a reference if the promise is defined elsewhere; else its definition */
    MEANING_SET_OFF,   /* like MEANING_WEAK, but two of these in the same form are an error */
    MEANING_COLON,     /* a definition */
    MEANING_LIST_ITEM, /* a definition in the plainest form, "- G1: ..." */
} Meaning;

typedef struct {
    Mentions mentions;
    Map families;    /* the prefixes, such as "G", of the mentions that are surely IDs */
    Map definitions; /* by ID, the mention that defines the promise */
} Reading;

static bool is_item(const Mention *mention) {
    return mention->place == PLACE_ITEM || mention->place == PLACE_NESTED_ITEM;
}

/* Whether the mention is surely an ID, even if no other ID has the same prefix. */
static bool is_id_by_itself(const Mention *mention) {
    const Label *label = &mention->label;
    switch (label->spelling) {
    case SPELLING_NAME:
        return label->is_short && label->form == LABEL_COLON && mention->place == PLACE_ITEM;
    case SPELLING_RANK:
        return label->form == LABEL_COLON || (label->form == LABEL_SET_OFF && is_item(mention));
    case SPELLING_OPEN:
        return label->form >= LABEL_SET_OFF ||
               (label->form >= LABEL_BOLD_SUBJECT && label->is_first && is_item(mention));
    case SPELLING_MISTYPED:
        return label->form == LABEL_COLON && mention->place <= PLACE_PARAGRAPH;
    case SPELLING_ID:
        break;
    }
    return true;
}

static bool is_misspelt(const Mention *mention) {
    return mention->label.spelling == SPELLING_MISTYPED || mention->label.look_alike != 0;
}

/* A sentence may wrap so that a line starts with an ID. */
static bool is_in_running_text(const Mention *mention) {
    const MentionPlace place = mention->place;
    const unsigned char first = (unsigned char)mention->text[0];
    const bool may_be_wrapped =
        place == PLACE_LATER_LINE || place == PLACE_WRAPPED || place == PLACE_QUOTATION;
    return may_be_wrapped && mention->label.form != LABEL_BOLD_SUBJECT &&
           (islower(first) || strchr(".,;)", first));
}

static bool has_must_or_shall(const char *text) {
    return strcasestr(text, "must ") || strcasestr(text, "shall ") || strcasestr(text, "should ");
}

/* Whether a list item looks like a promise though it has no colon and no other ID has its prefix.
 * "FR-2 the app is fast", "SEC-2 No leaks" and "PAY-101 must add up" do. "PROJ-123 tracks this" and
 * "AVR8 must work" do not. */
static bool reads_as_promise(const Mention *mention) {
    const Label *label = &mention->label;
    const char *hyphen = strrchr(label->id, '-');
    if (!is_item(mention) || label->spelling < SPELLING_OPEN)
        return false;
    if (label->is_usual || label->form == LABEL_JOINT)
        return true;
    if (label->form == LABEL_SUBJECT)
        return hyphen && has_must_or_shall(mention->text);
    return has_must_or_shall(mention->text) || (hyphen && strlen(hyphen) <= strlen("-99"));
}

static bool is_doubtful_within_line(const Mention *mention, bool has_family) {
    return has_family || mention->is_title || mention->label.is_usual;
}

/* The meaning depends on the other IDs. "S3 buckets are private" is prose if the promises are G1
 * and G2, but a promise that lacks its colon if "S1:" is one. */
static Meaning meaning_of(const Reading *reading, const Mention *mention) {
    const Label *label = &mention->label;
    const bool has_family = map_get(&reading->families, label->family) != NULL;
    const bool only_names = mention->text[0] == '\0' && label->form != LABEL_COLON;
    if (only_names || (!has_family && label_is_subscript(label->look_alike)))
        return MEANING_PROSE;
    if (mention->place == PLACE_WITHIN_LINE)
        return is_doubtful_within_line(mention, has_family) ? MEANING_DOUBTFUL : MEANING_PROSE;
    if (label->form <= LABEL_SUBJECT && mention->place == PLACE_ITEM && has_family)
        return MEANING_DOUBTFUL;
    if (label->form <= LABEL_SUBJECT || (!has_family && !is_id_by_itself(mention)))
        return reads_as_promise(mention) ? MEANING_DOUBTFUL : MEANING_PROSE;
    if (label->form != LABEL_COLON && is_in_running_text(mention))
        return MEANING_PROSE;
    if (is_misspelt(mention) || mention->place >= PLACE_WRAPPED)
        return MEANING_DOUBTFUL;
    if (label->form == LABEL_BOLD_SUBJECT)
        return is_item(mention) ? MEANING_WEAK : MEANING_DOUBTFUL;
    if (label->form != LABEL_COLON || mention->place >= PLACE_LATER_LINE)
        return MEANING_SET_OFF;
    return mention->place == PLACE_ITEM ? MEANING_LIST_ITEM : MEANING_COLON;
}

static Reading read_mentions(Pool *pool, const Buf *text, const bool *skipped) {
    const Mentions all = mentions_find(pool, text);
    Reading reading = {0};
    EACH (mention, all)
        if (!skipped || !skipped[mention->line])
            VEC_PUSH(pool, &reading.mentions, *mention);

    /* The prefixes come first, since the meaning of each mention depends on them. */
    EACH (mention, reading.mentions) {
        const bool can_promise = mention->place < PLACE_WRAPPED && mention->text[0] != '\0' &&
                                 mention->label.form > LABEL_SUBJECT && !is_misspelt(mention);
        if (can_promise && is_id_by_itself(mention))
            map_put(pool, &reading.families, mention->label.family, mention);
    }
    EACH (mention, reading.mentions) {
        const Meaning meaning = meaning_of(&reading, mention);
        const Mention *earlier = map_get(&reading.definitions, mention->label.id);
        if (meaning >= MEANING_WEAK && (!earlier || meaning > meaning_of(&reading, earlier)))
            map_put(pool, &reading.definitions, mention->label.id, mention);
    }
    return reading;
}

/* Whether a later mention defines the promise a second time. A table or a list that traces promises
 * to their tests names each again, but in another form or place, and that is only a reference. */
static bool is_repeated(const Reading *reading, const Mention *mention, const Mention *definition) {
    const Meaning meaning = meaning_of(reading, mention);
    if (meaning >= MEANING_COLON)
        return true;
    if (meaning != MEANING_SET_OFF)
        return false;
    if (mention->place == PLACE_ROW || definition->place == PLACE_ROW)
        return mention->place == definition->place && same(mention->context, definition->context);
    const bool is_alike = mention->label.form == definition->label.form;
    return is_alike ||
           (mention->place == definition->place && mention->section == definition->section);
}

typedef struct {
    const char *why;
    const char *advice;
} Doubt;

static Doubt doubt_of(Pool *pool, const Mention *mention) {
    static const char AS_ITEM[] = "Write it as a list item of its own: \"- G1: ...\". If it is no "
                                  "promise, start it with another word.";
    if (mention->label.look_alike != 0)
        return (Doubt){pool_printf(pool, "its ID holds U+%04X, which is not one of A-Z and 0-9",
                                   (unsigned)mention->label.look_alike),
                       "Type the ID again with those."};
    if (is_misspelt(mention))
        return (Doubt){"its ID is not in the right form",
                       "An ID is capitals and a number, such as G1, FR-002 or REQ-SEC-1. If this "
                       "is no promise, start it with another word."};
    if (mention->label.form == LABEL_JOINT)
        return (Doubt){"it has several IDs", AS_ITEM};
    switch (mention->place) {
    case PLACE_OTHER_COLUMN:
        return (Doubt){"its ID is not in the table's first column",
                       "Head that column \"ID\". If it is no promise, put it in \"quotes\"."};
    case PLACE_WRAPPED:
        return (Doubt){"it is a part of the list item above it", AS_ITEM};
    case PLACE_WITHIN_LINE:
        return (Doubt){
            "other words come before its ID",
            "Start a list item with it: \"- G1: ...\". If it is no promise, put it in \"quotes\"."};
    case PLACE_QUOTATION:
        return (Doubt){"it is in a quotation", AS_ITEM};
    case PLACE_HTML:
        return (Doubt){"it is in HTML", "Put an empty line after the tag, and write it as a list "
                                        "item: \"- G1: ...\"."};
    case PLACE_INDENTED_CODE:
        return (Doubt){"a tab or four spaces before it make it code",
                       "Take them away. If it is code, put it between lines of ```."};
    case PLACE_UNCLOSED:
        return (Doubt){pool_printf(pool,
                                   "it is in code or a comment, and the one that opens on "
                                   "line %zu is not closed",
                                   mention->opened),
                       "Close that one, or the earlier one that lacks its end."};
    case PLACE_UNCLEAR_SCOPE:
        return (Doubt){
            pool_printf(pool, "under \"%s\" it may be out of scope", mention->context),
            "Give promises a heading of their own, as high as that of what is out of "
            "scope: \"## Constraints\". Under that other heading, start no line with an ID."};
    default:
        return (Doubt){"no colon follows its ID", AS_ITEM};
    }
}

static bool makes_criterion(const Mention *mention) {
    return mention->is_criterion && mention->text[0] != '\0';
}

static bool check_mention(const Reading *reading, const Mention *mention, const char *file,
                          Error *error) {
    SCOPED_POOL(local);
    const char *id = mention->label.id;
    const Meaning meaning = meaning_of(reading, mention);
    const Mention *definition = is_misspelt(mention) ? NULL : map_get(&reading->definitions, id);
    if (meaning == MEANING_PROSE || makes_criterion(mention))
        return true;
    if (mention == definition && mention->text[0] == '\0')
        return FAIL(error, "%s:%zu: the promise %s says nothing", file, mention->line, id);
    if (mention == definition)
        return true;
    if (definition && is_repeated(reading, mention, definition))
        return FAIL(error, "%s:%zu: the ID %s is already used on line %zu", file, mention->line, id,
                    definition->line);
    if (definition)
        return true;

    const Doubt doubt = doubt_of(local, mention);
    const size_t length = strnlen(mention->written, LONGEST_QUOTE);
    error_set(error, "%s:%zu: \"%.*s\" looks like a promise, but %s", file, mention->line,
              (int)text_valid_length(mention->written, length), mention->written, doubt.why);
    return FAIL_ADVISING(error, "%s", doubt.advice);
}

static Found promise_of(Pool *pool, const Mention *mention) {
    Found found = {.id = mention->label.id,
                   .text = mention->text,
                   .section = mention->section,
                   .line = mention->line,
                   .context = mention->context};
    if (mention->is_criterion) {
        found.id = found_id_of_sentence(pool, mention->text);
        found.is_derived = true;
        found.position = mention->position;
    }
    return found;
}

static bool is_plain_item(const Mention *mention) {
    const Label *label = &mention->label;
    return label->is_short && label->form == LABEL_COLON && mention->place == PLACE_ITEM;
}

bool labelled_read(Pool *pool, const char *file, const Buf *text, const bool *skipped,
                   Labelled *labelled, Error *error) {
    const Reading reading = read_mentions(pool, text, skipped);
    *labelled = (Labelled){0};
    EACH (mention, reading.mentions) {
        if (map_get(&reading.definitions, mention->label.id) != mention &&
            !makes_criterion(mention))
            continue;
        VEC_PUSH(pool, &labelled->found, promise_of(pool, mention));
        labelled->has_plain_item |= is_plain_item(mention);
    }
    EACH (mention, reading.mentions)
        if (!check_mention(&reading, mention, file, error))
            return false;
    return true;
}
