#include "ops/pipeline/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { LONGEST = 32 }; /* what follows plays no part */

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, changes, and swaps of neighbors. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST);
    int cost[LONGEST + 1][LONGEST + 1] = {0};
    for (int i = 0; i <= LONGEST; i++)
        cost[i][0] = cost[0][i] = i;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= columns; j++) {
            int best = FV_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            int changed = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = FV_MIN(best, changed);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = FV_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

/* An abbreviation, or a name with more after it, counts as one typo. */
static int distance(const char *typed, const char *name)
{
    size_t shared = FV_MIN(strlen(typed), strlen(name));
    int edits = edit_distance(typed, name);
    bool begins_alike = (shared >= 3 || shared == strlen(typed)) && shared > 0 &&
                        strncasecmp(typed, name, shared) == 0;
    return begins_alike ? FV_MIN(edits, 1) : edits;
}

static void append(FvNames *names, const char *name)
{
    size_t used = strlen(names->all), room = sizeof names->all - used;
    if (strstr(names->all, "..."))
        return;
    bool fits = strlen(name) + sizeof ", , ..." <= room;
    snprintf(names->all + used, room, "%s%s", used ? ", " : "", fits ? name : "...");
}

bool fv_names_offer(FvNames *names, const char *name)
{
    if (strcmp(names->typed, name) == 0)
        return true;
    int edits = distance(names->typed, name);
    if (!names->nearest || edits < names->distance) {
        names->nearest = name;
        names->distance = edits;
    }
    append(names, name);
    return false;
}

bool fv_names_has_guess(const FvNames *names)
{
    int length = names->nearest ? (int)strlen(names->nearest) : 0;
    return length > 1 && names->distance <= 1 + length / 4;
}

const char *fv_names_hint(FvNames *names)
{
    if (fv_names_has_guess(names))
        snprintf(names->hint, sizeof names->hint, " Did you mean %s?", names->nearest);
    return names->hint;
}
