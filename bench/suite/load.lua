-- wrk -s load.lua URL -- FILE CONNECTIONS SECONDS PAUSE
--
-- Posts the file on a thread's CONNECTIONS. After SECONDS they start no more requests, and once
-- the last reply is in, the thread prints "span FIRST LAST". wrk by itself would drop the requests
-- in flight, which are most of a slow server's work. SIGINT then gives the summary, as JSON.
--
-- Before each request a client waits for a random time whose mean is PAUSE, in milliseconds. The
-- replies are not handed to Lua, which would copy each of them.

local ffi = require("ffi")
ffi.cdef [[
    struct timespec { long seconds, nanoseconds; };
    int clock_gettime(int clock, struct timespec *time);
]]

local MONOTONIC, FOREVER = 1, 1e9
local threads = 0
local active, seconds, pause, first

local function now()
    local time = ffi.new("struct timespec")
    ffi.C.clock_gettime(MONOTONIC, time)
    return tonumber(time.seconds) + tonumber(time.nanoseconds) / 1e9
end

function setup(thread)
    threads = threads + 1
    thread:set("seed", threads)
end

function init(args)
    local file = assert(io.open(args[1], "rb"))
    wrk.method = "POST"
    wrk.body = file:read("*a")
    wrk.headers["Content-Type"] = "application/octet-stream"
    file:close()
    active, seconds, pause = tonumber(args[2]), tonumber(args[3]), tonumber(args[4])
    math.randomseed(seed)
end

function delay()
    local time, wait = now(), -pause * math.log(1 - math.random())
    first = first or time
    if time + wait / 1e3 < first + seconds then
        return math.floor(wait + 0.5)
    end
    active = active - 1
    if active == 0 then
        io.stdout:write(string.format("span %f %f\n", first, math.max(time, first + seconds)))
        io.stdout:flush()
    end
    return FOREVER
end

function done(summary, latency)
    local e = summary.errors
    print(string.format('{"p50": %f, "p99": %f, "replies": %d, "refused": %d, "broken": %d}',
        latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, summary.requests, e.status,
        e.connect + e.read + e.write + e.timeout))
end
