/* Where a cell drops its privileges. The creator of a user namespace has every capability in it;
 * PID 1 uses those to build the cell, and gives them up here before it starts any program.
 * confine(), in cell_init.c, has the steps before and after. */
#pragma once

#include "base/error.h"

/* Gives up every capability, and any way to gain one. After a failure the caller must run nothing,
 * since some privileges may be left. */
MUST_CHECK bool privileges_drop(Error *error);
