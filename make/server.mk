# Files that the daemon embeds.
$(call objects,server/store/redis_script.c): server/store/redis.lua server/store/redis_operations.lua

$(BUILD)/tests/server: $(call objects,server/base/cgroup.c)

# These tests mostly wait. FULL_SIZE=1 runs the failure tests at full size, and REDIS_SERVER=valkey-server tries another
# server.
check-server: FILES_AT_ONCE = 4
check-server: $(BUILD)/nadir
