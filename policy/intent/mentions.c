#include "policy/intent/mentions.h"

#include "policy/intent/inner_labels.h"
#include "policy/intent/markdown.h"
#include "policy/intent/sections.h"

#include <ctype.h>
#include <string.h>

/* The text of an item includes the items within it, so deeper ones keep only their own. */
enum { DEEPEST_WHOLE_ITEM = 4 };

typedef struct {
    Pool *pool;
    Mentions mentions;
    Section section;
    Strings source;    /* the file's lines */
    size_t open_fence; /* the line of a code fence that is never closed, or 0 */
    size_t items;      /* how many list items we are in */
    size_t quotations;
    bool is_in_promise; /* the top-level item that we are in starts with an ID, or is a criterion */
    int item_number;    /* of the top-level item that we are in, or 0 if it has a bullet */
} Finder;

/* Returns the mention that was added, or NULL if there is no label or the line is out of scope. */
static Mention *add_labelled(Finder *finder, Label label, MentionPlace place, size_t line,
                             const char *words) {
    Pool *pool = finder->pool;
    if (label.form == LABEL_NONE || finder->section.scope == SCOPE_OUT)
        return NULL;
    Mention mention = {.label = label,
                       .place = place,
                       .line = line,
                       .written = markdown_plain(pool, words),
                       .text = markdown_plain(pool, label.rest),
                       .section = finder->section.heading,
                       .context = ""};

    /* `rest` points into words that the caller may free. */
    mention.label.rest = NULL;
    if (finder->quotations > 0 && place < PLACE_WRAPPED)
        mention.place = PLACE_QUOTATION;
    if (finder->section.scope == SCOPE_UNCLEAR && place != PLACE_WRAPPED) {
        mention.place = PLACE_UNCLEAR_SCOPE;
        mention.context = finder->section.doubt;
    }
    VEC_PUSH(pool, &finder->mentions, mention);
    return &finder->mentions.items[finder->mentions.count - 1];
}

static Mention *add_line(Finder *finder, MentionPlace place, size_t line, const char *words) {
    return add_labelled(finder, label_read(finder->pool, words), place, line, words);
}

/* Finds IDs later in a line, as in "Speed (FR-2): It is fast" and "G2: It works. G3: It is fast".
 * In the text of a promise, an ID without a colon is skipped: it refers to another promise, which
 * may be in another file. */
static void find_within_line(Finder *finder, size_t line, const char *words) {
    SCOPED_POOL(local);
    const Label own = label_read(local, words);
    /* A list of IDs at the start is one label. */
    if (own.form == LABEL_JOINT || finder->section.scope == SCOPE_UNCLEAR)
        return;
    const bool is_promise = own.form >= LABEL_BOLD_SUBJECT || finder->is_in_promise;
    const InnerLabels found = inner_labels_find(finder->pool, markdown_plain(local, words));
    EACH (inner, found) {
        const bool is_own = own.form != LABEL_NONE && same(own.id, inner->label.id);
        if (is_own || (is_promise && !inner->has_colon))
            continue;
        Mention *mention =
            add_labelled(finder, inner->label, PLACE_WITHIN_LINE, line, inner->written);
        if (mention)
            mention->is_title = inner->is_title && !is_promise;
    }
}

/* If an ID stands alone, as in "### FR-2", takes the block below it as its text. */
static void borrow_text(const Finder *finder, Mention *mention, cmark_node *block) {
    SCOPED_POOL(local);
    cmark_node *next = cmark_node_next(block);
    if (mention && mention->text[0] == '\0' && next && cmark_node_get_heading_level(next) == 0)
        mention->text = markdown_plain(finder->pool, markdown_words(local, next));
}

static void find_in_heading(Finder *finder, cmark_node *heading) {
    SCOPED_POOL(local);
    const char *words = markdown_words(local, heading);
    const int level = cmark_node_get_heading_level(heading);
    const bool is_title = level == 1 && !cmark_node_previous(heading);
    const char *outer = finder->section.heading;
    if (finder->items == 0 && finder->quotations == 0)
        section_enter(finder->pool, &finder->section, level, markdown_plain(finder->pool, words));
    const Label label = label_read(finder->pool, words);
    /* "# SPEC-007: Billing" names the document. */
    if (is_title && !label.is_short)
        return;
    find_within_line(finder, markdown_line(heading), words);
    Mention *mention = add_labelled(finder, label, PLACE_HEADING, markdown_line(heading), words);
    if (mention)
        mention->section = outer;
    borrow_text(finder, mention, heading);
}

static bool is_among_criteria(const Finder *finder) {
    return finder->section.requirement && finder->section.in_criteria;
}

/* Whether this is one of Kiro's criteria outside the usual headings. Teams add and remove headings,
 * but a criterion still has the word SHALL. */
static bool is_stray_criterion(const Finder *finder, const char *words) {
    SCOPED_POOL(local);
    if (!finder->section.is_past_preface || finder->quotations > 0)
        return false;
    return strstr(pool_printf(local, "%s ", markdown_plain(local, words)), " SHALL ") != NULL;
}

/* Whether a criterion starts with an ID of its own. "S3 buckets SHALL be private" does not. */
static bool has_own_id(const Label *label) {
    return label->form >= LABEL_SET_OFF ||
           (label->form >= LABEL_BOLD_SUBJECT && label->spelling >= SPELLING_OPEN);
}

/* `number` is the criterion's position, such as "3.2", or NULL if it has none. */
static void add_criterion(Finder *finder, const char *number, size_t line, const char *words) {
    const Section *section = &finder->section;
    const char *place = NULL;
    if (number)
        place = pool_printf(finder->pool, "R%s", number);
    else
        place = pool_printf(finder->pool, "line %zu", line);
    const Label label = {
        .form = LABEL_COLON, .spelling = SPELLING_ID, .id = place, .family = "R", .rest = words};
    Mention *mention = add_labelled(finder, label, PLACE_ITEM, line, words);
    if (!mention || mention->place != PLACE_ITEM)
        return;

    mention->is_criterion = true;
    if (number)
        mention->position = place + strlen("R");
    if (section->requirement) {
        mention->section = section->requirement_heading;
        mention->context = section->story;
    } else {
        mention->section = section->heading;
        mention->context = section->heading;
    }
}

static void find_in_item(Finder *finder, cmark_node *item, cmark_node *opening) {
    SCOPED_POOL(local);
    cmark_node *block = finder->items <= DEEPEST_WHOLE_ITEM ? item : opening;
    const char *words = markdown_words(local, block);
    const bool is_top = finder->items == 1;
    Label label = label_read(finder->pool, words);
    if (is_top)
        finder->is_in_promise = label.form >= LABEL_BOLD_SUBJECT || is_among_criteria(finder);
    if (is_top && is_among_criteria(finder) && label.form < LABEL_SET_OFF) {
        const char *number =
            pool_printf(local, "%s.%d", finder->section.requirement, finder->item_number);
        add_criterion(finder, number, markdown_line(item), words);
        return;
    }
    if (is_top && label.form == LABEL_NONE)
        label = inner_label_at_start(finder->pool, markdown_plain(local, words));
    if (is_top && !has_own_id(&label) && is_stray_criterion(finder, words)) {
        finder->is_in_promise = true;
        add_criterion(finder, NULL, markdown_line(item), words);
        return;
    }
    const MentionPlace place = is_top ? PLACE_ITEM : PLACE_NESTED_ITEM;
    (void)add_labelled(finder, label, place, markdown_line(item), words);
}

/* The length of the number in "1.2. WHEN ...", which Markdown takes for no list; else 0. */
static size_t criterion_number_length(const char *line) {
    const size_t length = strspn(line, "0123456789.");
    const char *dot = memchr(line, '.', length);
    const bool has_two_parts = dot && dot > line && isdigit((unsigned char)dot[1]);
    const bool ends_word = line[length] == ' ' || line[length] == EMPHASIS_END[0];
    return has_two_parts && ends_word ? length : 0;
}

/* Adds the criteria of a paragraph whose lines are numbered so. Each runs on up to the next number.
 * False if there are none. */
static bool find_numbered_lines(Finder *finder, const Strings *lines, size_t first_line) {
    SCOPED_POOL(local);
    if (finder->items > 0 || !is_among_criteria(finder))
        return false;
    bool has_any = false;
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        const size_t length = criterion_number_length(line);
        const size_t start = i;
        if (length == 0)
            continue;
        Buf words = buf_new(local);
        buf_puts(&words, line + length);
        while (i + 1 < lines->count && criterion_number_length(lines->items[i + 1]) == 0) {
            i++;
            buf_printf(&words, " %s", lines->items[i]);
        }
        const size_t without_dot = line[length - 1] == '.' ? length - 1 : length;
        const char *number = pool_copy(local, line, without_dot);
        add_criterion(finder, number, first_line + start, words.data);
        has_any = true;
    }
    return has_any;
}

/* The line of dashes under a table's header. */
static bool is_table_rule(const char *line) {
    return strchr(line, '|') && strchr(line, '-') && line[strspn(line, "|-: ")] == '\0';
}

static Strings cells_of(Pool *pool, const char *row) {
    if (row[0] == '|')
        row++;
    return markdown_split(pool, row, '|');
}

/* The column that is headed "ID", "Req ID" or the like; else the first. */
static size_t id_column(const char *header, bool *is_named) {
    SCOPED_POOL(local);
    const Strings cells = cells_of(local, header);
    for (size_t i = 0; i < cells.count; i++) {
        const char *name = markdown_plain(local, cells.items[i]);
        const char *space = strrchr(name, ' ');
        *is_named = strcasecmp(space ? space + 1 : name, "ID") == 0;
        if (*is_named)
            return i;
    }
    return 0;
}

typedef struct {
    const char *header; /* "" if there is none */
    size_t column;
    bool names_ids;
} Table;

/* Whether a table's header, or one cell of it, speaks of promises. */
static bool heads_promises(const char *header) {
    return section_names_promises(header) || strcasestr(header, "ref") || strcasestr(header, "req");
}

/* Finds IDs outside a table's ID column. Such a cell may as well name a ticket or a part, so it is
 * taken less seriously unless its spelling or its column's heading speaks for a promise. */
static void find_in_other_columns(Finder *finder, const Table *table, size_t line,
                                  const char *row) {
    SCOPED_POOL(local);
    const Strings cells = cells_of(local, row);
    const Strings heads = cells_of(local, table->header);
    for (size_t i = 1; i < cells.count; i++) {
        Label label = label_read(finder->pool, cells.items[i]);
        if (label.form < LABEL_SET_OFF || (label.form != LABEL_COLON && *label.rest != '\0'))
            continue;
        const bool is_headed = i < heads.count && heads_promises(heads.items[i]);
        const bool is_sure =
            label.is_usual || is_headed || (label.is_first && strchr(label.id, '-'));
        if (!is_sure && label.spelling >= SPELLING_OPEN)
            label.spelling = SPELLING_RANK;
        label.rest = row;
        (void)add_labelled(finder, label, PLACE_OTHER_COLUMN, line, row);
    }
}

/* Whether the label is a word like AVR8 or ESP32, in a table whose header says nothing of
 * promises. */
static bool names_a_product(const Table *table, const Label *label) {
    const bool is_other_table = table->header[0] != '\0' && !heads_promises(table->header);
    const bool is_one_word = strlen(label->family) >= 3 && !strpbrk(label->id, "-_.");
    return is_other_table && is_one_word && label->spelling == SPELLING_OPEN && !label->is_first;
}

static void find_in_row(Finder *finder, const Table *table, size_t line, const char *row) {
    SCOPED_POOL(local);
    const Strings cells = cells_of(local, row);
    /* The rows may be numbered or ticked off before their IDs. */
    const bool has_counter = cells.items[0][strspn(cells.items[0], " 0123456789.[x]")] == '\0';
    const size_t column = !table->names_ids && has_counter ? 1 : table->column;
    if (column >= cells.count)
        return;

    Label label = label_read(finder->pool, cells.items[column]);
    if (!table->names_ids && (label.form == LABEL_NONE || label.spelling < SPELLING_OPEN))
        find_in_other_columns(finder, table, line, row);
    if (label.form == LABEL_NONE) {
        find_within_line(finder, line, cells.items[column]);
        return;
    }
    if (names_a_product(table, &label))
        label.spelling = SPELLING_RANK;
    if (table->names_ids && label.spelling != SPELLING_MISTYPED)
        label.spelling = SPELLING_ID;

    /* The promise's text is the whole row, without its ID and its counter. */
    Strings parts = {0};
    for (size_t i = 0; i < cells.count; i++) {
        const char *part = markdown_plain(local, i == column ? label.rest : cells.items[i]);
        if (part[0] != '\0' && !(i == 0 && has_counter))
            VEC_PUSH(local, &parts, part);
    }
    label.rest = strings_join(local, &parts, " | ");
    Mention *mention = add_labelled(finder, label, PLACE_ROW, line, row);
    if (mention && mention->place == PLACE_ROW)
        mention->context = table->header;
}

/* A promise in a paragraph runs on to the next line that starts with an ID. */
static void add_following_lines(const Finder *finder, Mention *mention, const Strings *lines,
                                size_t first) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_puts(&text, mention->text);
    for (size_t i = first; i < lines->count; i++) {
        if (label_read(local, lines->items[i]).form != LABEL_NONE || lines->items[i][0] == '|')
            break;
        buf_printf(&text, " %s", lines->items[i]);
    }
    mention->text = markdown_plain(finder->pool, text.data);
}

/* CommonMark has no tables, so they come as paragraphs. */
static void find_in_paragraph(Finder *finder, cmark_node *paragraph, bool opens_item) {
    SCOPED_POOL(local);
    const Strings lines = markdown_lines(local, paragraph);
    Table table = {.header = ""};
    if (find_numbered_lines(finder, &lines, markdown_line(paragraph)))
        return;
    if (opens_item && lines.count > 0)
        find_within_line(finder, markdown_line(paragraph), lines.items[0]);
    for (size_t i = opens_item; i < lines.count; i++) {
        const char *words = lines.items[i] + strspn(lines.items[i], " ");
        const size_t line = markdown_line(paragraph) + i;
        if (i + 1 < lines.count && is_table_rule(lines.items[i + 1])) {
            table.header = markdown_plain(finder->pool, words);
            table.column = id_column(words, &table.names_ids);
        }
        if (words[0] == '|' || (table.header[0] != '\0' && strchr(words, '|'))) {
            find_in_row(finder, &table, line, words);
            continue;
        }
        find_within_line(finder, line, words);
        MentionPlace place = PLACE_PARAGRAPH;
        if (i > 0)
            place = finder->items > 0 ? PLACE_WRAPPED : PLACE_LATER_LINE;
        Mention *mention = add_line(finder, place, line, words);
        if (mention) {
            add_following_lines(finder, mention, &lines, i + 1);
            if (i + 1 == lines.count)
                borrow_text(finder, mention, paragraph);
        } else if (label_read(local, words).form == LABEL_NONE) {
            section_note_line(finder->pool, &finder->section, words);
        }
    }
}

/* The length of what sets a line off from the one above: "2.1 ", "2b. " or a row's "| 3 |". */
static size_t counter_length(const char *line) {
    if (line[0] == '|') {
        const size_t first_cell = strspn(line + 1, "0123456789. ");
        return line[1 + first_cell] == '|' ? first_cell + 2 : 1;
    }
    size_t length = strspn(line, "0123456789.");
    const bool has_letter = islower((unsigned char)line[length]) && line[length + 1] == '.';
    if (!isdigit((unsigned char)line[0]) || (!has_letter && !memchr(line, '.', length)))
        return 0;
    if (has_letter)
        length += 2;
    return line[length] == ' ' ? length : 0;
}

/* Whether any mention from index `first` on is within these lines and has an ID of its own. */
static bool has_own_label(const Finder *finder, size_t first, size_t line, size_t last_line) {
    for (size_t i = first; i < finder->mentions.count; i++) {
        const Mention *mention = &finder->mentions.items[i];
        const bool is_within = mention->line >= line && mention->line <= last_line;
        if (is_within && mention->place < PLACE_WRAPPED && has_own_id(&mention->label))
            return true;
    }
    return false;
}

/* Finds Kiro's criteria in a paragraph outside any list. The mentions already found in the
 * paragraph start at index `first`. */
static void find_stray_criteria(Finder *finder, cmark_node *paragraph, size_t first) {
    SCOPED_POOL(local);
    const Strings lines = markdown_lines(local, paragraph);
    const size_t top = markdown_line(paragraph);
    EACH (line, lines)
        *line = markdown_plain(local, *line);
    for (size_t i = 0; i < lines.count; i++) {
        const size_t start = i;
        Buf words = buf_new(local);
        buf_puts(&words, lines.items[i] + counter_length(lines.items[i]));
        while (i + 1 < lines.count && counter_length(lines.items[i + 1]) == 0) {
            i++;
            buf_printf(&words, " %s", lines.items[i]);
        }
        if (words.size > 0 && words.data[words.size - 1] == '|')
            buf_set_size(&words, words.size - 1);
        if (is_stray_criterion(finder, words.data) &&
            !has_own_label(finder, first, top + start, top + i))
            add_criterion(finder, NULL, top + start, words.data);
    }
}

/* In text that Markdown has not read, bold is still spelled with stars. */
static const char *with_emphasis_marked(Pool *pool, const char *line) {
    Buf words = buf_new(pool);
    for (const char *at = line; *at; at++)
        buf_add(&words, *at == '*' ? EMPHASIS_END : at, 1);
    return words.data;
}

static void find_in_literal(Finder *finder, const Strings *lines, size_t first_line,
                            MentionPlace place, size_t opened) {
    for (size_t i = 0; i < lines->count; i++) {
        SCOPED_POOL(local);
        const char *words = with_emphasis_marked(local, lines->items[i]);
        Mention *mention = add_line(finder, place, first_line + i, words);
        if (mention)
            mention->opened = opened;
        else if (place == PLACE_HTML)
            section_note_line(finder->pool, &finder->section, words);
    }
}

static void find_in_html(Finder *finder, cmark_node *block) {
    SCOPED_POOL(local);
    const char *html = cmark_node_get_literal(block);
    const size_t line = markdown_line(block);
    const Strings lines = markdown_lines(local, block);
    html += strspn(html, " ");
    if (!starts_with(html, "<!--") && !starts_with(html, "<pre")) {
        find_in_literal(finder, &lines, line, PLACE_HTML, 0);
        return;
    }
    /* A comment that lacks its end runs on to the end of the next one. */
    const bool is_comment = html[1] == '!';
    const char *end = strstr(html, is_comment ? "-->" : "</pre");
    const char *next = strstr(html, is_comment ? "\n<!--" : "\n<pre");
    if (!end || (next && next < end))
        find_in_literal(finder, &lines, line, PLACE_UNCLOSED, line);
}

/* The run of backquotes or tildes on that line of the file; NULL if there is none. */
static const char *fence_on(const Finder *finder, size_t line) {
    if (line == 0 || line > finder->source.count)
        return NULL;
    const char *backquotes = strstr(finder->source.items[line - 1], "```");
    return backquotes ? backquotes : strstr(finder->source.items[line - 1], "~~~");
}

static bool is_open_fence(const Finder *finder, cmark_node *block) {
    SCOPED_POOL(local);
    const size_t line = markdown_line(block);
    return cmark_node_get_type(block) == CMARK_NODE_CODE_BLOCK && fence_on(finder, line) &&
           !fence_on(finder, line + markdown_lines(local, block).count);
}

/* A block that lacks its closing fence takes in the next block's opening, such as "```sh". */
static bool holds_an_opening(const Strings *lines, const char *fence) {
    const char mark[] = {fence[0], '\0'};
    const size_t length = strspn(fence, mark);
    EACH (line, *lines)
        if (strspn(*line, mark) >= length && (*line)[strspn(*line, mark)] != '\0')
            return true;
    return false;
}

static void find_in_code(Finder *finder, cmark_node *block) {
    SCOPED_POOL(local);
    const size_t line = markdown_line(block);
    const char *fence = fence_on(finder, line);
    const Strings lines = markdown_lines(local, block);
    if (!fence)
        find_in_literal(finder, &lines, line, PLACE_INDENTED_CODE, 0);
    else if (holds_an_opening(&lines, fence))
        find_in_literal(finder, &lines, line + 1, PLACE_UNCLOSED, line);
    /* A missing fence swaps code and text from there on. So if the file ends in an open block, any
     * earlier block may be the one that lacks its end. */
    else if (finder->open_fence >= line)
        find_in_literal(finder, &lines, line + 1, PLACE_UNCLOSED, finder->open_fence);
}

static void enter_item(Finder *finder, cmark_node *item) {
    cmark_node *list = cmark_node_parent(item);
    finder->items++;
    if (finder->items > 1)
        return;
    if (cmark_node_get_list_type(list) != CMARK_ORDERED_LIST)
        finder->item_number = 0;
    else if (cmark_node_previous(item))
        finder->item_number++;
    else
        finder->item_number = cmark_node_get_list_start(list);
}

static void enter_block(Finder *finder, cmark_node *block) {
    const cmark_node_type type = cmark_node_get_type(block);
    cmark_node *parent = cmark_node_parent(block);
    const size_t earlier = finder->mentions.count;
    finder->is_in_promise &= finder->items > 0;
    /* A line of dashes right under an item's text makes Markdown take that text for a heading. */
    const bool is_text = type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING;
    const bool opens_item =
        is_text && cmark_node_get_type(parent) == CMARK_NODE_ITEM && !cmark_node_previous(block);
    if (opens_item)
        find_in_item(finder, parent, block);
    if (opens_item || type == CMARK_NODE_PARAGRAPH)
        find_in_paragraph(finder, block, opens_item);
    else if (type == CMARK_NODE_HEADING)
        find_in_heading(finder, block);
    else if (type == CMARK_NODE_HTML_BLOCK)
        find_in_html(finder, block);
    else if (type == CMARK_NODE_CODE_BLOCK)
        find_in_code(finder, block);
    else if (type == CMARK_NODE_ITEM)
        enter_item(finder, block);
    else if (type == CMARK_NODE_BLOCK_QUOTE)
        finder->quotations++;
    if (type == CMARK_NODE_PARAGRAPH && finder->items == 0 && finder->section.is_past_preface)
        find_stray_criteria(finder, block, earlier);
}

Mentions mentions_find(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    cmark_node *document = markdown_parse(local, text);
    Finder finder = {
        .pool = pool, .section.heading = "", .source = markdown_split(local, text->data, '\n')};
    cmark_iter *fences = markdown_iterate(local, document);
    while (cmark_iter_next(fences) != CMARK_EVENT_DONE)
        if (is_open_fence(&finder, cmark_iter_get_node(fences)))
            finder.open_fence = markdown_line(cmark_iter_get_node(fences));

    cmark_iter *blocks = markdown_iterate(local, document);
    while (cmark_iter_next(blocks) != CMARK_EVENT_DONE) {
        const cmark_event_type event = cmark_iter_get_event_type(blocks);
        cmark_node *node = cmark_iter_get_node(blocks);
        if (event == CMARK_EVENT_ENTER)
            enter_block(&finder, node);
        else if (cmark_node_get_type(node) == CMARK_NODE_ITEM)
            finder.items--;
        else if (cmark_node_get_type(node) == CMARK_NODE_BLOCK_QUOTE)
            finder.quotations--;
    }
    return finder.mentions;
}
