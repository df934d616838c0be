/* The file that builder.contract names. The core stores it and shows it, but only the extra
 * "contracts" can read what it says. Without that extra, no ContractFile can be loaded. */
#pragma once

#include "base/json.h"

typedef struct {
    Buf text; /* without a byte-order mark, and with LF line ends */
    Digest digest;
    bool limits_effects; /* the files, hosts and tools that it does not list are forbidden */
    Strings hosts;       /* the URL patterns that it allows */
    Strings checks;      /* the IDs that its conditions name */
    const struct Contract *terms; /* all that it says, in a type that only the extra knows */
} ContractFile;

MUST_CHECK bool contract_file_load(Pool *pool, const char *path, ContractFile *contract,
                                   Error *error);

/* For these, `contract` is NULL or has been loaded. Paths are relative to the workspace. */
bool contract_file_limits_effects(const ContractFile *contract);
bool contract_file_allows_write(const ContractFile *contract, const char *path);
/* Whether every path under a folder is listed as readable. "." is the workspace. */
bool contract_file_allows_reading_all(const ContractFile *contract, const char *folder);

/* The extra's side of the functions above. */
typedef struct ContractFormat {
    bool (*load)(Pool *pool, const char *path, ContractFile *contract, Error *error);
    bool (*allows_write)(const struct Contract *terms, const char *path);
    bool (*allows_reading_all)(const struct Contract *terms, const char *folder);
} ContractFormat;
