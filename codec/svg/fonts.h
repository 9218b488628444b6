/* Fonts for a process that is about to lose its files. */
#pragma once

/* Maps every font that fontconfig knows. From then on FreeType and HarfBuzz get those from memory,
 * since this program's FT_New_Face and hb_blob_create_from_file take the place of theirs. */
void fv_fonts_map(void);
