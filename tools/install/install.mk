# `make install`, `make uninstall` and `make dist`. Nothing that is installed names its own place, so
# the tree can be moved.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define GPUC_VERSION "\(.*\)"/\1/p' src/api/status.h)
SONAME := libgpucore.so.1
TREE := build/install
PLUGINS = $(patsubst build/%,%,$(filter build/share/gpucore/%.so,$(PRODUCTS)))
INSTALLED_DATA := include/gpucore.h share/gpucore/devices.xml share/man/man1/gpucore.1 \
	share/doc/gpucore/LICENSE lib/pkgconfig/gpucore.pc \
	lib/cmake/gpucore/gpucoreConfig.cmake lib/cmake/gpucore/gpucoreConfigVersion.cmake
INSTALLED_CODE := bin/gpucore lib/$(SONAME)

$(TREE)/lib/$(SONAME): gpucore.h
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CFLAGS) $(LDFLAGS) -DGPUCORE_IMPLEMENTATION -fPIC -fno-semantic-interposition \
		-shared -Wl,-soname,$(SONAME) -x c $< $(LDLIBS) -o $@

$(TREE)/bin/gpucore: $(CLI_OBJECTS) $(TREE)/lib/$(SONAME)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,-rpath,'$$ORIGIN/../lib' $(LDLIBS) -o $@

$(TREE)/share/man/man1/gpucore.1: $(TREE)/bin/gpucore tools/install/man.awk
	@mkdir -p $(@D)
	$< --help | awk -v version=$(VERSION) -f tools/install/man.awk > $@

# $(call install_copy,PATTERN,SOURCE)
define install_copy
$(TREE)/$1: $2 src/api/status.h
	@mkdir -p $$(@D)
	sed 's/@VERSION@/$(VERSION)/' $$< > $$@
endef
$(eval $(call install_copy,include/%,%))
$(eval $(call install_copy,share/doc/gpucore/%,%))
$(eval $(call install_copy,share/gpucore/%.xml,%.xml))
$(eval $(call install_copy,lib/pkgconfig/%,tools/install/%))
$(eval $(call install_copy,lib/cmake/gpucore/%,tools/install/%))

$(TREE)/share/gpucore/%.so: build/share/gpucore/%.so
	@mkdir -p $(@D)
	cp $< $@

.PHONY: install uninstall dist
install: $(addprefix $(TREE)/,$(INSTALLED_DATA) $(INSTALLED_CODE) $(PLUGINS)) $(filter skip-%,$(PRODUCTS))
	for file in $(INSTALLED_DATA); do install -D -m 644 $(TREE)/$$file "$(DESTDIR)$(PREFIX)/$$file" || exit; done
	for file in $(INSTALLED_CODE) $(PLUGINS); do install -D $(TREE)/$$file "$(DESTDIR)$(PREFIX)/$$file" || exit; done
	ln -sf $(SONAME) "$(DESTDIR)$(PREFIX)/lib/libgpucore.so"

# What others have put in share/gpucore stays.
uninstall:
	[ ! -d "$(DESTDIR)$(PREFIX)" ] || { cd "$(DESTDIR)$(PREFIX)" && \
		$(RM) $(INSTALLED_DATA) $(INSTALLED_CODE) lib/libgpucore.so \
			share/gpucore/gpucore-cuda.so share/gpucore/gpucore-opencl.so && \
		for folder in share/gpucore share/doc/gpucore lib/cmake/gpucore; do \
			[ ! -d $$folder ] || rmdir --ignore-fail-on-non-empty $$folder; done; }

# Of the latest commit.
dist:
	@mkdir -p build
	git archive --prefix=gpucore-$(VERSION)/ -o build/gpucore-$(VERSION).tar.gz HEAD
