/* The SQLite file of a data folder: its lock, its schema and its version. */
#ifndef NADIR_SERVER_STORE_SQLITE_FILE_H
#define NADIR_SERVER_STORE_SQLITE_FILE_H

#include <sqlite3.h>
#include <stdbool.h>

typedef struct {
    sqlite3 *database;
    int folder; /* Locked while it is open. */
} sqlite_file;

/* Creates the file or brings it up to date. Complains if it returns false. Either way, close it. */
bool sqlite_file_open(sqlite_file *self, const char *folder);
void sqlite_file_close(sqlite_file *self);

#endif
