/* The limit that the writers of all formats share. */
#pragma once

#include "base/buf.h"

/* A short text can expand to a vast one, so writing stops once the output is past this size. */
#define FORMAT_MOST_WRITTEN (128 * MIB)
