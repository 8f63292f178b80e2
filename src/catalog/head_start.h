/* Lets a search reply within about a second where thousands of tables take longer to read. The reading goes
 * on in the background, and the next search waits for it. Safe from any thread. */
#pragma once

#include "catalog/survey.h"

typedef struct HeadStart HeadStart;

/* Surveys one database, or all for NULL, and leaves what it has read in a cache. */
typedef SchemaSurvey *SurveyReader(void *data, const char *database, const Access *access, GError **error);

HeadStart *head_start_new(Source *source, SurveyReader *read, void *data); /* borrows them */
void head_start_free(HeadStart *start);                                    /* stops the reading */

/* What the reader gives, or else an early survey that has some tables. */
SchemaSurvey *head_start_survey(HeadStart *start, const char *database, const Access *access, GError **error);
