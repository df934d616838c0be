/* A bash script as a tree of commands, with as much detail as it takes to follow exit statuses. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* Stands in a word's text for the output of a command. */
#define BASH_OUTPUT "$_"
/* And for the result of arithmetic. */
#define BASH_NUMBER "$0"

typedef struct BashCommand BashCommand;
typedef VEC(const BashCommand *) BashCommands;

typedef struct {
    size_t start; /* offsets in the script */
    size_t end;
    const char *text;           /* without its quotes */
    BashCommands substitutions; /* $(...), `...`, <(...) and >(...) */
} BashWord;

typedef VEC(BashWord) BashWords;

typedef enum {
    BASH_SIMPLE,     /* `words`; [[ ... ]] and (( ... )) have only their opening as a word */
    BASH_LIST,       /* `parts`, one after another */
    BASH_CHAIN,      /* `parts`, joined by && and || */
    BASH_PIPELINE,   /* `parts`, joined by | */
    BASH_NEGATION,   /* one part */
    BASH_BACKGROUND, /* one part */
    BASH_GROUP,      /* one part, in braces */
    BASH_SUBSHELL,   /* one part */
    BASH_BRANCHES,   /* if or case: `conditions`, and a part for each branch */
    BASH_LOOP,       /* `conditions`, or the `words` that it goes through; and one part */
    BASH_FUNCTION,   /* one word, its name; and one part */
} BashKind;

struct BashCommand {
    BashKind kind;
    size_t start;
    size_t end;
    BashCommands parts;
    BashCommands conditions;
    BashWords assignments; /* before a simple command's words */
    BashWords words;
    BashWords operands; /* of [[ ... ]]; (( ... )) is one */
    BashWords inputs;   /* what follows < */
    BashWords strings;  /* what follows <<< */
    BashWords outputs;  /* what follows > and >> */
    bool has_document;  /* a here-document */
    bool writes_file;   /* its standard output is redirected to one */
    bool follows_and;   /* in a chain: && comes before it */
};

typedef struct {
    size_t start;
    size_t end;
} BashSpan;

typedef struct {
    const char *text;
    const BashCommand *root;
    BashCommands simple;      /* every simple command, at any depth */
    VEC(BashSpan) comments;   /* in order */
    VEC(BashSpan) arithmetic; /* those that hold a command */
    VEC(size_t) non_ascii;    /* the offsets of such bytes, outside quotes and comments */
} BashScript;

/* Something that is wrong with a script, and the part of its text that shows it. */
typedef struct {
    BashSpan span;
    const char *why;
    const char *cure;
} BashFault;
