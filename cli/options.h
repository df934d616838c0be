/* The table of options. Each command of commands.c says which of them it takes. */
#pragma once

#include <stdbool.h>

typedef enum {
    OPTION_NAME,
    OPTION_AGENT_NAME,
    OPTION_WORKSPACE,
    OPTION_TESTS,
    OPTION_REV,
    OPTION_HIDDEN,
    OPTION_VISIBLE,
    OPTION_FROM,
    OPTION_FIX_REV,
    OPTION_YES,
    OPTION_AUDIENCE,
    OPTION_SELECT,
    OPTION_JOBS,
    OPTION_NO_SANDBOX,
    OPTION_BRIDGE,
    OPTION_CHANGE,
    OPTION_BASE,
    OPTION_CONTROLS,
    OPTION_MAX,
    OPTION_PATHS,
    OPTION_SEED,
    OPTION_FORMAT,
    OPTION_MERGE_INTO,
    OPTION_EXPORT,
    OPTION_EXEC,
    OPTION_SHARD,
    OPTION_BUNDLE,
    OPTION_PROTECT,
    OPTION_GATE,
    OPTION_PROXY,
    OPTION_AS,
    OPTION_RUN_AS,
    OPTION_HARNESS,
    OPTION_UNTIL_GATE,
    OPTION_MAX_RUNS,
    OPTION_INPUT,
    OPTION_RUN,
    OPTION_PROMISE,
    OPTION_ATTEMPTS,
    OPTION_VIOLATIONS,
    OPTION_DELIVERS,
    OPTION_DRY_RUN,
    OPTION_CLAUSE,
    OPTION_WARRANT,
    OPTION_CLAIM,
    OPTION_BY_HARNESS,
    OPTION_REASON,
    OPTION_FOR,
    OPTION_OLDER_THAN,
    OPTION_EXPECT,
    OPTION_ROLE,
    OPTION_PASSPHRASE,
    OPTION_COMPROMISED,
    OPTION_KEEP,
    OPTION_BY,
    OPTION_KEY,
    OPTION_NOTE,
    OPTION_OUT,
    OPTION_ENTRY,
    OPTION_RUN_ENTRY,
    OPTION_WITH_HIDDEN,
    OPTION_TRUST_ANY,
    OPTION_TRUST,
    OPTION_REPLAY,
    OPTION_ALLOW_HOST,
    OPTION_ARTIFACT,
    OPTION_PROVE,
    OPTION_TYPE,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_SNAPSHOT,
    OPTION_OTEL,
    OPTION_VERIFY,
    OPTION_CHECKPOINT,
    OPTION_ACCEPT,
    OPTION_JSON,
    OPTION_FOLDER,
    OPTION_HELP,
    OPTION_ALL,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

/* A bit for each. */
__extension__ typedef unsigned __int128 OptionSet;

#define WITH(option) ((OptionSet)1 << OPTION_##option)
#define EVERY_COMMAND (WITH(JSON) | WITH(FOLDER) | WITH(HELP))
#define WITH_SOURCE (WITH(WORKSPACE) | WITH(REV) | WITH(MERGE_INTO) | WITH(NO_SANDBOX))
/* Only warrant itself gives these, so no help shows them. */
#define UNLISTED WITH(RUN)
#define AS_PRINCIPAL (WITH(BY) | WITH(KEY))

typedef struct {
    const char *name;  /* "--name", or "-x" */
    const char *alias; /* or NULL */
    const char *value; /* its name in help, with "..." if several may follow; NULL for a flag */
    bool repeats;
    const char *help;
} Option;

extern const Option OPTIONS[OPTION_COUNT];
