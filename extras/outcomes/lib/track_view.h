/* Views of builders' track records. They are for principals. */
#pragma once

#include "extras/outcomes/lib/track_record.h"
#include "report/output.h"

/* A row in words, for a terminal and for the page. */
typedef struct {
    const char *where; /* "in code, with claude" */
    const char *score;
    const char *warrants;
    const char *outcomes;
    const char *incidents;
    const char *bonds;
} TrackWords;

TrackWords track_words(Pool *pool, const TrackRow *row);
void track_print(Out *out, const TrackRows *rows);
json_t *track_json(const TrackRows *rows, bool by_harness);
