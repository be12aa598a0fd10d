/* SELECT key, SUM(amount) GROUP BY key ORDER BY 2 DESC, 1 over lines of two integers:
 *
 *     group_by < ROWS
 *
 * The number of groups stays on the device, so the host waits only for the answer. */
#include "example.h"

#include <errno.h>
#include <inttypes.h>

typedef struct row {
    int64_t key, amount;
} row;

static int64_t parse(char **text)
{
    const char *start = *text;
    errno = 0;
    const int64_t number = strtoll(start, text, 10);
    if (errno || *text == start)
        fail("a line must hold two integers of 64 bits");
    return number;
}

static row *read_rows(size_t *count)
{
    row *rows = resize(NULL, 0);
    size_t room = 0;
    for (char line[100], *next; (next = fgets(line, sizeof line, stdin)); ++*count) {
        if (*count == room)
            rows = resize(rows, (room = 2 * room + 1024) * sizeof *rows);
        rows[*count].key = parse(&next);
        rows[*count].amount = parse(&next);
        if (*next != '\n' && (*next || !feof(stdin)))
            fail("a line must end after its two integers");
    }
    if (ferror(stdin))
        fail("the input cannot be read");
    return rows;
}

/* A column is a strided view of the rows. */
static gpuc_view column(gpuc_view rows, uint64_t which)
{
    const gpuc_view fields = gpuc_view_as(rows, GPUC_I64);
    return gpuc_view_every(rows.count ? gpuc_view_slice(fields, which, fields.count - 1) : fields,
                           2);
}

int main(void)
{
    size_t count = 0;
    row *rows = read_rows(&count);
    gpuc_device *device;
    TRY(gpuc_device_open(NULL, NULL, &device));
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view table = new_view(device, GPUC_TYPE_OF(row), count);
    const gpuc_view found = new_view(device, GPUC_U64, 1);
    const gpuc_view keys = column(table, 0), amounts = column(table, 1);
    const gpuc_view sums = gpuc_view_counted(amounts, found);
    TRY(gpuc_write(stream, table, rows, count * sizeof *rows));

    const gpuc_command steps[] = {
        gpuc_cmd_sort_pairs(keys, amounts, keys, amounts, NULL),
        gpuc_cmd_reduce_by_key(keys, amounts, found, keys, amounts, NULL),
        gpuc_cmd_sort_pairs(sums, keys, sums, keys, &(gpuc_sort_options){.descending = true}),
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        TRY(gpuc_submit(stream, steps[i]));

    uint64_t groups;
    TRY(gpuc_read(stream, &groups, sizeof groups, found));
    TRY(gpuc_read(stream, rows, count * sizeof *rows, gpuc_view_slice(table, 0, groups)));
    for (uint64_t i = 0; i < groups; i++)
        printf("%" PRId64 " %" PRId64 "\n", rows[i].key, rows[i].amount);

    free(rows);
    gpuc_buffer_release(found.buffer);
    gpuc_buffer_release(table.buffer);
    gpuc_device_release(device);
}
