/* What the MCP proxy lets through. */
#include "tests/unit/mcp_support.h"

#include "extras/contracts/lib/mcp/request_filter.h"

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
