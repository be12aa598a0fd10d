<?xml version="1.0" encoding="UTF-8"?>
<!-- gpucore's device templates. docs/profiles.md has the format and the definitions.

     To tune a machine, leave this file alone and put another in devices.d/ beside it, or name one
     in GPUCORE_DEVICES. `gpucore check FILE` checks it, and `gpucore devices` shows what won. -->
<devices version="1">

  <template name="cpu" driver="cpu" plugin="cpu" priority="10"/>

  <!-- One template serves every card from Turing on: the kernels fit the least of them, and the
       shapes are the plugin's own defaults. There is no upper bound, so that a future
       card has a template too. -->
  <template name="cuda" driver="cuda" plugin="cuda" priority="100">
    <match attribute="COMPUTE_CAPABILITY" min="7.5"/>
    <define id="fill.launch">256,16</define>
    <define id="copy.launch">256,16</define>
    <define id="sequence.launch">256,16</define>
    <define id="transform.launch">256,16</define>
    <define id="for_each.launch">256,4</define>
    <define id="reduce.launch">128,32</define>
    <define id="scan.launch">128,32</define>
    <define id="select.launch">128,32</define>
    <define id="sort.launch">512,16</define>
    <define id="merge.launch">256,16</define>
    <define id="gather.launch">256,8</define>
    <define id="scatter.launch">256,8</define>
    <define id="histogram.launch">256,16</define>
    <define id="bound.launch">256,4</define>
    <define id="spmv.launch">256,8</define>
    <define id="frontier.launch">256,4</define>
  </template>

  <driver name="opencl" plugin="opencl"/>

  <!-- The plugin fits its launch shapes to the limits that each device reports. -->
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
