/* What libfovea does that the command does not use. Prints what test_library.py then checks. */
#include "clients/c/fovea.h"

#include <stdio.h>
#include <string.h>

static const char picture[] = "P2 2 1 255 51 102";

static void print(bool done, FvReply *reply)
{
    printf("%d|%d|%s|%s|%s\n", done, reply->status, reply->step, reply->parameter,
           done ? reply->data : reply->detail);
    fv_reply_free(reply);
}

int main(void)
{
    FvClient *client = fv_client_open(NULL);
    FvUpload other = {.name = "other", .data = picture, .size = strlen(picture)};
    FvCall call = {.input = {.data = picture, .size = strlen(picture)}};
    FvCall with_part = {.input = call.input, .parts = &other, .part_count = 1};
    FvCall as_job = {.input = call.input,
                     .headers = (const char *[]){"Prefer: respond-async", NULL}};
    FvReply reply;
    print(fv_client_run(client, "add/stats", &with_part, &reply), &reply);
    print(fv_client_run(client, "gaussian:sigma=-1", &call, &reply), &reply);
    print(fv_client_run(client, "invert", &as_job, &reply), &reply);
    print(fv_client_request(client, "POST", "/v1/images", &call, &reply), &reply);
    print(fv_client_request(client, "GET", "/v1/device", NULL, &reply), &reply);
    print(fv_client_run(client, "gray", &(FvCall){.input.path = "absent.png"}, &reply), &reply);
    fv_client_close(client);
    return 0;
}
