/* Reads all the databases of a source that are not the system's, as far as time and money allow, and says
 * what it left out. Any thread may take a survey. */
#pragma once

#include "catalog/schema_cache.h"

typedef enum {
    SURVEY_NAMES, /* of the tables alone */
    SURVEY_FREE,  /* columns and keys too, unless they are billed */
    SURVEY_WHOLE, /* the same, but the default database is read whole whatever it takes, or the
                   * survey fails */
} SurveyDepth;

typedef struct {
    GPtrArray *snapshots; /* those of the search path first */
    GPtrArray *late;      /* the names of the databases for which there was no time */
    GPtrArray *failed;    /* and of those that could not be read */
    GError *failure;      /* the first reason, for those or for the list of databases */
    bool is_early;        /* it has only names, and the rest is being read */
} SchemaSurvey;

/* `path` has the databases in which a bare name is looked for, and may be empty. */
SchemaSurvey *survey_take(SchemaCache *cache, const GPtrArray *path, SurveyDepth depth, const Access *access,
                          GError **error);

/* Of one database that has been read already. It takes the snapshot. */
SchemaSurvey *survey_of(SchemaSnapshot *snapshot);

/* An early one, of one database or of all for NULL. It is empty unless the engine answers CATALOG_NAMES. */
SchemaSurvey *survey_take_early(Source *source, const char *database, const Access *access, GError **error);

SchemaSurvey *survey_ref(SchemaSurvey *survey); /* it must then stay as it is */
void survey_unref(SchemaSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SchemaSurvey, survey_unref)

size_t survey_count_tables(const SchemaSurvey *survey);

/* Appends a sentence for each kind of thing that was left out, with a space before it. */
void survey_append_gaps(GString *out, const SchemaSurvey *survey);
