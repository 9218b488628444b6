#include "clients/c/fovea.h"

#include "clients/c/lib/body.h"
#include "clients/c/lib/reply.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define DEFAULT_URL "http://127.0.0.1:8420"
#define BUFFER_BYTES (512L << 10)
#define CONNECT_SECONDS 10L
enum { DEFAULT_PATIENCE = 60, NAP_MILLISECONDS = 25 };

struct FvClient {
    CURL *curl;
    char *url, *token;
    FvClientOptions options;
    char cause[CURL_ERROR_SIZE];
};

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* Without the blanks and the line end that a value from a file brings along. */
static char *setting(const char *given, const char *variable, const char *preset)
{
    const char *text = given ? given : getenv(variable);
    text = text ? text + strspn(text, " \t\r\n") : "";
    return *text ? strndup(text, strcspn(text, "\r\n")) : strdup(preset);
}

static void trim_end(char *text, const char *characters)
{
    for (size_t length = strlen(text); length > 0 && strchr(characters, text[length - 1]);)
        text[--length] = '\0';
}

FvClient *fv_client_open(const FvClientOptions *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    FvClient *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->options = options ? *options : (FvClientOptions){0};
    if (client->options.patience == 0)
        client->options.patience = DEFAULT_PATIENCE;
    client->url = setting(client->options.url, "FOVEA_URL", DEFAULT_URL);
    client->token = setting(client->options.token, "FOVEA_TOKEN", "");
    client->curl = curl_easy_init();
    if (!client->url || !client->token || !client->curl) {
        fv_client_close(client);
        return NULL;
    }
    trim_end(client->url, "/ \t");
    trim_end(client->token, " \t");
    return client;
}

void fv_client_close(FvClient *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    free(client->url);
    free(client->token);
    free(client);
}

static const char *socket_path(const FvClient *client)
{
    return strncmp(client->url, "unix:", 5) == 0 ? client->url + 5 : NULL;
}

static bool is_stopped(const FvClient *client)
{
    return client->options.should_stop && client->options.should_stop(client->options.context);
}

static int on_progress(void *client, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return is_stopped(client);
}

static void prepare(FvClient *client, const char *method, const char *url)
{
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* a quoted text may hold "/../" */
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket_path(client));
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "libfovea/" FOVEA_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->cause);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, client);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    if (client->token[0]) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, client->token);
    }
}

static void explain(const FvClient *client, CURLcode code, FvReply *reply)
{
    const char *cause = client->cause[0] ? client->cause : curl_easy_strerror(code);
    if (is_stopped(client))
        fv_reply_fail(reply, FV_LOCAL_FAULT, "The request was stopped.");
    else if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_READ_ERROR)
        fv_reply_fail(reply, FV_LOCAL_FAULT, "A file changed or failed while it was being sent.");
    else if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST)
        fv_reply_fail(reply, FV_NO_REPLY,
                      "Cannot reach %s. Start fovead, or set FOVEA_URL to where it runs.",
                      client->url);
    else
        fv_reply_fail(reply, FV_NO_REPLY, "There is no whole reply from %s: %s.", client->url,
                      cause);
}

/* Up to a quarter longer, so that those who were refused together do not return together. */
static bool pause_for(const FvClient *client, double seconds)
{
    unsigned char chance = 0;
    if (getentropy(&chance, 1) == 0)
        seconds *= 1 + chance / 1024.0;
    struct timespec nap = {.tv_nsec = NAP_MILLISECONDS * 1000000L};
    for (long left = (long)(seconds * 1000); left > 0 && !is_stopped(client);)
        left -= nanosleep(&nap, NULL) == 0 ? NAP_MILLISECONDS : 0;
    return !is_stopped(client);
}

static bool exchange(FvClient *client, FvBody *body, const char *output, FvReply *reply)
{
    double waited = 0;
    for (;;) {
        FvReceiver receiver;
        fv_receiver_begin(&receiver, client->curl, output, reply);
        fv_body_rewind(body);
        CURLcode code = curl_easy_perform(client->curl);
        if (fv_receiver_end(&receiver, code == CURLE_OK))
            return true;
        explain(client, code, reply);
        if (!receiver.may_retry || (reply->status != 429 && reply->status != 503))
            return false;
        curl_off_t asked = 0;
        curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &asked);
        double seconds = asked > 0 ? (double)asked : 0.1;
        waited += seconds;
        if (waited > client->options.patience || !pause_for(client, seconds))
            return false;
    }
}

/* `root` is written as it is, `name` with all but the steps' own syntax escaped. */
typedef struct {
    const char *root, *name, *format;
} Target;

static void write_escaped(FILE *url, const char *text, const char *syntax)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at < 128 && isalnum(*at)) || strchr("-_.", *at) || strchr(syntax, *at))
            fputc(*at, url);
        else
            fprintf(url, "%%%02X", *at);
}

static char *url_of(const FvClient *client, Target target, const char *query)
{
    char *text = NULL;
    size_t size;
    FILE *url = open_memstream(&text, &size);
    if (!url)
        return NULL;
    const char *base = socket_path(client) ? "localhost" : client->url;
    fprintf(url, "%s%s%s", strstr(base, "://") ? "" : "http://", base, target.root);
    write_escaped(url, target.name, "/:,=");
    bool has_query = query && *query;
    if (has_query) {
        fputc('?', url);
        write_escaped(url, query, ":,=&%");
    }
    if (target.format) {
        fputs(has_query ? "&format=" : "?format=", url);
        write_escaped(url, target.format, "");
    }
    if (fclose(url) == 0)
        return text;
    free(text);
    return NULL;
}

static bool list_headers(const char *const *lines, struct curl_slist **list)
{
    for (; lines && *lines; lines++) {
        struct curl_slist *longer = curl_slist_append(*list, *lines);
        if (!longer)
            return false;
        *list = longer;
    }
    return true;
}

static bool send_call(FvClient *client, const char *method, Target target, const FvCall *call,
                      FvReply *reply)
{
    *reply = (FvReply){0};
    char *url = url_of(client, target, call->query);
    struct curl_slist *headers = NULL;
    FvBody body = {0};
    bool done = (url && list_headers(call->headers, &headers)) || fv_reply_lacks_memory(reply);
    if (done) {
        prepare(client, method, url);
        curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, headers);
        done = fv_body_open(&body, client->curl, call, reply) &&
               exchange(client, &body, call->output, reply);
    }
    curl_easy_reset(client->curl); /* which keeps the connection */
    fv_body_close(&body);
    curl_slist_free_all(headers);
    free(url);
    return done;
}

static const char *format_by_extension(const FvCall *call)
{
    const char *query = call->query ? call->query : "";
    if (!call->output || strncmp(query, "format=", 7) == 0 || strstr(query, "&format=") ||
        strstr(query, "bundle="))
        return NULL;
    const char *dot = strrchr(call->output, '.');
    return dot && dot[1] && !strchr(dot, '/') ? dot + 1 : NULL;
}

bool fv_client_run(FvClient *client, const char *steps, const FvCall *call, FvReply *reply)
{
    Target target = {steps ? "/v1/run/" : "/v1/run", steps ? steps : "", format_by_extension(call)};
    return send_call(client, "POST", target, call, reply);
}

bool fv_client_batch(FvClient *client, const char *steps, const FvUpload *inputs, int count,
                     const FvCall *call, FvReply *reply)
{
    FvUpload *parts = calloc((size_t)count + (size_t)call->part_count + 1, sizeof *parts);
    if (!parts) {
        *reply = (FvReply){0};
        return fv_reply_lacks_memory(reply);
    }
    FvCall form = *call;
    form.input = (FvUpload){0};
    form.parts = parts;
    form.part_count += count;
    for (int i = 0; i < form.part_count; i++) {
        parts[i] = i < count ? inputs[i] : call->parts[i - count];
        parts[i].name = i < count ? NULL : parts[i].name;
    }
    Target target = {"/v1/batch/", steps ? steps : "", NULL};
    bool done = send_call(client, "POST", target, &form, reply);
    free(parts);
    return done;
}

bool fv_client_graph(FvClient *client, const char *algorithm, const FvCall *call, FvReply *reply)
{
    Target target = {"/v1/graph/", algorithm, format_by_extension(call)};
    return send_call(client, "POST", target, call, reply);
}

bool fv_client_request(FvClient *client, const char *method, const char *path, const FvCall *call,
                       FvReply *reply)
{
    return send_call(client, method, (Target){"", path, NULL}, call ? call : &(FvCall){0}, reply);
}
