#include "server/store/fleet/wire.h"

#include "server/store/fleet/library.h"

#include <errno.h>
#include <hiredis/hiredis.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define FUNCTIONS(X)           \
    X(redisConnectWithTimeout) \
    X(redisSetTimeout)         \
    X(redisEnableKeepAlive)    \
    X(redisAppendCommandArgv)  \
    X(redisGetReply)           \
    X(freeReplyObject)         \
    X(redisFree)

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} hiredis;

struct FvLink {
    redisContext *context;
    redisReply *last;
};

static bool fail(const redisContext *context, FvError *error)
{
    bool timed_out = context->err == REDIS_ERR_IO && errno == EAGAIN;
    return fv_fail(error, FV_BUSY, "%s", timed_out ? "It did not answer in time" : context->errstr);
}

static void forget_answer(FvLink *link)
{
    hiredis.freeReplyObject(link->last);
    link->last = NULL;
}

static void close_link(FvLink *link)
{
    if (!link)
        return;
    forget_answer(link);
    hiredis.redisFree(link->context);
    free(link);
}

static FvLink *connect_to(const FvBrokerAddress *address, double timeout, FvTlsStart *start_tls,
                          FvError *error)
{
    long microseconds = (long)(timeout * 1e6);
    struct timeval limit = {microseconds / 1000000, microseconds % 1000000};
    FvLink *link = calloc(1, sizeof *link);
    if (link)
        link->context = hiredis.redisConnectWithTimeout(address->host, address->port, limit);
    redisContext *context = link ? link->context : NULL;
    if (!context)
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to connect to the broker");
    else if (context->err || hiredis.redisSetTimeout(context, limit) != REDIS_OK ||
             hiredis.redisEnableKeepAlive(context) != REDIS_OK)
        fail(context, error);
    else if (!start_tls || start_tls(context, address->host, error))
        return link;
    close_link(link);
    return NULL;
}

static bool send_command(FvLink *link, const FvCommand *command, FvError *error)
{
    const char *words[FV_MOST_WORDS];
    size_t sizes[FV_MOST_WORDS];
    int count = 0;
    for (; count < FV_MOST_WORDS && command->words[count].data; count++) {
        words[count] = (const char *)command->words[count].data;
        sizes[count] = command->words[count].size;
    }
    return hiredis.redisAppendCommandArgv(link->context, count, words, sizes) == REDIS_OK ||
           fail(link->context, error);
}

static bool receive(FvLink *link, FvAnswer *answer, FvError *error)
{
    forget_answer(link);
    if (hiredis.redisGetReply(link->context, (void **)&link->last) != REDIS_OK)
        return fail(link->context, error);
    const redisReply *reply = link->last;
    if (reply->type == REDIS_REPLY_ARRAY && reply->elements > 0)
        reply = reply->element[reply->elements - 1];
    *answer = (FvAnswer){reply->type == REDIS_REPLY_ERROR,
                         {(const uint8_t *)reply->str, reply->len},
                         reply->integer};
    return true;
}

static bool has_input(FvLink *link, int milliseconds)
{
    forget_answer(link);
    const redisReader *reader = link->context->reader;
    struct pollfd cancel = {.fd = link->context->fd, .events = POLLIN};
    return reader->pos < reader->len || poll(&cancel, 1, milliseconds) > 0;
}

const FvWire *fv_wire_load(FvError *error)
{
    static const FvWire wire = {connect_to, close_link, send_command, receive, has_input};
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    FvLibrary library = {FOVEA_HIREDIS, "The setting broker", names};
    return fv_library_load(library, &hiredis, error) ? &wire : NULL;
}
