# The shipped device templates.

PRODUCTS += build/share/gpucore/devices.xml

build/share/gpucore/devices.xml: devices.xml
	@mkdir -p $(@D)
	cp $< $@
