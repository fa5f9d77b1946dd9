#include "api/read/point.h"

#include <string.h>

#include "api/read/arrays.h"

bool api_directory_begin(const api_reader *reader, const nadir_layout *layout, api_directory *directory) {
    directory->layout = layout;
    api_names *names = &directory->names;
    if (!api_names_begin(reader, layout->variable_count, names)) {
        return false;
    }
    for (; names->count < layout->variable_count; names->count++) {
        const char *name = layout->variables[names->count].name;
        api_name *slot = api_names_slot(reader, names, name);
        if (!slot) {
            return false;
        }
        *slot = (api_name){name, names->count};
    }
    return true;
}

const nadir_span *api_find_variable(const api_reader *reader, const cJSON *node, const api_directory *directory,
                                    const char *name) {
    const nadir_layout *layout = directory->layout;
    const api_name *slot = api_names_slot(reader, &directory->names, name);
    if (!slot || slot->name) {
        return slot ? &layout->variables[slot->index] : NULL;
    }
    const char **names = api_take(reader, layout->variable_count, sizeof *names);
    if (names) {
        for (size_t i = 0; i < layout->variable_count; i++) {
            names[i] = layout->variables[i].name;
        }
        api_reject_unknown(reader, node, "unknown_name", "variable", name, names, layout->variable_count);
    }
    return NULL;
}

bool api_read_point(const api_reader *reader, const cJSON *node, const api_directory *directory, double **point) {
    const nadir_layout *layout = directory->layout;
    *point = api_take(reader, layout->size, sizeof(double));
    if (!*point || !api_read_names(reader, node, &(api_names){0})) {
        return false;
    }
    memcpy(*point, layout->start, layout->size * sizeof(double));
    for (const cJSON *member = node ? node->child : NULL; member; member = member->next) {
        const nadir_span *variable = api_find_variable(reader, member, directory, member->string);
        api_array given;
        if (!variable || !api_read_array(reader, member, API_FINITE, &given)) {
            return false;
        }
        const double *values = api_broadcast(reader, member, given, variable->shape);
        if (!values) {
            return false;
        }
        memcpy(*point + variable->offset, values, nadir_shape_size(variable->shape) * sizeof(double));
    }
    return true;
}
