#include "report/extra_views.h"

const ExtraViews *extra_views(ExtraId extra) {
    static const ExtraViews NONE;
    const ExtraViews *views = extra_get(extra)->views;
    return views ? views : &NONE;
}
