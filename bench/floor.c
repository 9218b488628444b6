/* The floor under any server's time: it reads a request, and answers with as many bytes as the path
 * says, as in POST /1000. It listens on a free port of the loopback interface.
 *
 * It drops the body, but with /1000/direct it receives it into memory of its size, and with
 * /1000/copied it copies it there in pieces, as from libmicrohttpd's buffer. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, PIECE_BYTES = 64 << 10, LARGEST_KEPT_BODY = 64 << 20 };

static size_t number_after(const char *head, const char *mark)
{
    const char *at = strcasestr(head, mark);
    return at ? strtoul(at + strlen(mark), NULL, 10) : 0;
}

static bool read_request(int connection, char *buffer, size_t *reply_bytes)
{
    size_t size = 0;
    char *end = NULL;
    for (ssize_t count; !end; end = memmem(buffer, size += (size_t)count, "\r\n\r\n", 4))
        if ((count = read(connection, buffer + size, BUFFER_BYTES - size)) <= 0)
            return false;
    *end = 0;
    *reply_bytes = number_after(buffer, " /");
    size_t whole = (size_t)(end + 4 - buffer) + number_after(buffer, "Content-Length:");
    bool is_direct = strstr(buffer, "/direct "), is_copied = strstr(buffer, "/copied ");
    if ((is_direct || is_copied) && whole > LARGEST_KEPT_BODY)
        return false;
    char *kept = buffer + BUFFER_BYTES;
    for (ssize_t count; size < whole; size += (size_t)count) {
        count = is_direct ? read(connection, kept + size, whole - size)
                          : read(connection, buffer,
                                 is_copied ? MIN(whole - size, PIECE_BYTES) : BUFFER_BYTES);
        if (count <= 0)
            return false;
        if (is_copied)
            memcpy(kept + size, buffer, (size_t)count);
    }
    return true;
}

static bool write_reply(int connection, char *buffer, size_t size)
{
    char head[64];
    int length =
        snprintf(head, sizeof head, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", size);
    struct iovec pieces[] = {{head, (size_t)length}, {buffer, 0}};
    do {
        size -= pieces[1].iov_len = MIN(size, BUFFER_BYTES);
        if (writev(connection, pieces, 2) != (ssize_t)(pieces[0].iov_len + pieces[1].iov_len))
            return false;
        pieces[0].iov_len = 0;
    } while (size > 0);
    return true;
}

static void *serve(void *argument)
{
    int connection = (int)(intptr_t)argument;
    char *buffer = calloc(1, BUFFER_BYTES + LARGEST_KEPT_BODY);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (size_t size; buffer && read_request(connection, buffer, &size) &&
                      write_reply(connection, buffer, size);)
        continue;
    free(buffer);
    close(connection);
    return NULL;
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        perror("bench-floor");
        return EXIT_FAILURE;
    }
    fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    for (intptr_t connection; (connection = accept(listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        if (pthread_create(&thread, NULL, serve, (void *)connection) != 0)
            break;
        pthread_detach(thread);
    }
    perror("bench-floor");
    return EXIT_FAILURE;
}
