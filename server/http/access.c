#include "server/http/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { TOKEN_SIZE = 1024, TOKEN_BYTES = 24, SIGNATURE_BYTES = 16, SIGNATURE_SIZE = 2 * SIGNATURE_BYTES + 1 };

static void hash_token(unsigned char hash[ACCESS_HASH_SIZE], const char *token) {
    crypto_generichash(hash, ACCESS_HASH_SIZE, (const unsigned char *)token, strlen(token), NULL, 0);
}

/* Under another name first, so that a crash cannot leave half a token. */
static bool make_token_file(const char *path) {
    unsigned char random[TOKEN_BYTES];
    char token[2 * TOKEN_BYTES + 1], draft[PATH_MAX + 32];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(token, sizeof token, random, sizeof random);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkstemp(draft); /* With mode 0600. */
    if (file < 0) {
        return false;
    }
    bool written = dprintf(file, "%s\n", token) == sizeof token && fsync(file) == 0 && rename(draft, path) == 0;
    int cause = errno;
    close(file);
    unlink(draft);
    errno = cause;
    return written;
}

static bool load_token(const char *folder, char token[TOKEN_SIZE]) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/token", folder);
    FILE *file = access(path, F_OK) == 0 || make_token_file(path) ? fopen(path, "re") : NULL;
    if (!file) {
        return complain("Cannot keep a token in %s: %s. Give one with --token.", path, strerror(errno));
    }
    token[fgets(token, TOKEN_SIZE, file) ? strcspn(token, "\r\n") : 0] = '\0';
    fclose(file);
    log_message(LOG_WARNING, "token",
                "Calls need the token in %s. Send it as: curl --oauth2-bearer $(cat %s) ... (the header "
                "'Authorization: Bearer TOKEN'). --token sets your own, and --no-auth needs none.",
                path, path);
    return *token || complain("%s is empty. Delete it to have a new token made.", path);
}

/* Takes the next of a list that commas or spaces separate. It is empty at the end. */
static slice next_origin(const char **list) {
    const char *start = *list + strspn(*list, ", ");
    slice origin = {start, strcspn(start, ", ")};
    *list = start + origin.length;
    origin.length -= origin.length > 1 && start[origin.length - 1] == '/'; /* As an address bar shows it. */
    return origin;
}

static bool spells(slice text, const char *word) {
    return strlen(word) == text.length && strncasecmp(text.bytes, word, text.length) == 0;
}

static bool check_origins(const char *list) {
    for (slice origin; (origin = next_origin(&list)).length > 0;) {
        const char *mark = memmem(origin.bytes, origin.length, "://", 3);
        bool is_site = mark && mark + 3 + strcspn(mark + 3, "/*, ") == origin.bytes + origin.length;
        if (!is_site && !spells(origin, "*") && !spells(origin, "null")) {
            return complain("--allow-origin takes a scheme and a host, such as https://example.org:8443, not \"%.*s\".",
                            (int)origin.length, origin.bytes);
        }
    }
    return true;
}

bool access_init(access_policy *self, const settings *options, bool on_loopback, const char *folder) {
    *self = (access_policy){.has_token = options->token || !(on_loopback || options->no_auth),
                            .on_loopback = on_loopback,
                            .origins = options->origins.bytes ? options->origins.bytes : "",
                            .link_lifetime = options->link_lifetime};
    if (options->token && options->no_auth) {
        return complain("--no-auth contradicts --token (or NADIR_TOKEN). Give one of them.");
    }
    char kept[TOKEN_SIZE] = "";
    if (self->has_token && !options->token) {
        if (!folder) {
            return complain("Nodes that share a store must share a token: set NADIR_TOKEN on each, or --no-auth.");
        }
        if (!load_token(folder, kept)) {
            return false;
        }
    }
    const char *token = options->token ? options->token : kept;
    for (const char *letter = token; *letter; letter++) {
        if (*letter <= ' ' || *letter > '~') {
            return complain("The token has a space, a line break or a character that a header cannot carry.");
        }
    }
    hash_token(self->token_hash, token);
    return check_origins(self->origins);
}

void access_set_secret(access_policy *self, const unsigned char secret[STORE_SECRET_SIZE]) {
    crypto_generichash(self->link_key, ACCESS_HASH_SIZE, self->token_hash, ACCESS_HASH_SIZE, secret, STORE_SECRET_SIZE);
}

bool access_admits_origin(const access_policy *self, const char *origin) {
    const char *list = self->origins;
    for (slice allowed; origin && (allowed = next_origin(&list)).length > 0;) {
        if (spells(allowed, "*") || spells(allowed, origin)) {
            return true;
        }
    }
    return false;
}

/* Names that no web site can point at this machine through its own DNS. */
static bool names_loopback(const char *host) {
    char name[256];
    size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    if (length >= sizeof name) {
        return false;
    }
    *stpncpy(name, host, length) = '\0';
    struct in_addr number;
    const char *last_label = strrchr(name, '.');
    return inet_pton(AF_INET, name, &number) == 1
               ? ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET
               : strcmp(name, "[::1]") == 0 || strcasecmp(last_label ? last_label + 1 : name, "localhost") == 0;
}

bool access_check_site(const access_policy *self, const char *host, const char *origin, api_error *error) {
    if (self->has_token) {
        return true; /* A page cannot act without it: browsers never add it by themselves. */
    }
    if (self->on_loopback && host && !names_loopback(host)) {
        return api_fail(error, 403, "foreign_host",
                        "Without a token the daemon answers only to localhost. To use another name, set --token.");
    }
    const char *mark = origin ? strstr(origin, "://") : NULL;
    if (origin && !(mark && host && strcasecmp(mark + 3, host) == 0) && !access_admits_origin(self, origin)) {
        return api_fail(error, 403, "foreign_origin", "Pages from this origin may not call. See --allow-origin.");
    }
    return true;
}

bool access_check_token(const access_policy *self, const char *authorization, api_error *error) {
    static const char scheme[] = "Bearer ";
    if (!self->has_token) {
        return true;
    }
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0) {
        return api_fail(error, 401, "unauthorized", "This call needs the header 'Authorization: Bearer TOKEN'.");
    }
    const char *token = authorization + strlen(scheme);
    unsigned char hash[ACCESS_HASH_SIZE]; /* Hashes are compared, so that not even the length shows in the time. */
    hash_token(hash, token + strspn(token, " "));
    return sodium_memcmp(hash, self->token_hash, sizeof hash) == 0 ||
           api_fail(error, 401, "unauthorized", "The token is wrong.");
}

static void sign(const access_policy *self, const char *id, int64_t expires, char signature[SIGNATURE_SIZE]) {
    char claim[JOB_ID_SIZE + 32];
    unsigned char code[SIGNATURE_BYTES];
    snprintf(claim, sizeof claim, "%s %" PRId64, id, expires);
    crypto_generichash(code, sizeof code, (unsigned char *)claim, strlen(claim), self->link_key, ACCESS_HASH_SIZE);
    sodium_bin2hex(signature, SIGNATURE_SIZE, code, sizeof code);
}

bool access_check_link(const access_policy *self, const char *id, const char *expires, const char *signature,
                       api_error *error) {
    if (!self->has_token) {
        return true;
    }
    char expected[SIGNATURE_SIZE], *rest = NULL;
    int64_t second = strtoll(expires ? expires : "", &rest, 10);
    sign(self, id, second, expected);
    if (*rest || strlen(signature) != SIGNATURE_SIZE - 1 || sodium_memcmp(signature, expected, SIGNATURE_SIZE) != 0) {
        return api_fail(error, 401, "unauthorized", "This link was not signed for this job.");
    }
    return timestamp_now() / 1000 < second ||
           api_fail(error, 401, "link_expired", "This link has expired. Reading the job gives a new one.");
}

void access_write_events_url(const access_policy *self, api_text *text, const char *id) {
    api_write(text, "\"/v1/jobs/");
    api_write(text, id);
    api_write(text, "/events");
    if (self->has_token) {
        char signature[SIGNATURE_SIZE];
        int64_t expires = timestamp_now() / 1000 + (int64_t)self->link_lifetime + 1;
        sign(self, id, expires, signature);
        api_write_format(text, "?expires=%" PRId64 "&signature=%s", expires, signature);
    }
    api_write(text, "\"");
}
