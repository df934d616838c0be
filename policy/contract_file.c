#include "policy/contract_file.h"

#include "base/extra.h"

static const ContractFormat *format(void) {
    return extra_get(EXTRA_CONTRACTS)->contract_format;
}

bool contract_file_load(Pool *pool, const char *path, ContractFile *contract, Error *error) {
    if (!extra_require(EXTRA_CONTRACTS, "a contract", error))
        return false;
    return format()->load(pool, path, contract, error);
}

bool contract_file_limits_effects(const ContractFile *contract) {
    return contract && contract->limits_effects;
}

bool contract_file_allows_write(const ContractFile *contract, const char *path) {
    if (!contract_file_limits_effects(contract))
        return true;
    return format()->allows_write(contract->terms, path);
}

bool contract_file_allows_reading_all(const ContractFile *contract, const char *folder) {
    if (!contract_file_limits_effects(contract))
        return true;
    return format()->allows_reading_all(contract->terms, folder);
}
