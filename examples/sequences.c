/* Sequences: into slices and strided views, on a stream of their own, and of structs. */
#include "example.h"

// clang-format off
GPUC_STRUCT(point, (), { int32_t x, y; float weight; });
GPUC_MAP(on_grid, point, (index(k), parameter(uint32_t, width), uses(point)), {
    point p;
    p.x = (int32_t)(k % width);
    p.y = (int32_t)(k / width);
    p.weight = 1.0F / (float)(k + 1);
    return p;
});
// clang-format on

#define SEQUENCE(view, ...) \
    TRY(gpuc_submit(stream, gpuc_cmd_sequence(view, &(gpuc_sequence_options){__VA_ARGS__})))

static void show(gpuc_stream *stream, const char *title, gpuc_view view)
{
    int32_t *numbers = fetch(stream, view);
    printf("%-9s", title);
    for (uint64_t i = 0; i < view.count; i++)
        printf(" %d", numbers[i]);
    printf("\n");
    free(numbers);
}

int main(void)
{
    gpuc_device *device;
    gpuc_stream *stream;
    TRY(gpuc_device_open(NULL, NULL, &device));
    TRY(gpuc_stream_create(device, NULL, &stream));
    const gpuc_view all = new_view(device, GPUC_I32, 12);
    const gpuc_view points = new_view(device, GPUC_TYPE_OF(point), 6);

    SEQUENCE(all, .start = gpuc_int(10), .step = gpuc_int(-2));
    show(stream, "plain", all);
    SEQUENCE(all, .batch = 2, .period = 3);
    show(stream, "both", all);
    SEQUENCE(gpuc_view_slice(all, 0, 3), .start = gpuc_int(7));
    show(stream, "slice", all);
    SEQUENCE(gpuc_view_slice(all, 3, 9), .values = gpuc_view_slice(all, 0, 3), .batch = 2);
    show(stream, "values", all);
    SEQUENCE(gpuc_view_every(all, 4), .start = gpuc_int(100), .step = gpuc_int(100));
    show(stream, "strided", all);

    SEQUENCE(points, .function = &on_grid, .parameter = gpuc_int(3));
    point *grid = fetch(stream, points);
    for (uint64_t i = 0; i < points.count; i++)
        printf("point %d %d %.3f\n", grid[i].x, grid[i].y, (double)grid[i].weight);

    free(grid);
    gpuc_buffer_release(points.buffer);
    gpuc_buffer_release(all.buffer);
    gpuc_stream_release(stream);
    gpuc_device_release(device);
}
