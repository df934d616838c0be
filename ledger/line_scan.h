/* Reads the members by which entries are sorted and counted, without parsing the line or checking
 * its signature. Every gate needs these members of most lines, so this must be fast. The signature
 * on the last line covers them, through the chain. */
#pragma once

#include "base/json_scan.h"
#include "ledger/entry_data.h"

enum { NAME_ROOM = 65, CHANGE_ROOM = 4096 };

/* A member that is absent, or has another form, is empty, false or 0. */
typedef struct {
    Digest snapshot;
    char action[NAME_ROOM];
    Digest bundle;
    bool is_commit;
    bool is_partial;
    bool is_incomplete;
    bool deploys;
    bool is_unstarted;
    HiddenOutcome hidden;
    Guard guard;
    uint64_t edition;
    uint64_t shard;
    uint64_t run;
    uint64_t written_count;
    char head[sizeof(Digest)]; /* a commit's ID */
    JsonSpan delivers;
    JsonSpan results;
    JsonSpan pinning;
    JsonSpan landing;
    char change[CHANGE_ROOM];
} LineScan;

/* From the data of a line to the line's end. */
JsonSpan line_data(const Line *line);
/* `scan` points into those bytes. */
void line_scan_data(JsonSpan data, LineScan *scan);
void line_scan(const Line *line, LineScan *scan);

/* Whether one member of a line's data is this text, which must need no escape in JSON. */
bool line_has_text(const Line *line, const char *key, const char *text);
/* Whether one member of a line's data is true. */
bool line_has_flag(const Line *line, const char *key);

Strings line_scan_delivers(Pool *pool, const LineScan *scan);
/* The IDs of the checks whose results are failures that stand. */
Strings line_scan_failures(Pool *pool, const LineScan *scan);

/* A change's name as it is recorded: ASCII that needs no escape in JSON, and fits a scan. */
const char *change_name(Pool *pool, const char *given);
