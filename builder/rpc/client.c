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

static bool takes_deliveries(const char *command) {
    static const char *const COMMANDS[] = {"verify", "gate", "quote", "report", NULL};
    return term_find(COMMANDS, command) >= 0;
}

static Strings with_deliveries(Pool *pool, const RpcClient *client, const Strings *words) {
    Strings all = {0};
    EACH (word, *words) {
        const bool is_command = word == words->items;
        VEC_PUSH(pool, &all, *word);
        if (is_command && takes_deliveries(*word))
            EACH (promise, client->delivers)
                if (!strings_has(words, pool_printf(pool, "--delivers=%s", *promise)))
                    add_option(pool, &all, "delivers", *promise);
    }
    return all;
}

/* These come first, so that no "--" among the words can turn them into operands. */
static bool call_ourselves(Pool *pool, const RpcClient *client, const Strings *words,
                           const Buf *input, Reply *reply, Error *error) {
    const char *command = words->count > 0 ? words->items[0] : "";
    Launch launch = {.program = "/proc/self/exe", .input = input};
    Exit exit;
    VEC_PUSH(pool, &launch.words, "warrant");
    if (same(command, "verify") || same(command, "report") || same(command, "gate") ||
        same(command, "quote") || same(command, "bond"))
        add_option(pool, &launch.words, "audience", "builder");
    if (!same(command, "brief")) {
        add_option(pool, &launch.words, "workspace", client->workspace);
        add_option(pool, &launch.words, "change", client->change);
    }
    if (same(command, "report") || same(command, "quote") || same(command, "bond"))
        add_option(pool, &launch.words, "as", client->builder);
    add_option(pool, &launch.words, "run",
               same(command, "brief") || same(command, "ask") ? NULL : client->run);
    EACH (word, *words)
        VEC_PUSH(pool, &launch.words, *word);
    if (!process_run(pool, &launch, &exit, error))
        return false;
    *reply = (Reply){exit.status, exit.out, exit.err};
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

/* Unlike fd_read, it gives way to a signal. */
static bool receive_all(int fd, Buf *bytes) {
    enum { BLOCK_SIZE = 16 * 1024 };
    for (ssize_t size; (size = recv(fd, buf_reserve(bytes, BLOCK_SIZE), BLOCK_SIZE, 0)) != 0;) {
        if (size < 0)
            return false;
        buf_set_size(bytes, bytes->size + (size_t)size);
    }
    return true;
}

bool rpc_call(Pool *pool, const RpcClient *client, const Strings *words, const Buf *input,
              Reply *reply, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const Strings all = with_deliveries(pool, client, words);
    if (!client->socket)
        return call_ourselves(pool, client, &all, input, reply, error);
    const Buf request = wire_request(pool, &all, input);
    Buf answer = buf_new(pool);
    SCOPED_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    memcpy(address.sun_path, client->socket, strnlen(client->socket, sizeof address.sun_path - 1));
    if (request.size > WIRE_LARGEST_REQUEST)
        return FAIL(error, "the request is past the limit of 16 MiB");
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        !send_all(fd, &request) || !receive_all(fd, &answer))
        return FAIL_ERRNO(error, "cannot reach the examiner at %s", client->socket);
    return wire_read_reply(&answer, reply) || FAIL(error, "the examiner gave no answer");
}

bool rpc_client_complain(const Reply *reply, Error *error) {
    const char *text =
        reply->err.data + (starts_with(reply->err.data, "warrant: ") ? strlen("warrant: ") : 0);
    const int length = (int)strcspn(text, "\n");
    const char *advice = text + length + strspn(text + length, "\n ");
    error_set(error, "%.*s", length, text);
    return FAIL_ADVISING(error, "%.*s", (int)strcspn(advice, "\n"), advice);
}
