/* The SQLite file of a data folder: its lock, its schema and its version. */
#ifndef NADIR_SERVER_STORE_SQLITE_FILE_H
#define NADIR_SERVER_STORE_SQLITE_FILE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    sqlite3 *database;
    int folder; /* Locked while it is open. */
} sqlite_file;

/* Creates the file or brings it up to date. Complains if it returns false. Either way, close it. */
bool sqlite_file_open(sqlite_file *self, const char *folder);

/* Whether `bytes` more would leave a margin on the disk. Deleting a job takes room before it gives any back, and
 * running jobs have results to save, so new jobs must not take the last of it. */
bool sqlite_file_has_room(const sqlite_file *self, size_t bytes);

void sqlite_file_close(sqlite_file *self);

#endif
