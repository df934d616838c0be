#include "gatekeeper/facts.h"

bool facts_follow_change(const Facts *facts, const char *change) {
    return change[0] != '\0' && (!facts->change || same(facts->change, change));
}
