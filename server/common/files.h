/* Small files and folders of the operator's. Any thread may call it. */
#pragma once

#include "core/error.h"

/* The text of a file of up to 1 MiB, without a byte order mark, for the caller to free. */
char *fv_read_text_file(const char *path, FvError *error);
/* Cuts a line from the text, whichever its line ends, and trims it. `rest` is NULL at the end. */
char *fv_take_line(char **rest);

/* Makes the folder and those above it, for this user alone. */
bool fv_make_folder(const char *path, FvError *error);
/* Whether that would succeed. It changes nothing. */
bool fv_could_make_folder(const char *path, FvError *error);
