/* One table describes all plain settings. Each is a flag, and a key of the config file under the
 * same name. */
#pragma once

#include "config/settings.h"

typedef enum {
    OPTION_SWITCH,  /* bool */
    OPTION_COUNT,   /* unsigned */
    OPTION_NUMBER,  /* uint64_t */
    OPTION_BYTES,   /* uint64_t, with an optional unit */
    OPTION_SECONDS, /* double */
    OPTION_TEXT,    /* char * */
    OPTION_PATH,    /* char *, made absolute */
    OPTION_TEXTS,   /* GStrv */
    OPTION_PATHS,   /* GStrv, made absolute */
    OPTION_COMMAND, /* GStrv: a program and its arguments; only in the config file */
    OPTION_NAMED,   /* GHashTable of texts, by names in lower case; only in the config file */
} OptionKind;

typedef struct {
    const char *name;
    size_t offset; /* in the holder: Settings, or SourceSetting */
    OptionKind kind;
    bool must_be_positive;
    const char *initial; /* the default, as it would be typed; may be NULL */
    const char *placeholder, *help;
} Option;

extern const Option OPTIONS[];
extern const size_t OPTION_TABLE_LENGTH;

/* The keys of a source's object in the config file. */
extern const Option SOURCE_OPTIONS[];
extern const size_t SOURCE_OPTION_TABLE_LENGTH;

/* These find an option by its name, in which `_` may stand for `-`. NULL if there is none. */
const Option *option_find(const char *key);
const Option *option_find_of_source(const char *key);
bool option_is_list(const Option *option);
bool option_is_for_http(const Option *option);

/* The flag of such an option adds to the config file's list, so that it never lifts a rule. */
bool option_is_of_rules(const Option *option);

/* Stores `text`, or adds it to a list. `label` names the setting in a message. A relative path starts at
 * `folder`, or at the working directory if that is NULL. */
bool option_store(const Option *option, void *holder, const char *text, const char *label, const char *folder,
                  GError **error);
void option_clear(const Option *option, void *holder);

/* Makes a path absolute, with a leading `~` expanded, since hosts start servers without a shell. */
char *option_resolve_path(const char *path, const char *folder);
