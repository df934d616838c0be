#include "cli/shared/rpc.h"

#include "base/text.h"
#include "builder/rpc/wire.h"
#include "cli/arguments.h"
#include "cli/terminal.h"
#include "examiner/sandbox/paths.h"

#include <stdlib.h>
#include <unistd.h>

/* All that an agent may ask for. A new command or option is refused until someone has thought about
 * it. */
static const struct {
    const char *command;
    OptionSet options;
    OptionSet required;
} OPEN[] = {{"brief", 0, 0},
            {"verify", WITH(SELECT) | WITH(DELIVERS), 0},
            {"report", WITH(FORMAT) | WITH(DELIVERS), 0},
            {"gate", WITH(DELIVERS) | WITH(DRY_RUN), WITH(DRY_RUN)},
            {"quote", WITH(DELIVERS), 0},
            {"bond list", 0, 0},
            {"ask", WITH(PROMISE), 0},
            {"hook pre-tool-use", 0, 0}};

/* Many MCP clients start their servers without our variables. */
static const char *socket_path(void) {
    const char *path = getenv("WARRANT_SOCKET");
    if (path && *path)
        return path;
    return access(AGENT_SOCKET, F_OK) == 0 ? AGENT_SOCKET : NULL;
}

static bool refuse_option(OptionId id, Error *error) {
    return FAIL(error, "%s is not the builder's to give", OPTIONS[id].name);
}

bool call_rpc_client(const Call *call, RpcClient *client, Error *error) {
    *client = (RpcClient){.socket = socket_path(),
                          .workspace = call_option(call, OPTION_WORKSPACE, NULL),
                          .change = call_option(call, OPTION_CHANGE, NULL),
                          .builder = call_option(call, OPTION_AS, NULL),
                          .delivers = call->options[OPTION_DELIVERS]};
    if (client->builder && !is_identifier(client->builder))
        return FAIL(error, "--as takes a name (" IDENTIFIER_RULE ")");
    if (!client->socket)
        return true;

    /* In a cell, `warrant build` has chosen these. */
    if (client->workspace)
        return refuse_option(OPTION_WORKSPACE, error);
    if (client->change)
        return refuse_option(OPTION_CHANGE, error);
    if (client->builder)
        return refuse_option(OPTION_AS, error);
    return true;
}

/* The words are made anew from what was understood, so nothing unforeseen gets through. */
static bool rebuild(const Call *call, Strings *words, Error *error) {
    Pool *pool = call->pool;
    size_t place = 0;
    while (place < LENGTH(OPEN) &&
           !(call->command && same(OPEN[place].command, call->command->name)))
        place++;
    if (place == LENGTH(OPEN) || call_has(call, OPTION_HELP))
        return FAIL(error, "a builder has only brief, verify, report, gate --dry-run, quote, bond "
                           "list, ask, mcp and the hooks");
    *words = strings_split(pool, call->command->name, ' ');
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!call_has(call, id) && (OPEN[place].required >> id & 1))
            return FAIL(error, "a builder may run %s only with %s", call->command->name,
                        OPTIONS[id].name);
        if (!call_has(call, id) || (id == OPTION_AUDIENCE && call->is_for_builder))
            continue;
        if (((OPEN[place].options | WITH(JSON)) >> id & 1) == 0)
            return refuse_option(id, error);
        EACH (value, call->options[id])
            VEC_PUSH(pool, words,
                     *value ? pool_printf(pool, "%s=%s", OPTIONS[id].name, *value)
                            : OPTIONS[id].name);
    }
    VEC_PUSH(pool, words, "--");
    EACH (operand, call->operands)
        VEC_PUSH(pool, words, *operand);
    return true;
}

bool rpc_check_request(Pool *pool, const Strings *words, Strings *checked, Error *error) {
    Call call = {.pool = pool};
    return arguments_parse(&call, strings_terminated(pool, words), error) &&
           rebuild(&call, checked, error);
}

bool rpc_is_in_cell(void) {
    return socket_path() != NULL;
}

bool rpc_is_needed(const Call *call) {
    return rpc_is_in_cell() && call->command->run != command_mcp &&
           call->command->run != command_hook_stop;
}

bool rpc_read_input(Pool *pool, Buf *input, Error *error) {
    *input = buf_new(pool);
    return fd_read(STDIN_FILENO, WIRE_LARGEST_REQUEST - MIB, input) ||
           FAIL_ERRNO(error, "cannot read standard input, of at most 15 MiB");
}

bool rpc_forward(Call *call, Error *error) {
    const RpcClient client = {.socket = socket_path()};
    Buf input = buf_new(call->pool);
    Strings words;
    Reply reply;
    if (!rebuild(call, &words, error) ||
        (call->command->run == command_hook_pre_tool_use &&
         !rpc_read_input(call->pool, &input, error)) ||
        !rpc_call(call->pool, &client, &words, &input, &reply, error))
        return FAIL_OPENLY(error);
    buf_add(&call->out.text, reply.out.data, reply.out.size);
    terminal_tell(&reply.err);
    call->says_yes = reply.status == 0;
    call->has_complained = reply.err.size > 0 && reply.status > 1;
    if (reply.status > 1)
        error_set(error, "the examiner gave no answer");
    return reply.status <= 1 || FAIL_OPENLY(error);
}

bool rpc_offers(const Command *command) {
    for (size_t i = 0; i < LENGTH(OPEN); i++)
        if (same(OPEN[i].command, command->name))
            return true;
    return !rpc_is_needed(&(Call){.command = command});
}
