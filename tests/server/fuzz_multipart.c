/* fuzz-multipart SEED ROUNDS: builds random forms, checks that each is split into the parts that
 * went in, then damages it and checks that the parser stays within the body. */
#include "server/request/multipart.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARTS = 4, MAX_CONTENT = 40 };

typedef struct {
    char type[128], body[2048];
    size_t size;
    int count;
    FvBytes contents[MAX_PARTS];
} Sample;

static unsigned short state[3];

static size_t below(size_t limit)
{
    return (size_t)nrand48(state) % limit;
}

/* Mostly bytes that mean something to the parser. The boundary's last letter is not among them. */
static char tricky_byte(void)
{
    static const char bytes[] = "\r\n\r\n----\"\\;= \tnameb\xff";
    return bytes[below(sizeof bytes)];
}

static void add(Sample *sample, const char *text)
{
    sample->size = stpcpy(sample->body + sample->size, text) - sample->body;
}

static void build(Sample *sample)
{
    static const char *const types[] = {"; boundary=-bX", ";BOUNDARY=\"-bX\"; a=b", ""};
    *sample = (Sample){.count = (int)below(MAX_PARTS + 1)};
    size_t style = below(sample->count ? 3 : 2);
    snprintf(sample->type, sizeof sample->type, "multipart/form-data%s", types[style]);
    for (int i = 0; i < sample->count; i++) {
        char head[128];
        snprintf(head, sizeof head, "---bX\r\nContent-Disposition: form-data; %s=%s%d%s\r\n\r\n",
                 below(2) ? "name" : "filename=\"\\\";name=x\"; name", i % 2 ? "\"" : "", i,
                 i % 2 ? "\"" : "");
        add(sample, head);
        FvBytes *content = &sample->contents[i];
        *content = (FvBytes){(uint8_t *)sample->body + sample->size, below(MAX_CONTENT)};
        for (size_t n = 0; n < content->size; n++)
            sample->body[sample->size++] = tricky_byte();
        add(sample, "\r\n");
    }
    add(sample, below(2) ? "---bX--" : "---bX--\r\n\r\n");
}

static bool splits_rightly(const Sample *sample)
{
    FvForm form;
    FvBytes body = {(const uint8_t *)sample->body, sample->size};
    if (!fv_form_parse(&form, sample->type, body, &(FvError){0}) || form.count != sample->count)
        return false;
    for (int i = 0; i < form.count; i++) {
        const FvPart *part = fv_form_find(&form, (char[]){(char)('0' + i), '\0'});
        if (!part || part->content.data != sample->contents[i].data ||
            part->content.size != sample->contents[i].size)
            return false;
    }
    return true;
}

static int tally_in_pieces(const char *type, FvBytes body, const char *name)
{
    FvPartTally tally = {0};
    for (size_t size = 1; size < body.size; size += 1 + below(200))
        fv_form_tally(&tally, type, (FvBytes){body.data, size}, name);
    return fv_form_tally(&tally, type, body, name);
}

static void damage(Sample *sample)
{
    for (size_t n = below(4); n > 0; n--)
        sample->body[below(sample->size)] = tricky_byte();
    if (below(2))
        sample->size = 1 + below(sample->size);
    if (!below(4))
        sample->type[below(strlen(sample->type))] = tricky_byte();
}

static bool stays_within(const Sample *sample)
{
    uint8_t *copy = malloc(sample->size); /* of the exact size, for a sanitizer to watch */
    if (!copy)
        return false;
    FvBytes body = {memcpy(copy, sample->body, sample->size), sample->size};
    FvForm form = {0};
    FvError error = {0};
    bool good = !fv_is_form(sample->type, body) ||
                fv_form_parse(&form, sample->type, body, &error) != fv_failed(&error);
    tally_in_pieces(sample->type, body, "1");
    for (int i = 0; i < form.count; i++) {
        FvBytes content = form.parts[i].content;
        good &= content.data >= copy && content.data + content.size <= copy + body.size;
    }
    free(copy);
    return good;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    state[1] = (unsigned short)strtol(argv[1], NULL, 10);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        Sample sample;
        build(&sample);
        bool good = splits_rightly(&sample) &&
                    tally_in_pieces(sample.type, (FvBytes){(uint8_t *)sample.body, sample.size},
                                    "2") == (sample.count > 2);
        if (good) {
            damage(&sample);
            good = stays_within(&sample);
        }
        if (!good) {
            printf("Content-Type: %s\n\n", sample.type);
            fwrite(sample.body, 1, sample.size, stdout);
            return 1;
        }
    }
    return 0;
}
