/* MCP without processes: lines, the words put to the RPC client, and what the proxy lets through.
 */
#include "tests/unit/support.h"

#include "builder/mcp/async_call.h"
#include "builder/mcp/request_filter.h"
#include "builder/mcp/server.h"

/* In this file's JSON an apostrophe stands for a quotation mark. */
#define RPC "{'jsonrpc':'2.0',"
#define CALL(params) RPC "'id':1,'method':'tools/call','params':{" params "}}"
#define GOOD CALL("'name':'good'")
#define PING RPC "'id':2,'method':'ping'}"

static const char *swapped(const char *text, char old, char new) {
    char *copy = pool_copy(pool, text, strlen(text));
    for (char *at = strchr(copy, old); at; at = strchr(at + 1, old))
        *at = new;
    return copy;
}

static InflowLine line_of(const char *text) {
    return (InflowLine){swapped(text, '\'', '"'), strlen(text)};
}

static const char *shown(const Buf *json) {
    return swapped(json->data, '"', '\'');
}

TEST_TIMES(lines_are_the_same_however_the_bytes_are_cut, 20) {
    const char *rest = "four\n\nfive!\nmuch too long\nend";
    Inflow in = inflow_new(pool, 4);
    Buf found = buf_new(pool);
    random_seed(row);
    while (!in.has_ended) {
        InflowLine line;
        const size_t size = random_below(strlen(rest) + 1) % 9;
        in.has_ended = *rest == '\0';
        inflow_add(&in, rest, size);
        rest += size;
        while (inflow_next(&in, &line))
            buf_printf(&found, "[%s]", line.bytes ? pool_copy(pool, line.bytes, line.size) : "?");
    }
    ck_assert_str_eq(found.data, "[four][][?][?][end]");
}

TEST(an_endless_line_is_not_kept) {
    Inflow in = inflow_new(pool, 4);
    InflowLine line;
    for (int i = 0; i < 100; i++) {
        inflow_add(&in, "abc", 3);
        ck_assert_int_eq(inflow_next(&in, &line), i == 1);
        ck_assert_uint_le(in.bytes.size, 6);
    }
}

TEST(calls_are_held_back_after_a_burst_until_there_is_a_pause) {
    AsyncCall *async_call = async_call_new(pool, &(RpcClient){0});
    for (int i = 0; i < ASYNC_CALL_BURST; i++)
        ck_assert_uint_eq(async_call_pace(async_call, 5000), 0);
    ck_assert_uint_eq(async_call_pace(async_call, 5000), ASYNC_CALL_INTERVAL_MILLISECONDS);
    ck_assert_uint_eq(async_call_pace(async_call, 5100), ASYNC_CALL_INTERVAL_MILLISECONDS);
    ck_assert_uint_eq(async_call_pace(async_call, 60000), 0);
}

static Server *server_asked(const char *call, Buf *answers) {
    *answers = buf_new(pool);
    Server *server = server_new(pool, answers);
    server_take(server,
                line_of(RPC "'id':0,'method':'initialize','params':{'protocolVersion':''}}"));
    buf_set_size(answers, 0);
    server_take(server, line_of(call));
    return server;
}

static const Example WORDS[] = {
    {CALL("'name':'brief'"), "brief"},
    {CALL("'name':'report','arguments':null"), "report --json"},
    {CALL("'name':'verify','arguments':{'select':['-C','all']}"),
     "verify --json --select=-C --select=all"},
    {CALL("'name':'ask','arguments':{'question':'--json','promise':'--help'}"),
     "ask --promise=--help -- --json"},
    {CALL("'name':'ask','arguments':{'question':'Why?','promise':null}"), "ask -- Why?"},
};

TEST_EACH(no_argument_becomes_an_option, WORDS) {
    Buf answers;
    const Strings *asked = server_next(server_asked(WORDS[row].given, &answers));
    ck_assert_ptr_nonnull(asked);
    ASSERT_LIST(*asked, WORDS[row].expected);
}

static const struct {
    int status;
    const char *out;
    const char *err;
    const char *expected;
} REPLIES[] = {
    {1, "{\"unmet\":[\"G1\"]}", "", "'isError':false"},
    {1, "", "no", "'text':'no'}],'isError':true"},
    {2, "{}", "\xff\033", "'\\\\xff\\\\x1b'}],'isError':true"},
    {137, "{}", "", "without a result'}],'isError':true"},
    {0, "not JSON", "", "without a result'}],'isError':true"},
};

TEST_EACH(only_a_verdict_is_a_result, REPLIES) {
    Buf answers;
    Server *server = server_asked(CALL("'name':'verify'"), &answers);
    server_finish(
        server, &(Reply){REPLIES[row].status, buf_of(REPLIES[row].out), buf_of(REPLIES[row].err)});
    ASSERT_HAS(shown(&answers), REPLIES[row].expected);
}

typedef struct {
    Buf judged;
    Buf to_server;
    Buf to_client;
} Screened;

static Reply allow_only_good(void *context, Pool *local, const Buf *input) {
    buf_puts(context, input->data);
    return (Reply){strstr(input->data, "\"tool_name\":\"good\"") ? 0 : 1, buf_new(local),
                   buf_of("not good")};
}

static Screened screened(const char *line) {
    Screened all = {buf_new(pool), buf_new(pool), buf_new(pool)};
    request_filter_take(
        &(RequestFilter){allow_only_good, &all.judged, "S", &all.to_server, &all.to_client},
        line_of(line));
    return all;
}

TEST(what_is_forwarded_is_what_was_judged) {
    const Screened all = screened(RPC "'id':1,'\\u006dethod':'tools\\/c\\u0061ll',\r'params':"
                                      "{'name':'good','arguments':{'a':[1.5,'\u2028']}}}");
    ck_assert_str_eq(shown(&all.judged),
                     "{'hook_event_name':'McpToolCall','session_id':'S',"
                     "'tool_name':'good','tool_input':{'a':[1.5,'\\u2028']}}\n");
    ck_assert_str_eq(shown(&all.to_server),
                     CALL("'name':'good','arguments':{'a':[1.5,'\\u2028']}") "\n");
    ck_assert_str_eq(all.to_client.data, "");
}

static const char *const HARMLESS[] = {
    PING,
    RPC "'id':1,'result':{'method':'tools/call'}}",
    RPC "'id':null,'error':{}}",
    RPC "'method':'notifications/cancelled','params':{'requestId':1}}",
};

TEST_EACH(other_messages_pass_unjudged, HARMLESS) {
    const Screened all = screened(HARMLESS[row]);
    ck_assert_str_eq(shown(&all.to_server), pool_printf(pool, "%s\n", HARMLESS[row]));
    ck_assert_uint_eq(all.judged.size + all.to_client.size, 0);
}

static const Example SMUGGLED[] = {
    {CALL("'name':'bad'"), "'text':'not good'}],'isError':true"},
    {RPC "'id':1,'method':'tools/call','method':'ping'}", "'id':1,'error'"},
    {RPC "'id':1,'method':'ping','Method':'tools/call'}", "-32600"},
    {RPC "'id':1,'result':{},'METHOD':'tools/call'}", "-32600"},
    {RPC "'id':1,'result':{},'method':'tools/call'}", "-32600"},
    {RPC "'id':1,'method':['tools/call']}", "-32600"},
    {RPC "'id':1,'method':'Tools/Call'}", "-32601"},
    {RPC "'id':1,'method':'tool\u017f/call'}", "-32601"},
    {RPC "'id':1,'method':'tools/call '}", "-32601"},
    {RPC "'id':1,'method':'tools_call'}", "-32601"},
    {RPC "'id':1,'method':'tools/call\\u0000x'}", "-32700"},
    {RPC "'id':null,'method':'tools/call','params':{'name':'good'}}", "-32600"},
    {RPC "'id':1,'method':'tools/call','params':['bad']}", "-32600"},
    {CALL("'name':'good','n\\u0061me':'bad'"), "-32700"},
    {CALL("'name':'good','Name':'bad'"), "-32602"},
    {CALL("'name':['good']"), "-32602"},
    {CALL("'name':'good','argument\u017f':{}"), "-32602"},
    {CALL("'name':'good','arguments':'{}'"), "-32602"},
    {CALL("'name':'good','arguments':{'task':1,'TA\u017f\u212a':2}"), "-32602"},
    {CALL("'name':'good','arguments':{'n':99999999999999999999}"), "'id':1,'error'"},
    {PING "\r" GOOD, "-32700"},
    {"[[" GOOD "]]", "-32600"},
};

TEST_EACH(no_call_is_smuggled_past, SMUGGLED) {
    const Screened all = screened(SMUGGLED[row].given);
    ck_assert_str_eq(all.to_server.data, "");
    ASSERT_HAS(shown(&all.to_client), SMUGGLED[row].expected);
}

TEST(a_call_without_an_id_is_dropped) {
    const Screened all = screened(replaced(GOOD, "'id':1,", ""));
    ck_assert_uint_eq(all.judged.size + all.to_server.size + all.to_client.size, 0);
}

TEST(each_call_of_a_batch_is_judged) {
    const Screened all = screened("[" GOOD "," CALL("'name':'bad'") "," PING "]");
    ck_assert_str_eq(shown(&all.to_server), "[" GOOD "," PING "]\n");
    ASSERT_HAS(shown(&all.to_client), "[" RPC "'id':1,'result'");
}
