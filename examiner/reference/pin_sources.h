/* Finds the trees that one snapshot's tests and harness are taken from. spec/pinning.md defines
 * them. Call sources_find first, then sources_open for each tree whose files are needed. */
#pragma once

#include "ledger/object_store.h"
#include "ledger/pins.h"
#include "policy/project.h"

/* What the ledger and the caller say that a snapshot is held to. */
typedef struct {
    Pinning pinning;
    Pins pins;     /* the pins that count, oldest first */
    Digest landed; /* a reference known to be in the base's history, or an empty text */
    const Store *store;
    const Tree *base; /* if the caller has it at hand; else it is in the store */
} PinOptions;

/* A snapshot that is unpacked only if it is needed. */
typedef struct {
    Digest digest;
    const Tree *tree; /* or NULL */
} LazyTree;

typedef struct {
    Pool *pool;
    const Project *project;
    const PinOptions *options;
    LazyTree *snapshot;  /* the tree under examination */
    LazyTree *base;      /* what the change started from */
    LazyTree *reference; /* the latest pin that the base contains */
    /* Tests that fail here may fail. It is the base or, if the base is a pin, that pin's base. */
    LazyTree *proven;
    /* Gives the tests that cross the bridge: this change's latest pin, or else the reference. */
    LazyTree *for_bridge;
    Strings accepted;    /* paths whose version in the snapshot a pin has accepted */
    VEC(LazyTree *) all; /* one for each digest, so equal trees are equal pointers */
} PinSources;

MUST_CHECK bool sources_find(Pool *pool, const Project *project, const PinOptions *options,
                             const LazyTree *snapshot, PinSources *sources, Error *error);
/* Sets `lazy->tree`, from the store if need be. */
MUST_CHECK bool sources_open(const PinSources *sources, LazyTree *lazy, Error *error);
/* Opens `lazy`, and gives its tree with the accepted paths as the snapshot has them. */
MUST_CHECK bool sources_open_accepted(const PinSources *sources, LazyTree *lazy, const Tree **tree,
                                      Error *error);
