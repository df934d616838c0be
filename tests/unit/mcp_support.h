/* For tests of MCP messages. */
#pragma once

#include "builder/mcp/stream.h"
#include "tests/unit/support.h"

/* In these tests' JSON an apostrophe stands for a quotation mark. */
#define RPC "{'jsonrpc':'2.0',"
#define CALL(params) RPC "'id':1,'method':'tools/call','params':{" params "}}"
#define GOOD CALL("'name':'good'")
#define PING RPC "'id':2,'method':'ping'}"

static inline const char *swapped(const char *text, char old, char new) {
    char *copy = pool_copy(pool, text, strlen(text));
    for (char *at = strchr(copy, old); at; at = strchr(at + 1, old))
        *at = new;
    return copy;
}

static inline InflowLine line_of(const char *text) {
    return (InflowLine){swapped(text, '\'', '"'), strlen(text)};
}

static inline const char *shown(const Buf *json) {
    return swapped(json->data, '"', '\'');
}
