/* Paints a pitched image with one memset node, which is moved and recoloured between launches. */
#include "example.h"

enum { WIDTH = 12, HEIGHT = 5 };

static gpuc_command paint(gpuc_view image, uint64_t row, uint64_t column, uint64_t width,
                          uint64_t height, char colour)
{
    const uint64_t start = row * gpuc_buffer_pitch(image.buffer) + column;
    return gpuc_cmd_memset(gpuc_view_slice(image, start, image.count - start), (uint8_t)colour,
                           &(gpuc_memset_options){.width = width, .height = height});
}

int main(void)
{
    gpuc_device *device;
    gpuc_buffer *buffer;
    gpuc_graph *graph;
    gpuc_exec *exec;
    gpuc_node node;
    TRY(gpuc_device_open(NULL, NULL, &device));
    TRY(gpuc_buffer_create(device, GPUC_U8, WIDTH, &(gpuc_buffer_options){.rows = HEIGHT},
                           &buffer));
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view image = gpuc_buffer_view(buffer);

    TRY(gpuc_graph_create(device, &graph));
    TRY(gpuc_graph_add(graph, paint(image, 0, 0, WIDTH, HEIGHT, '.'), NULL, 0, &node));
    TRY(gpuc_graph_instantiate(graph, &exec));
    TRY(gpuc_exec_launch(exec, stream));
    TRY(gpuc_exec_set(exec, node, paint(image, 1, 1, 4, 3, '#')));
    TRY(gpuc_exec_launch(exec, stream));
    TRY(gpuc_exec_set(exec, node, paint(image, 2, 3, 8, 2, 'o')));
    TRY(gpuc_exec_launch(exec, stream));

    /* The padding after each row is still zeros, which end it as a string. */
    char *pixels = fetch(stream, image);
    for (uint64_t row = 0; row < HEIGHT; row++)
        puts(pixels + row * gpuc_buffer_pitch(buffer));
    gpuc_command command;
    TRY(gpuc_graph_get(graph, node, &command));
    printf("the graph's own node still paints %d by %d with %c\n", (int)command.width,
           (int)command.height, (char)command.value.as.u64);

    free(pixels);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(buffer);
    gpuc_device_release(device);
}
