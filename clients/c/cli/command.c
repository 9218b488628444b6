#include "clients/c/cli/command.h"

#include "clients/c/cli/console.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: fovea run STEPS [FILE] [-o FILE]          one image or signal; by default a pipe\n"
    "       fovea run STEPS FILE|FOLDER... -o FOLDER  many, in parallel; run it again to resume\n"
    "       fovea run @PIPELINE.json FILE -o FOLDER   several outputs from one upload\n"
    "       fovea graph ALGORITHM[:KEY=VALUE,...] [FILE] [-o FILE]\n"
    "       fovea sign SOURCE/FILE [STEPS]            the signed URL of a site's image\n"
    "       fovea ops [NAME]                          lists the steps, or explains one\n"
    "       fovea device                              what the daemon runs on\n"
    "\n"
    "  fovea run deblur/resize:width=800 in.jpg -o out.jpg\n"
    "  fovea run deconvolve:psf=blur.png in.jpg -o out.png\n"
    "\n"
    "  -o, --output PATH      A file, whose extension is the format, or a folder\n"
    "  -f, --format NAME      png, jpeg, webp, avif, gif, tiff, npy, csv, wav, flac or json\n"
    "  -q, --quality N        Of JPEG, WebP and AVIF, 1 to 100\n"
    "      --depth BITS       1, 8, 16 or 32\n"
    "      --compression HOW  fast or small\n"
    "      --page N           Which page or frame, from 0, or all\n"
    "      --icc HOW          keep the color profile, or convert to srgb\n"
    "      --metadata WHAT    none, or copyright to keep that and the creator\n"
    "      --max-bytes N      Lowers the quality until the file is no larger\n"
    "      --dpr RATIO        Multiplies a resize, and the lengths after it\n"
    "      --samples HOW      unit reads integers as 0 to 1, and raw as counts\n"
    "      --has-alpha BOOL   Whether the last channel is alpha, whatever the file says\n"
    "      --header BOOL      Whether a CSV's first row is names\n"
    "      --query KEY=VALUE  Any other key of the API's query\n"
    "  -p, --part NAME=FILE   A further image, such as psf=lab/blur.png\n"
    "  -j, --jobs N           Files at once (8)\n"
    "      --force            Redoes the files that an earlier run has done\n"
    "      --in-place         Lets results replace their inputs\n"
    "  -v, --verbose          Reports findings and times\n"
    "      --quiet            Reports only failures\n"
    "      --json, --names    For ops: the whole catalog, or only names\n"
    "      --key-file FILE    For sign: the daemon's key ($FOVEA_SIGNING_KEY_FILE)\n"
    "      --preset NAME      For sign: a preset, before any steps\n"
    "      --expires SECONDS  For sign: when the URL ends, in Unix time\n"
    "      --url URL          Where the daemon is ($FOVEA_URL, or 127.0.0.1:8420)\n"
    "      --patience SECONDS How long to wait for a busy daemon (60)\n"
    "  -h, --help, --version\n"
    "\n"
    "The token, if the daemon needs one, is $FOVEA_TOKEN.\n";

enum {
    PASSED_ON = 256,
    HAS_ALPHA,
    MAX_BYTES,
    QUERY,
    FORCE,
    IN_PLACE,
    QUIET,
    JSON,
    NAMES,
    KEY_FILE,
    URL,
    PATIENCE,
    VERSION
};

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, 'f'},
    {"quality", required_argument, NULL, 'q'},
    {"depth", required_argument, NULL, PASSED_ON},
    {"compression", required_argument, NULL, PASSED_ON},
    {"page", required_argument, NULL, PASSED_ON},
    {"icc", required_argument, NULL, PASSED_ON},
    {"metadata", required_argument, NULL, PASSED_ON},
    {"max-bytes", required_argument, NULL, MAX_BYTES},
    {"dpr", required_argument, NULL, PASSED_ON},
    {"samples", required_argument, NULL, PASSED_ON},
    {"has-alpha", required_argument, NULL, HAS_ALPHA},
    {"header", required_argument, NULL, PASSED_ON},
    {"query", required_argument, NULL, QUERY},
    {"part", required_argument, NULL, 'p'},
    {"jobs", required_argument, NULL, 'j'},
    {"force", no_argument, NULL, FORCE},
    {"in-place", no_argument, NULL, IN_PLACE},
    {"verbose", no_argument, NULL, 'v'},
    {"quiet", no_argument, NULL, QUIET},
    {"json", no_argument, NULL, JSON},
    {"names", no_argument, NULL, NAMES},
    {"key-file", required_argument, NULL, KEY_FILE},
    {"preset", required_argument, NULL, PASSED_ON},
    {"expires", required_argument, NULL, PASSED_ON},
    {"url", required_argument, NULL, URL},
    {"patience", required_argument, NULL, PATIENCE},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {0},
};

void fv_command_add_query(FvCommand *command, const char *key, const char *value)
{
    size_t used = strlen(command->query), room = sizeof command->query - used;
    if (snprintf(command->query + used, room, "%s%s=%s", used ? "&" : "", key, value) >= (int)room)
        fv_quit(FV_EXIT_USAGE, "The query is too long.");
    if (strcmp(key, "format") == 0)
        command->format = value;
}

void fv_command_add_part(FvCommand *command, const char *name, const char *path)
{
    if (command->part_count == FV_MAX_PARTS)
        fv_quit(FV_EXIT_USAGE, "A request has at most %d further parts.", FV_MAX_PARTS);
    command->parts[command->part_count++] =
        (FvUpload){.name = name, .path = strcmp(path, "-") == 0 ? FV_STDIN : path};
}

/* Ends the key at its `=`, and gives the value. */
static char *split_pair(char *pair, const char *usage)
{
    char *sign = strchr(pair, '=');
    if (!sign || sign == pair)
        fv_quit(FV_EXIT_USAGE, "Expected %s, not '%s'.", usage, pair);
    *sign = '\0';
    return sign + 1;
}

static int whole_number(const char *flag, const char *text, long min, long max)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || *end || number < min || number > max)
        fv_quit(FV_EXIT_USAGE, "%s must be a whole number from %ld to %ld, not '%s'.", flag, min,
                max, text);
    return (int)number;
}

static void take_option(FvCommand *command, int code, const char *name)
{
    switch (code) {
    case 'o':
        command->output = optarg;
        break;
    case 'f':
        fv_command_add_query(command, "format", optarg);
        break;
    case 'q':
        fv_command_add_query(command, "quality", optarg);
        break;
    case PASSED_ON:
        fv_command_add_query(command, name, optarg);
        break;
    case HAS_ALPHA:
        fv_command_add_query(command, "has_alpha", optarg);
        break;
    case MAX_BYTES:
        fv_command_add_query(command, "max_bytes", optarg);
        break;
    case QUERY:
        fv_command_add_query(command, optarg, split_pair(optarg, "--query KEY=VALUE"));
        break;
    case 'p':
        fv_command_add_part(command, optarg, split_pair(optarg, "--part NAME=FILE"));
        break;
    case 'j':
        command->jobs = whole_number("--jobs", optarg, 1, FV_MAX_JOBS);
        break;
    case KEY_FILE:
        command->key_file = optarg;
        break;
    case URL:
        command->client.url = optarg;
        break;
    case PATIENCE: {
        int seconds = whole_number("--patience", optarg, 0, 1000000);
        command->client.patience = seconds ? seconds : -1;
        break;
    }
    case 'h':
        fputs(help, stdout);
        exit(EXIT_SUCCESS);
    case VERSION:
        puts("fovea " FOVEA_VERSION);
        exit(EXIT_SUCCESS);
    case '?':
        fv_quit(FV_EXIT_USAGE, "See fovea --help.");
    default:
        command->force |= code == FORCE;
        command->in_place |= code == IN_PLACE;
        command->verbose |= code == 'v';
        command->quiet |= code == QUIET;
        command->json |= code == JSON;
        command->names |= code == NAMES;
    }
}

void fv_command_parse(FvCommand *command, int argc, char **argv)
{
    *command = (FvCommand){.jobs = 8, .client.should_stop = fv_is_interrupted};
    int code, index = 0;
    while ((code = getopt_long(argc, argv, "o:f:p:j:q:vh", options, &index)) != -1)
        take_option(command, code, options[index].name);
    command->words = argv + optind;
    command->word_count = argc - optind;
    if (command->word_count <= 0) {
        fputs(help, stderr);
        exit(FV_EXIT_USAGE);
    }
}
