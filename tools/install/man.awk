# Turns the command's --help into its man page.

function text(line) {
    gsub(/-/, "\\-", line)
    return "\\&" line
}

BEGIN {
    print ".TH GPUCORE 1 \"\" \"gpucore " version "\""
    print ".SH NAME\ngpucore \\- run graph algorithms, and inspect devices, on the CPU or a GPU"
}
/^usage:/ { print ".SH SYNOPSIS"; next }
/^options:/ { print ".SH OPTIONS"; next }
/^  gpucore/ { print ".TP\n.B " text(substr($0, 3)); next }
/^  --/ { print ".TP\n.B " text(substr($0, 3, 16)) "\n" text(substr($0, 20)); next }
/^ / { sub(/^ +/, ""); print text($0); next }
/^$/ { after_gap = 1; next }
{
    if (after_gap)
        print described++ ? ".PP" : ".SH DESCRIPTION"
    after_gap = 0
    print text($0)
}
END {
    print ".SH ENVIRONMENT"
    print ".TP\n.B GPUCORE_DEVICE\nthe device to use without \\-\\-device"
    print ".TP\n.B GPUCORE_DATA_DIR\nthe folder of devices.xml, in place of ../share/gpucore"
    print ".TP\n.B GPUCORE_LOG\nif set, say how the device was chosen and what is staged"
    print ".TP\n.B GPUCORE_TRACE\na file for a trace of every command, which Perfetto opens"
}
