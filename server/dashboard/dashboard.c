/* GET / and the files that it loads, from the binary alone. make/dashboard.mk lists them in dashboard/files.h. */
#include <string.h>

#include "dashboard/files.h"
#include "server/http/routes.h"

#define EMBED(number, path, source)                                                                                    \
    __asm__(".pushsection .rodata\n"                                                                                   \
            ".local dashboard_file_" #number "\n"                                                                      \
            "dashboard_file_" #number ": .incbin \"" source "\"\n"                                                     \
            ".byte 0\n"                                                                                                \
            ".popsection");                                                                                            \
    extern const char dashboard_file_##number[] __attribute__((visibility("hidden")));
DASHBOARD_FILES(EMBED)

typedef struct {
    const char *path, *text;
} file;

#define LIST(number, path, source) {path, dashboard_file_##number},
static const file FILES[] = {DASHBOARD_FILES(LIST)};

/* Trusted Types with no policy allowed: the browser refuses to read any string as markup or as code. */
static const char POLICY[] = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                             "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                             "require-trusted-types-for 'script'; trusted-types 'none'";

static const char *media_type_of(const char *path) {
    static const char *const types[][2] = {{".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".json", JSON_MEDIA_TYPE},
                                           {".svg", "image/svg+xml"}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof types / sizeof *types; i++) {
        if (strcmp(extension, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return "text/html; charset=utf-8";
}

static void send_file(exchange *call, const file *found) {
    // clang-format off
    const char *const headers[] = {
        "Content-Security-Policy", POLICY,
        "Referrer-Policy", "no-referrer",
        "Cache-Control", "no-cache",
        "ETag", DASHBOARD_ETAG,
        NULL};
    // clang-format on
    const char *held = exchange_header(call, "If-None-Match");
    if (held && strstr(held, DASHBOARD_ETAG)) {
        exchange_reply(call, 304, NULL, headers);
    } else {
        exchange_reply_static(call, (slice){found->text, strlen(found->text)}, media_type_of(found->path), headers);
    }
}

void handle_dashboard(exchange *call) {
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        if (strcmp(FILES[i].path, call->path) == 0) {
            send_file(call, &FILES[i]);
            return;
        }
    }
    exchange_refuse(call, 404, "not_found", "The dashboard has no such file.");
}
