/* The parts of a page that are lists of topics. `private` is NULL for a builder. */
#pragma once

#include "extras/page/program/argument.h"
#include "report/status.h"

/* Strength, isolation, controls and the mutation score. */
Topics topics_of_check_quality(Pool *pool, const OpenStatus *open, const PrivateStatus *private);
Topics topics_of_incidents(Pool *pool, const OpenStatus *open, const PrivateStatus *private);
Topics topics_of_questions(Pool *pool, const Questions *questions);

/* These give an argument its reasons and topics. */
void topics_argue(Pool *pool, const Decision *decision, Argument *argument);
void topics_argue_openly(Pool *pool, const OpenGateView *verdict, Argument *argument);

/* "2026-01-31 09:30 UTC". */
const char *topics_time(Pool *pool, int64_t time);
