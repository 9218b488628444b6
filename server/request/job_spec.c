#include "server/request/job_spec.h"

#include "ops/pipeline/names.h"
#include "server/common/text.h"
#include "server/request/options.h"

#include <string.h>

/* The pipeline knows nothing of the options, so it cannot see that a key is a slip for one. */
static void suggest_option(const FvQuery *for_steps, FvError *error)
{
    for (int i = 0; i < for_steps->count; i++) {
        const char *key = for_steps->items[i].key;
        FvNames names = {.typed = key};
        for (FvOption option = 0; option < FV_OPTION_COUNT; option++)
            fv_names_offer(&names, fv_option_names[option]);
        if (strcmp(error->parameter, key) == 0 && fv_names_has_guess(&names))
            fv_append(error->detail, sizeof error->detail, " The query also takes '%s'.",
                      names.nearest);
    }
}

static bool settle_wish(FvOrder *order, int output, FvError *error)
{
    FvWish *wish = &order->wishes[output];
    FvTrail trail = fv_plan_trail(order->plan, output);
    const FvOpDef *last = trail.length > 0 ? fv_plan_op(order->plan, fv_last_step(&trail)) : NULL;
    bool measures = last && last->measures;
    if (last && last->draws && !order->read.all_pages && wish->write.format <= FV_FORMAT_PNG &&
        !wish->write.depth) {
        wish->write.format = FV_FORMAT_PNG;
        wish->write.depth = 8;
    }
    if (wish->form == FV_REPLY_DEFAULT)
        wish->form = measures ? FV_REPLY_JSON : FV_REPLY_FILE;
    if (wish->form == FV_REPLY_FILE && wish->write.format == FV_FORMAT_CSV && measures)
        wish->form = FV_REPLY_TABLE;
    if (!order->read.all_pages || wish->form != FV_REPLY_FILE)
        return true;
    if (wish->write.format == FV_FORMAT_DEFAULT || order->negotiated)
        wish->write.format = FV_FORMAT_TIFF;
    return wish->write.format == FV_FORMAT_TIFF ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "format",
                             "page=all gives tiff, or findings as json or csv. For %s, ask for one "
                             "page at a time.",
                             fv_format_name(wish->write.format));
}

bool fv_order_settle(FvOrder *order, const FvChain *chains, int count, FvError *error)
{
    order->plan = fv_plan_create(chains, count, error);
    for (int i = 0; order->plan && i < fv_plan_output_count(order->plan); i++)
        if (!settle_wish(order, i, error))
            return fv_blame_chain(fv_plan_trail(order->plan, i).name, error);
    if (order->plan && order->bundle != FV_UNBUNDLED && !fv_plan_trail(order->plan, 0).name[0])
        return fv_fail_parameter(error, FV_BAD_REQUEST, "bundle",
                                 "bundle is for a pipeline that has \"outputs\". Leave it out, or "
                                 "name the outputs.");
    return order->plan != NULL;
}

/* Reads the options, and leaves the rest in `for_steps`. */
static bool read_query(FvOrder *order, const FvQuery *query, FvQuery *for_steps, FvError *error)
{
    for (int i = 0; i < query->count; i++) {
        FvArgument argument = query->items[i];
        int option = fv_find_option(argument);
        if (option < 0) {
            for_steps->items[for_steps->count++] = argument;
            continue;
        }
        if (order->in_query & (1u << option))
            return fv_fail_parameter(error, FV_BAD_REQUEST, argument.key,
                                     "The query gives '%s' twice.", argument.key);
        order->in_query |= 1u << option;
        if (!fv_option_parse(order, &order->wish, option, argument.value, error))
            return false;
    }
    return true;
}

bool fv_order_parse(FvOrder *order, const char *steps, const FvQuery *query, const char *accept,
                    const FvSettings *settings, FvError *error)
{
    *order = (FvOrder){.read = {.max_pixels = settings->max_pixels, .page = FV_ONLY_PAGE},
                       .wish.write.quality = 85,
                       .accept = accept,
                       .max_steps = settings->max_steps};
    FvQuery for_steps = {0};
    if (!read_query(order, query, &for_steps, error))
        return false;
    if (!*steps && for_steps.count == 0)
        return true;
    FvChain chain = {.name = "", .is_output = true};
    if (*steps)
        chain.steps =
            fv_pipeline_parse(steps, for_steps.items, for_steps.count, settings->max_steps, error);
    else
        fv_fail_parameter(error, FV_BAD_REQUEST, for_steps.items[0].key,
                          "\"%.40s\" is not an option of the query, and the path has no step that "
                          "could take it. Name one, as in /v1/run/gaussian?sigma=2.",
                          for_steps.items[0].key);
    if (!chain.steps) {
        suggest_option(&for_steps, error);
        return false;
    }
    order->wishes[0] = order->wish;
    return fv_order_settle(order, &chain, 1, error);
}

void fv_digest_add_run(FvDigest *digest, const char *steps, const FvQuery *query)
{
    fv_digest_add_text(digest, steps);
    for (int i = 0; i < query->count; i++) {
        fv_digest_add_text(digest, query->items[i].key);
        fv_digest_add_text(digest, query->items[i].value);
    }
}
