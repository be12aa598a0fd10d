<devices version="1">
  <template name="vendor" extends="cuda" plugin="vendor">
    <match attribute="NAME" equals="NVIDIA H100 PCIe"/>
    <define id="vendor.threads">128</define>
  </template>
</devices>
