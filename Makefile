# `make` builds build/nadir. VARIANT=asan, tsan or debug builds the same things under build/VARIANT.
VARIANT ?=
BUILD := build$(if $(VARIANT),/$(VARIANT))
MAKEFLAGS += --no-builtin-rules $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell nproc))
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# Small solves are mostly short calls, and gain 5% if those are direct or inlined.
CFLAGS ?= -O2 -g $(if $(VARIANT),,-fno-plt $(if $(findstring clang,$(CC_VERSION)),,--param max-inline-insns-auto=40))
CC_VERSION := $(shell $(CC) --version 2>/dev/null)
VARIANT_FLAGS_asan := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
VARIANT_FLAGS_tsan := -O1 -g1 -fsanitize=thread
VARIANT_FLAGS_debug := -O0

# No contraction into fused multiply-adds, so that every instruction set rounds arithmetic alike.
NUMERIC_FLAGS := -fopenmp-simd -ffp-contract=off -fno-math-errno
WARNINGS := -Wall -Wextra -Wconversion -Wshadow $(if $(WERROR),-Werror)
PACKAGES := libmicrohttpd libuv libcjson sqlite3 libsodium hiredis zlib
INCLUDES = -D_GNU_SOURCE -Isolvers/include -Isolvers -I. -I$(BUILD) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I openblas $(PACKAGES) 2>/dev/null))
FLAGS = $(CFLAGS) $(VARIANT_FLAGS_$(VARIANT)) $(NUMERIC_FLAGS) -fPIC -fvisibility=hidden -pthread
SOLVER_LIBRARIES = $(shell pkg-config --libs openblas) -lstdc++ -lm
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lunistring $(SOLVER_LIBRARIES)

sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.cpp'))
objects = $(patsubst %,$(BUILD)/objects/%.o,$(1))
SOLVER_OBJECTS := $(call objects,$(call sources,solvers))
API_OBJECTS := $(call objects,$(call sources,api))
SERVER_OBJECTS := $(call objects,$(call sources,server))

.PHONY: all clean
all: $(BUILD)/nadir

$(BUILD)/objects/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(INCLUDES) $(CPPFLAGS) $(FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fno-exceptions $(INCLUDES) $(CPPFLAGS) $(FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(call objects,api/describe.c): api/openapi.json

$(BUILD)/libnadir.a: $(SOLVER_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libapi.a: $(API_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/nadir: $(SERVER_OBJECTS) $(BUILD)/libapi.a $(BUILD)/libnadir.a
	$(CC) $(FLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

clean:
	rm -rf build

include $(sort $(wildcard make/*.mk))
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
