/* Which of a job's several pages some findings are of. */
#pragma once

typedef struct {
    const char *name; /* "page" or "time"; NULL where the job has only one */
    int number;
} FvPageLabel;
