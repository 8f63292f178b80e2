/* Finds and checks a source's Google credentials, where Google's own clients look for them. Nothing here uses
 * the network. Once read, they are shared by all threads. */
#pragma once

#include "data/json_value.h"
#include "net/url.h"

typedef enum {
    CREDENTIALS_KEY,      /* a service account's key */
    CREDENTIALS_USER,     /* the refresh token that `gcloud auth application-default login` saves */
    CREDENTIALS_METADATA, /* the account of the machine that rowtap runs on */
    CREDENTIALS_TOKEN,    /* the Dial's password is an access token */
} CredentialsKind;

typedef struct {
    CredentialsKind kind;
    char *path;      /* of the file, for the first two kinds */
    json_t *secret;  /* the file's key or refresh token, with the members that its kind needs */
    char *token_url; /* NULL for CREDENTIALS_TOKEN */
    /* These may be NULL. */
    char *impersonation_url; /* where the first token is exchanged for a service account's */
    json_t *delegates;       /* the accounts between those two */
    char *quota_project;
} GoogleCredentials;

/* Each fills a zeroed struct, which is to be cleared whether or not this succeeds. */
bool google_credentials_find(GoogleCredentials *credentials, const Url *url, GError **error);
bool google_credentials_read(GoogleCredentials *credentials, const char *path, GError **error);
void google_credentials_clear(GoogleCredentials *credentials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GoogleCredentials, google_credentials_clear)

/* The project of the key, or else of the environment or of gcloud; NULL if none has one. */
char *google_default_project(const GoogleCredentials *credentials);

/* Credentials are sent to this address, so it must be encrypted unless it is local. */
bool google_check_address(const char *name, const char *address, GError **error);
/* Such an address must not be reached through a proxy. */
bool google_is_in_clear(const char *address);
