/* What the repository that is pushed to says of its refs, and of the commits that a push brings.
 *
 * Only a ref's tip is examined. The commits below it have no warrant, so none of them is ever a
 * base, a protected ref cannot be moved back to one, and they are held to the contract's paths. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *workspace; /* the repository, or a folder in its commits */
    const char *path;      /* the top of the repository */
    Strings patterns;      /* of the protected refs */
    Strings tips;          /* their commits before the push, from the newest */
    /* The revision with which a new protected ref is compared, or NULL in an empty repository. */
    const char *new_base;
} PushedRepository;

/* `names` are those of --protect. */
MUST_CHECK bool push_history_open(Pool *pool, const char *workspace, const Strings *names,
                                  PushedRepository *repository, Error *error);
bool push_history_protects(const PushedRepository *repository, const char *ref);

/* Whether moving a ref from `old` to `new` is a fast-forward. */
MUST_CHECK bool push_history_is_forward(const PushedRepository *repository, const char *old,
                                        const char *new, bool *is_forward, Error *error);
/* The last of `commits` that is in the history of `new`; NULL if none is. */
MUST_CHECK bool push_history_find_ancestor(const PushedRepository *repository,
                                           const Strings *commits, const char *new,
                                           const char **ancestor, Error *error);
/* The paths that the contract forbids, that commits of this push change, and that `new` has as
 * `base` does again. The gate, which compares just those two, cannot see them. Without a base, they
 * are those that any commit in the history of `new` has otherwise. */
MUST_CHECK bool push_history_find_strays(Pool *pool, const PushedRepository *repository,
                                         const ContractFile *contract, const char *base,
                                         const char *new, Strings *paths, Error *error);
