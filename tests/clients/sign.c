/* For test_signing.py. Arguments: key, path, and the query as NAME=VALUE. */
#include "clients/c/fovea.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char *url = argc > 2 ? fv_source_url(argv[2], (const char *const *)argv + 3, argv[1]) : NULL;
    int status = url && puts(url) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    free(url);
    return status;
}
