-- wrk -s load.lua URL -- FILE PAUSE: posts the file, and ends with one line of JSON.
-- With a PAUSE above 0, clients wait for a random time with that mean, in milliseconds, before
-- each request. The replies are not handed to Lua, which would copy each of them.

local threads = 0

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

    local pause = tonumber(args[2])
    if pause > 0 then
        math.randomseed(seed)
        function delay()
            return math.floor(0.5 - pause * math.log(1 - math.random()))
        end
    end
end

function done(summary, latency)
    local e = summary.errors
    print(string.format(
        '{"rate": %f, "p50": %f, "p99": %f, "replies": %d, "refused": %d, "broken": %d}',
        summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
        latency:percentile(99) / 1e3, summary.requests, e.status,
        e.connect + e.read + e.write + e.timeout))
end
