/* One run of the program: what was asked, and what it answers. */
#pragma once

#include "base/extra.h"
#include "cli/options.h"
#include "report/output.h"

typedef struct Command Command;

typedef struct {
    Pool *pool;
    const Command *command;
    const char *start; /* the folder before -C, or NULL if that is not known */
    Strings operands;
    Strings options[OPTION_COUNT];
    bool wants_json;
    bool is_for_builder;
    Out out;
    bool says_yes;       /* status 0; it starts as no */
    bool is_unsure;      /* status 2, though there is a result to show */
    bool has_complained; /* the error has been printed already */
    /* A command sets this to be run again by that extra's program. It must not have changed
     * anything yet. */
    ExtraId hands_over_to;
} Call;

/* A command that returns false has an error, and the status is 2 unless the error is a plain no. */
typedef bool CommandFunction(Call *call, Error *error);

/* An option's value, or `otherwise`. */
const char *call_option(const Call *call, OptionId option, const char *otherwise);
bool call_has(const Call *call, OptionId option);
/* The options that chose the snapshot, each after a space, for a command that is suggested. */
const char *call_source_options(const Call *call);
/* How many checks -j allows at a time. */
MUST_CHECK bool call_jobs(const Call *call, size_t *jobs, Error *error);
/* The number of an entry, as a user typed it. */
MUST_CHECK bool call_entry(const char *text, uint64_t *seq, Error *error);
