#include "ledger/stamp.h"

Stamp stamp_of(const Entry *entry) {
    return (Stamp){.seq = entry->seq, .time = entry->time, .by = entry->actor, .key = entry->key};
}
