/* Recognises the names of secret options, such as `password`, in a URL's raw text. The URL checks and
 * net/secrets.h build on this. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Parts of regular expressions, and the flags to compile them with. */
#define SECRET_PASSWORD "(?:passw(?:or)?d|pwd)"
#define SECRET_KEY "authorization(?:_header)?|private_?key(?:_pkcs8_value)?|auth_credentials|cookie"
#define SECRET_WORD \
    "(?:" SECRET_PASSWORD "|(?<!by|com)pass|passphrase|secret|token|api[_-]?key|" SECRET_KEY ")"
#define SECRET_NAME "[\\w.-]*" SECRET_WORD
#define SECRET_REGEX_FLAGS (G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL)

/* Whether an option of this name holds a secret, as `password` and `access_token` do. */
bool secret_is_option_name(const char *name);

/* Whether something like `password=` stands anywhere but at the start of an option, as it does in the
 * mistyped `?user=u?password=p`. `rest` is all that follows a URL's `://`. */
bool secret_is_misplaced(const char *rest);
