<devices version="1">
  <driver name="toy" plugin="toy"/>
  <template name="toy" driver="toy" plugin="toy" priority="0"/>
  <template name="toy-extra" extends="toy" plugin="toy-extra"/>
</devices>
