-- SPDX-License-Identifier: LGPL-2.1-or-later

-- The circuits of one breaker, by the rules of behaviors/breaker/mediator-circuit.c.
-- All times are microseconds on the server's clock.
--
-- KEYS: the circuit; the set of those that are not healthy; the last reset.
-- ARGV: what channel names begin with; the breaker; the partition; seven
-- settings, of which 0 is `automatic` or `off`; the operation; and its arguments.

local CLOSED, OPEN, HALF_OPEN = 0, 1, 2
local REJECTED, ADMITTED, PROBE = 0, 1, 2
local N_BUCKETS = 10
local N_CALL_BUCKETS = 100
local IDLE = 3600e6
local DOWN_FAILURES, DOWN_TIME = 20, 4e6
local SHORTEST_OPEN_FOR, LONGEST_OPEN_FOR, DOUBLING_TIME = 250e3, 30e6, 60e6
local STALE_AFTER = 1e6

local key, unwell_key, reset_key = KEYS[1], KEYS[2], KEYS[3]
local channels, breaker, partition = ARGV[1], ARGV[2], ARGV[3]
local threshold, ratio, minimum = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local window, open_for, probes = ARGV[7] * 1000, ARGV[8] * 1000, tonumber(ARGV[9])
local window_calls = tonumber(ARGV[10])

local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local reset_at = tonumber(redis.call('GET', reset_key)) or 0

local function hint(what)
  redis.call('PUBLISH', channels .. 'hints', what .. ' ' .. breaker .. ' ' .. partition)
end

local function fresh(state, since)
  return { state = state, since = since, streak = 0, passed = 0, resets = reset_at }
end

-- The manual lists the fields. Any but those of fresh() may be missing.
local function load()
  local fields, circuit = redis.call('HGETALL', key), {}

  for i = 1, #fields, 2 do
    local start = string.match(fields[i], '^%a+:(%d+)$')
    if fields[i] == 'cause' then
      circuit.cause = fields[i + 1]
    elseif not start or start + window > now then
      circuit[fields[i]] = tonumber(fields[i + 1])
    end
  end

  if not circuit.state or circuit.resets < reset_at then
    circuit = fresh(CLOSED, reset_at)
  end

  -- The server's clock may have been set back.
  circuit.since = math.min(circuit.since, now)
  return circuit
end

local function expire_no_sooner(name, span)
  if redis.call('PTTL', name) < span / 1000 then
    redis.call('PEXPIRE', name, math.ceil(span / 1000))
  end
end

local function get_open_for(circuit)
  if open_for > 0 then
    return open_for
  end
  return math.floor(math.min(SHORTEST_OPEN_FOR * 2 ^ ((circuit.was_open_for or 0) / DOUBLING_TIME), LONGEST_OPEN_FOR))
end

local function save(circuit)
  local is_healthy = circuit.state == CLOSED and circuit.streak == 0
  local life, fields = window + IDLE, {}

  if circuit.state ~= CLOSED then
    life = get_open_for(circuit) + IDLE
  elseif is_healthy and circuit.since == 0 and not circuit.calls then
    life = window
  end

  for field, value in pairs(circuit) do
    fields[#fields + 1] = field
    fields[#fields + 1] = value
    if string.find(field, '^probe:') then
      life = math.max(life, value - now + IDLE)
    end
  end

  redis.call('DEL', key)
  redis.call('HSET', key, unpack(fields))
  expire_no_sooner(key, life)

  if is_healthy then
    redis.call('ZREM', unwell_key, partition)
  else
    redis.call('ZREMRANGEBYSCORE', unwell_key, '-inf', now)
    redis.call('ZADD', unwell_key, now + life, partition)
    expire_no_sooner(unwell_key, life)
  end
end

-- Until it closes, a circuit remembers how long it has been open, and why.
local function enter(circuit, state, cause)
  local entered = fresh(state, now)

  if state ~= CLOSED then
    entered.was_open_for = circuit.was_open_for
    entered.cause = cause or circuit.cause
  end

  hint('changed')
  return entered
end

local function sum(circuit, pattern)
  local total = 0
  for field, value in pairs(circuit) do
    total = total + (string.find(field, pattern) and value or 0)
  end
  return total
end

local function count_window(circuit)
  if window_calls > 0 then
    return sum(circuit, '^failed%-call:'), math.min(circuit.calls or 0, window_calls)
  end

  local failures = sum(circuit, '^failed:')
  return failures, failures + sum(circuit, '^ok:')
end

local function get_open_left(circuit)
  return circuit.state == OPEN and math.max(circuit.since + get_open_for(circuit) - now, 0) or 0
end

-- At least this many more failures are needed to open it.
local function get_margin(circuit)
  if ratio == 0 then
    return math.max((threshold > 0 and threshold or DOWN_FAILURES) - circuit.streak, 1)
  end

  local failures, calls = count_window(circuit)
  local to_ratio = ratio * calls - failures

  -- In a window of time each failure is one more call, too.
  to_ratio = math.floor(window_calls > 0 and to_ratio or to_ratio / math.max(1 - ratio, 1e-9))
  return math.min(math.max(minimum - calls, to_ratio, 1), 2 ^ 30)
end

local function report(circuit, answer)
  return { circuit.state, get_open_left(circuit), get_margin(circuit), circuit.streak, circuit.since, answer, circuit.cause or '' }
end

-- An owner listens on a channel of its own, so its death shows at once.
local function count_live_leases(circuit)
  local count = 0

  for field, ends_at in pairs(circuit) do
    local owner = string.match(field, '^probe:(.*):')
    if owner and ends_at > now and redis.call('PUBSUB', 'NUMSUB', channels .. 'owner:' .. owner)[2] > 0 then
      count = count + 1
    elseif owner then
      circuit[field] = nil
    end
  end

  return count
end

local function add_calls(circuit, what, count)
  local field = string.format('%s:%.0f', what, now - now % (window / N_BUCKETS))

  if count > 0 then
    circuit[field] = (circuit[field] or 0) + count
  end
end

-- Failures are kept by the number of their call, or in a long window by the first
-- number of their hundredth of it, so that the hash stays small.
local function add_to_call_window(circuit, successes, failures)
  local width = math.ceil(window_calls / N_CALL_BUCKETS)

  circuit.calls = (circuit.calls or 0) + successes + failures
  if failures > 0 then
    local field = string.format('failed-call:%.0f', circuit.calls - (circuit.calls - 1) % width)
    circuit[field] = (circuit[field] or 0) + failures
  end

  for field in pairs(circuit) do
    local first = string.match(field, '^failed%-call:(%d+)$')
    if first and circuit.calls - first >= window_calls then
      circuit[field] = nil
    end
  end
end

-- Returns whether a failure must open the circuit.
local function count_calls(circuit, successes, failures)
  if ratio == 0 then
    circuit.streak = (successes > 0 and 0 or circuit.streak) + failures
    circuit.failing_since = circuit.streak > 1 and math.min(circuit.failing_since or now, now) or now

    if threshold > 0 then
      return circuit.streak >= threshold
    end
    return circuit.streak >= DOWN_FAILURES and now - circuit.failing_since >= DOWN_TIME + (circuit.probing_took or 0)
  end

  if window_calls > 0 then
    add_to_call_window(circuit, successes, failures)
  else
    add_calls(circuit, 'ok', successes)
    add_calls(circuit, 'failed', failures)
  end

  local failed, calls = count_window(circuit)
  return calls >= minimum and failed / calls >= ratio
end

local operations = {}

function operations.look()
  return report(load(), REJECTED)
end

function operations.admit(probe, lease_ms)
  local circuit = load()

  if circuit.state == OPEN and get_open_left(circuit) == 0 then
    local ended_at = circuit.since + get_open_for(circuit)

    circuit.was_open_for = (circuit.was_open_for or 0) + get_open_for(circuit)
    circuit = enter(circuit, HALF_OPEN)
    circuit.probe_due_at = ended_at
  end

  -- A reload may have lowered the number of probes to what has passed already.
  if circuit.state == HALF_OPEN and circuit.passed >= probes then
    circuit = enter(circuit, CLOSED)
    save(circuit)
  end

  -- A stale circuit gives no lease, so it stays stale until a result changes its state.
  if circuit.state == HALF_OPEN and open_for == 0 and now - (circuit.probe_due_at or now) >= STALE_AFTER then
    save(circuit)
    return report(circuit, PROBE)
  end

  if circuit.state == HALF_OPEN and circuit.passed + count_live_leases(circuit) < probes then
    circuit.probe_due_at = now + lease_ms * 1000
    circuit['probe:' .. probe] = circuit.probe_due_at
    save(circuit)
    return report(circuit, PROBE)
  end

  return report(circuit, circuit.state == CLOSED and ADMITTED or REJECTED)
end

function operations.probed(probe, since, result, cause)
  local circuit = load()

  if circuit.state == HALF_OPEN and circuit.since == tonumber(since) then
    circuit['probe:' .. probe] = nil
    circuit.passed = circuit.passed + (result == 'success' and 1 or 0)

    if result == 'failure' then
      circuit = enter(circuit, OPEN, cause)
    elseif circuit.passed >= probes then
      local probing_took = math.min(now - circuit.since, LONGEST_OPEN_FOR)

      circuit = enter(circuit, CLOSED)
      circuit.probing_took = probing_took
    end
    save(circuit)
  end

  return report(circuit, REJECTED)
end

-- Some successes, or one failure. The last of these calls was admitted `age`
-- ago, which tells a late result with no need for a shared clock.
function operations.count(successes, failures, age, cause)
  local circuit = load()

  if circuit.state ~= CLOSED or circuit.since > now - age then
    return report(circuit, REJECTED)
  end

  if count_calls(circuit, tonumber(successes), tonumber(failures)) and tonumber(failures) > 0 then
    circuit = enter(circuit, OPEN, cause)
  elseif circuit.streak == 1 then
    hint('failing')
  end

  save(circuit)
  return report(circuit, REJECTED)
end

-- The latest partitions that are failing or not closed.
function operations.survey(most)
  return redis.call('ZREVRANGE', unwell_key, 0, most - 1)
end

function operations.close()
  save(enter(load(), CLOSED))
  return {}
end

-- Older circuits read as fresh, for as long as any of them can last.
function operations.reset()
  local life = math.max(window + IDLE, redis.call('PTTL', unwell_key) * 1000, redis.call('PTTL', reset_key) * 1000)

  redis.call('SET', reset_key, math.max(now, reset_at + 1), 'PX', math.ceil(life / 1000))
  redis.call('UNLINK', unwell_key)
  hint('reset')
  return {}
end

return operations[ARGV[11]](unpack(ARGV, 12))
