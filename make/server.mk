# Files that the daemon embeds.
$(call objects,server/store/redis.c): server/store/redis.lua
