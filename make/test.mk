# Each folder of Check suites is one program: build/tests/NAME from tests/NAME and tests/support.
SUITES := $(filter solvers api server,$(notdir $(wildcard tests/*)))
TEST_LIBRARIES = $(shell pkg-config --libs check libcurl) $(LIBRARIES)

$(BUILD)/objects/tests/%: WARNINGS := -Wall -Wextra

# So that a test can fail each allocation in turn.
$(BUILD)/tests/api: LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

.SECONDEXPANSION:
$(BUILD)/tests/%: $$(call objects,$$(call sources,tests/$$* tests/support)) $(BUILD)/libapi.a $(BUILD)/libnadir.a
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(LDFLAGS) $^ $(TEST_LIBRARIES) -o $@

.PHONY: check
check: $(SUITES:%=check-%)

# Each file gets a runner of its own, and they run side by side. Under AddressSanitizer, one runner for all the files
# takes more than twice the time.
FILES_AT_ONCE = $(shell nproc)
check-%: $(BUILD)/tests/%
ifeq ($(CK_RUN_SUITE)$(CK_RUN_CASE),)
	find tests/$* -name '*_test.c' | sort | NADIR=$(BUILD)/nadir xargs -P $(FILES_AT_ONCE) -I FILE env CK_RUN_SUITE=FILE $<
else
	NADIR=$(BUILD)/nadir $<
endif

# All that runs on more than one thread, which is all that ThreadSanitizer has to see.
.PHONY: check-threads
check-threads: check-server $(BUILD)/tests/solvers $(BUILD)/tests/api
	for file in $$(grep -rlE 'pthread|\.share' tests/solvers tests/api --include='*_test.c'); do \
		CK_RUN_SUITE=$$file $(BUILD)/tests/$$(echo $$file | cut -d/ -f2) || exit 1; \
	done
