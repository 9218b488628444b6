/* The store of daemons that share a broker, and what it offers beyond store.h. Any thread that may
 * block may call it. */
#pragma once

#include "server/store/store.h"

typedef struct FvFleet FvFleet;

/* Fails for what must be fixed, such as a wrong password, but not for a broker that is away. */
FvStore *fv_fleet_open(const FvSettings *settings, FvError *error);
/* NULL for a local store, and for none. */
FvFleet *fv_fleet_of(FvStore *store);

/* These do not block. */
bool fv_fleet_is_reachable(FvFleet *fleet, FvError *error);
/* What the fleet's daemons have agreed on, for signed URLs. */
FvHex fv_fleet_secret(FvFleet *fleet);
