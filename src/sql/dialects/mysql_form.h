/* The `write_form` of MySQL's PrivacyDialect. No state. */
#pragma once

/* SQL around `{}`, a value in that collation. The caller frees it. */
char *mysql_form_write(const char *collation);
