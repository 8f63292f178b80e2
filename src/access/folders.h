/* Decides which files a caller may read and replace. Once it is set up, any thread may use it. */
#pragma once

#include "access/caller.h"
#include "config/settings.h"

#define FOLDERS_STAND_IN "~/rowtap-exports"

typedef struct Folders Folders;

/* Allows each --allow-dir, or else the working directory or its stand-in, and protects the audit log. */
Folders *folders_new(const Settings *settings);
void folders_free(Folders *folders);

/* Refuses a file wherever it lies. `what` completes "`path` is …". Both are borrowed, and `path` may
 * be NULL. */
void folders_protect(Folders *folders, const char *path, const char *what);

/* Where a local caller's relative paths start. It may not exist yet. */
const char *folders_first(const Folders *folders);

/* Resolves the path, and refuses it if it lies outside the caller's folders, is anything but a regular file
 * or a new one, or is protected. */
char *folders_admit(const Folders *folders, const Caller *caller, const char *path, GError **error);

/* Refuses an admitted path that a new link has since led elsewhere. */
bool folders_check_unmoved(const char *path, GError **error);

/* Where a remote caller downloads an admitted path; NULL for a local one. */
char *folders_download_url(const Caller *caller, const char *path);

/* Models write `~/` as they would for a shell. The second also follows links, as far as they exist. */
char *folders_expand_home(const char *path);
char *folders_resolve(const char *path);
