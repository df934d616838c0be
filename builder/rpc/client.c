#include "builder/rpc/client.h"

#include "base/common_types.h"
#include "base/process.h"
#include "builder/rpc/wire.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static void add_option(Pool *pool, Strings *words, const char *name, const char *value) {
    if (value)
        VEC_PUSH(pool, words, pool_printf(pool, "--%s=%s", name, value));
}

/* The commands that take, or do not take, each of the options that we add. */
static const char *const WITH_DELIVERS[] = {"verify", "gate", "quote", "report", NULL};
static const char *const WITH_AUDIENCE[] = {"verify", "report", "gate", "quote", "bond", NULL};
static const char *const WITH_AS[] = {"report", "quote", "bond", NULL};
static const char *const WITHOUT_WORKSPACE[] = {"brief", NULL};
static const char *const WITHOUT_RUN[] = {"brief", "ask", NULL};

static bool is_among(const char *const *commands, const char *command) {
    return term_find(commands, command) >= 0;
}

/* Adds the client's --delivers options just after the command, unless the words have them. */
static Strings with_deliveries(Pool *pool, const RpcClient *client, const Strings *words) {
    Strings all = {0};
    EACH (word, *words) {
        VEC_PUSH(pool, &all, *word);
        const bool is_command = word == words->items;
        if (!is_command || !is_among(WITH_DELIVERS, *word))
            continue;
        EACH (promise, client->delivers)
            if (!strings_has(words, pool_printf(pool, "--delivers=%s", *promise)))
                add_option(pool, &all, "delivers", *promise);
    }
    return all;
}

static void add_fixed_options(Pool *pool, const RpcClient *client, const char *command,
                              Strings *words) {
    if (is_among(WITH_AUDIENCE, command))
        add_option(pool, words, "audience", "builder");
    if (!is_among(WITHOUT_WORKSPACE, command)) {
        add_option(pool, words, "workspace", client->workspace);
        add_option(pool, words, "change", client->change);
    }
    if (is_among(WITH_AS, command))
        add_option(pool, words, "as", client->builder);
    if (!is_among(WITHOUT_RUN, command))
        add_option(pool, words, "run", client->run);
}

static bool call_own_program(Pool *pool, const RpcClient *client, const Strings *words,
                             const Buf *input, Reply *reply, Error *error) {
    const char *command = words->count > 0 ? words->items[0] : "";
    Launch launch = {.program = "/proc/self/exe", .input = input};
    VEC_PUSH(pool, &launch.words, "warrant");
    /* Our options come first, so that a "--" among the builder's words cannot make
     * them operands. */
    add_fixed_options(pool, client, command, &launch.words);
    EACH (word, *words)
        VEC_PUSH(pool, &launch.words, *word);

    Exit exit;
    if (!process_run(pool, &launch, &exit, error))
        return false;
    *reply = (Reply){.status = exit.status, .out = exit.out, .err = exit.err};
    return true;
}

static bool send_all(int fd, const Buf *bytes) {
    for (size_t sent = 0; sent < bytes->size;) {
        const ssize_t size = send(fd, bytes->data + sent, bytes->size - sent, MSG_NOSIGNAL);
        if (size < 0)
            return false;
        sent += (size_t)size;
    }
    return shutdown(fd, SHUT_WR) == 0;
}

/* Unlike fd_read, this fails when a signal interrupts it, so that Ctrl-C ends the wait. */
static bool receive_all(int fd, Buf *bytes) {
    enum { BLOCK_SIZE = 16 * 1024 };
    for (;;) {
        const ssize_t size = recv(fd, buf_reserve(bytes, BLOCK_SIZE), BLOCK_SIZE, 0);
        if (size <= 0)
            return size == 0;
        buf_set_size(bytes, bytes->size + (size_t)size);
    }
}

/* On failure the cause is in errno. */
static bool exchange(const char *socket_path, const Buf *request, Buf *answer) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, socket_path, strnlen(socket_path, sizeof address.sun_path - 1));
    SCOPED_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0)
        return false;
    if (!send_all(fd, request))
        return false;
    return receive_all(fd, answer);
}

bool rpc_call(Pool *pool, const RpcClient *client, const Strings *words, const Buf *input,
              Reply *reply, Error *error) {
    const Strings all = with_deliveries(pool, client, words);
    if (!client->socket)
        return call_own_program(pool, client, &all, input, reply, error);

    const Buf request = wire_request(pool, &all, input);
    Buf answer = buf_new(pool);
    if (request.size > WIRE_LARGEST_REQUEST)
        return FAIL(error, "the request is past the limit of 16 MiB");
    if (!exchange(client->socket, &request, &answer))
        return FAIL_ERRNO(error, "cannot reach the examiner at %s", client->socket);
    if (!wire_read_reply(&answer, reply))
        return FAIL(error, "the examiner gave no answer");
    return true;
}

bool rpc_client_complain(const Reply *reply, Error *error) {
    static const char PREFIX[] = "warrant: ";
    const char *text = reply->err.data;
    if (starts_with(text, PREFIX))
        text += strlen(PREFIX);

    /* The first line is the error, and the next is the advice. */
    const int length = (int)strcspn(text, "\n");
    const char *advice = text + length + strspn(text + length, "\n ");
    error_set(error, "%.*s", length, text);
    return FAIL_ADVISING(error, "%.*s", (int)strcspn(advice, "\n"), advice);
}
