/* All that `warrant report` shows, before it is put into a format. */
#pragma once

#include "cli/shared/session.h"
#include "report/status.h"
#include "report/what_changed.h"

typedef enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_HTML, FORMAT_JSON, FORMAT_JUNIT } Format;

/* A Report points into itself, and must not be copied. */
typedef struct {
    Session session; /* its ledger is open */
    OpenStatus open;
    const PrivateStatus *private; /* NULL for a builder */
    WhatChanged changes;
} Report;

MUST_CHECK bool report_choose_format(Call *call, Format *format, Error *error);
MUST_CHECK bool report_gather(Call *call, Report *report, Error *error);
