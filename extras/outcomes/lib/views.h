/* What bonds, probes and track records add to the views of the core's commands. */
#pragma once

#include "report/extra_views.h"

extern const ExtraViews OUTCOMES_VIEWS;
