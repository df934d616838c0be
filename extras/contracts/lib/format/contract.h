/* AGENT_CONTRACT.yaml: what an agent may do, and what must hold before and after its run. */
#pragma once

#include "policy/contract_file.h"

/* Zero is no limit. */
typedef struct {
    uint64_t cost; /* millionths of a dollar */
    uint64_t tokens;
    uint64_t tool_calls;
    uint64_t shell_commands;
    uint64_t milliseconds;
} Budgets;

/* One member of Budgets, as a contract writes it. */
typedef struct {
    const char *key;
    size_t offset;
    uint64_t scale; /* how many of our units make one of the contract's */
} BudgetKind;

enum { BUDGET_KIND_COUNT = 5 };
extern const BudgetKind BUDGET_KINDS[BUDGET_KIND_COUNT];

uint64_t budget_amount(const Budgets *budgets, const BudgetKind *kind);
void budget_set(Budgets *budgets, const BudgetKind *kind, uint64_t amount);
/* Whether a budget of `most` leaves nothing after `used`. */
bool budget_is_spent(uint64_t most, uint64_t used);
/* In the contract's unit: "0.25". */
const char *budget_spell(Pool *pool, const BudgetKind *kind, uint64_t amount);

typedef struct Conditions Conditions;

typedef struct Contract {
    Buf text; /* without a byte-order mark, and with LF line ends */
    Digest digest;
    const char *name;
    const char *version;
    bool limits_effects; /* it has effects.authorized, so what the lists lack is denied */
    Strings tools;
    Strings network;
    Strings read;
    Strings write;
    Strings commands;
    Strings state_writes; /* compared with another contract's, but not enforced */
    Budgets budgets;
    const Conditions *conditions; /* with the schemas */
    Strings checks;               /* the IDs that its expressions name */
    Strings unenforced;           /* the dotted keys that it has and that nothing acts on */
} Contract;

/* `file` names the text in errors. */
MUST_CHECK bool contract_parse(Pool *pool, const char *file, const Buf *bytes, Contract *contract,
                               Error *error);
MUST_CHECK bool contract_load(Pool *pool, const char *path, Contract *contract, Error *error);

/* Each is true if the contract does not limit effects. A path is plain, and relative to the
 * workspace. */
bool contract_allows_tool(const Contract *contract, const char *name);
bool contract_allows_command(const Contract *contract, const char *command);
bool contract_allows_read(const Contract *contract, const char *path);
bool contract_allows_write(const Contract *contract, const char *path);

/* What a baseline's contract says; NULL if `file` is. */
const Contract *contract_terms(const ContractFile *file);

extern const ContractFormat CONTRACT_FORMAT;
