/* MCP without processes: lines, and the words put to the RPC client. */
#include "tests/unit/mcp_support.h"

#include "builder/mcp/async_call.h"
#include "builder/mcp/server.h"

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
