/* Solves -u'' = 2 on a line of points, with both ends held at 0, by conjugate gradients. The rounds
 * are the body of a while node, so one launch runs until the device sees that it has converged. */
#include "example.h"

enum { POINTS = 40, ENTRIES = 3 * POINTS - 2 };
enum { OLD_NORM, NORM, CURVATURE, SCALARS }; /* the norms are the residual's, squared */

// clang-format off
GPUC_MAP(times, double, (in(double, a), in(double, b)), { return a * b; });
GPUC_FOR_EACH(descend, (index(i), out(double, u), out(double, r), in(double, p), in(double, q),
                        in(double, old_norm), in(double, curvature)), {
    u[i] += *old_norm / *curvature * p[i];
    r[i] -= *old_norm / *curvature * q[i];
});
GPUC_FOR_EACH(turn, (index(i), out(double, p), in(double, r), in(double, old_norm), in(double, norm)), {
    p[i] = r[i] + *norm / *old_norm * p[i];
});
GPUC_FOR_EACH(judge, (out(int32_t, left), out(double, old_norm), in(double, norm)), {
    *left = *norm > 1e-20 ? *left - 1 : 0;
    *old_norm = *norm;
});
// clang-format on

#define FOR_EACH(function, ...)                   \
    gpuc_cmd_for_each((gpuc_view[]){__VA_ARGS__}, \
                      sizeof((gpuc_view[]){__VA_ARGS__}) / sizeof(gpuc_view), &function, NULL)

static gpuc_command dot(gpuc_view result, gpuc_view a, gpuc_view b)
{
    return gpuc_cmd_reduce(result, a, &(gpuc_reduce_options){.map = &times, .second = b});
}

/* Each row is -1, 2, -1 around the diagonal. */
static gpuc_command second_difference(gpuc_device *device, gpuc_view y, gpuc_view x)
{
    uint32_t offsets[POINTS + 1] = {0}, columns[ENTRIES], count = 0;
    double values[ENTRIES];
    for (uint32_t row = 0; row < POINTS; offsets[++row] = count)
        for (uint32_t column = row ? row - 1 : 0; column <= row + 1 && column < POINTS; column++) {
            columns[count] = column;
            values[count++] = column == row ? 2 : -1;
        }
    return gpuc_cmd_spmv(y, upload(device, GPUC_U32, offsets, POINTS + 1),
                         upload(device, GPUC_U32, columns, ENTRIES), x,
                         &(gpuc_spmv_options){.values = upload(device, GPUC_F64, values, ENTRIES)});
}

int main(void)
{
    gpuc_device *device;
    TRY(gpuc_device_open(NULL, NULL, &device));
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view all = new_view(device, GPUC_F64, 4 * POINTS + SCALARS);
    const gpuc_view left = new_view(device, GPUC_I32, 1); /* the rounds that may still run */
    const gpuc_view u = gpuc_view_slice(all, 0, POINTS), r = gpuc_view_slice(all, POINTS, POINTS);
    const gpuc_view p = gpuc_view_slice(all, 2 * POINTS, POINTS),
                    q = gpuc_view_slice(all, 3 * POINTS, POINTS);
    const gpuc_view old_norm = gpuc_view_slice(all, 4 * POINTS + OLD_NORM, 1);
    const gpuc_view norm = gpuc_view_slice(all, 4 * POINTS + NORM, 1);
    const gpuc_view curvature = gpuc_view_slice(all, 4 * POINTS + CURVATURE, 1);
    const gpuc_command multiply = second_difference(device, q, p);

    gpuc_graph *round, *graph;
    TRY(gpuc_capture_begin(stream));
    TRY(gpuc_submit(stream, multiply));
    TRY(gpuc_submit(stream, dot(curvature, p, q)));
    TRY(gpuc_submit(stream, FOR_EACH(descend, u, r, p, q, old_norm, curvature)));
    TRY(gpuc_submit(stream, dot(norm, r, r)));
    TRY(gpuc_submit(stream, FOR_EACH(turn, p, r, old_norm, norm)));
    TRY(gpuc_submit(stream, FOR_EACH(judge, left, old_norm, norm)));
    TRY(gpuc_capture_end(stream, &round));

    TRY(gpuc_capture_begin(stream));
    TRY(gpuc_submit(stream, gpuc_cmd_fill(u, gpuc_real(0))));
    TRY(gpuc_submit(stream, gpuc_cmd_fill(r, gpuc_real(2))));
    TRY(gpuc_submit(stream, gpuc_cmd_copy(p, r, NULL)));
    TRY(gpuc_submit(stream, dot(old_norm, r, r)));
    TRY(gpuc_submit(stream, gpuc_cmd_fill(left, gpuc_int(1000))));
    TRY(gpuc_submit(stream, gpuc_cmd_while(left, round, NULL)));
    TRY(gpuc_capture_end(stream, &graph));

    gpuc_exec *exec;
    TRY(gpuc_graph_instantiate(graph, &exec));
    TRY(gpuc_exec_launch(exec, stream));
    double *solution = fetch(stream, u);
    for (int i = 0; i < POINTS; i++)
        printf("%.6f\n", solution[i]);

    free(solution);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_graph_release(round);
    gpuc_buffer_release(multiply.views[GPUC_TABLE].buffer);
    gpuc_buffer_release(multiply.views[GPUC_SECOND].buffer);
    gpuc_buffer_release(multiply.views[GPUC_THIRD].buffer);
    gpuc_buffer_release(left.buffer);
    gpuc_buffer_release(all.buffer);
    gpuc_device_release(device);
}
