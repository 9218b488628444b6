#include "server/reply/problem.h"

static const struct {
    int status;
    const char *title;
} titles[] = {
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {409, "Conflict"},
    {412, "Precondition Failed"},
    {413, "Content Too Large"},
    {415, "Unsupported Media Type"},
    {422, "Unprocessable Content"},
    {429, "Too Many Requests"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
    {504, "Gateway Timeout"},
    {507, "Insufficient Storage"},
};

int fv_http_status(FvStatus status)
{
    static const int codes[FV_INTERNAL] = {
        [FV_BAD_REQUEST] = 400, [FV_NOT_FOUND] = 404,     [FV_CONFLICT] = 409,
        [FV_TOO_LARGE] = 413,   [FV_UNSUPPORTED] = 415,   [FV_UNUSABLE] = 422,
        [FV_BUSY] = 503,        [FV_OUT_OF_MEMORY] = 503, [FV_DEVICE_LOST] = 503,
        [FV_CANCELED] = 503,    [FV_TIMED_OUT] = 504,     [FV_NO_SPACE] = 507,
    };
    return status < FV_INTERNAL && codes[status] ? codes[status] : 500;
}

static const char *title_of(int status)
{
    for (int i = 0; i < FV_COUNT(titles); i++)
        if (titles[i].status == status)
            return titles[i].title;
    return "Internal Server Error";
}

json_t *fv_problem(const FvError *error, int http_status)
{
    json_t *problem =
        json_pack("{ss ss si so}", "type", "about:blank", "title", title_of(http_status), "status",
                  http_status, "detail", fv_json_text(error->detail));
    if (error->item_number)
        fv_json_set(&problem, "item", json_integer(error->item_number - 1));
    if (error->step[0])
        fv_json_set(&problem, "step", fv_json_text(error->step));
    if (error->step_number)
        fv_json_set(&problem, "step_number", json_integer(error->step_number));
    if (error->parameter[0])
        fv_json_set(&problem, "parameter", fv_json_text(error->parameter));
    return problem;
}
