/* Signed lines, who may sign them, and the envelopes of evidence. */
#include "tests/unit/support.h"

#include "ledger/base64.h"
#include "ledger/evidence.h"

#include <sys/stat.h>
#include <unistd.h>

static const Keyring KEYRING = {.home = "home"};
static const Key *principal;
static const Key *machine;
static KeyRegistry registry;

/* The key whose 32 secret bytes are all its name's first letter. */
static const Key *fixed_key(const char *name) {
    static const char PKCS8_HEAD[] =
        "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    const char *path = pool_printf(pool, "home/keys/%s.pem", name);
    const Key *key = NULL;
    Buf der = buf_new(pool);
    buf_add(&der, PKCS8_HEAD, sizeof PKCS8_HEAD - 1);
    buf_puts(&der, repeated(pool_copy(pool, name, 1), 32));
    put_file(path, pool_printf(pool, "-----BEGIN %s-----\n%s\n-----END %s-----\n", "PRIVATE KEY",
                               base64_encode(pool, der.data, der.size), "PRIVATE KEY"));
    ck_assert_int_eq(chmod(path, 0600), 0);
    ASSERT_OK(keyring_load(pool, &KEYRING, name, &key, why));
    return key;
}

static Entry entry_of(EntryType type, json_t *data) {
    return (Entry){.seq = 12,
                   .time = 946684800,
                   .type = type,
                   .actor = "Zoe",
                   .prev = DIGEST_ZERO,
                   .data = json_own(pool, data)};
}

static void make_roster(void) {
    principal = fixed_key(KEY_PRINCIPAL);
    machine = fixed_key(KEY_MACHINE);
    Entry first = entry_of(ENTRY_GENESIS, key_registry_json(KEY_PRINCIPAL, principal, machine));
    first.seq = 1;
    const Buf bytes = entry_format(pool, &first, principal);
    Line line;
    ASSERT_OK(entry_skim(bytes.data, bytes.size, &line, why));
    ASSERT_OK(entry_enrol(pool, &line, &registry, why));
}

static Buf line_of(EntryType type, const Key *key) {
    const Entry entry = entry_of(type, json_build("{ss}", "note", "ok"));
    return entry_format(pool, &entry, key);
}

/* From a copy of the exact size, so that a sanitizer sees any read past its ends. */
static bool reads(Buf bytes, Entry *entry) {
    Line line;
    return entry_skim(memcpy(pool_alloc(pool, bytes.size, 1), bytes.data, bytes.size), bytes.size,
                      &line, why) &&
           entry_read(pool, &line, &registry, entry, why);
}

/* The line was put together and signed apart from this program, with `openssl pkeyutl`. */
TEST(the_bytes_of_a_signed_line_never_drift) {
    const Buf line = line_of(ENTRY_APPROVE, fixed_key(KEY_PRINCIPAL));
    const Digest digest = digest_of(line.data, line.size);
    ck_assert_str_eq(digest_hex(&digest),
                     "499f3d55bd3f2116eadaabbbd766813a59db4c3e14833074667dd27554f62683");
}

TEST(an_entry_reads_back_even_if_its_data_imitates_the_chain) {
    make_roster();
    Entry entry = entry_of(ENTRY_CLOSE, json_build("{ss si ss si}", "prev", DIGEST_ZERO.text, "seq",
                                                   1, "type", "approve", "v", 1));
    entry.seq = JSON_MAX_INTEGER;
    entry.prev = digest_of("before", 6);
    entry.actor = "Zoë\n\",\"seq\":7";
    const Buf bytes = entry_format(pool, &entry, principal);
    Line line;
    Entry read;
    ck_assert_ptr_null(strchr(bytes.data, '\n'));
    ASSERT_OK(entry_skim(bytes.data, bytes.size, &line, why));
    ck_assert(digest_equal(&line.prev, &entry.prev) && digest_equal(&line.key, key_id(principal)));
    ASSERT_OK(entry_read(pool, &line, &registry, &read, why));
    ck_assert(read.seq == entry.seq && read.time == entry.time && read.type == entry.type);
    ck_assert_str_eq(read.actor, entry.actor);
    ck_assert(digest_equal(&read.prev, &entry.prev) && digest_equal(&read.key, key_id(principal)));
    ck_assert(json_equal(read.data, entry.data));
}

static const struct {
    EntryType type;
    bool by_principal;
    bool by_machine;
} SIGNERS[] = {
    {ENTRY_GENESIS, true, false},    {ENTRY_APPROVE, true, false}, {ENTRY_OVERRIDE, true, false},
    {ENTRY_REOPEN, true, false},     {ENTRY_CLOSE, true, false},   {ENTRY_ACCEPT, true, false},
    {ENTRY_VERIFY, false, true},     {ENTRY_WARRANT, false, true}, {ENTRY_DENIAL, false, true},
    {ENTRY_OVERRIDDEN, false, true}, {ENTRY_DELIVER, true, true},  {ENTRY_INCIDENT, true, true},
    {ENTRY_RECOVER, true, true},     {ENTRY_PRUNE, true, true},    {ENTRY_ADD_KEY, true, false},
    {ENTRY_REVOKE_KEY, true, false}, {ENTRY_REVOKE, true, false},  {ENTRY_REINSTATE, true, false},
};

TEST_EACH(an_entry_counts_only_from_a_key_with_the_right_role, SIGNERS) {
    const EntryType type = SIGNERS[row].type;
    Entry entry;
    make_roster();
    ck_assert_int_eq(reads(line_of(type, principal), &entry), SIGNERS[row].by_principal);
    ck_assert_int_eq(reads(line_of(type, machine), &entry), SIGNERS[row].by_machine);
    ASSERT_REFUSED(reads(line_of(type, fixed_key("stranger")), &entry), "no role");
}

static const unsigned char FLIPS[] = {0x01, 0x02, 0x20, 0x80};

TEST_EACH(a_line_with_any_byte_changed_is_refused, FLIPS) {
    Entry entry;
    make_roster();
    const Buf line = line_of(ENTRY_APPROVE, principal);
    unsigned char *bytes = (unsigned char *)line.data;
    for (size_t at = 0; at < line.size; at++) {
        bytes[at] ^= FLIPS[row];
        ck_assert_msg(!reads(line, &entry), "read with byte %zu changed", at);
        bytes[at] ^= FLIPS[row];
    }
    ASSERT_OK(reads(line, &entry));
}

TEST(a_line_cut_at_either_end_is_refused) {
    Entry entry;
    make_roster();
    const Buf line = line_of(ENTRY_APPROVE, principal);
    for (size_t cut = 1; cut <= line.size; cut++) {
        ck_assert(!reads((Buf){.data = line.data, .size = line.size - cut}, &entry));
        ck_assert(!reads((Buf){.data = line.data + cut, .size = line.size - cut}, &entry));
    }
}

TEST(a_key_that_others_can_read_is_refused) {
    make_roster();
    ck_assert_int_eq(chmod("home/keys/machine.pem", 0640), 0);
    ASSERT_REFUSED(keyring_load(pool, &KEYRING, KEY_MACHINE, &machine, why), "other users");
}

static const Example ENCODED[] = {
    {"W", "Vw=="}, {"Wa", "V2E="}, {"War", "V2Fy"}, {"\xfb\xff\xbf!", "+/+/IQ=="}};

TEST_EACH(base64_is_the_standard_padded_kind, ENCODED) {
    const Example example = ENCODED[row];
    Buf bytes;
    ck_assert_str_eq(base64_encode(pool, example.given, strlen(example.given)), example.expected);
    ck_assert(base64_decode(pool, example.expected, &bytes));
    ck_assert_uint_eq(bytes.size, strlen(example.given));
    ck_assert_str_eq(bytes.data, example.given);
}

static const char *const MISSPELLED[] = {
    "Vw",   "Vw=",      "Vx==",     "V2F=",         "V===", "====",
    "-_-_", "Vw==Vw==", "    V2Fy", "V2Fy\n\n\n\n", "V=Fy", "    "};

TEST_EACH(base64_has_no_second_spelling, MISSPELLED) {
    Buf bytes;
    ck_assert(!base64_decode(pool, MISSPELLED[row], &bytes));
}

typedef struct {
    Ledger *ledger;
    Digest snapshot;
    Digest output;
    Finding finding;
    Buf envelope;
} Sealed;

static void store_envelope(Sealed *sealed, Buf envelope) {
    Store *store = &sealed->ledger->store;
    sealed->envelope = envelope;
    ASSERT_OK(store_put(store, envelope.data, envelope.size, &sealed->finding.evidence, why));
    ASSERT_OK(store_commit(store, why));
}

/* Evidence that H1 ran out of time. */
static Sealed sealed_by(const char *signer) {
    make_roster();
    const CheckLabel label = {.id = "H1", .digest = digest_of("check", 5), .hidden = true};
    Sealed sealed = {.ledger = ledger_new(pool, here("ledger"), here("ledger"), here("home")),
                     .snapshot = digest_of("tar", 3),
                     .finding = {7, "H1", label.digest, RESULT_ERROR, CAUSE_TIMEOUT,
                                 ISOLATION_SHARED, .key = *key_id(machine)}};
    sealed.ledger->registry = registry;
    ASSERT_OK(store_put(&sealed.ledger->store, "its words", 9, &sealed.output, why));
    const Evidence evidence = {.check = &label,
                               .result = RESULT_ERROR,
                               .cause = CAUSE_TIMEOUT,
                               .exit_status = -1,
                               .isolation = ISOLATION_SHARED,
                               .output = sealed.output};
    store_envelope(&sealed, evidence_seal(pool, &evidence, &sealed.snapshot, fixed_key(signer)));
    return sealed;
}

static bool holds(const Sealed *sealed) {
    Digest output = DIGEST_ZERO;
    return evidence_check_with_output(sealed->ledger, &sealed->finding, &sealed->snapshot, &output,
                                      why) &&
           digest_equal(&output, &sealed->output);
}

static Buf payload_of(const Sealed *sealed, const char **signature) {
    json_t *envelope = json_own(pool, json_loads(sealed->envelope.data, 0, NULL));
    const char *encoded = NULL;
    Buf payload;
    ck_assert_int_eq(
        json_unpack(envelope, "{ss s[{ss}]}", "payload", &encoded, "signatures", "sig", signature),
        0);
    ck_assert(base64_decode(pool, encoded, &payload));
    return payload;
}

TEST(evidence_is_an_in_toto_statement_signed_as_dsse_says) {
    const Sealed sealed = sealed_by(KEY_MACHINE);
    const char *signature = NULL;
    const Buf payload = payload_of(&sealed, &signature);
    const Buf message = buf_of(pool_printf(pool, "DSSEv1 28 application/vnd.in-toto+json %zu %s",
                                           payload.size, payload.data));
    ck_assert(key_verifies(machine, &message, signature));
    ASSERT_HAS(payload.data, "\"_type\":\"https://in-toto.io/Statement/v1\"");
    ASSERT_HAS(payload.data, pool_printf(pool, "\"subject\":[{\"digest\":{\"sha256\":\"%s\"}",
                                         digest_hex(&sealed.snapshot)));
    ASSERT_HAS(payload.data, "\"exit_status\":null");
    ASSERT_HAS(payload.data, "\"result\":\"FAILED\"");
}

TEST(evidence_backs_only_the_snapshot_check_and_result_that_it_names) {
    const Sealed sealed = sealed_by(KEY_MACHINE);
    Sealed others[] = {sealed, sealed, sealed, sealed, sealed, sealed};
    others[0].snapshot = DIGEST_ZERO;
    others[1].finding.check = "H2";
    others[2].finding.check_digest = DIGEST_ZERO;
    others[3].finding.result = RESULT_PASS;
    others[4].finding.cause = CAUSE_SANDBOX;
    others[5].finding.isolation = ISOLATION_SPLIT;
    ASSERT_OK(holds(&sealed));
    for (size_t i = 0; i < LENGTH(others); i++) {
        ASSERT_REFUSED(holds(&others[i]), "does not say what the entry says");
        ck_assert(why->damage);
    }
}

static const char *const NO_EXAMINERS[] = {KEY_PRINCIPAL, "stranger"};

TEST_EACH(only_an_examiner_gives_evidence, NO_EXAMINERS) {
    const Sealed sealed = sealed_by(NO_EXAMINERS[row]);
    ASSERT_REFUSED(holds(&sealed), "not signed by an examiner");
}

TEST(a_rewritten_statement_loses_its_signature) {
    Sealed sealed = sealed_by(KEY_MACHINE);
    const char *signature = NULL;
    const Buf payload = payload_of(&sealed, &signature);
    const char *forged = replaced(payload.data, "\"shared\"", "\"split\"");
    store_envelope(&sealed, buf_of(replaced(sealed.envelope.data,
                                            base64_encode(pool, payload.data, payload.size),
                                            base64_encode(pool, forged, strlen(forged)))));
    sealed.finding.isolation = ISOLATION_SPLIT;
    ASSERT_REFUSED(holds(&sealed), "not signed by an examiner");
}

TEST_TIMES(a_lost_or_altered_envelope_or_output_is_damage_that_names_its_entry, 2) {
    const Sealed sealed = sealed_by(KEY_MACHINE);
    const char *path = store_path(pool, &sealed.ledger->store, "objects",
                                  row == 0 ? &sealed.finding.evidence : &sealed.output);
    ck_assert_int_eq(unlink(path), 0);
    ASSERT_REFUSED(holds(&sealed), "entry 7: the evidence for H1");
    ck_assert(why->damage);
    put_file(path, "other words");
    ck_assert(!holds(&sealed) && why->damage);
}
