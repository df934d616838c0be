#include "gatekeeper/rule.h"

/* The member `pinning` of a warrant. */
typedef struct {
    Pinning pinning;
    Digest reference;
    char base_commit[sizeof(Digest)];
    char base_into[sizeof(Digest)];
    char into[sizeof(Digest)];
    bool is_base;
    bool is_committed;
    char head[sizeof(Digest)];
    char folder[CHANGE_ROOM];
} PinningScan;

static void scan_pinning(JsonSpan object, PinningScan *scan) {
    JsonSpan key;
    JsonSpan value;
    while (json_scan_member(&object, &key, &value)) {
        if (json_span_is(key, "pin"))
            (void)json_span_count(value, &scan->pinning.pin);
        else if (json_span_is(key, "base"))
            (void)json_span_digest(value, &scan->pinning.base);
        else if (json_span_is(key, "reference"))
            (void)json_span_digest(value, &scan->reference);
        else if (json_span_is(key, "base_commit"))
            (void)json_span_text(value, scan->base_commit, sizeof scan->base_commit);
        else if (json_span_is(key, "base_into"))
            (void)json_span_text(value, scan->base_into, sizeof scan->base_into);
        else if (json_span_is(key, "into"))
            (void)json_span_text(value, scan->into, sizeof scan->into);
        else if (json_span_is(key, "is_base"))
            scan->is_base = json_span_is(value, "true");
        else if (json_span_is(key, "committed"))
            scan->is_committed = json_span_is(value, "true");
        else if (json_span_is(key, "head"))
            (void)json_span_text(value, scan->head, sizeof scan->head);
        else if (json_span_is(key, "folder"))
            (void)json_span_text(value, scan->folder, sizeof scan->folder);
    }
}

static bool is_in_folder(const Lineage *lineage, const Checkout *earlier) {
    return same(earlier->folder, lineage->checkout.folder);
}

bool lineage_has_ancestor(const Lineage *lineage, const Checkout *earlier) {
    if (!earlier->head || !lineage->checkout.head)
        return is_in_folder(lineage, earlier);
    if (!map_get(&lineage->history, earlier->head))
        return false;
    if (earlier->into && !map_get(&lineage->history, earlier->into))
        return false;
    const bool are_edits_of_this =
        lineage->checkout.is_committed && same(earlier->head, lineage->checkout.head);
    return earlier->is_committed || (is_in_folder(lineage, earlier) && !are_edits_of_this);
}

static const BaseWarrant *latest_of(const BaseWarrants *warrants) {
    if (warrants->top == warrants->bottom)
        return NULL;
    return &warrants->kept[(warrants->top - 1) % BASE_WARRANTS_KEPT];
}

static void push(Pool *pool, BaseWarrants *warrants, Event *event, const Pinning *pinning,
                 const Digest *reference) {
    const Digest *snapshot = &event_scan(event)->snapshot;
    const BaseWarrant *latest = latest_of(warrants);
    uint64_t *first = map_slot(pool, &warrants->firsts, snapshot->text, sizeof *first);
    if (latest && digest_equal(&latest->snapshot, snapshot))
        warrants->top--;
    /* Else asking a gate about an old snapshot again would free later ones from newer tests. */
    else if (*first > 0)
        return;
    if (*first == 0)
        *first = event->seq;
    BaseWarrant *kept = &warrants->kept[warrants->top % BASE_WARRANTS_KEPT];
    if (!kept->bytes.data)
        kept->bytes = buf_new(pool);
    buf_set_size(&kept->bytes, 0);
    buf_add(&kept->bytes, event->line->bytes, event->line->size);
    kept->line = *event->line;
    kept->line.bytes = kept->bytes.data;
    kept->snapshot = *snapshot;
    kept->first = *first;
    kept->pinning = *pinning;
    kept->reference = *reference;
    warrants->top++;
    if (warrants->top - warrants->bottom > BASE_WARRANTS_KEPT)
        warrants->bottom++;
}

static void follow_warrant(Pool *pool, Facts *facts, Event *event) {
    const Lineage *lineage = facts->lineage;
    BaseSearch *search = facts->bases;
    const LineScan *line = event_scan(event);
    if (!event->line || !line->pinning.start)
        return;
    PinningScan scan = {0};
    scan_pinning(line->pinning, &scan);
    Pinning as_held = {.pin = scan.pinning.pin};
    Pinning as_base = {0};
    pinning_set_base(&as_held, &scan.pinning.base, scan.base_commit, scan.base_into);
    if (digest_equal(&line->snapshot, &facts->snapshot)) {
        push(pool, &search->own, event, &as_held, &scan.reference);
        search->has_own_here |= lineage->checkout.head && same(scan.head, lineage->checkout.head);
    }
    if (!scan.is_base)
        return;
    pinning_set_base(&as_base, &line->snapshot, scan.is_committed ? scan.head : NULL, scan.into);
    const Checkout checkout = {scan.folder, *scan.head ? scan.head : NULL,
                               *scan.into ? scan.into : NULL, scan.is_committed};
    if (digest_equal(&line->snapshot, &lineage->target))
        push(pool, &search->of_target, event, &as_base, &scan.reference);
    if (lineage_has_ancestor(lineage, &checkout))
        push(pool, &search->of_ancestors, event, &as_base, &scan.reference);
    if (is_in_folder(lineage, &checkout))
        push(pool, &search->in_folder, event, &as_base, &scan.reference);
}

static void drop_since(BaseWarrants *warrants, uint64_t entry) {
    for (; latest_of(warrants) && latest_of(warrants)->first >= entry; warrants->top--) {
        uint64_t *first = map_get(&warrants->firsts, latest_of(warrants)->snapshot.text);
        *first = 0;
    }
}

/* Drops the snapshot's warrants, and the later ones too, since they may have been held to its
 * tests. NULL drops all. */
static void drop_from(BaseSearch *search, const Digest *snapshot) {
    BaseWarrants *const all[] = {&search->own, &search->of_target, &search->of_ancestors,
                                 &search->in_folder};
    for (size_t i = 0; i < LENGTH(all); i++) {
        const uint64_t *first = snapshot ? map_get(&all[i]->firsts, snapshot->text) : NULL;
        if (!snapshot)
            drop_since(all[i], 0);
        else if (first && *first > 0)
            drop_since(all[i], *first);
    }
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    Revocation revocation;
    if (!facts->lineage || facts->lineage->skips_pins)
        return true;
    if (!facts->bases)
        facts->bases = POOL_NEW(pool, BaseSearch);
    if (event->type == ENTRY_WARRANT) {
        follow_warrant(pool, facts, event);
        return true;
    }
    const Entry *entry = event_entry(event);
    if (!entry || !revocation_read(entry, &revocation))
        return false;
    drop_from(facts->bases, &revocation.snapshot);
    return true;
}

/* A warrant can rest on a key in many ways, and on other warrants that do. */
static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    (void)key;
    if (facts->bases)
        drop_from(facts->bases, NULL);
}

/* The latest warrant and pin that the snapshot builds on, each NULL if there is none. */
typedef struct {
    const BaseWarrant *warrant;
    const Pin *pin;
} Forerunners;

static Forerunners find_forerunners(const Facts *facts, const BaseSearch *search) {
    Forerunners ancestors = {.warrant = latest_of(&search->of_ancestors)};
    Forerunners in_folder = {.warrant = latest_of(&search->in_folder)};
    EACH (pin, facts->pins.accepted) {
        if (lineage_has_ancestor(facts->lineage, &pin->checkout))
            ancestors.pin = pin;
        if (is_in_folder(facts->lineage, &pin->checkout))
            in_folder.pin = pin;
    }
    /* A builder that starts its history afresh is still held to what its folder had. */
    return ancestors.warrant || ancestors.pin ? ancestors : in_folder;
}

static bool take_target(const Facts *facts, const BaseSearch *search, PinningChoice *choice) {
    const Lineage *lineage = facts->lineage;
    const BaseWarrant *warrant = latest_of(&search->of_target);
    bool is_vouched = lineage->is_target_id;
    EACH (pin, facts->pins.accepted)
        is_vouched |= digest_equal(&pin->snapshot, &lineage->target);
    if (!is_vouched && !warrant)
        return false;
    pinning_set_base(&choice->pinning, &lineage->target, lineage->target_commit, NULL);
    choice->warrant = is_vouched ? NULL : &warrant->line;
    if (warrant)
        choice->predecessor = warrant;
    return true;
}

/* A commit that reverts a warranted one has the snapshot of an older warrant, but not its place in
 * history: it removes whatever tests came in between. */
static bool reverts_later_work(const Lineage *lineage, const BaseSearch *search) {
    const BaseWarrant *own = latest_of(&search->own);
    const BaseWarrant *ancestor = latest_of(&search->of_ancestors);
    if (!own || !ancestor || !lineage->checkout.head || search->has_own_here)
        return false;
    return ancestor->first > own->first;
}

PinningChoice bases_choose(const Facts *facts) {
    static const BaseSearch NO_WARRANTS;
    const BaseSearch *search = facts->bases ? facts->bases : &NO_WARRANTS;
    const Pins *pins = &facts->pins.accepted;
    if (pins->count == 0 || facts->lineage->skips_pins)
        return (PinningChoice){0};
    const Pin *reference = &pins->items[pins->count - 1];
    PinningChoice choice = {.pinning = {.pin = reference->stamp.seq, .base = reference->snapshot}};
    const Forerunners found = find_forerunners(facts, search);
    choice.predecessor = found.warrant;
    if (take_target(facts, search, &choice))
        return choice;
    const BaseWarrant *own =
        reverts_later_work(facts->lineage, search) ? NULL : latest_of(&search->own);
    /* What has a warrant stays held to the same tests, so its evidence serves the next gate. But
     * going back to it does not undo a pin that came later. */
    const uint64_t pinned = found.pin ? found.pin->stamp.seq : 0;
    if (own && own->pinning.pin >= pinned && pins_find(facts, own->pinning.pin)) {
        const bool has_reference = own->reference.text[0] != '\0';
        return (PinningChoice){own->pinning, &own->line, has_reference ? own : found.warrant};
    }
    if (found.warrant && found.warrant->first > pinned) {
        pinning_set_base(&choice.pinning, &found.warrant->snapshot, found.warrant->pinning.commit,
                         found.warrant->pinning.into);
        choice.warrant = &found.warrant->line;
    } else if (found.pin) {
        choice.pinning.base = found.pin->snapshot;
    }
    return choice;
}

const Rule RULE_BASES = {.since = EDITION_2,
                         .reads = TYPE(WARRANT) | TYPE(REVOKE),
                         .topic = TOPIC_LINEAGE,
                         .follow = follow,
                         .void_key = void_key};
