#!lua flags=allow-oom,no-cluster
-- Every change to a fleet's store. The broker runs one verb at a time, whole, and by its own clock.
-- It does so with its memory full too, since that is when things must end and be removed.
--
--   fovea:item:KIND:OWNER:ID  hash    an image or a job
--   fovea:queue:OWNER         stream  a client's unfinished jobs; those begun are pending entries
--   fovea:blob:NAME           list    a file in chunks, unless files are in a bucket
--   fovea:totals              hash    bytes, queued, running, and what the fleet has agreed on
--   fovea:usage               hash    each client's bytes; they sum to `counted` in the totals
--   fovea:waiting             hash    the number of queued jobs of each client that has a stream
--   fovea:served              hash    the turn at which each client last had a job begun
--   fovea:turns               zset    clients with unread entries, by that turn
--   fovea:reruns              zset    jobs that were begun and let go, the most crashed first
--   fovea:bell                list    a token for each new job, which wakes one idle daemon
--   fovea:expiry              zset    items, by the time at which they expire
--   fovea:unnamed             zset    files on their way into the bucket, by when to give them up
--   fovea:doomed              zset    files to delete from the bucket, by when to try

local call = redis.call
local ask = cjson.decode(ARGV[2])
local clock = call('TIME')
local now = tonumber(clock[1])
local reply = {doomed = {}}

local FORMAT = 1
local IMAGE = 0
local QUEUED, RUNNING, DONE = 0, 1, 2
local GROUP, NOBODY = 'daemons', 'nobody'
local BATCH = 256
local in_bucket = ask.place ~= 'broker'

local function total(name)
    return tonumber(call('HGET', 'fovea:totals', name)) or 0
end

local function count(name, change)
    return call('HINCRBY', 'fovea:totals', name, change)
end

local function count_usage(owner, change)
    count('counted', change)
    if call('HINCRBY', 'fovea:usage', owner, change) == 0 then
        call('HDEL', 'fovea:usage', owner)
    end
end

local function count_bytes(owner, change)
    count('bytes', change)
    count_usage(owner, change)
end

---- Files ----

local function has_arrived(blob)
    if in_bucket then
        return call('ZREM', 'fovea:unnamed', blob) == 1
    end
    return call('LLEN', 'fovea:blob:' .. blob) == ask.pieces
end

-- The caller deletes it from the bucket. Should it not report back, another tries a minute later.
local function drop_file(blob)
    if not blob or blob == '' then
        return
    elseif in_bucket then
        call('ZREM', 'fovea:unnamed', blob)
        call('ZADD', 'fovea:doomed', now + 60, blob)
        table.insert(reply.doomed, blob)
    else
        call('UNLINK', 'fovea:blob:' .. blob)
    end
end

---- Items ----

local NUMBERS = {'kind', 'state', 'size', 'expires', 'crashes', 'progress'}

local function key_of(item)
    return 'fovea:item:' .. item.kind .. ':' .. item.owner .. ':' .. item.id
end

local function load(key)
    local fields, item = call('HGETALL', key), {}
    for i = 1, #fields, 2 do
        item[fields[i]] = fields[i + 1]
    end
    for _, name in ipairs(NUMBERS) do
        item[name] = tonumber(item[name])
    end
    return item.id and item or nil
end

local function change(item, fields)
    local words = {}
    for name, value in pairs(fields) do
        item[name] = value
        table.insert(words, name)
        table.insert(words, value)
    end
    call('HSET', key_of(item), unpack(words))
end

-- A file in the broker expires by itself too, so that none outlasts a fleet that is shut down.
local function keep_for(item, seconds)
    change(item, {expires = math.max(item.expires, now + 1 + seconds)})
    call('ZADD', 'fovea:expiry', item.expires, key_of(item))
    call('EXPIREAT', 'fovea:blob:' .. item.blob, item.expires + 60)
end

local function remove(item)
    call('DEL', key_of(item))
    call('ZREM', 'fovea:expiry', key_of(item))
    count_bytes(item.owner, -(item.size + ask.overhead))
    drop_file(item.blob)
end

local function find()
    local item = load(key_of(ask))
    if item and item.expires > 0 and item.expires <= now then
        return remove(item)
    end
    return item
end

---- Jobs ----

local function queue_of(owner)
    return 'fovea:queue:' .. owner
end

local function tally(job, step)
    if job.state == QUEUED then
        count('queued', step)
        call('HINCRBY', 'fovea:waiting', job.owner, step)
    elseif job.state == RUNNING then
        count('running', step)
    end
end

local function move(job, fields)
    tally(job, -1)
    change(job, fields)
    tally(job, 1)
end

local function wake_a_daemon()
    if call('RPUSH', 'fovea:bell', '') > BATCH then
        call('LPOP', 'fovea:bell')
    end
end

-- Only the daemons that have asked about a job hear of its end.
local function subscribe(job)
    if job.state < DONE and not job.watchers:find(ask.node, 1, true) and #job.watchers < 4096 then
        change(job, {watchers = job.watchers .. ' ' .. ask.node})
    end
end

local function enqueue(job)
    local queue = queue_of(job.owner)
    if call('EXISTS', queue) == 0 then
        call('XGROUP', 'CREATE', queue, GROUP, 0, 'MKSTREAM')
    end
    change(job, {entry = call('XADD', queue, '*', 'item', key_of(job)), watchers = ask.node})
    call('ZADD', 'fovea:turns', 'NX', call('HGET', 'fovea:served', job.owner) or 0, job.owner)
    call('PERSIST', 'fovea:blob:' .. job.blob)
    tally(job, 1)
    wake_a_daemon()
end

local function dequeue(job)
    local queue = queue_of(job.owner)
    call('XACK', queue, GROUP, job.entry)
    call('XDEL', queue, job.entry)
    call('ZREM', 'fovea:reruns', key_of(job))
    if call('XLEN', queue) == 0 then
        call('DEL', queue)
        call('HDEL', 'fovea:waiting', job.owner)
        call('ZREM', 'fovea:turns', job.owner)
    end
end

local function requeue(job, crashes)
    move(job, {state = QUEUED, claim = '', progress = 0, crashes = job.crashes + crashes})
    call('ZADD', 'fovea:reruns', -job.crashes, key_of(job))
    wake_a_daemon()
end

-- Makes the pending entry this daemon's, and its idle time 0.
local function renew_lease(job)
    call('XCLAIM', queue_of(job.owner), GROUP, ask.node, 0, job.entry, 'JUSTID')
end

local function next_rerun()
    local key = call('ZPOPMIN', 'fovea:reruns')[1]
    local job = key and load(key)
    if job then
        renew_lease(job)
    end
    return job
end

-- From the client that was served longest ago.
local function next_unread()
    while true do
        local owner = call('ZPOPMIN', 'fovea:turns')[1]
        if not owner then
            return
        end
        local read =
            call('XREADGROUP', 'GROUP', GROUP, ask.node, 'COUNT', 1, 'STREAMS', queue_of(owner), '>')
        local entry = read and read[1][2][1]
        if entry then
            local turn = count('turn', 1)
            call('HSET', 'fovea:served', owner, turn)
            call('ZADD', 'fovea:turns', turn, owner)
            return load(entry[2][2])
        end
    end
end

-- The fence: the job as it was found or claimed, until it ends or that claim lapses.
local function unchanged_job()
    local job = load(key_of(ask))
    if job and job.state < DONE and job.blob == ask.upload then
        return (ask.claim == '' or ask.claim == job.claim) and job or nil
    end
end

-- While the broker was down or stalled nobody could renew a claim, so all get time to do that
-- first. It shows as a gap between tidyings, which each daemon asks for every second.
local function leases_may_lapse()
    if total('running') == 0 then
        return false
    end
    local milliseconds, grace = now * 1000 + math.floor(clock[2] / 1000), math.ceil(ask.lapse / 2)
    if milliseconds - total('tidied') > math.max(grace, 2000) then
        call('HSET', 'fovea:totals', 'grace_until', milliseconds + grace)
    end
    call('HSET', 'fovea:totals', 'tidied', milliseconds)
    return milliseconds >= total('grace_until')
end

local function end_lapsed_leases(owner)
    local cursor = '0-0'
    repeat
        local found = call('XAUTOCLAIM', queue_of(owner), GROUP, NOBODY, ask.lapse, cursor)
        cursor = found[1]
        for _, entry in ipairs(found[2]) do
            local job = load(entry[2][2])
            if job and job.state == RUNNING then
                requeue(job, job.begun == 'no' and 0 or 1)
                count('lapsed', 1)
            end
        end
    until cursor == '0-0'
end

---- Room ----

local function recount_usage()
    call('DEL', 'fovea:usage')
    call('HSET', 'fovea:totals', 'counted', 0, 'recounted', now)
    local keys = call('ZRANGE', 'fovea:expiry', 0, -1)
    for _, owner in ipairs(call('HKEYS', 'fovea:waiting')) do
        for _, entry in ipairs(call('XRANGE', queue_of(owner), '-', '+')) do
            table.insert(keys, entry[2][2])
        end
    end
    for _, key in ipairs(keys) do
        local owner, size = unpack(call('HMGET', key, 'owner', 'size'))
        if owner then
            count_usage(owner, size + ask.overhead)
        end
    end
end

-- Daemons of version 0.1 count only the total. Where they have been at work, the clients' bytes are
-- counted anew, but seldom, since that reads every item.
local function usage_of(owner)
    if total('counted') ~= total('bytes') and now - total('recounted') >= 60 then
        recount_usage()
    end
    return tonumber(call('HGET', 'fovea:usage', owner)) or 0
end

-- Why the client cannot have this many more bytes, if it cannot.
local function lack_of_room(bytes)
    if ask.share > 0 and usage_of(ask.owner) + bytes > ask.share then
        return 'over share'
    end
    return total('bytes') + bytes > ask.limit and 'full' or nil
end

---- The verbs. Each gives an item, or a refusal's name, or nothing. ----

local verbs = {}

function verbs.greet()
    if ask.secret then
        call('HSETNX', 'fovea:totals', 'secret', ask.secret)
        reply.secret = call('HGET', 'fovea:totals', 'secret')
    end
end

function verbs.find()
    local item = find()
    if item then
        subscribe(item)
    end
    return item or 'missing'
end

function verbs.keep()
    local item = find()
    if not item then
        return 'missing'
    end
    keep_for(item, ask.ttl)
end

function verbs.remove()
    local item = find()
    if not item or item.state < DONE then
        return 'missing'
    end
    remove(item)
end

-- The item that has the key already, or why there can be no new one.
local function obstacle()
    local item = find()
    if item and item.kind == IMAGE then
        keep_for(item, ask.ttl)
    end
    local found = item or lack_of_room(ask.size + ask.overhead)
    if found then
        return found
    elseif ask.kind ~= IMAGE then
        local waiting = tonumber(call('HGET', 'fovea:waiting', ask.owner)) or 0
        return waiting >= ask.max_jobs and 'backlog' or nil
    end
end

function verbs.expect_file()
    if in_bucket then
        call('ZADD', 'fovea:unnamed', now + ask.patience, ask.blob)
    end
end

-- Before the file is sent, so that it is not sent in vain.
function verbs.propose()
    return obstacle() or verbs.expect_file()
end

function verbs.add()
    local item = obstacle() or (not has_arrived(ask.blob) and 'lost')
    if item then
        drop_file(ask.blob)
        return item
    end
    item = {}
    change(item, {
        kind = ask.kind, owner = ask.owner, id = ask.id, about = ask.about, blob = ask.blob,
        size = ask.size, state = ask.kind == IMAGE and DONE or QUEUED, expires = 0, crashes = 0,
    })
    count_bytes(item.owner, ask.size + ask.overhead)
    call('HSET', 'fovea:totals', 'format', FORMAT, 'place', ask.place, 'host', ask.host)
    if item.kind == IMAGE then
        keep_for(item, ask.ttl)
    else
        enqueue(item)
    end
    return item
end

function verbs.claim()
    local job = next_rerun() or next_unread()
    if job then
        move(job, {state = RUNNING, claim = ask.claim, begun = job.crashes > 0 and 'no' or 'yes'})
    end
    if total('queued') == 0 then
        call('DEL', 'fovea:bell')
    end
    return job
end

function verbs.begin_rerun()
    local job = unchanged_job()
    if not job then
        return 'ended'
    end
    change(job, {begun = 'yes'})
end

function verbs.renew()
    local job = unchanged_job()
    if not job then
        return 'ended'
    end
    renew_lease(job)
    change(job, {progress = ask.progress})
end

function verbs.unclaim()
    local job = unchanged_job()
    if job then
        requeue(job, 0)
    end
end

function verbs.finish()
    local job = unchanged_job()
    local refusal = not job and 'ended'
    if job and ask.blob ~= '' then
        refusal = lack_of_room(ask.size - job.size) or not has_arrived(ask.blob) and 'lost'
    end
    if refusal then
        drop_file(ask.blob)
        return refusal
    end
    drop_file(job.blob)
    count_bytes(job.owner, ask.size - job.size)
    move(job, {state = ask.state, about = ask.about, blob = ask.blob, size = ask.size, progress = 0})
    keep_for(job, ask.ttl)
    dequeue(job)
    for node in job.watchers:gmatch('%S+') do
        call('PUBLISH', 'fovea:news:' .. node, job.id)
    end
    call('HDEL', key_of(job), 'claim', 'begun', 'entry', 'progress', 'watchers')
    return job
end

function verbs.forget_files()
    call('ZREM', 'fovea:doomed', unpack(ask.blobs))
end

local function due(zset)
    local members = call('ZRANGE', zset, '-inf', now, 'BYSCORE', 'LIMIT', 0, BATCH)
    reply.more = reply.more or #members == BATCH
    return ipairs(members)
end

function verbs.tidy()
    for _, owner in ipairs(leases_may_lapse() and call('HKEYS', 'fovea:waiting') or {}) do
        end_lapsed_leases(owner)
    end
    for _, key in due('fovea:expiry') do
        local item = load(key)
        call('ZREM', 'fovea:expiry', key)
        if item then
            remove(item)
        end
    end
    for _, zset in ipairs(in_bucket and {'fovea:unnamed', 'fovea:doomed'} or {}) do
        for _, blob in due(zset) do
            drop_file(blob)
        end
    end
    for _, name in ipairs({'bytes', 'queued', 'running', 'lapsed'}) do
        reply[name] = total(name)
    end
end

---- The call ----

-- A store that has no host on record takes that of the next daemon that adds to it.
local bytes, format, place, host =
    unpack(call('HMGET', 'fovea:totals', 'bytes', 'format', 'place', 'host'))
if format and tonumber(format) > FORMAT then
    return redis.error_reply('MISFIT Its store has format ' .. format .. ', from a newer Fovea')
elseif bytes and bytes ~= '0' and place ~= ask.place then
    return redis.error_reply('MISFIT The fleet keeps its files in the ' .. place ..
        ', so give every daemon the same setting blobs')
elseif bytes and bytes ~= '0' and host and host:lower() ~= ask.host:lower() then
    return redis.error_reply('MISFIT The fleet keeps its files at ' .. host .. ', so give every ' ..
        'daemon the same setting blobs. If the bucket has moved, run HDEL fovea:totals host')
end

local outcome = verbs[ARGV[1]]()
reply[type(outcome) == 'string' and 'refusal' or 'item'] = outcome
return cjson.encode(reply)
