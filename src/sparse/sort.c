/* ---- Sorting edges: into groups by one end, and then each group by the other ---- */
#include "../../kernels/cpu/group.h"
#include "edges.h"

/* ---- Grouping, by commands */

static void gpuc__group_by_sorting(gpuc__edges *edges, int major)
{
    gpuc__chain *chain = edges->chain;
    gpuc_view *keys = &edges->ends[major], *minor = &edges->ends[!major];
    const gpuc_view room = GPUC__ROOM(edges, ends[!major]);
    gpuc__edges_list(edges);
    gpuc__replace_view(chain, &edges->offsets, gpuc__no_view);
    /* With data to move, the sort carries the edges' places, and all else follows those. */
    const gpuc_view moved = edges->sets
                                ? gpuc__chain_count(chain, edges->count)
                                : gpuc__result_place(chain, room, *minor, GPUC_U32, edges->count);
    const gpuc_view sorted =
        gpuc__result_place(chain, GPUC__ROOM(edges, ends[major]), *keys, GPUC_U32, edges->count);
    gpuc__chain_submit(
        chain, gpuc_cmd_sort_pairs(sorted, moved, *keys, edges->sets ? moved : *minor, NULL));
    gpuc__replace_view(chain, keys, sorted);
    edges->sorted = edges->major == !major;
    edges->major = major;
    gpuc__edges_index(edges);
    if (gpuc__chain_owns(chain, *keys))
        gpuc__replace_view(chain, keys, gpuc__no_view);
    if (!edges->sets) {
        gpuc__replace_view(chain, minor, moved);
        return;
    }
    gpuc__permute_view(chain, minor, moved, room);
    for (uint64_t set = 0; set < edges->sets; set++)
        gpuc__permute_view(chain, &edges->data[set], moved, GPUC__ROOM(edges, data[set]));
    gpuc__chain_free(chain, moved);
}

/* ---- Grouping on the CPU, where counting is several times as fast as those commands */

/* Runs the kernel as a command runs in its caller: with the stream idle, locked, and lending its
 * scratch. Another thread may have changed that since it was reserved. */
static gpuc_status gpuc__group_in_turn(gpuc_stream *stream, gpuc__grouping *grouping,
                                       gpuc__grouped_column *column)
{
    const uint64_t bytes = grouping->dealt ? grouping->count * gpuc__record_size(column->size) : 0;
    for (bool done = false; !done;) {
        GPUC__TRY(gpuc_stream_reserve(stream, bytes));
        pthread_mutex_lock(&stream->mutex);
        const gpuc_rows *scratch = &stream->scratch_range;
        const gpuc_status status = stream->device->table->stream_wait(stream->handle, NULL);
        done = !status && scratch->width >= bytes;
        if (done) {
            column->records = bytes ? (char *)scratch->start.memory + scratch->start.offset : NULL;
            gpuc__group_column(grouping, column);
        }
        pthread_mutex_unlock(&stream->mutex);
        GPUC__TRY(status);
    }
    return GPUC_OK;
}

/* An absent view is the end that the offsets give. */
static void gpuc__group_view(gpuc__edges *edges, gpuc__grouping *grouping, gpuc_view *view,
                             gpuc_view room)
{
    gpuc__chain *chain = edges->chain;
    const gpuc_view moved =
        gpuc__result_place(chain, room, grouping->dealt ? *view : gpuc__no_view,
                           view->buffer ? view->type : (gpuc_type)GPUC_U32, edges->count);
    gpuc__grouped_column column = {(char *)gpuc__host_address(moved),
                                   (const char *)gpuc__host_address(*view),
                                   GPUC_TYPE_SIZE(moved.type),
                                   (const uint32_t *)gpuc__host_address(edges->offsets),
                                   view->buffer ? 0 : edges->offsets.count - 1,
                                   NULL};
    GPUC__LINK(chain, gpuc__group_in_turn(chain->stream, grouping, &column));
    gpuc__replace_view(chain, view, moved);
}

static void gpuc__group_by_counting(gpuc__edges *edges, int major)
{
    gpuc__chain *chain = edges->chain;
    const gpuc_view offsets = gpuc__result_place(chain, GPUC__ROOM(edges, offsets), gpuc__no_view,
                                                 GPUC_U32, edges->extents[major] + 1);
    const bool transposes = edges->major == !major;
    gpuc__grouping grouping = {.cpu = (gpuc__cpu *)chain->stream->device->handle,
                               .keys = (const uint32_t *)gpuc__host_address(edges->ends[major]),
                               .count = edges->count,
                               .extent = edges->extents[major],
                               .offsets = (uint32_t *)gpuc__host_address(offsets),
                               .sorted = !transposes};
    const gpuc_view tables = gpuc__chain_new(chain, GPUC_U8, gpuc__size_grouping(&grouping));
    GPUC__LINK(chain, gpuc_stream_wait(chain->stream));
    if (chain->status)
        return;
    gpuc__plan_grouping(&grouping, gpuc__host_address(tables));
    gpuc__group_view(edges, &grouping, &edges->ends[!major], GPUC__ROOM(edges, ends[!major]));
    edges->sorted = transposes || grouping.sorted;
    grouping.sorted = false;
    for (uint64_t set = 0; set < edges->sets; set++)
        gpuc__group_view(edges, &grouping, &edges->data[set], GPUC__ROOM(edges, data[set]));
    gpuc__replace_view(chain, &edges->ends[major], gpuc__no_view);
    gpuc__replace_view(chain, &edges->offsets, offsets);
    edges->major = major;
    gpuc__chain_free(chain, tables);
}

/* ---- Sorting each group */

static void gpuc__sort_groups(gpuc__edges *edges)
{
    gpuc__chain *chain = edges->chain;
    gpuc_view *minor = &edges->ends[!edges->major], values = gpuc__no_view, moved = gpuc__no_view;
    /* One narrow set is no more to carry than the edges' places. */
    const bool carried = edges->sets == 1 && GPUC_TYPE_SIZE(edges->data[0].type) <= 8;
    if (carried) {
        values = edges->data[0];
        moved = gpuc__result_place(chain, GPUC__ROOM(edges, data[0]), values, values.type,
                                   edges->count);
    } else if (edges->sets) {
        values = moved = gpuc__chain_count(chain, edges->count);
    }
    const gpuc_view sorted = gpuc__result_place(chain, GPUC__ROOM(edges, ends[!edges->major]),
                                                *minor, GPUC_U32, edges->count);
    const gpuc_sort_options groups = {.offsets = edges->offsets};
    gpuc__chain_submit(chain, gpuc_cmd_sort_pairs(sorted, moved, *minor, values, &groups));
    gpuc__replace_view(chain, minor, sorted);
    edges->sorted = true;
    if (carried) {
        gpuc__replace_view(chain, &edges->data[0], moved);
        return;
    }
    for (uint64_t set = 0; set < edges->sets; set++)
        gpuc__permute_view(chain, &edges->data[set], moved, GPUC__ROOM(edges, data[set]));
    gpuc__chain_free(chain, moved);
}

GPUC__SHARED void gpuc__edges_sort(gpuc__edges *edges, int major)
{
    gpuc__chain *chain = edges->chain;
    const bool on_cpu = gpuc__is_built_in(chain->stream->device);
    if (edges->major != major && on_cpu && edges->count)
        gpuc__group_by_counting(edges, major);
    else if (edges->major != major)
        gpuc__group_by_sorting(edges, major);
    if (chain->status)
        return;
    gpuc__edges_index(edges);
    if (!edges->sorted)
        gpuc__sort_groups(edges);
    /* A graph is built once, but whoever converts into views of their own may do so again. */
    if (!edges->room)
        gpuc__chain_trim(chain);
}
