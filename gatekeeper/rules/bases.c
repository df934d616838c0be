/* Gathers the warrants from which a snapshot's base is chosen. This rule never denies.
 *
 * A snapshot must still pass the tests of its base, so a builder must not be able to pick an easy
 * one. The base is the first of these that exists: the target of the merge, if it is trusted; the
 * base of the snapshot's own earlier warrant; its latest warranted or pinned ancestor; the latest
 * pin. See "The base" in spec/pinning.md. */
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

/* A member that is missing or malformed stays zero. */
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
    /* Without git, the folder is all that there is to go by. */
    if (!earlier->head || !lineage->checkout.head)
        return is_in_folder(lineage, earlier);
    if (!map_get(&lineage->history, earlier->head))
        return false;
    if (earlier->into && !map_get(&lineage->history, earlier->into))
        return false;
    if (earlier->is_committed)
        return true;

    /* Edits that were never committed are in the history of their own folder alone. Even there,
     * they are not in the history of the very commit that they were made on top of. */
    const bool are_edits_of_this =
        lineage->checkout.is_committed && same(earlier->head, lineage->checkout.head);
    return is_in_folder(lineage, earlier) && !are_edits_of_this;
}

static const BaseWarrant *latest_of(const BaseWarrants *warrants) {
    if (warrants->top == warrants->bottom)
        return NULL;
    return &warrants->kept[(warrants->top - 1) % BASE_WARRANTS_KEPT];
}

static void push_warrant(Pool *pool, BaseWarrants *warrants, Event *event, const Pinning *pinning,
                         const Digest *reference) {
    const Digest *snapshot = &event_scan(event)->snapshot;
    const BaseWarrant *latest = latest_of(warrants);
    uint64_t *first = map_slot(pool, &warrants->firsts, snapshot->text, sizeof *first);
    const bool repeats_latest = latest && digest_equal(&latest->snapshot, snapshot);

    /* A snapshot keeps the place of its first warrant. Otherwise a builder could make an old
     * snapshot the latest base by asking a gate about it again, and so shed the newer tests. */
    if (*first > 0 && !repeats_latest)
        return;
    if (repeats_latest)
        warrants->top--;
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

static Checkout checkout_of(const PinningScan *scan) {
    Checkout checkout = {.folder = scan->folder, .is_committed = scan->is_committed};
    if (scan->head[0] != '\0')
        checkout.head = scan->head;
    if (scan->into[0] != '\0')
        checkout.into = scan->into;
    return checkout;
}

static void follow_warrant(Pool *pool, Facts *facts, Event *event) {
    const Lineage *lineage = facts->lineage;
    BaseSearch *search = facts->bases;
    const LineScan *line = event_scan(event);
    if (!event->line || !line->pinning.start)
        return;
    PinningScan scan = {0};
    scan_pinning(line->pinning, &scan);

    if (digest_equal(&line->snapshot, &facts->snapshot)) {
        Pinning earned_under = {.pin = scan.pinning.pin};
        pinning_set_base(&earned_under, &scan.pinning.base, scan.base_commit, scan.base_into);
        push_warrant(pool, &search->own, event, &earned_under, &scan.reference);
        search->has_own_here |= lineage->checkout.head && same(scan.head, lineage->checkout.head);
    }
    if (!scan.is_base)
        return;

    const char *commit = scan.is_committed ? scan.head : NULL;
    Pinning as_base = {0};
    pinning_set_base(&as_base, &line->snapshot, commit, scan.into);
    const Checkout checkout = checkout_of(&scan);
    if (digest_equal(&line->snapshot, &lineage->target))
        push_warrant(pool, &search->of_target, event, &as_base, &scan.reference);
    if (lineage_has_ancestor(lineage, &checkout))
        push_warrant(pool, &search->of_ancestors, event, &as_base, &scan.reference);
    if (is_in_folder(lineage, &checkout))
        push_warrant(pool, &search->in_folder, event, &as_base, &scan.reference);
}

static void drop_since(BaseWarrants *warrants, uint64_t entry) {
    const BaseWarrant *latest = latest_of(warrants);
    while (latest && latest->first >= entry) {
        uint64_t *first = map_get(&warrants->firsts, latest->snapshot.text);
        *first = 0;
        warrants->top--;
        latest = latest_of(warrants);
    }
}

/* Drops the snapshot's warrants, and the later ones too, since they may have been held to its
 * tests. NULL drops all. */
static void drop_from(BaseSearch *search, const Digest *snapshot) {
    BaseWarrants *const all[] = {&search->own, &search->of_target, &search->of_ancestors,
                                 &search->in_folder};
    for (size_t i = 0; i < LENGTH(all); i++) {
        if (!snapshot) {
            drop_since(all[i], 0);
            continue;
        }
        const uint64_t *first = map_get(&all[i]->firsts, snapshot->text);
        if (first && *first > 0)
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

/* A warrant can depend on a key in many ways, also through other warrants. Rather than trace them,
 * we take no warrant from before a compromise as a base. */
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
} Predecessors;

static Predecessors find_predecessors(const Facts *facts, const BaseSearch *search) {
    Predecessors ancestors = {.warrant = latest_of(&search->of_ancestors)};
    Predecessors in_folder = {.warrant = latest_of(&search->in_folder)};
    EACH (pin, facts->pins.accepted) {
        if (lineage_has_ancestor(facts->lineage, &pin->checkout))
            ancestors.pin = pin;
        if (is_in_folder(facts->lineage, &pin->checkout))
            in_folder.pin = pin;
    }
    /* A builder that rewrites its git history is still held to the tests that its folder had. */
    if (!ancestors.warrant && !ancestors.pin)
        return in_folder;
    return ancestors;
}

/* Makes the target of the merge the base, if it can be trusted. A builder can move a branch, so the
 * target must be named by a whole commit ID, or have a pin or a warrant. */
static bool choose_target(const Facts *facts, const BaseSearch *search, PinningChoice *choice) {
    const Lineage *lineage = facts->lineage;
    const BaseWarrant *warrant = latest_of(&search->of_target);
    bool needs_no_warrant = lineage->is_target_id;
    EACH (pin, facts->pins.accepted)
        needs_no_warrant |= digest_equal(&pin->snapshot, &lineage->target);
    if (!needs_no_warrant && !warrant)
        return false;

    pinning_set_base(&choice->pinning, &lineage->target, lineage->target_commit, NULL);
    choice->warrant = needs_no_warrant ? NULL : &warrant->line;
    if (warrant)
        choice->predecessor = warrant;
    return true;
}

/* A commit that reverts warranted work has the same snapshot as an older warrant. It must not get
 * that warrant's base, since it removes whatever tests came in between. */
static bool reverts_later_work(const Lineage *lineage, const BaseSearch *search) {
    const BaseWarrant *own = latest_of(&search->own);
    const BaseWarrant *ancestor = latest_of(&search->of_ancestors);
    if (!own || !ancestor || !lineage->checkout.head || search->has_own_here)
        return false;
    return ancestor->first > own->first;
}

/* The snapshot's own warrant, if the snapshot is to stay held to the same tests as then, so that
 * its evidence serves the next gate too. NULL if there is none. */
static const BaseWarrant *reusable_warrant(const Facts *facts, const BaseSearch *search,
                                           uint64_t ancestor_pin) {
    const BaseWarrant *own = latest_of(&search->own);
    if (!own || reverts_later_work(facts->lineage, search))
        return NULL;
    /* Going back to an old snapshot does not undo a later pin. */
    if (own->pinning.pin < ancestor_pin)
        return NULL;
    if (!pins_find(facts, own->pinning.pin))
        return NULL;
    return own;
}

PinningChoice bases_choose(const Facts *facts) {
    static const BaseSearch NO_WARRANTS;
    const BaseSearch *search = facts->bases ? facts->bases : &NO_WARRANTS;
    const Pins *pins = &facts->pins.accepted;
    if (pins->count == 0 || facts->lineage->skips_pins)
        return (PinningChoice){0};

    /* The latest pin is the base unless one of the steps below finds a better one. */
    const Pin *reference = &pins->items[pins->count - 1];
    const Predecessors found = find_predecessors(facts, search);
    PinningChoice choice = {.pinning = {.pin = reference->stamp.seq, .base = reference->snapshot},
                            .predecessor = found.warrant};
    if (choose_target(facts, search, &choice))
        return choice;

    const uint64_t ancestor_pin = found.pin ? found.pin->stamp.seq : 0;
    const BaseWarrant *own = reusable_warrant(facts, search, ancestor_pin);
    if (own) {
        choice.pinning = own->pinning;
        choice.warrant = &own->line;
        if (own->reference.text[0] != '\0')
            choice.predecessor = own;
        return choice;
    }

    /* Of a warranted and a pinned ancestor, the later one is the base. */
    if (found.warrant && found.warrant->first > ancestor_pin) {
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
