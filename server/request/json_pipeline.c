#include "server/request/json_pipeline.h"

#include "ops/pipeline/names.h"
#include "server/common/text.h"
#include "server/request/accept.h"
#include "server/request/json_steps.h"
#include "server/request/loose_json.h"
#include "server/request/multipart.h"
#include "server/request/options.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define COMMON "steps" /* the name of the steps that come before every output */
enum { MAX_RESULTS = FV_MAX_CHAINS - FV_MAX_OUTPUTS - 1 };

typedef struct {
    FvJobSpec *spec;
    FvError *error;
    json_t *results, *outputs; /* objects, or NULL */
    FvChain chains[FV_MAX_CHAINS];
    int chain_count, output_count, step_count;
} Reader;

/* NULL for a null too. */
static json_t *member(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* ---- Keys and options ---- */

/* Refuses a key that is not one of `own`, nor an option before `end`. */
static bool check_keys(const Reader *reader, json_t *object, const char *const *own, FvOption end)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        FvNames names = {.typed = key};
        bool known = strcmp(key, "comment") == 0;
        for (const char *const *name = own; *name; name++)
            known |= fv_names_offer(&names, *name);
        for (FvOption option = 0; option < end; option++)
            known |= fv_names_offer(&names, fv_option_names[option]);
        if (known)
            continue;
        return fv_fail_parameter(reader->error, FV_BAD_REQUEST, key,
                                 "There is no key \"%.40s\" here.%s The keys are %s. A step's "
                                 "parameters go with it, in \"steps\".",
                                 key, fv_names_hint(&names), names.all);
    }
    return true;
}

/* `settled` has a bit for each option that is not the object's to set. */
static bool read_options(const Reader *reader, json_t *object, unsigned settled,
                         FvOutputOptions *output_options)
{
    for (FvOption option = 0; option < FV_OPTION_COUNT; option++) {
        json_t *value = member(object, fv_option_names[option]);
        if (!value || (settled & (1u << option)))
            continue;
        char *text = fv_json_value_text(fv_option_names[option], value, reader->error);
        bool parsed = text && fv_option_parse(reader->spec, output_options, option, fv_trim(text),
                                              reader->error);
        free(text);
        if (!parsed)
            return false;
    }
    return true;
}

/* ---- Chains ---- */

/* The document's own copy of the name, if a result or an output has it. */
static const char *chain_named(const Reader *reader, const char *name)
{
    void *entry = json_object_iter_at(reader->results, name);
    return json_object_iter_key(entry ? entry : json_object_iter_at(reader->outputs, name));
}

/* A first step that names a chain is where to start, and is skipped. Its own name is a part's. */
static bool take_start(const Reader *reader, FvChain *chain, FvStepList *steps)
{
    if (steps->count == 0 || steps->items[0].argument_count > 0)
        return true;
    const char *name = steps->items[0].op;
    const char *start =
        strcmp(name, FV_IMAGE_PART) == 0 ? FV_IMAGE_PART : chain_named(reader, name);
    if (!start || (strcmp(start, chain->name) == 0 && fv_is_operation(start)))
        return true;
    if (fv_is_operation(start))
        return fv_fail(reader->error, FV_BAD_REQUEST,
                       "\"%s\" could be the operation or your result of that name. Rename the "
                       "result, or say where to start with \"from\".",
                       start);
    chain->from = start;
    *steps = (FvStepList){steps->items + 1, steps->count - 1};
    return true;
}

static bool build_steps(Reader *reader, FvChain *chain, FvStepList steps)
{
    int most = reader->spec->max_steps;
    chain->steps = fv_pipeline_build(steps.items, steps.count, most, reader->error);
    reader->step_count += steps.count;
    if (reader->step_count > most)
        fv_fail(reader->error, FV_BAD_REQUEST,
                "With these the pipeline has %d steps, and max-steps allows %d in all. Put steps "
                "that outputs share in \"results\", or raise that setting.",
                reader->step_count, most);
    return !fv_failed(reader->error);
}

/* Steps, or an object with them and more. */
static bool has_keys(json_t *value)
{
    return json_is_object(value) && !json_object_get(value, "op");
}

static bool add_chain(Reader *reader, FvChain blank, json_t *value)
{
    FvChain *chain = &reader->chains[reader->chain_count++];
    *chain = blank;
    json_t *from = has_keys(value) ? member(value, "from") : NULL;
    json_t *steps = has_keys(value) ? member(value, "steps") : value;
    if (from && json_string_length(from) == 0)
        return fv_fail_parameter(reader->error, FV_BAD_REQUEST, "from",
                                 "from must be the name of a result or of a part, in quotes.");
    if (from)
        chain->from = json_string_value(from);
    if (!steps)
        return true;
    FvStepList list = {0};
    bool read = fv_json_read_steps(steps, &list, reader->error);
    FvStepList rest = list;
    read = read && (from || take_start(reader, chain, &rest)) && build_steps(reader, chain, rest);
    fv_step_list_free(&list);
    return read;
}

static bool check_name(const Reader *reader, const char *name)
{
    if (!fv_is_plain_name(name, FV_MAX_CHAIN_NAME) || strchr(name, ':') || *name == '.')
        return fv_fail(reader->error, FV_BAD_REQUEST,
                       "\"%.70s\" cannot be a name. Use up to %d ASCII letters, digits and -_.@, "
                       "with no dot in front.",
                       name, FV_MAX_CHAIN_NAME);
    if (strcmp(name, FV_IMAGE_PART) == 0 || strcmp(name, COMMON) == 0)
        return fv_fail(reader->error, FV_BAD_REQUEST,
                       "The name \"%s\" is taken: it means the %s. Choose another.", name,
                       strcmp(name, COMMON) ? "request's image" : "result of the common steps");
    if (json_object_get(reader->results, name) && json_object_get(reader->outputs, name))
        return fv_fail(reader->error, FV_BAD_REQUEST,
                       "\"%s\" is both a result and an output. Keep only the output, which others "
                       "can start from too.",
                       name);
    return true;
}

static const char *const chain_keys[] = {"from", "steps", NULL};

static bool read_result(Reader *reader, const char *name, json_t *value)
{
    return (!has_keys(value) || check_keys(reader, value, chain_keys, 0)) &&
           add_chain(reader, (FvChain){.name = name}, value);
}

static bool read_output(Reader *reader, const char *name, json_t *value)
{
    FvOutputOptions *output_options = &reader->spec->outputs[reader->output_count++];
    *output_options = reader->spec->output_options;
    json_t *keys = has_keys(value) ? value : NULL;
    const char *dot = strrchr(name, '.');
    if (dot && !member(keys, "format") &&
        !fv_option_parse(reader->spec, output_options, FV_OPTION_FORMAT, dot + 1, reader->error)) {
        fv_append(reader->error->detail, sizeof reader->error->detail,
                  " What follows a name's last dot is its format, as in \"%s.png\".", name);
        return false;
    }
    bool has_common = reader->chain_count > 0 && strcmp(reader->chains[0].name, COMMON) == 0;
    return check_keys(reader, keys, chain_keys, FV_OPTION_PAGE) &&
           read_options(reader, keys, 0, output_options) &&
           add_chain(reader, (FvChain){name, has_common ? COMMON : NULL, .is_output = true}, value);
}

static bool read_chains(Reader *reader, json_t *chains, const char *what, int most,
                        bool (*read)(Reader *, const char *, json_t *))
{
    if (chains && !json_is_object(chains))
        return fv_fail_parameter(
            reader->error, FV_BAD_REQUEST, what,
            "%s must give each a name, as in {\"small\": \"resize:width=200\"}.", what);
    if (json_object_size(chains) > (size_t)most)
        return fv_fail_parameter(reader->error, FV_BAD_REQUEST, what,
                                 "There are %zu %s, and a pipeline has at most %d. Store the "
                                 "image, and ask in several requests.",
                                 json_object_size(chains), what, most);
    const char *name;
    json_t *value;
    json_object_foreach(chains, name, value)
    {
        if (!check_name(reader, name))
            return false;
        if (!read(reader, name, value))
            return fv_blame_chain(name, reader->error);
    }
    return true;
}

/* ---- The whole ---- */

static bool read_image(const Reader *reader, json_t *id, bool is_form)
{
    const char *text = json_string_value(id);
    if (text && fv_is_id(text))
        memcpy(reader->spec->stored.text, text, FV_HEX_LENGTH);
    else if (id || !is_form)
        return fv_fail_parameter(reader->error, FV_BAD_REQUEST, "image",
                                 "The pipeline needs an image. Send both as in curl -F image=@FILE "
                                 "-F pipeline=@FILE, or give \"image\" a stored image's id.");
    return true;
}

static bool read_document(Reader *reader, json_t *document, bool is_form)
{
    static const char *const own[] = {"results", "outputs", "steps", "from", "image", NULL};
    FvJobSpec *spec = reader->spec;
    json_t *keys = has_keys(document) ? document : NULL;
    reader->results = member(keys, "results");
    reader->outputs = member(keys, "outputs");
    if (!check_keys(reader, keys, own, FV_OPTION_COUNT) ||
        !read_image(reader, member(keys, "image"), is_form) ||
        !read_options(reader, keys, spec->in_query, &spec->output_options))
        return false;
    spec->outputs[0] = spec->output_options;
    if (reader->outputs && spec->bundle == FV_UNBUNDLED)
        spec->bundle = fv_accept_bundle(spec->accept);

    FvChain top = {reader->outputs ? COMMON : "", .is_output = !reader->outputs};
    if ((!keys || member(keys, "steps") || member(keys, "from")) &&
        !add_chain(reader, top, document))
        return fv_blame_chain(top.name, reader->error);
    if (!read_chains(reader, reader->results, "results", MAX_RESULTS, read_result) ||
        !read_chains(reader, reader->outputs, "outputs", FV_MAX_OUTPUTS, read_output))
        return false;
    bool has_output = reader->outputs ? reader->output_count > 0 : reader->chains[0].is_output;
    return has_output || fv_fail(reader->error, FV_BAD_REQUEST,
                                 "The pipeline makes nothing. Give it \"steps\", or \"outputs\" as "
                                 "in {\"small.png\": \"resize:width=200\"}.");
}

static bool refuse_stepless(FvError *error)
{
    return fv_fail(error, FV_BAD_REQUEST,
                   "There is no step. Name one, as in /v1/run/gaussian:sigma=2, use "
                   "/v1/run/convert to change only the format, or send the steps as JSON with curl "
                   "-F image=@FILE -F pipeline=@FILE.");
}

/* A part may also hold bare steps, as a URL has them. */
static json_t *parse_document(FvBytes file, bool is_form, FvPool *pool, FvError *error)
{
    char *text = fv_json_strip_extras(file, pool, error);
    if (!text)
        return NULL;
    char first = text[strspn(text, SPACES)];
    json_t *document = NULL;
    if (is_form ? !first : first != '{')
        refuse_stepless(error);
    else if (strpbrk(text, "{[\""))
        document = fv_json_parse(text, "pipeline", error);
    else
        document = fv_json_text(text);
    if (!document)
        fv_out_of_memory(error);
    free(text);
    return document;
}

static json_t *find_document(const FvJobSpec *spec, bool is_form, FvPool *pool, FvError *error)
{
    FvForm form;
    if (spec->form)
        form = *spec->form;
    else if (is_form && !fv_form_parse(&form, spec->content_type, spec->body, error))
        return NULL;
    const FvPart *part = is_form ? fv_form_find(&form, "pipeline") : NULL;
    FvBytes file = part ? part->content : spec->body;
    if (part && file.size > FV_MAX_PIPELINE_BYTES)
        fv_fail_parameter(error, FV_TOO_LARGE, "pipeline",
                          "The part 'pipeline' has more than %s. Send images and kernels as "
                          "parts of their own.",
                          fv_size_text(FV_MAX_PIPELINE_BYTES).text);
    else if (!part && (is_form || file.size > FV_MAX_PIPELINE_BYTES))
        refuse_stepless(error);
    return fv_failed(error) ? NULL : parse_document(file, is_form, pool, error);
}

bool fv_json_pipeline_read(FvJobSpec *spec, FvPool *pool, FvError *error)
{
    if (spec->plan)
        return true;
    bool is_form = spec->form || fv_is_form(spec->content_type, spec->body);
    json_t *document = find_document(spec, is_form, pool, error);
    Reader reader = {.spec = spec, .error = error};
    if (document && read_document(&reader, document, is_form))
        fv_job_spec_settle(spec, reader.chains, reader.chain_count, error);
    else
        for (int i = 0; i < reader.chain_count; i++)
            fv_pipeline_free(reader.chains[i].steps);
    json_decref(document);
    return !fv_failed(error);
}
