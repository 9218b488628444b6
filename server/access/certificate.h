/* The certificate and key with which the daemon speaks TLS. A process has one, since GnuTLS asks
 * for it through a callback that takes no context. */
#pragma once

#include "server/settings/settings.h"

#include <gnutls/abstract.h>

/* Reads the settings' files, if they name any, for connections from now on. After a failure the
 * certificate stays as it was. For one thread. */
bool fv_certificate_load(const FvSettings *settings, FvError *error);
/* Once no connection is left. */
void fv_certificate_free(void);

/* For any thread. */
gnutls_certificate_retrieve_function2 fv_certificate_offer;
