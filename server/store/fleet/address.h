/* Where the broker is, and how to sign in there. No message quotes the URL, for its password. */
#pragma once

#include "server/settings/settings.h"

typedef struct {
    char host[256];
    int port, database;
    bool uses_tls;
    char user[256], password[1024]; /* or empty */
    char shown[320];                /* the URL without those two */
} FvBrokerAddress;

bool fv_broker_address_read(FvBrokerAddress *address, const FvSettings *settings, FvError *error);
