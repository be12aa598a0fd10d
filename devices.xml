<?xml version="1.0" encoding="UTF-8"?>
<!-- gpucore's device templates. docs/devices.md has the format.

     To tune a machine, leave this file alone and put another in devices.d/ beside it, or name one
     in GPUCORE_DEVICES. `gpucore check FILE` checks it, and `gpucore devices` shows what won. -->
<devices version="1">

  <!-- The CPU reads these definitions, and has a default for each:
         cpu.width          avx512, avx2 or portable
         cpu.threads        how many threads work on a command
         cpu.inline_bytes   a command up to this size runs in the caller when its stream is idle
         cpu.stream_bytes   from this size, results are written past the cache -->
  <template name="cpu" driver="cpu" plugin="cpu" priority="10"/>

  <!-- A launch shape is threads in a block, and items for each thread when they have 4 bytes. No
       card has been measured, so these are the plugin's own defaults; see docs/cuda.md.
       There is no upper bound, so that a future card still has a template. -->
  <template name="cuda" driver="cuda" plugin="cuda" priority="100">
    <match attribute="COMPUTE_CAPABILITY" min="7.5"/>
    <define id="fill.launch">256,16</define>
    <define id="copy.launch">256,16</define>
    <define id="sequence.launch">256,16</define>
    <define id="transform.launch">256,16</define>
    <define id="for_each.launch">256,4</define>
    <define id="reduce.launch">256,16</define>
    <define id="scan.launch">256,16</define>
    <define id="select.launch">256,16</define>
    <define id="sort.launch">512,16</define>
    <define id="merge.launch">256,16</define>
    <define id="gather.launch">256,8</define>
    <define id="scatter.launch">256,8</define>
    <define id="histogram.launch">256,16</define>
    <define id="bound.launch">256,4</define>
    <define id="spmv.launch">256,8</define>
    <define id="frontier.launch">256,4</define>
  </template>

  <template name="hopper" extends="cuda">
    <match attribute="COMPUTE_CAPABILITY_MAJOR" equals="9"/>
  </template>

  <driver name="opencl" plugin="opencl"/>

  <!-- The OpenCL plugin reads the NAME.launch definitions, and these:
         opencl.without    any of fp64, atomics64, denormals, exact-division: not to be used
         opencl.binaries   1 (the default) to cache built programs on disk, 0 to leave it to the driver -->
  <template name="opencl" driver="opencl" plugin="opencl" priority="50"/>

  <!-- The built-in device is faster on the same processor. -->
  <template name="opencl-cpu" extends="opencl" priority="1">
    <match attribute="DEVICE_TYPE" equals="cpu"/>
  </template>

  <!-- PoCL has a cache of its own, and builds each kernel a second time if asked for its binary. -->
  <override driver="opencl">
    <match attribute="PLATFORM" equals="Portable Computing Language"/>
    <define id="opencl.binaries">0</define>
  </override>

</devices>
