<devices version="1">
  <driver name="minimal" plugin="minimal"/>
  <template name="minimal" driver="minimal"/>
</devices>
