/* The broker and the bucket. One that is away is a warning, since the daemon serves without it. */
#include "server/common/digest.h"
#include "server/doctor/checks.h"
#include "server/store/fleet/blob_store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char text[64];
} Field;

/* Of what INFO has answered. Empty if it is not there. */
static Field field_of(const char *info, const char *name)
{
    Field field;
    snprintf(field.text, sizeof field.text, "\n%s:", name);
    const char *line = strstr(info, field.text), *value = line ? strchr(line, ':') + 1 : "";
    snprintf(field.text, sizeof field.text, "%.*s", (int)strcspn(value, "\r\n"), value);
    return field;
}

static void check_memory(FvChecks *checks, const FvSettings *settings, const char *info)
{
    size_t limit = strtoull(field_of(info, "maxmemory").text, NULL, 10);
    Field policy = field_of(info, "maxmemory_policy");
    if (limit == 0)
        fv_check_add(checks, "broker-memory", FV_CHECK_WARNING, "Set its maxmemory.",
                     "The broker's memory has no limit.");
    else if (strcmp(policy.text, "noeviction") != 0)
        fv_check_add(checks, "broker-memory", FV_CHECK_WARNING,
                     "Set its maxmemory-policy to noeviction.",
                     "When full, the broker would evict images and jobs (%s).", policy.text);
    else if (!settings->blobs && limit < settings->store_size / 2 * 3)
        fv_check_add(checks, "broker-memory", FV_CHECK_WARNING,
                     "Keep store-size within two thirds of its maxmemory, or set blobs.",
                     "The broker's %s may fill before a store of %s does.",
                     fv_size_text(limit).text, fv_size_text(settings->store_size).text);
}

static void check_setup(FvChecks *checks, const FvSettings *settings, FvSession *session)
{
    const char *info = (const char *)fv_session_command(session, "INFO").text.data;
    const char *url = fv_broker_address(session->broker)->shown;
    if (!info) {
        fv_check_add(checks, "broker", FV_CHECK_OK, NULL, "%s", url);
        fv_check_add(checks, "broker-info", FV_CHECK_WARNING,
                     "Add +info to the end of the user's ACL.",
                     "The broker refuses INFO, so it may evict or lose images and jobs unnoticed.");
        return;
    }
    Field valkey = field_of(info, "valkey_version");
    fv_check_add(checks, "broker", FV_CHECK_OK, NULL, "%s, %s %s, %s in use", url,
                 *valkey.text ? "Valkey" : "Redis",
                 *valkey.text ? valkey.text : field_of(info, "redis_version").text,
                 fv_size_text(strtoull(field_of(info, "used_memory").text, NULL, 10)).text);
    if (strcmp(field_of(info, "aof_enabled").text, "1") != 0)
        fv_check_add(checks, "broker-aof", FV_CHECK_WARNING, "Set its appendonly to yes.",
                     "A restart of the broker would lose accepted jobs.");
    check_memory(checks, settings, info);
}

static void check_broker(FvChecks *checks, const FvSettings *settings, FvBroker *broker,
                         const FvBlobStore *blob_store)
{
    FvSession session = fv_session_connect(broker);
    json_decref(
        fv_session_call(&session, "greet",
                        json_pack("{ss ss}", "place", blob_store->name, "host", blob_store->host)));
    bool is_away = session.cause.status == FV_BUSY;
    if (fv_failed(&session.cause))
        fv_check_add(checks, "broker", is_away ? FV_CHECK_WARNING : FV_CHECK_FAILED,
                     is_away ? "Start it. Until then, only plain requests work." : NULL, "%s: %s.",
                     fv_broker_address(broker)->shown, session.cause.detail);
    else
        check_setup(checks, settings, &session);
    fv_session_close(&session);
}

static void check_bucket(FvChecks *checks, const FvSettings *settings, FvBlobStore *bucket)
{
    FvError error = {0};
    FvHex name = fv_random_hex();
    int file = memfd_create("fovea-doctor", MFD_CLOEXEC);
    if (bucket->put(bucket, name.text, fv_bytes_of(name.text), &error)) {
        bucket->get(bucket, name.text, FV_HEX_LENGTH, file, NULL, &error);
        bucket->remove(bucket, name.text, &error);
    }
    close(file);
    if (fv_failed(&error))
        fv_check_add(checks, "blobs", FV_CHECK_WARNING, NULL, "%s: %s", settings->blobs,
                     error.detail);
    else
        fv_check_add(checks, "blobs", FV_CHECK_OK, NULL, "%s: wrote, read and deleted a file",
                     settings->blobs);
}

void fv_check_fleet(FvChecks *checks, const FvSettings *settings)
{
    FvError error = {0};
    FvBroker *broker = fv_broker_open(settings, &error);
    FvBlobStore *blob_store = broker ? fv_blob_store_open(settings, broker, &error) : NULL;
    if (blob_store) {
        check_broker(checks, settings, broker, blob_store);
        if (settings->blobs)
            check_bucket(checks, settings, blob_store);
        blob_store->close(blob_store);
    } else {
        fv_check_add(checks, broker ? "blobs" : "broker", FV_CHECK_FAILED, NULL, "%s",
                     error.detail);
    }
    fv_broker_close(broker);
}
