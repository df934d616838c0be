#include "cli/shared/rpc.h"

#include "base/text.h"
#include "builder/rpc/wire.h"
#include "cli/arguments.h"
#include "cli/terminal.h"
#include "examiner/sandbox/paths.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *command;
    OptionSet options; /* besides --json */
    OptionSet required;
} OpenCommand;

/* All that an agent may ask for. A new command or option is refused until it is listed here. */
static const OpenCommand OPEN[] = {{"brief", 0, 0},
                                   {"verify", WITH(SELECT) | WITH(DELIVERS), 0},
                                   {"report", WITH(FORMAT) | WITH(DELIVERS), 0},
                                   {"gate", WITH(DELIVERS) | WITH(DRY_RUN), WITH(DRY_RUN)},
                                   {"quote", WITH(DELIVERS), 0},
                                   {"bond list", 0, 0},
                                   {"ask", WITH(PROMISE), 0},
                                   {"hook pre-tool-use", 0, 0}};

/* NULL outside an agent's cell. Many MCP clients start their servers without our variables, so the
 * usual place is tried too. */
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

/* NULL if the command is not open to agents, or is NULL. */
static const OpenCommand *find_open(const Command *command) {
    for (size_t i = 0; command && i < LENGTH(OPEN); i++)
        if (same(OPEN[i].command, command->name))
            return &OPEN[i];
    return NULL;
}

static bool is_among(OptionSet options, OptionId id) {
    return (options >> id & 1) != 0;
}

static void add_option(const Call *call, OptionId id, Strings *words) {
    EACH (value, call->options[id]) {
        const char *word = OPTIONS[id].name;
        if (*value)
            word = pool_printf(call->pool, "%s=%s", word, *value);
        VEC_PUSH(call->pool, words, word);
    }
}

/* Makes the words anew from the parsed call, so that nothing gets through which was not checked. */
static bool rebuild_words(const Call *call, Strings *words, Error *error) {
    const OpenCommand *open = find_open(call->command);
    if (!open || call_has(call, OPTION_HELP))
        return FAIL(error, "a builder has only brief, verify, report, gate --dry-run, quote, bond "
                           "list, ask, mcp and the hooks");

    *words = strings_split(call->pool, open->command, ' ');
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!call_has(call, id) && is_among(open->required, id))
            return FAIL(error, "a builder may run %s only with %s", open->command,
                        OPTIONS[id].name);
        if (!call_has(call, id))
            continue;
        /* `--audience builder` asks only for what the agent gets anyway. */
        if (id == OPTION_AUDIENCE && call->is_for_builder)
            continue;
        if (!is_among(open->options | WITH(JSON), id))
            return refuse_option(id, error);
        add_option(call, id, words);
    }

    /* After this, no operand can be taken for an option. */
    VEC_PUSH(call->pool, words, "--");
    EACH (operand, call->operands)
        VEC_PUSH(call->pool, words, *operand);
    return true;
}

bool rpc_check_request(Pool *pool, const Strings *words, Strings *checked, Error *error) {
    Call call = {.pool = pool};
    if (!arguments_parse(&call, strings_terminated(pool, words), error))
        return false;
    return rebuild_words(&call, checked, error);
}

bool rpc_is_in_cell(void) {
    return socket_path() != NULL;
}

/* These two run in the cell, and send requests of their own. */
static bool runs_in_cell(const Command *command) {
    return command->run == command_mcp || command->run == command_hook_stop;
}

bool rpc_is_needed(const Call *call) {
    return rpc_is_in_cell() && !runs_in_cell(call->command);
}

bool rpc_read_input(Pool *pool, Buf *input, Error *error) {
    *input = buf_new(pool);
    if (!fd_read(STDIN_FILENO, WIRE_LARGEST_REQUEST - MIB, input))
        return FAIL_ERRNO(error, "cannot read standard input, of at most 15 MiB");
    return true;
}

static bool send_call(const Call *call, Reply *reply, Error *error) {
    Strings words;
    if (!rebuild_words(call, &words, error))
        return false;
    Buf input = buf_new(call->pool);
    const bool has_input = call->command->run == command_hook_pre_tool_use;
    if (has_input && !rpc_read_input(call->pool, &input, error))
        return false;
    const RpcClient client = {.socket = socket_path()};
    return rpc_call(call->pool, &client, &words, &input, reply, error);
}

bool rpc_forward(Call *call, Error *error) {
    Reply reply;
    if (!send_call(call, &reply, error))
        return FAIL_OPENLY(error);
    buf_add(&call->out.text, reply.out.data, reply.out.size);
    terminal_tell(&reply.err);
    call->says_yes = reply.status == 0;
    if (reply.status <= 1)
        return true;

    call->has_complained = reply.err.size > 0;
    error_set(error, "the examiner gave no answer");
    return FAIL_OPENLY(error);
}

bool rpc_offers(const Command *command) {
    return !rpc_is_in_cell() || runs_in_cell(command) || find_open(command) != NULL;
}
