/* Words for a fault, and the way out of the launch that it ends. */
#include "machine.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char *file_name(const program *module, uint32_t number)
{
    for (size_t i = 0; i < module->files.count; i++) {
        const char *whole = module->files.items[i].path, *slash = strrchr(whole, '/');
        if (module->files.items[i].number == number)
            return slash ? slash + 1 : whole;
    }
    return "?";
}

phrase describe_line(const launch *run, const instruction *in)
{
    const kernel *running = run->request.kernel;
    const provenance *from = &running->lines.items[in - run->code];
    const char *file = file_name(running->program, from->at.file);
    phrase said;
    if (from->inlined_at.line)
        snprintf(said.text, sizeof said.text, "%s:%u (inlined at %s:%u, PTX line %u)", file,
                 from->at.line, file_name(running->program, from->inlined_at.file),
                 from->inlined_at.line, from->ptx_line);
    else if (from->at.file)
        snprintf(said.text, sizeof said.text, "%s:%u (PTX line %u)", file, from->at.line,
                 from->ptx_line);
    else
        snprintf(said.text, sizeof said.text, "PTX line %u", from->ptx_line);
    return said;
}

phrase describe_address(const region *memory, uint64_t address)
{
    static const char *const spaces[] = {[SPACE_GLOBAL] = "global",
                                         [SPACE_SHARED] = "shared",
                                         [SPACE_LOCAL] = "local",
                                         [SPACE_PARAMETER] = "parameter"};
    phrase said;
    if (memory)
        snprintf(said.text, sizeof said.text,
                 "offset %" PRId64 " of %" PRIu64 " bytes of %s memory%s%s",
                 (int64_t)(address - memory->base), memory->size, spaces[memory->space],
                 memory->name ? " named " : "", memory->name ? memory->name : "");
    else
        snprintf(said.text, sizeof said.text,
                 "address %#" PRIx64 ", which is freed, pageable or wild", address);
    return said;
}

void fault(warp *w, const instruction *in, unsigned lane, fault_kind kind, const char *format, ...)
{
    launch *run = w->launch;
    char what[REPORT_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    const unsigned *index = w->block->index;
    report("%s\n  in kernel %s at %s\n  thread %u of block (%u,%u,%u), seed %" PRIu64
           ", %u blocks resident",
           what, run->request.kernel->name, describe_line(run, in).text, w->index * LANES + lane,
           index[0], index[1], index[2], run->request.seed, run->request.resident);
    run->fault = kind;
    longjmp(run->failed, 1);
}
