// Package valkey keeps the invocations and sessions that replicas share. The transitions
// stay in Go: an invocation is read, changed, and written back only if nobody else wrote it meanwhile.
//
// An invocation is a hash of its record, a revision, the "calls" in flight, a field "lease:CALL"
// with the end of each one's lease, and any interrupt or cancel that the calls must be told of.
// Earlier releases keep a lone call in "call" and "lease". Those are honoured until the next save.
// Leases go by Valkey's clock, so replicas need not agree on the time.
package valkey

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
)

// receiptLife is how long a charge can be repeated without being added again.
const receiptLife = 11 * time.Minute

// Key names an invocation, a session or a pending response. Ids are unique only for one owner.
type Key struct {
	Owner [16]byte
	ID    string
}

// Call names a call and its invocation.
type Call struct {
	Key Key
	ID  turn.CallID
}

// condition is what must hold for a save to be made. The zero value asks that there be no record.
type condition struct {
	revision string
	// By Valkey's clock, in milliseconds, when the caller stops waiting. A save that is
	// held up in a stall must not take effect after its caller was told that it failed.
	before int64
}

const luaNow = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
`

var (
	// It returns the revision, the record and the time, then each call whose lease has
	// ended and when it did, the earliest first.
	loadScript = valkey.NewLuaScript(luaNow + `
local held = redis.call('HMGET', KEYS[1], 'revision', 'record', 'call', 'lease', 'calls')
local reply = {held[1] or '', held[2] or '', string.format('%d', now)}
local function check(call, lease)
  if tonumber(lease) >= now then return end
  local at = 4
  while reply[at] and tonumber(reply[at + 1]) <= tonumber(lease) do at = at + 2 end
  table.insert(reply, at, lease)
  table.insert(reply, at, call)
end
if held[3] and held[3] ~= '0' then check(held[3], held[4]) end
for call in string.gmatch(held[5] or '', '%d+') do check(call, redis.call('HGET', KEYS[1], 'lease:' .. call)) end
return reply`)

	// ARGV: expected revision, new revision, record, calls, signal, lease, time to live,
	// and the time after which it is too late, or 0. An empty record deletes the invocation.
	// An unchanged one keeps its revision, so that refused calls do not contend.
	saveScript = valkey.NewLuaScript(luaNow + `
local held = redis.call('HMGET', KEYS[1], 'revision', 'record', 'calls', 'call', 'lease')
if (held[1] or '') ~= ARGV[1] or ARGV[8] ~= '0' and now >= tonumber(ARGV[8]) then return 0 end
if held[2] == ARGV[3] then return redis.call('PEXPIRE', KEYS[1], ARGV[7]) end
if ARGV[3] == '' then return redis.call('DEL', KEYS[1]) end
redis.call('HSET', KEYS[1], 'revision', ARGV[2], 'record', ARGV[3], 'calls', ARGV[4], 'signal', ARGV[5])
if held[4] then redis.call('HDEL', KEYS[1], 'call', 'lease') end
local ended = {}
for call in string.gmatch(held[3] or '', '%d+') do ended[call] = true end
for call in string.gmatch(ARGV[4], '%d+') do
  local lease = call == held[4] and held[5] or string.format('%d', now + ARGV[6])
  if ended[call] then ended[call] = nil else redis.call('HSET', KEYS[1], 'lease:' .. call, lease) end
end
for call in pairs(ended) do redis.call('HDEL', KEYS[1], 'lease:' .. call) end
redis.call('PEXPIRE', KEYS[1], ARGV[7])
return 1`)

	// ARGV: call, lease, time to live. It returns 1 if the call holds the
	// invocation, and was neither interrupted nor cancelled. PEXPIRE comes first, because
	// a full server allows it, and then lets the script finish.
	renewScript = valkey.NewLuaScript(luaNow + `
local own = 'lease:' .. ARGV[1]
local held = redis.call('HMGET', KEYS[1], 'call', 'signal', own)
if held[1] ~= ARGV[1] and not held[3] then return 0 end
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('HSET', KEYS[1], held[3] and own or 'lease', string.format('%d', now + ARGV[2]))
return (held[2] == '' or held[2] == 'limit') and 1 or 0`)

	// ARGV: time to live, or nothing to leave it. Totals are passed as text,
	// because Lua's numbers are floats. It extends with SET, which a server refuses
	// whenever it would refuse the charge, so no call begins that cannot be counted.
	spentScript = valkey.NewLuaScript(`
local total = redis.call('GET', KEYS[1]) or '0'
if ARGV[1] then redis.call('SET', KEYS[1], total, 'XX', 'PX', ARGV[1]) end
return total`)

	// KEYS: session, receipt. ARGV: cost, the two times to live, the largest amount,
	// the total to start from if there is none.
	spendScript = valkey.NewLuaScript(`
redis.call('SET', KEYS[1], ARGV[5], 'NX', 'PX', ARGV[2])
if not redis.call('GET', KEYS[2]) then
  local sum = redis.pcall('INCRBY', KEYS[1], ARGV[1])
  if type(sum) == 'table' then
    if not string.find(sum.err, 'overflow') then return sum end
    redis.call('SET', KEYS[1], ARGV[4])
  end
  redis.call('SET', KEYS[2], '', 'PX', ARGV[3])
end
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return redis.call('GET', KEYS[1]) or '0'`)
)

// The owner has a fixed length and the id comes last, so no id can spell
// another key. The braces keep a session and its receipts on one cluster node.
func invocationKey(k Key) string { return fmt.Sprintf("finishline:invocation:%x:%s", k.Owner, k.ID) }
func sessionKey(k Key) string    { return fmt.Sprintf("finishline:session:{%x:%s}", k.Owner, k.ID) }
func pendingKey(k Key) string    { return fmt.Sprintf("finishline:pending:%x:%s", k.Owner, k.ID) }
func receiptKey(k Key, call turn.CallID) string {
	return fmt.Sprintf("finishline:receipt:%d:{%x:%s}", call, k.Owner, k.ID)
}

func millis(d time.Duration) string { return strconv.FormatInt(max(d.Milliseconds(), 1), 10) }

func callText(call turn.CallID) string { return strconv.FormatUint(uint64(call), 10) }

// Update applies a change atomically, and returns the result. The change may be run again on a
// fresher copy. An invocation with no status is new when it is read, and deleted when it is saved.
func (c *Client) Update(k Key, apply func(*turn.Invocation) (save bool, err error)) (inv *turn.Invocation, err error) {
	var applyErr, saveErr error
	err = c.do(func(ctx context.Context, client valkey.Client) error {
		try := func() (done bool, err error) {
			loaded, unchanged, err := c.load(ctx, client, k)
			if err != nil {
				return false, err
			}
			var save bool
			inv = loaded
			save, applyErr = apply(inv)
			if applyErr != nil || !save {
				return true, nil // an error from apply is not a failure of the store
			}
			done, saveErr = c.save(ctx, client, k, unchanged, inv)
			return done, saveErr
		}
		if done, err := try(); done || err != nil {
			return err
		}
		return c.writers.repeat(ctx, k, try)
	})
	if isUnanswered(saveErr) {
		return nil, ErrUnconfirmed
	}
	if err := errors.Join(err, applyErr); err != nil {
		return nil, err
	}
	return inv, nil
}

// Create saves an invocation in one round trip, unless there is one already.
func (c *Client) Create(k Key, inv *turn.Invocation) (created bool, err error) {
	err = c.do(func(ctx context.Context, client valkey.Client) (err error) {
		created, err = c.save(ctx, client, k, condition{}, inv)
		return err
	})
	return created, err
}

func (c *Client) load(ctx context.Context, client valkey.Client, k Key) (inv *turn.Invocation, unchanged condition, err error) {
	reply, err := loadScript.Exec(ctx, client, []string{invocationKey(k)}, nil).AsStrSlice()
	if err != nil {
		return nil, condition{}, fmt.Errorf("read invocation %s: %w", k.ID, err)
	}
	revision, data, lapsed := reply[0], reply[1], reply[3:]
	now, _ := strconv.ParseInt(reply[2], 10, 64) // the scripts wrote all these numbers
	deadline, _ := ctx.Deadline()
	unchanged = condition{revision, now + time.Until(deadline).Milliseconds()}
	if revision == "" {
		return &turn.Invocation{ID: k.ID}, unchanged, nil
	}
	inv, err = decodeRecord(k.ID, data)
	if err != nil {
		return nil, condition{}, fmt.Errorf("read invocation %s: %w", k.ID, err)
	}
	for lease := range slices.Chunk(lapsed, 2) {
		call, _ := strconv.ParseUint(lease[0], 10, 64)
		ended, _ := strconv.ParseInt(lease[1], 10, 64)
		inv.Abandon(turn.CallID(call), time.UnixMilli(ended))
	}
	return inv, unchanged, nil
}

func (c *Client) save(ctx context.Context, client valkey.Client, k Key, only condition, inv *turn.Invocation) (bool, error) {
	record := ""
	if inv.Outcome.Status != "" {
		record = encodeRecord(inv)
	}
	ttl := c.ttl
	if inv.Open() {
		ttl += c.lease
	}
	var calls []string
	for _, call := range inv.InFlight {
		calls = append(calls, callText(call))
	}
	next := strconv.FormatUint(rand.Uint64(), 36) // it has to be distinct, not secret
	saved, err := saveScript.Exec(ctx, client, []string{invocationKey(k)}, []string{
		only.revision, next, record, strings.Join(calls, " "), sealNames[inv.Seal], millis(c.lease), millis(ttl), strconv.FormatInt(only.before, 10),
	}).AsBool()
	if err != nil {
		return false, fmt.Errorf("write invocation %s: %w", k.ID, err)
	}
	return saved, nil
}

// Renew extends leases, and returns the calls whose record is missing, holds
// a signal, or does not have them in flight.
func (c *Client) Renew(holders []Call) (stale []Call, err error) {
	err = c.do(func(ctx context.Context, client valkey.Client) (failure error) {
		replies := together(holders, func(holder Call) valkey.ValkeyResult {
			args := []string{callText(holder.ID), millis(c.lease), millis(c.ttl + c.lease)}
			return renewScript.Exec(ctx, client, []string{invocationKey(holder.Key)}, args)
		})
		for i, reply := range replies {
			if upToDate, err := reply.AsBool(); err != nil {
				failure = fmt.Errorf("renew a lease: %w", err)
			} else if !upToDate {
				stale = append(stale, holders[i])
			}
		}
		return failure
	})
	return stale, err
}

// Spent returns a session's total. With extend, its time to live starts again.
func (c *Client) Spent(session Key, extend bool) (price.USD, error) {
	var args []string
	if extend {
		args = []string{millis(c.ttl)}
	}
	return c.total(spentScript, []string{sessionKey(session)}, args)
}

// Spend adds a call's cost to a session once, and returns the total. A session that has expired starts from before.
func (c *Client) Spend(session Key, call turn.CallID, cost, before price.USD) (price.USD, error) {
	return c.total(spendScript, []string{sessionKey(session), receiptKey(session, call)}, []string{
		strconv.FormatInt(int64(cost), 10), millis(c.ttl), millis(receiptLife), strconv.FormatInt(int64(price.MaxUSD), 10),
		strconv.FormatInt(int64(before), 10),
	})
}

func (c *Client) total(script *valkey.Lua, keys, args []string) (total price.USD, err error) {
	err = c.do(func(ctx context.Context, client valkey.Client) error {
		n, err := script.Exec(ctx, client, keys, args).AsInt64()
		if err != nil {
			return fmt.Errorf("session budget: %w", err)
		}
		total = price.USD(n)
		return nil
	})
	return total, err
}

// SavePending keeps what is known of a pending response, as JSON.
func (c *Client) SavePending(response Key, pending any) error {
	return c.do(func(ctx context.Context, client valkey.Client) error {
		return client.Do(ctx, client.B().Set().Key(pendingKey(response)).Value(valkey.JSON(pending)).Px(c.ttl).Build()).Error()
	})
}

// FindPending reads what SavePending kept. It reports false if there is nothing, or Valkey is down.
func (c *Client) FindPending(response Key, pending any) (found bool) {
	_ = c.do(func(ctx context.Context, client valkey.Client) error {
		err := client.Do(ctx, client.B().Get().Key(pendingKey(response)).Build()).DecodeJSON(pending)
		found = err == nil
		if valkey.IsValkeyNil(err) {
			return nil
		}
		return err
	})
	return found
}
