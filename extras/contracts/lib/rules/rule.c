#include "extras/contracts/lib/rules/rule.h"

#define SHARED_TYPES (TYPE(VERIFY) | TYPE(FINISH) | TYPE(RESET))
#define VIOLATION_TYPES (SHARED_TYPES | TYPE(VIOLATION))
#define FILE_TYPES (SHARED_TYPES | TYPE(APPROVE) | TYPE(BUILD))

const ContractFacts *contract_facts(const Facts *facts) {
    static const ContractFacts NONE;
    const ContractFacts *own = rule_facts(facts, &RULE_CONTRACTS);
    return own ? own : &NONE;
}

ContractFacts *contract_facts_to_change(Pool *pool, Facts *facts) {
    return rule_facts_to_change(pool, facts, &RULE_CONTRACTS, sizeof(ContractFacts));
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const EntryTypes type = (EntryTypes)1 << event->type;
    ContractFacts *own = contract_facts_to_change(pool, facts);
    /* Violations come first: they look at the guarded files as they were before this entry. */
    if ((type & VIOLATION_TYPES) && !violations_follow(pool, &own->violations, &own->files, event))
        return false;
    if (type & FILE_TYPES)
        return guarded_follow(pool, &own->files, event);
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    const ContractFacts *own = contract_facts(facts);
    (void)pool;
    violations_void_key(&own->violations, key);
    guarded_void_key(&own->files, key);
}

static void suppose_run_ended(Facts *facts, const char *change) {
    violations_suppose_run_ended(&contract_facts(facts)->violations, change);
}

static const ReasonKind REASON_RUN_UNFINISHED = {
    .code = "run_unfinished",
    .disclosure = DISCLOSE_ALL,
    .words = "this change's last run has not ended, so it was not held to the contract; if it "
             "was killed, build again"};

/* The ledger keeps reasons in this order, and an audit compares it. */
static void judge(GateContext *context, const Gate *gate) {
    const ContractFacts *own = contract_facts(context->facts);
    (void)gate;
    /* A violation stands even after the contract has been taken out of the policy. */
    violations_judge(context, &own->violations);
    if (!context->baseline->contract)
        return;

    /* A violation that names the changed files says more than "unchecked" would. */
    if (!violations_name_files(&context->decision->reasons))
        guarded_judge_comparison(context, &own->files);
    if (context->request->edition >= EDITION_2)
        guarded_judge_base(context, &own->files);
    if (runs_of(context->facts, context->request->change)->open_run > 0)
        gate_deny(context, (Reason){.kind = &REASON_RUN_UNFINISHED});
}

static const ReasonKind REBUTTAL_NO_RUN = {
    .code = "no_run",
    .is_rebuttal = true,
    .words = "no run of `warrant build` for this change was held to the contract's conditions, "
             "budgets and network"};

static const ReasonKind REBUTTAL_ASSUMED_BASE = {
    .code = "assumed_base",
    .is_rebuttal = true,
    .words = "files that may not be written were compared only with a snapshot that happened to "
             "be examined first; `verify --base` names a better one"};

static void rebut(Pool *pool, const Baseline *baseline, const Facts *facts,
                  const Decision *decision, Reasons *rebuttals) {
    const ContractFacts *own = contract_facts(facts);
    const Request *request = &decision->request;
    violations_rebut(pool, &own->violations, request, &facts->snapshot, rebuttals);
    if (!baseline->contract)
        return;

    if (!digest_equal(&runs_of(facts, request->change)->held_to, &baseline->contract->digest))
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_NO_RUN});
    if (guarded_files_of(&own->files, request->change)->is_assumed)
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_ASSUMED_BASE});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    const ContractFacts *own = contract_facts(facts);
    const char *change = decision->request.change;
    EACH (violation, own->violations)
        digests_add(pool, keys, &violation->reset.key);
    guarded_relied_on(pool, &own->files, change, &facts->snapshot, keys);

    const ChangeRuns *runs = runs_of(facts, change);
    if (runs->held_to.text[0] != '\0')
        digests_add(pool, keys, &runs->ended_by);
}

const Rule RULE_CONTRACTS = {.since = EDITION_1,
                             .reads = SHARED_TYPES | TYPE(VIOLATION) | TYPE(APPROVE) | TYPE(BUILD),
                             .topic = TOPIC_CHANGES,
                             .follow = follow,
                             .void_key = void_key,
                             .suppose_run_ended = suppose_run_ended,
                             .judge = judge,
                             .rebut = rebut,
                             .relied_on = relied_on};
