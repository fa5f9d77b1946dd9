/* JSON that refers to the variables of a compiled model. */
#ifndef NADIR_API_READ_POINT_H
#define NADIR_API_READ_POINT_H

#include "api/read/names.h"

typedef struct {
    const nadir_layout *layout;
    api_names names;
} api_directory;

bool api_directory_begin(const api_reader *reader, const nadir_layout *layout, api_directory *directory);

/* The variable called `name`, or NULL with an error at `node`. */
const nadir_span *api_find_variable(const api_reader *reader, const cJSON *node, const api_directory *directory,
                                    const char *name);

/* Names and their values. Variables that are left out keep their start. */
bool api_read_point(const api_reader *reader, const cJSON *node, const api_directory *directory, double **point);

#endif
