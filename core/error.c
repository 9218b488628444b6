#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 4, 0))) static void record(FvError *error, FvStatus status,
                                                         const char *parameter, const char *format,
                                                         va_list arguments)
{
    if (fv_failed(error))
        return;
    error->status = status;
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    snprintf(error->parameter, sizeof error->parameter, "%s", parameter);
}

bool fv_fail(FvError *error, FvStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(error, status, "", format, arguments);
    va_end(arguments);
    return false;
}

bool fv_fail_parameter(FvError *error, FvStatus status, const char *parameter, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(error, status, parameter, format, arguments);
    va_end(arguments);
    return false;
}

bool fv_out_of_memory(FvError *error)
{
    return fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory left just now. Try again.");
}

void *fv_calloc(size_t size, FvError *error)
{
    void *memory = calloc(1, FV_MAX(size, 1));
    if (!memory)
        fv_out_of_memory(error);
    return memory;
}

void fv_blame_step(FvError *error, const char *step, int number)
{
    if (!fv_failed(error) || error->step[0])
        return;
    snprintf(error->step, sizeof error->step, "%s", step);
    error->step_number = number;
}

void fv_blame_location(FvError *error, const char *format, ...)
{
    if (!fv_failed(error))
        return;
    char location[96];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(location, sizeof location, format, arguments);
    va_end(arguments);
    FvError cause = *error;
    snprintf(error->detail, sizeof error->detail, "%s: %.380s", location, cause.detail);
}
