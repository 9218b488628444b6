/* For test_every_client.py. Arguments: steps, patience, input, outputs. */
#include "clients/c/fovea.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    FvClient *client = fv_client_open(&(FvClientOptions){.patience = strtod(argv[2], NULL)});
    bool done = client != NULL;
    for (int i = 4; done && i < argc; i++) {
        FvReply reply;
        done = fv_client_run(client, argv[1], &(FvCall){.input.path = argv[3], .output = argv[i]},
                             &reply);
        fputs(reply.detail, stderr);
        fv_reply_free(&reply);
    }
    fv_client_close(client);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
