#include "server/store/fleet/redis.h"

#include "core/library.h"

#include <errno.h>
#include <hiredis/hiredis.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/time.h>

#define FUNCTIONS(X)           \
    X(redisConnectWithTimeout) \
    X(redisSetTimeout)         \
    X(redisEnableKeepAlive)    \
    X(redisvAppendCommand)     \
    X(redisGetReply)           \
    X(freeReplyObject)         \
    X(redisFree)

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} hiredis;

struct FvRedisConnection {
    redisContext *context;
    redisReply *last;
};

static bool fail(const redisContext *context, FvError *error)
{
    bool timed_out = context->err == REDIS_ERR_IO && errno == EAGAIN;
    return fv_fail(error, FV_BUSY, "%s", timed_out ? "It did not answer in time" : context->errstr);
}

static void free_reply(FvRedisConnection *connection)
{
    hiredis.freeReplyObject(connection->last);
    connection->last = NULL;
}

static void close_connection(FvRedisConnection *connection)
{
    if (!connection)
        return;
    free_reply(connection);
    hiredis.redisFree(connection->context);
    free(connection);
}

static FvRedisConnection *connect_to(const FvBrokerAddress *address, double timeout,
                                     FvTlsStart *start_tls, FvError *error)
{
    long microseconds = (long)(timeout * 1e6);
    struct timeval limit = {microseconds / 1000000, microseconds % 1000000};
    FvRedisConnection *connection = calloc(1, sizeof *connection);
    if (connection)
        connection->context = hiredis.redisConnectWithTimeout(address->host, address->port, limit);
    redisContext *context = connection ? connection->context : NULL;
    if (!context)
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to connect to the broker");
    else if (context->err || hiredis.redisSetTimeout(context, limit) != REDIS_OK ||
             hiredis.redisEnableKeepAlive(context) != REDIS_OK)
        fail(context, error);
    else if (!start_tls || start_tls(context, address->host, error))
        return connection;
    close_connection(connection);
    return NULL;
}

static bool send_command(FvRedisConnection *connection, const char *format, va_list arguments,
                         FvError *error)
{
    return hiredis.redisvAppendCommand(connection->context, format, arguments) == REDIS_OK ||
           fail(connection->context, error);
}

static bool receive(FvRedisConnection *connection, FvRedisReply *answer, FvError *error)
{
    free_reply(connection);
    if (hiredis.redisGetReply(connection->context, (void **)&connection->last) != REDIS_OK)
        return fail(connection->context, error);
    const redisReply *reply = connection->last;
    if (reply->type == REDIS_REPLY_ARRAY && reply->elements > 0)
        reply = reply->element[reply->elements - 1];
    *answer = (FvRedisReply){reply->type == REDIS_REPLY_ERROR,
                             {(const uint8_t *)reply->str, reply->len},
                             reply->integer};
    return true;
}

static bool has_input(FvRedisConnection *connection, int milliseconds)
{
    free_reply(connection);
    const redisReader *reader = connection->context->reader;
    struct pollfd socket = {.fd = connection->context->fd, .events = POLLIN};
    return reader->pos < reader->len || poll(&socket, 1, milliseconds) > 0;
}

const FvRedisClient *fv_redis_load(FvError *error)
{
    static const FvRedisClient client = {connect_to, close_connection, send_command, receive,
                                         has_input};
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    FvLibrary library = {FOVEA_HIREDIS, "The setting broker", names};
    return fv_library_load(library, &hiredis, error) ? &client : NULL;
}
