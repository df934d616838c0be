#include "gatekeeper/event.h"

void event_of_line(Event *event, Pool *scratch, const Line *line, const KeyRegistry *registry,
                   Error *error) {
    event->type = line->type;
    event->seq = line->seq;
    event->key = line->key;
    event->scratch = scratch;
    event->line = line;
    event->registry = registry;
    event->error = error;
    event->is_damaged = false;
    event->is_read = false;
    event->is_scanned = false;
}

void event_of_entry(Event *event, Pool *scratch, const Entry *entry, const Line *line) {
    const Line outline = {.type = entry->type, .seq = entry->seq, .key = entry->key};
    event_of_line(event, scratch, &outline, NULL, NULL);
    event->line = line;
    event->entry = *entry;
    event->is_read = true;
}

JsonSpan event_data(Event *event) {
    if (event->line)
        return line_data(event->line);
    const Buf bytes = json_canonical(event->scratch, json_incref(event->entry.data));
    return (JsonSpan){.start = bytes.data, .end = bytes.data + bytes.size};
}

const LineScan *event_scan(Event *event) {
    if (!event->is_scanned)
        line_scan_data(event_data(event), &event->scan);
    event->is_scanned = true;
    return &event->scan;
}

bool event_is_about(Event *event, const Digest *snapshot) {
    return digest_equal(&event_scan(event)->snapshot, snapshot);
}

const Entry *event_entry(Event *event) {
    if (event->is_read)
        return &event->entry;
    event->is_read =
        entry_read(event->scratch, event->line, event->registry, &event->entry, event->error);
    event->is_damaged = !event->is_read;
    if (event->is_damaged)
        return NULL;
    return &event->entry;
}

static const Entry *copy_entry(Pool *pool, const Entry *entry) {
    Entry *kept = POOL_NEW(pool, Entry);
    *kept = *entry;
    kept->actor = pool_printf(pool, "%s", entry->actor);
    kept->data = json_own(pool, json_incref(entry->data));
    return kept;
}

const Entry *event_keep(Pool *pool, Event *event) {
    const Entry *entry = event_entry(event);
    if (!entry)
        return NULL;
    return copy_entry(pool, entry);
}

const Entry *event_keep_unchecked(Pool *pool, Event *event) {
    Entry entry;
    Error malformed;
    if (event->is_read)
        return copy_entry(pool, &event->entry);
    if (!entry_parse(event->scratch, event->line, &entry, &malformed))
        return NULL;
    return copy_entry(pool, &entry);
}
