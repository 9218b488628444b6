/* A daemon in which a job with a quality of Q < 20 keeps its host thread, canceled or not, until
 * the file $GATES/Q exists. It stands for a slow encoder, and for one that cannot be stopped. */
#include "server/stages/job.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
void __real_fv_job_encode(FvJob *job);
void __wrap_fv_job_encode(FvJob *job);

void __wrap_fv_job_encode(FvJob *job)
{
    int quality = job->spec.outputs[0].write.quality;
    if (quality > 0 && quality < 20) { /* 0 is the format's default */
        char gate[PATH_MAX];
        snprintf(gate, sizeof gate, "%s/%d", getenv("GATES"), quality);
        fprintf(stderr, "gated: %d\n", quality);
        while (access(gate, F_OK) != 0)
            usleep(2000);
    }
    __real_fv_job_encode(job);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
