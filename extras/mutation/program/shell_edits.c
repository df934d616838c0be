/* Faults in shell scripts. What a word means depends on its place in a command, and commands nest
 * in words, so this is one pass with a stack of what is open. */
#include "extras/mutation/program/finder.h"

#include <string.h>

/* What is open. The text inside quotes, braces and lists is just part of a word. */
typedef enum { IN_QUOTES, IN_BRACES, IN_LIST, IN_ARITHMETIC, IN_COMMANDS } Context;

/* What the next word is. Those before AT_CONDITION lie in a simple command. */
typedef enum {
    AT_COMMAND,
    AT_ARGUMENT,
    AT_DECLARED,  /* after `local`, `export` and their like */
    AT_STATUS,    /* after `exit` or `return` */
    AT_TEST,      /* after `[` or `test` */
    AT_CONDITION, /* between `[[` and `]]` */
    AT_FUNCTION,  /* after `function` */
    AT_SUBJECT,   /* between `case` and `in` */
    AT_PATTERN,   /* of a branch of `case` */
} Place;

typedef struct {
    Context context;
    bool is_quoted;
    Place place;
    const char *word; /* the start of the one being read */
    const char *end;  /* of the last word; NULL after an operator */
    bool is_target;   /* the word follows a redirection */
    bool is_operand;  /* it follows a test's operator; in arithmetic, an operand came last */
    bool may_drop;    /* `edit` is reserved for the statement */
    size_t edit;      /* in arithmetic, the first edit inside */
    size_t parentheses;
} Frame;

typedef struct {
    const char *end;
    bool is_indented;
} HereDocument;

typedef struct {
    Pool *pool;
    Finder *finder;
    VEC(Frame) frames;
    VEC(HereDocument) here_documents; /* those that start on the next line */
} Shell;

static const struct {
    const char *words;
    Place next;
    bool is_action;
} COMMANDS[] = {
    {"if then elif else while until do { ! time coproc", AT_COMMAND, false},
    {"fi done esac } for select : . source set shopt alias true false", AT_ARGUMENT, false},
    {"local declare typeset readonly export", AT_DECLARED, false},
    {"case", AT_SUBJECT, false},
    {"function", AT_FUNCTION, false},
    {"[[", AT_CONDITION, true},
    {"[ test", AT_TEST, true},
    {"exit return", AT_STATUS, true},
};

/* Opens a frame. This may move the others, so a pointer to one is of no use afterwards. */
static void enter(Shell *shell, const Frame *outer, Context context) {
    const Frame frame = {.context = context,
                         .is_quoted = outer->is_quoted || context == IN_QUOTES,
                         .edit = shell->finder->edits.count};
    VEC_PUSH(shell->pool, &shell->frames, frame);
}

static bool take_either(SourceCursor *cursor, const char *first, const char *second) {
    if (cursor_take(cursor, first))
        return true;
    return cursor_take(cursor, second);
}

static void skip_until(Finder *finder, const char *close, bool escapes) {
    while (finder->cursor.at < finder->cursor.end && !cursor_take(&finder->cursor, close))
        cursor_skip(&finder->cursor, escapes && *finder->cursor.at == '\\' ? 2 : 1);
}

/* One part of a word: a byte, an escape, a quotation or the opening of an expansion. */
static void read_part(Shell *shell, const Frame *frame) {
    Finder *finder = shell->finder;
    const bool has_quotes = frame->context != IN_QUOTES &&
                            !(frame->context == IN_BRACES && frame[-1].context == IN_QUOTES);
    SourceCursor *cursor = &finder->cursor;
    if (cursor_take(cursor, "$(("))
        enter(shell, frame, IN_ARITHMETIC);
    else if (cursor_take(cursor, "$("))
        enter(shell, frame, IN_COMMANDS);
    else if (cursor_take(cursor, "${"))
        enter(shell, frame, IN_BRACES);
    else if (cursor_take(cursor, "\""))
        enter(shell, frame, IN_QUOTES);
    else if (cursor_take(cursor, "`"))
        skip_until(finder, "`", true);
    else if (has_quotes && cursor_take(cursor, "$'"))
        skip_until(finder, "'", true);
    else if (has_quotes && cursor_take(cursor, "'"))
        skip_until(finder, "'", false);
    else if (!take_either(cursor, "$$", "$#"))
        cursor_skip(cursor, *cursor->at == '\\' ? 2 : 1);
}

static void read_enclosed(Shell *shell, const Frame *frame) {
    static const char *const ENDS[] = {[IN_QUOTES] = "\"", [IN_BRACES] = "}", [IN_LIST] = ")"};
    Finder *finder = shell->finder;
    const bool is_list = frame->context == IN_LIST;
    if (cursor_take(&finder->cursor, ENDS[frame->context]))
        shell->frames.count--;
    else if (is_list && cursor_take(&finder->cursor, "("))
        enter(shell, frame, IN_LIST);
    else if (is_list && *finder->cursor.at == '#' && byte_among(finder->cursor.at[-1], " \t\n("))
        skip_until(finder, "\n", false);
    else
        read_part(shell, frame);
}

static void read_arithmetic(Shell *shell, Frame *frame) {
    Finder *finder = shell->finder;
    const char *start = finder->cursor.at;
    const bool follows_operand = frame->is_operand;
    if (byte_among(*start, " \t\r\n")) {
        finder->cursor.at++;
    } else if (*start == ')' && frame->parentheses == 0) {
        finder->cursor.at++;
        if (cursor_take(&finder->cursor, ")")) {
            shell->frames.count--;
            return;
        }
        /* It was a subshell that began with another. */
        finder->edits.count = frame->edit;
        *frame =
            (Frame){.context = IN_COMMANDS, .is_quoted = frame->is_quoted, .place = AT_ARGUMENT};
    } else if (byte_in_name(*start)) {
        while (byte_in_name(*finder->cursor.at) || *finder->cursor.at == '#')
            finder->cursor.at++;
        frame->is_operand = true;
        if (!frame->is_quoted && start[-1] != '$')
            finder_add_number(finder, start, (size_t)(finder->cursor.at - start));
    } else if (byte_among(*start, "$\"'`\\") || (start[-1] == '$' && *start != ')')) {
        frame->is_operand = true;
        read_part(shell, frame);
    } else {
        finder->cursor.at += sign_length(start);
        frame->parentheses = frame->parentheses + (*start == '(') - (*start == ')');
        frame->is_operand = byte_among(*start, ")]");
        if (follows_operand && !frame->is_quoted)
            finder_add_swaps(finder, SWAP_BINARY, start, (size_t)(finder->cursor.at - start));
    }
}

static void find_in_assignment(Finder *finder, const char *word) {
    const char *value = word;
    while (byte_in_name(*value))
        value++;
    if (value == word || *value != '=')
        return;
    value++;
    finder_add_number(finder, value, (size_t)(finder->cursor.at - value));
    finder_add_swaps(finder, SWAP_LITERAL, value, (size_t)(finder->cursor.at - value));
}

static void find_in_word(Finder *finder, const Frame *frame, size_t length) {
    const char *word = frame->word;
    const bool is_test = frame->place == AT_TEST || frame->place == AT_CONDITION;
    if (frame->place == AT_STATUS || (is_test && frame->is_operand))
        finder_add_number(finder, word, length);
    else if ((is_test || frame->place == AT_COMMAND) && word_among(word, length, "!"))
        finder_add(finder, EDIT_BOOLEAN, word, length, "");
    else if (is_test || frame->place == AT_COMMAND)
        finder_add_swaps(finder, is_test ? SWAP_TEST : SWAP_LITERAL, word, length);
    if (frame->place == AT_COMMAND || frame->place == AT_DECLARED)
        find_in_assignment(finder, word);
}

static Place place_after(Frame *frame, size_t length) {
    switch (frame->place) {
    case AT_COMMAND:
        for (size_t i = 0; i < LENGTH(COMMANDS); i++)
            if (word_among(frame->word, length, COMMANDS[i].words)) {
                frame->may_drop &= COMMANDS[i].is_action;
                return COMMANDS[i].next;
            }
        return AT_ARGUMENT;
    case AT_FUNCTION:
        return AT_COMMAND;
    case AT_SUBJECT:
        return word_among(frame->word, length, "in") ? AT_PATTERN : AT_SUBJECT;
    case AT_PATTERN:
        return word_among(frame->word, length, "esac") ? AT_ARGUMENT : AT_PATTERN;
    case AT_CONDITION:
        return word_among(frame->word, length, "]]") ? AT_ARGUMENT : AT_CONDITION;
    default:
        return frame->place;
    }
}

static bool is_first_on_line(const SourceCursor *cursor) {
    const char *margin = cursor->at;
    while (margin > cursor->text && byte_among(margin[-1], " \t"))
        margin--;
    return margin == cursor->text || margin[-1] == '\n';
}

static void start_word(Finder *finder, Frame *frame) {
    frame->word = finder->cursor.at;
    const bool names_command = frame->place == AT_COMMAND && !frame->is_target;
    if (!names_command || frame->is_quoted || frame->may_drop)
        return;
    /* Only a statement that starts a line is dropped. */
    if (is_first_on_line(&finder->cursor)) {
        frame->may_drop = true;
        frame->edit = finder_reserve(finder, finder->cursor.at);
    }
}

static void end_word(Finder *finder, Frame *frame) {
    if (!frame->word)
        return;
    const size_t length = (size_t)(finder->cursor.at - frame->word);
    const bool is_descriptor =
        byte_among(*finder->cursor.at, "<>") && strspn(frame->word, "0123456789") == length;
    if (!frame->is_target && !is_descriptor) {
        if (!frame->is_quoted)
            find_in_word(finder, frame, length);
        frame->place = place_after(frame, length);
        frame->is_operand = word_among(frame->word, length, "= == != =~ -eq -ne -lt -le -gt -ge");
    }
    frame->word = NULL;
    frame->end = finder->cursor.at;
    frame->is_target = false;
}

static void end_statement(Shell *shell, Frame *frame, Place next) {
    const bool is_complete =
        frame->end && frame->place != AT_CONDITION && shell->here_documents.count == 0;
    if (frame->may_drop && is_complete)
        finder_fill(shell->finder, frame->edit, frame->end, ":");
    *frame = (Frame){.context = IN_COMMANDS, .is_quoted = frame->is_quoted, .place = next};
}

/* The word that will end a here-document, without its quotes and backslashes. */
static const char *read_delimiter(Pool *pool, SourceCursor *cursor) {
    Buf delimiter = buf_new(pool);
    char quote = '\0';
    for (; *cursor->at != '\0'; cursor->at++) {
        const char byte = *cursor->at;
        if (byte == quote)
            quote = '\0';
        else if (!quote && byte_among(byte, " \t\r\n;&|<>()"))
            break;
        else if (!quote && byte_among(byte, "\"'"))
            quote = byte;
        else if (quote || byte != '\\')
            buf_add(&delimiter, &byte, 1);
    }
    return delimiter.data;
}

static void expect_here_document(Shell *shell) {
    SourceCursor *cursor = &shell->finder->cursor;
    const bool is_indented = cursor_take(cursor, "-");
    cursor->at += strspn(cursor->at, " \t");
    const char *end = read_delimiter(shell->pool, cursor);
    VEC_PUSH(shell->pool, &shell->here_documents,
             (HereDocument){.end = end, .is_indented = is_indented});
}

static void skip_here_documents(Shell *shell) {
    Finder *finder = shell->finder;
    EACH (document, shell->here_documents)
        for (bool is_end = false; !is_end && finder->cursor.at < finder->cursor.end;) {
            if (document->is_indented)
                finder->cursor.at += strspn(finder->cursor.at, "\t");
            const size_t length = strcspn(finder->cursor.at, "\r\n");
            is_end =
                strncmp(finder->cursor.at, document->end, length) == 0 && !document->end[length];
            skip_until(finder, "\n", false);
        }
    shell->here_documents.count = 0;
}

static void read_parenthesis(Shell *shell, Frame *frame) {
    Finder *finder = shell->finder;
    const char *after = finder->cursor.at + strspn(finder->cursor.at, " \t");
    frame->may_drop = false;
    if (frame->place == AT_PATTERN || frame->place == AT_CONDITION)
        return;
    if (*after == ')') { /* a function's definition */
        frame->place = AT_COMMAND;
        finder->cursor.at = after + 1;
        return;
    }
    frame->place = AT_ARGUMENT;
    if (cursor_take(&finder->cursor, "("))
        enter(shell, frame, IN_ARITHMETIC);
    else
        enter(shell, frame, IN_COMMANDS);
}

/* After "&&", "||" or a pipe, the statement goes on with another command. */
static void continue_statement(Frame *frame) {
    if (frame->place < AT_CONDITION)
        frame->place = AT_COMMAND;
    frame->end = NULL;
}

static void read_operator(Shell *shell, Frame *frame) {
    Finder *finder = shell->finder;
    const char *start = finder->cursor.at;
    const bool in_command = frame->place < AT_CONDITION;
    if (take_either(&finder->cursor, "&&", "||")) {
        if (!frame->is_quoted)
            finder_add_swaps(finder, SWAP_BINARY, start, 2);
        continue_statement(frame);
    } else if (take_either(&finder->cursor, "|&", "|")) {
        continue_statement(frame);
    } else if (starts_with(start, "<<") && start[2] != '<') {
        finder->cursor.at += 2;
        expect_here_document(shell);
    } else if (byte_among(*start, "<>") || starts_with(start, "&>")) {
        finder->cursor.at += 1 + strspn(start + 1, "<>&|");
        frame->is_target = true;
    } else if (cursor_take(&finder->cursor, ";;&") || take_either(&finder->cursor, ";;", ";&")) {
        end_statement(shell, frame, AT_PATTERN);
    } else if (cursor_take(&finder->cursor, "(")) {
        read_parenthesis(shell, frame);
    } else if (cursor_take(&finder->cursor, ")")) {
        if (frame->place == AT_PATTERN)
            frame->place = AT_COMMAND;
        else if (frame->place != AT_CONDITION && shell->frames.count > 1)
            shell->frames.count--;
    } else {
        finder->cursor.at++;
        end_statement(shell, frame, in_command ? AT_COMMAND : frame->place);
        if (*start == '\n')
            skip_here_documents(shell);
    }
}

/* An array, an extended pattern or a regular expression: its parentheses are part of a word. */
static bool opens_list(const Finder *finder, const Frame *frame) {
    if (*finder->cursor.at != '(')
        return false;
    if (frame->place == AT_CONDITION && (frame->word || frame->is_operand))
        return true;
    return frame->word && byte_among(finder->cursor.at[-1], "=?*+@!");
}

static void read_commands(Shell *shell, Frame *frame) {
    Finder *finder = shell->finder;
    const char byte = *finder->cursor.at;
    const bool is_list = opens_list(finder, frame);
    const bool is_process = byte_among(byte, "<>") && finder->cursor.at[1] == '(';
    const bool in_regex = frame->place == AT_CONDITION && frame->is_operand && byte == '|';
    if (take_either(&finder->cursor, "\\\n", "\\\r\n"))
        return;
    if (byte == '#' && !frame->word) {
        while (finder->cursor.at < finder->cursor.end && *finder->cursor.at != '\n')
            finder->cursor.at++;
    } else if (is_list || is_process || in_regex || !byte_among(byte, " \t\r\n;&|<>()")) {
        if (!frame->word)
            start_word(finder, frame);
        if (is_process) {
            finder->cursor.at += strlen("<(");
            enter(shell, frame, IN_COMMANDS);
        } else if (is_list) {
            finder->cursor.at++;
            enter(shell, frame, IN_LIST);
        } else {
            read_part(shell, frame);
        }
    } else {
        end_word(finder, frame);
        if (byte_among(byte, " \t\r"))
            finder->cursor.at++;
        else
            read_operator(shell, frame);
    }
}

void find_in_shell(Finder *finder) {
    SCOPED_POOL(local);
    Shell shell = {.pool = local, .finder = finder};
    enter(&shell, &(Frame){0}, IN_COMMANDS);
    while (finder->cursor.at < finder->cursor.end) {
        Frame *frame = &shell.frames.items[shell.frames.count - 1];
        if (frame->context == IN_COMMANDS)
            read_commands(&shell, frame);
        else if (frame->context == IN_ARITHMETIC)
            read_arithmetic(&shell, frame);
        else
            read_enclosed(&shell, frame);
    }
    if (shell.frames.count == 1) {
        end_word(finder, shell.frames.items);
        end_statement(&shell, shell.frames.items, AT_COMMAND);
    }
}
