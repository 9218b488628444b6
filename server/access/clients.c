#include "server/access/clients.h"

#include "server/common/files.h"
#include "server/common/log.h"
#include "server/common/text.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_GOOD_TOKEN = 16 };

typedef struct {
    FvHex digest; /* the token itself is not kept */
    FvClient *client;
    double rate; /* negative if its line has none */
} Token;

typedef struct {
    Token *items;
    int count;
} Tokens;

struct FvClients {
    const FvSettings *settings;
    FvClient *all; /* the reloading thread's */
    FvClient public;
    pthread_rwlock_t lock; /* guards the tokens */
    Tokens tokens;
};

/* Tokens of one name are one client, which is how a token is replaced without losing its store. */
static FvClient *client_for(FvClients *clients, const char *name, const char *token)
{
    FvDigest digest = {0};
    fv_digest_add_text(&digest, name);
    fv_digest_add_text(&digest, *name ? "" : token);
    FvHex owner = fv_digest_hex(&digest);
    for (FvClient *client = clients->all; client; client = client->next)
        if (strcmp(client->owner.text, owner.text) == 0)
            return client;
    FvClient *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (FvClient){.owner = owner, .rate = clients->settings->rate, .next = clients->all};
    snprintf(client->name, sizeof client->name, "%s", name);
    return clients->all = client;
}

static bool parse_option(char *word, const char **name, double *rate)
{
    char *value = strchr(word, '='), *end;
    if (!value)
        return false;
    *value++ = '\0';
    if (strcmp(word, "name") == 0)
        return fv_is_plain_name(*name = value, FV_MAX_CLIENT_NAME);
    *rate = strtod(value, &end);
    return strcmp(word, "rate") == 0 && end != value && !*end && *rate >= 0;
}

static bool is_ascii(const char *text)
{
    while (isgraph((unsigned char)*text))
        text++;
    return !*text;
}

/* The messages never quote the line. */
static bool add_line(FvClients *clients, Tokens *tokens, char *line, int number, FvError *error)
{
    const char *path = clients->settings->token_file, *name = "";
    char *rest, *secret = strtok_r(line, " \t", &rest);
    Token token = {fv_sha256_hex(fv_bytes_of(secret)), .rate = -1};
    /* A line whose token was left out must not make its name the secret. */
    bool good =
        is_ascii(secret) && !fv_starts_with(secret, "name=") && !fv_starts_with(secret, "rate=");
    for (char *word; good && (word = strtok_r(NULL, " \t", &rest)) && *word != '#';)
        good = parse_option(word, &name, &token.rate);
    if (!good)
        return fv_fail(error, FV_BAD_REQUEST,
                       "%s:%d: expected a token in ASCII, and after it only name=NAME or rate=N.",
                       path, number);
    if (strlen(secret) < SHORTEST_GOOD_TOKEN)
        fv_log_line(FV_LOG_WARNING,
                    "%s:%d: so short a token can be guessed; `openssl rand -hex 24` makes one",
                    path, number);
    token.client = client_for(clients, name, secret);
    Token *items = token.client ? reallocarray(tokens->items, tokens->count + 1, sizeof token) : 0;
    if (!items)
        return fv_out_of_memory(error);
    items[tokens->count++] = token;
    tokens->items = items;
    return true;
}

static bool read_tokens(FvClients *clients, Tokens *tokens, FvError *error)
{
    char *text = fv_read_text_file(clients->settings->token_file, error), *rest = text;
    for (int number = 1; rest && !fv_failed(error); number++) {
        char *line = fv_take_line(&rest);
        if (*line && *line != '#')
            add_line(clients, tokens, line, number, error);
    }
    free(text);
    return !fv_failed(error);
}

bool fv_clients_reload(FvClients *clients, FvError *error)
{
    if (!clients->settings->token_file)
        return true;
    Tokens tokens = {0};
    if (!read_tokens(clients, &tokens, error)) {
        free(tokens.items);
        return false;
    }
    if (tokens.count == 0)
        fv_log_line(FV_LOG_WARNING, "%s lists no token, so every request will be refused",
                    clients->settings->token_file);
    for (int i = 0; i < tokens.count; i++)
        tokens.items[i].client->rate = clients->settings->rate;
    for (int i = 0; i < tokens.count; i++) {
        FvClient *client = tokens.items[i].client;
        if (tokens.items[i].rate >= 0)
            client->rate = tokens.items[i].rate;
        client->share.has_other_clients =
            client != tokens.items[0].client || clients->settings->source.count > 0;
        tokens.items[0].client->share.has_other_clients |= client->share.has_other_clients;
    }
    pthread_rwlock_wrlock(&clients->lock);
    free(clients->tokens.items);
    clients->tokens = tokens;
    pthread_rwlock_unlock(&clients->lock);
    return true;
}

FvClients *fv_clients_open(const FvSettings *settings, FvError *error)
{
    FvClients *clients = malloc(sizeof *clients);
    if (clients) {
        *clients =
            (FvClients){settings, .public = {.owner = {"public"}, .share.has_other_clients = true},
                        .lock = PTHREAD_RWLOCK_INITIALIZER};
        if (settings->token_file ? fv_clients_reload(clients, error)
                                 : !!client_for(clients, "", ""))
            return clients;
    }
    fv_out_of_memory(error);
    fv_clients_close(clients);
    return NULL;
}

void fv_clients_close(FvClients *clients)
{
    if (!clients)
        return;
    while (clients->all) {
        FvClient *client = clients->all;
        clients->all = client->next;
        free(client);
    }
    free(clients->tokens.items);
    free(clients);
}

FvClient *fv_clients_anonymous(FvClients *clients)
{
    return clients->settings->token_file ? NULL : clients->all;
}

FvClient *fv_clients_public(FvClients *clients)
{
    return &clients->public;
}

FvClient *fv_clients_find(FvClients *clients, const char *token)
{
    FvHex digest = fv_sha256_hex(fv_bytes_of(token));
    FvClient *found = NULL;
    pthread_rwlock_rdlock(&clients->lock);
    for (int i = 0; i < clients->tokens.count; i++)
        if (fv_same_secret(&digest, &clients->tokens.items[i].digest))
            found = clients->tokens.items[i].client;
    pthread_rwlock_unlock(&clients->lock);
    return found;
}

FvClient *fv_clients_search(FvClients *clients, bool (*test)(const FvClient *, const void *),
                            const void *context)
{
    FvClient *found = fv_clients_anonymous(clients);
    if (found)
        return test(found, context) ? found : NULL;
    pthread_rwlock_rdlock(&clients->lock);
    for (int i = 0; i < clients->tokens.count && !found; i++)
        if (test(clients->tokens.items[i].client, context))
            found = clients->tokens.items[i].client;
    pthread_rwlock_unlock(&clients->lock);
    return found;
}

/* A second's worth of requests may come at once, and always one. */
double fv_client_spend(FvClient *client, double now)
{
    double rate = client->rate, paid_until = client->paid_until;
    if (rate == 0)
        return 0;
    double credit = FV_MAX(1 - 1 / rate, 0);
    do {
        if (paid_until - credit > now)
            return paid_until - credit - now;
    } while (!atomic_compare_exchange_weak(&client->paid_until, &paid_until,
                                           FV_MAX(paid_until, now) + 1 / rate));
    return 0;
}
