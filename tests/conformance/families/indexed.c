/* Gather and scatter, and their faults. */
#include "../conformance.h"

typedef enum spread { ANYWHERE, FEW_PLACES, IN_ORDER, DISTINCT } spread;

static void gather_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), indices = mirror(views[GPUC_SECOND]);
    const elements table = counted_mirror(views[GPUC_TABLE]);
    const uint64_t count = walk_count(command, views[GPUC_SECOND]);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t index = get(indices, i).bits;
        if (index < table.count)
            move(to, i, table, index);
        else
            expect_fault();
    }
}

static void scatter_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements from = mirror(views[GPUC_SOURCE]), indices = mirror(views[GPUC_SECOND]);
    const elements table = counted_mirror(views[GPUC_DESTINATION]);
    const uint64_t count = walk_count(command, views[GPUC_SECOND]);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t index = get(indices, i).bits;
        if (index < table.count)
            move(table, index, from, i);
        else
            expect_fault();
    }
}

/* Any that the table has no room for are faults. */
static void put_distinct(elements indices, uint64_t count, uint64_t room)
{
    const uint64_t first = room > count ? pick(room - count + 1) : 0;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t other = pick(i + 1);
        move(indices, i, indices, other);
        put(indices, other, (number){first + i});
    }
}

/* Those past a count that the device holds stay random, and so would be faults. */
static gpuc_view indices_into(gpuc_view table, gpuc_type type, spread how, bool faulty)
{
    const gpuc_view view = walked(type);
    const elements indices = mirror(view);
    const uint64_t count = walked_count(), room = counted_mirror(table).count;
    const uint64_t few[] = {0, room - 1, pick(room), pick(room)};
    for (uint64_t i = 0; i < count; i++)
        put(indices, i,
            (number){how == FEW_PLACES ? PICK_FROM(few)
                     : how == IN_ORDER ? i * room / count
                                       : pick(room)});
    if (how == DISTINCT)
        put_distinct(indices, count, room);
    for (uint64_t left = !faulty || !count ? 0 : one_in(4) ? count : 1; left; left--)
        put(indices, one_in(4) ? count - 1 : pick(count), index_outside(type, room));
    return view;
}

static gpuc_view table_for(gpuc_type type, bool faulty)
{
    const uint64_t counts[] = {1 + pick(40), trial.count + 1, 1 + pick(2 * trial.count)};
    return table_operand(type, faulty && one_in(10) ? 0 : PICK_FROM(counts));
}

static void sweep_gather(depth how, gpuc_type type, gpuc_type index_type, bool faulty)
{
    SWEEP (how, "gather %s by %s%s", name_of(type), name_of(index_type),
           faulty ? ", with faults" : "") {
        fit_trial_to(type);
        const gpuc_view table = table_for(type, faulty);
        const gpuc_view indices = indices_into(table, index_type, (spread)pick(DISTINCT), faulty);
        check(gpuc_cmd_gather(walked_or(indices, type), table, indices, NULL));
    }
}

static void sweep_scatter(depth how, gpuc_type type, gpuc_type index_type, bool faulty)
{
    SWEEP (how, "scatter %s by %s%s", name_of(type), name_of(index_type),
           faulty ? ", with faults" : "") {
        fit_trial_to(type);
        const gpuc_scatter_options options = {.distinct = one_in(3)};
        const gpuc_view table = options.distinct
                                    ? table_operand(type, trial.count + pick(trial.count + 2))
                                    : table_for(type, faulty);
        const spread places = options.distinct ? DISTINCT : (spread)pick(DISTINCT);
        const gpuc_view indices = indices_into(table, index_type, places, faulty);
        check(gpuc_cmd_scatter(table, walked(type), indices, &options));
    }
}

/* A GPU then visits only the places that are named. */
static void sweep_thin_scatter(void)
{
    SWEEP (SAMPLED, "scatter into ten times as many places") {
        trial.count /= 4;
        const gpuc_view table = table_operand(GPUC_U32, 10 * trial.count + 1);
        const gpuc_view indices = indices_into(table, GPUC_U32, (spread)pick(DISTINCT), false);
        check(gpuc_cmd_scatter(table, walked(GPUC_U32), indices, NULL));
    }
}

static void for_each_variant(void (*run)(depth, gpuc_type, gpuc_type, bool))
{
    static const gpuc_type types[] = {GPUC_U8,        GPUC_F16,       GPUC_I32,
                                      GPUC_F64,       GPUC_BYTES(3),  GPUC_BYTES(8),
                                      GPUC_BYTES(12), GPUC_BYTES(16), GPUC_BYTES(128)};
    run(DEEP, GPUC_F32, GPUC_I32, false);
    run(SAMPLED, GPUC_F32, GPUC_I32, true);
    run(SAMPLED, GPUC_BYTES(12), GPUC_U64, true);
    run(SAMPLED, GPUC_U8, GPUC_U32, false);
    for (size_t i = 0; i < LENGTH(types); i++)
        for (size_t j = 0; j < LENGTH(index_types); j++)
            run(RARE, types[i], index_types[j], (i + j / 2) % 2);
}

/* The fault of a launch is reported though sound work follows it, and not again by the next. */
static void fault_in_one_launch(gpuc_stream *stream)
{
    trial.count = 100;
    const gpuc_view table = operand(GPUC_F32, 50), to = walked(GPUC_F32);
    const gpuc_view indices = indices_into(table, GPUC_I32, ANYWHERE, false);
    const gpuc_command gather = gpuc_cmd_gather(to, table, indices, NULL);
    const gpuc_command mend = gpuc_cmd_memset(indices, 49, NULL);
    gpuc_graph *graph;
    gpuc_exec *exec;
    NEED(gpuc_graph_create(suite.device, &graph));
    NEED(gpuc_graph_add(graph, gather, NULL, 0, NULL));
    NEED(gpuc_graph_instantiate(graph, &exec));
    put(mirror(indices), 99, (number){50});
    upload();
    for (int round = 0; round < 2; round++) {
        MUST(gpuc_exec_launch(exec, stream));
        MUST(gpuc_submit(stream, mend));
        MUST(gpuc_exec_launch(exec, stream));
        expect(gather);
        expect(mend);
        expect(gather);
        compare();
    }
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
}

/* Dense views take the loops that check several indices at once. */
static void fault_at_each_place(bool scatters)
{
    enum { ROOM = 50, PLACES = 10 };
    for (uint64_t place = 0; place < PLACES; place++) {
        SWEEP (ONCE, "%s of dense views, with a fault at %d", scatters ? "scatter" : "gather",
               (int)place) {
            const gpuc_view table = dense_operand(GPUC_U32, ROOM);
            const gpuc_view moved = dense_operand(GPUC_U32, PLACES);
            const gpuc_view indices = dense_operand(GPUC_U32, PLACES);
            for (uint64_t i = 0; i < PLACES; i++)
                put(mirror(indices), i, (number){i == place ? ROOM : pick(ROOM)});
            check(scatters ? gpuc_cmd_scatter(table, moved, indices, NULL)
                           : gpuc_cmd_gather(moved, table, indices, NULL));
        }
    }
}

static void gather_cases(void)
{
    for_each_variant(sweep_gather);
    fault_at_each_place(false);
    SWEEP (ONCE, "gather faults in one launch of several")
        fault_in_one_launch(gpuc_device_stream(suite.device));
}

static void scatter_cases(void)
{
    for_each_variant(sweep_scatter);
    sweep_thin_scatter();
    fault_at_each_place(true);
}

FAMILY(gather, GPUC_CMD_GATHER, gather_reference, gather_cases);
FAMILY(scatter, GPUC_CMD_SCATTER, scatter_reference, scatter_cases);
