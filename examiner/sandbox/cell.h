/* A cell as its supervisor sees it. cell_init.c has what happens inside.
 *
 * Call cell_start, read CellReports from the channel, then call cell_kill and cell_await. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 if there is no cell */
    int channel;
    int watched[READY_FDS]; /* filled in from REPORT_READY */
} Cell;

#define CELL_NONE ((Cell){.channel = -1, .watched = {-1, -1, -1}})

MUST_CHECK bool cell_start(const CellPlan *plan, Cell *cell, Error *error);
/* Kills PID 1, upon which the kernel kills every other process in the cell. */
void cell_kill(const Cell *cell);
/* Waits until the cell's processes are gone, and the kernel has taken its mounts apart. */
void cell_await(Cell *cell);
