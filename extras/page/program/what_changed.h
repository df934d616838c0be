/* The page's words for what has changed, and for what waits for a principal. */
#pragma once

#include "extras/page/program/page.h"
#include "report/what_changed.h"

void page_add_changes(Pool *pool, Page *page, const WhatChanged *changes);
