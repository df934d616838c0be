/* The trees that one snapshot's tests and harness are taken from. */
#pragma once

#include "ledger/object_store.h"
#include "ledger/pins.h"
#include "policy/project.h"

/* What the ledger and the caller say that a snapshot is held to. */
typedef struct {
    Pinning pinning;
    Pins pins;     /* those that count, oldest first */
    Digest landed; /* a reference that the base's line is known to have had; or an empty text */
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
    LazyTree *snapshot;
    LazyTree *base;
    LazyTree *reference;
    LazyTree *proven; /* whose failing tests may fail: the base, or if that is a pin, its base */
    LazyTree *for_bridge; /* the latest pin that is this change's, or else the reference */
    Strings accepted;     /* paths that a pin lets the snapshot have as it has them */
    VEC(LazyTree *) all;
} PinSources;

MUST_CHECK bool sources_find(Pool *pool, const Project *project, const PinOptions *options,
                             const LazyTree *snapshot, PinSources *sources, Error *error);
/* Gives `lazy` its tree. */
MUST_CHECK bool sources_open(const PinSources *sources, LazyTree *lazy, Error *error);
/* The same, and gives that tree with the accepted paths. */
MUST_CHECK bool sources_open_accepted(const PinSources *sources, LazyTree *lazy, const Tree **tree,
                                      Error *error);
