#include <nadir.h>
#include <stdio.h>

int main(void) {
    nadir_problem problem = {.expression = "(1 - x)^2 + 100*(y - x^2)^2"};
    nadir_error error = {.message = "OpenBLAS is not its pthread build."};
    nadir_result result;
    nadir_model *model = nadir_initialize() ? nadir_model_create(&problem, NULL, &error) : NULL;
    if (model && nadir_solve(model, NULL, &result, &error)) {
        printf("%s: x = %g, y = %g\n", nadir_status_name(result.status), result.point[0], result.point[1]);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    nadir_model_destroy(model);
}
