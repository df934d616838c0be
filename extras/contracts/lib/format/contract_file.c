/* Gives the core the few things that it needs to know of a contract. */
#include "extras/contracts/lib/format/contract.h"
#include "extras/contracts/lib/format/glob_reach.h"

static bool load(Pool *pool, const char *path, ContractFile *file, Error *error) {
    Contract *terms = POOL_NEW(pool, Contract);
    if (!contract_load(pool, path, terms, error))
        return false;
    *file = (ContractFile){.text = terms->text,
                           .digest = terms->digest,
                           .limits_effects = terms->limits_effects,
                           .hosts = terms->network,
                           .checks = terms->checks,
                           .terms = terms};
    return true;
}

static bool allows_reading_all(const Contract *contract, const char *folder) {
    return glob_reach(&contract->read, folder).all;
}

const Contract *contract_terms(const ContractFile *file) {
    return file ? file->terms : NULL;
}

const ContractFormat CONTRACT_FORMAT = {
    .load = load, .allows_write = contract_allows_write, .allows_reading_all = allows_reading_all};
