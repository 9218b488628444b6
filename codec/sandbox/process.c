#include "codec/sandbox/process.h"

#include "codec/sandbox/confine.h"
#include "codec/sandbox/sandbox.h"
#include "core/parallel.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANCEL_CHECK_MICROSECONDS = 10000 };

/* ---- Starting and stopping ---- */

/* The loader may need it, and it is no secret. */
static char *library_path(void)
{
    static const char name[] = "LD_LIBRARY_PATH=";
    char **variable = environ;
    while (*variable && strncmp(*variable, name, sizeof name - 1) != 0)
        variable++;
    return *variable;
}

/* /proc/self/exe stays this build even after an upgrade has replaced the file. */
static int spawn(pid_t *pid, int socket)
{
    char *arguments[] = {"fovead", FV_HELPER_ARGUMENT, NULL};
    char *environment[] = {FV_HELPER_ENVIRONMENT, library_path(), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = posix_spawn_file_actions_adddup2(&actions, socket, FV_HELPER_SOCKET);
    if (!failure)
        failure = posix_spawn(pid, "/proc/self/exe", &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static void fail_to_start(int failure, FvError *error)
{
    bool may_pass = failure == EAGAIN || failure == ENOMEM || failure == EMFILE;
    fv_fail(error, may_pass ? FV_OUT_OF_MEMORY : FV_INTERNAL,
            "The daemon cannot start a confined helper process, which this format needs: %s. %s",
            strerrordesc_np(failure), may_pass ? "Try again." : "Run `fovead doctor`.");
}

FvHelper *fv_helper_start(FvFormat specialty, FvError *error)
{
    FvHelper *helper = calloc(1, sizeof *helper);
    int ends[2];
    if (!helper || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_to_start(errno, error);
        free(helper);
        return NULL;
    }
    helper->socket = ends[0];
    struct timeval pause = {.tv_usec = CANCEL_CHECK_MICROSECONDS};
    setsockopt(helper->socket, SOL_SOCKET, SO_RCVTIMEO, &pause, sizeof pause);
    setsockopt(helper->socket, SOL_SOCKET, SO_SNDTIMEO, &pause, sizeof pause);
    helper->specialty = specialty;
    FvHelperSetup setup = {specialty, specialty == FV_FORMAT_DEFAULT ? 1 : fv_parallel_width()};
    int failure = send(helper->socket, &setup, sizeof setup, MSG_NOSIGNAL) < 0
                      ? errno
                      : spawn(&helper->pid, ends[1]);
    close(ends[1]);
    if (!failure)
        return helper;
    helper->pid = 0;
    fv_helper_stop(helper);
    fail_to_start(failure, error);
    return NULL;
}

/* Gives its status from waitpid. One that was ending already keeps its own. */
static int reap(FvHelper *helper)
{
    int status = 0;
    if (helper->pid > 0 && kill(helper->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(helper->pid, &status, 0));
    helper->pid = 0;
    return status;
}

void fv_helper_stop(FvHelper *helper)
{
    reap(helper);
    close(helper->socket);
    free(helper);
}

bool fv_helper_has_ended(FvHelper *helper)
{
    if (helper->pid > 0 && waitpid(helper->pid, NULL, WNOHANG) != 0)
        helper->pid = 0;
    return helper->pid == 0;
}

/* ---- The socket ---- */

typedef struct {
    FvHelper *helper;
    FvHelperCall *call;
    const FvCancelToken *cancel;
    FvError *error;
} Channel;

static bool report_limit(const Channel *channel)
{
    const FvHelperCall *call = channel->call;
    channel->helper->health = FV_HELPER_FAILED;
    return fv_fail(channel->error, FV_TOO_LARGE,
                   "The %s %s passed its limit of %zu MiB of memory on this file. Save the file "
                   "with less metadata or in another format, or raise the daemon's memory setting.",
                   call->title, call->role, FV_DIV_UP(call->allowance, FV_MIB));
}

static bool report_end(const Channel *channel)
{
    const char *title = channel->call->title, *role = channel->call->role;
    int status = reap(channel->helper), cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    channel->helper->health = FV_HELPER_FAILED;
    if (!channel->helper->base_size)
        fail_to_start(ENOEXEC, channel->error);
    if (WIFEXITED(status) && WEXITSTATUS(status) == FV_HELPER_OUT_OF_MEMORY)
        return report_limit(channel);
    if (cause == SIGKILL)
        return fv_fail(channel->error, FV_OUT_OF_MEMORY,
                       "The %s %s was killed, perhaps because the machine is out of memory. Try "
                       "again.",
                       title, role);
    return fv_fail(channel->error, FV_UNUSABLE,
                   "The %s %s %s on this file, which is probably damaged. Send an intact copy, or "
                   "use another format.",
                   title, role, cause == SIGSYS ? "made a forbidden system call" : "crashed");
}

/* Takes what a send or a receive returned. They time out, so that this is asked often. */
static bool goes_on(const Channel *channel, ssize_t moved)
{
    if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR))
        return report_end(channel);
    if (fv_cancel_check(channel->cancel, channel->error))
        return true;
    channel->helper->health = FV_HELPER_CANCELED;
    return false;
}

static bool transmit(const Channel *channel, FvBytes bytes, const int *descriptors, int count)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(FV_REGIONS * sizeof(int))];
    } control = {.room = {0}};
    control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    if (count > 0)
        memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));

    for (size_t sent = 0; sent < bytes.size;) {
        struct iovec rest = {(void *)(bytes.data + sent), bytes.size - sent};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (count > 0 && sent == 0) {
            message.msg_control = &control;
            message.msg_controllen = CMSG_SPACE(count * sizeof(int));
        }
        ssize_t moved = sendmsg(channel->helper->socket, &message, MSG_NOSIGNAL);
        sent += FV_MAX(moved, 0);
        if (sent < bytes.size && !goes_on(channel, moved))
            return false;
    }
    return true;
}

static bool receive(const Channel *channel, void *bytes, size_t size)
{
    for (size_t received = 0; received < size;) {
        ssize_t moved = recv(channel->helper->socket, (char *)bytes + received, size - received, 0);
        received += FV_MAX(moved, 0);
        if (received < size && !goes_on(channel, moved))
            return false;
    }
    return true;
}

void fv_helper_close_input(FvHelper *helper)
{
    static const FvCall call = {.kind = FV_CALL_CLOSE};
    if (send(helper->socket, &call, sizeof call, MSG_NOSIGNAL | MSG_DONTWAIT) != sizeof call)
        reap(helper);
}

/* ---- Shared memory, which stays mapped because new page tables cost as much as a copy ---- */

static size_t mapped_bytes(const FvHelper *helper)
{
    size_t bytes = 0;
    for (int i = 0; i < FV_HELPER_SLOTS; i++)
        bytes += helper->slots[i].size;
    return bytes;
}

static int slot_of(const FvHelper *helper, uint64_t block)
{
    for (int i = 0; i < FV_HELPER_SLOTS; i++)
        if (helper->slots[i].block == block)
            return i;
    return -1;
}

/* False if the present call uses all that is mapped. */
static bool drop_oldest(FvHelper *helper, FvCall *call)
{
    int oldest = -1;
    uint64_t its_use = helper->call_count;
    for (int i = 0; i < FV_HELPER_SLOTS; i++)
        if (helper->slots[i].block && helper->slots[i].last_use < its_use)
            its_use = helper->slots[oldest = i].last_use;
    if (oldest < 0)
        return false;
    helper->slots[oldest] = (FvSlot){0};
    call->dropped_slots |= 1U << oldest;
    return true;
}

/* Fills in the call's regions, and gives the number of descriptors that must go with it. */
static int assign_slots(FvHelper *helper, FvHelperCall *call, size_t mapped_limit, int *descriptors)
{
    helper->call_count++;
    for (int i = 0; i < FV_REGIONS; i++) {
        int slot = call->blocks[i] ? slot_of(helper, call->blocks[i]->id) : -1;
        if (slot >= 0)
            helper->slots[slot].last_use = helper->call_count;
    }
    while (mapped_bytes(helper) > mapped_limit && drop_oldest(helper, &call->call))
        continue;

    int count = 0;
    for (int i = 0; i < FV_REGIONS; i++) {
        const FvShared *block = call->blocks[i];
        FvRegion *region = &call->call.regions[i];
        if (!block)
            continue;
        *region = (FvRegion){.size = block->size, .slot = slot_of(helper, block->id)};
        if (region->slot >= 0)
            continue;
        while ((region->slot = slot_of(helper, 0)) < 0)
            drop_oldest(helper, &call->call);
        helper->slots[region->slot] = (FvSlot){block->id, block->capacity, helper->call_count};
        region->new_block_size = block->capacity;
        descriptors[count++] = block->descriptor;
    }
    return count;
}

/* ---- A call ---- */

static bool refuse_helper(const Channel *channel, int failure)
{
    channel->helper->health = FV_HELPER_FAILED;
    fail_to_start(failure, channel->error);
    return false;
}

static bool await_greeting(const Channel *channel)
{
    FvGreeting greeting;
    if (!receive(channel, &greeting, sizeof greeting))
        return false;
    channel->helper->base_size = greeting.mapped_size;
    return !greeting.failure || refuse_helper(channel, greeting.failure);
}

/* Only the soft limit, since a hard one could not be raised again. seccomp keeps the helper from
 * changing either. */
static bool set_limit(const Channel *channel)
{
    FvHelper *helper = channel->helper;
    size_t size =
        helper->base_size + helper->heap_growth + mapped_bytes(helper) + channel->call->allowance;
    if (size == helper->limit)
        return true;
    helper->limit = size;
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = FV_MIN(size, limit.rlim_max);
    return prlimit(helper->pid, RLIMIT_AS, &limit, NULL) == 0 || refuse_helper(channel, errno);
}

static bool refuse_answer(const Channel *channel)
{
    channel->helper->health = FV_HELPER_FAILED;
    return fv_fail(channel->error, FV_UNUSABLE,
                   "The %s %s gave an impossible answer on this file, which is probably damaged. "
                   "Send an intact copy, or use another format.",
                   channel->call->title, channel->call->role);
}

/* Only a failure that a file can cause: FV_DEVICE_LOST, for one, would end the daemon. */
static bool pass_on_error(const Channel *channel)
{
    const FvHelperCall *call = channel->call;
    const FvError *told = &call->answer.error;
    char parameter[sizeof told->parameter] = "";
    memcpy(parameter, told->parameter, sizeof parameter - 1);
    switch (told->status) {
    case FV_BAD_REQUEST:
    case FV_TOO_LARGE:
    case FV_UNSUPPORTED:
    case FV_UNUSABLE:
        return fv_fail_parameter(channel->error, told->status, parameter, "%.*s",
                                 (int)sizeof told->detail - 1, told->detail);
    case FV_OUT_OF_MEMORY:
        return report_limit(channel);
    default:
        return refuse_answer(channel);
    }
}

static bool take_answer(const Channel *channel)
{
    FvHelperCall *call = channel->call;
    if (!receive(channel, &call->answer, sizeof call->answer))
        return false;
    FvHelper *helper = channel->helper;
    if (helper->specialty != FV_FORMAT_DEFAULT) {
        helper->largest_allowance = FV_MAX(helper->largest_allowance, call->allowance);
        helper->heap_growth = FV_MIN(call->answer.heap_growth, helper->largest_allowance);
    }
    if (fv_failed(&call->answer.error))
        return pass_on_error(channel);
    size_t size = call->answer.payload_size;
    if (size > call->max_answer_payload ||
        (call->is_valid && !call->is_valid(&call->answer, call->context)))
        return refuse_answer(channel);
    if (size == 0)
        return true;

    FvBuffer *payload = call->answer_payload;
    if (!fv_buffer_reserve(payload, payload->size + size, channel->error)) {
        channel->helper->health = FV_HELPER_CANCELED;
        return false;
    }
    if (!receive(channel, payload->data + payload->size, size))
        return false;
    payload->size += size;
    return true;
}

bool fv_helper_call(FvHelper *helper, FvHelperCall *call, size_t mapped_limit,
                    const FvCancelToken *cancel, FvError *error)
{
    Channel channel = {helper, call, cancel, error};
    if (!helper->base_size && !await_greeting(&channel))
        return false;
    int descriptors[FV_REGIONS];
    int count = assign_slots(helper, call, mapped_limit, descriptors);
    call->call.payload_size = call->payload.size;
    FvBytes message = {(const uint8_t *)&call->call, sizeof call->call};
    return set_limit(&channel) && transmit(&channel, message, descriptors, count) &&
           transmit(&channel, call->payload, NULL, 0) && take_answer(&channel);
}
