/* `warrant collect`, for the bundles that shards of `warrant mutate` have written. */
#include "cli/collect.h"
#include "extras/mutation/program/commands.h"
#include "extras/mutation/program/record.h"

bool command_collect_mutants(Call *call, Error *error) {
    Collection collection;
    const Bundles *bundles = &collection.bundles;
    if (!collection_open(call, &collection, error))
        return false;
    if (!bundles->items[0].is_mutation)
        return FAIL(error, "these are no bundles of mutate");
    if (call->is_for_builder) {
        error_set(error, "mutants are no builder's to see");
        return FAIL_OPENLY(error);
    }
    if (collection.missing.count > 0) {
        error_set(error, "a score needs every shard, and these are missing: %s",
                  text_list(call->pool, &collection.missing));
        error->is_no = true;
        return FAIL_OPENLY(error);
    }
    return mutation_collect(&collection.session, bundles->items, bundles->count, error);
}
