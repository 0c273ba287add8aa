package store

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Replicas of older releases write this form, so the file must never change.
// It sets every field, which no real invocation does at once.
//
//go:embed testdata/record-v1.json
var recordV1 string

func TestRecordVersion1(t *testing.T) {
	want := &turn.Invocation{
		ID: "t", Outcome: normalize.Outcome{Status: normalize.Paused, StopReason: normalize.MaxOutputTokens, Error: normalize.Cut.Failure()},
		Seal: turn.SealedByLimit, SessionID: "s:1", SessionSpent: 6,
		Limits: turn.Limits{
			MaxIterations: 1, MaxOutputTokens: 2, MaxCost: 3 * price.Dollar, SessionBudget: 4e7, Deadline: 5 * time.Second, OnExhausted: turn.OnExhaustedPause,
		},
		Usage:      usage.Tokens{Input: 7, CachedInput: 8, CacheWrite: 9, Output: 10, Reasoning: 11, Estimated: true},
		ModelCalls: 12, Cost: 13, Priced: true,
		Created: 1767323045000000001, Ended: 1767323045000000002, PausedAt: 1767323045000000003, PausedFor: 14, OutputNeeded: 15,
		Open: true, Current: math.MaxUint64, Unsettled: []turn.CallID{16, math.MaxUint64}, Latest: 2, Dropped: 17,
		Messages: []turn.Message{
			{Provider: "groq", Model: "m", Reason: normalize.Parse("tool_calls"), Native: "eos", Repairs: 63},
			{Reason: normalize.Classed(normalize.Other, "STOP")},
			{},
		},
	}
	want.Outcome.Error.Message = "the response stopped before its end"
	for field, value := range reflect.ValueOf(*want).Fields() {
		if value.IsZero() {
			t.Errorf("%s is not in the record", field.Name)
		}
	}
	if got, err := decodeRecord("t", recordV1); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
	var compact bytes.Buffer
	equal(t, "the fixture", json.Compact(&compact, []byte(recordV1)), nil)
	equal(t, "written", encodeRecord(want), compact.String())
}

func TestARecordThatCannotBeTrustedIsRefused(t *testing.T) {
	for data, cause := range map[string]string{
		`{"version":2,"status":{"new":"shape"}}`:           "format version 2",
		`{"status":"waiting"}`:                             "damaged",
		`{"version":1}`:                                    "damaged",
		`{"version":1,"status":"waiting","latest":1}`:      "damaged",
		`{"version":1,"status":"waiting","sealed_by":"x"}`: "damaged",
		recordV1[:100]:                                     "damaged",
	} {
		if _, err := decodeRecord("t", data); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", data, err)
		}
	}
}

// Whatever is read can be settled, shown and written back.
func FuzzRecord(f *testing.F) {
	f.Add(recordV1)
	f.Fuzz(func(t *testing.T, data string) {
		inv, err := decodeRecord("t", data)
		if err != nil {
			return
		}
		inv.Settle(16, answer(endTurn), time.Now())
		if _, err := decodeRecord("t", encodeRecord(inv)); err != nil || !json.Valid(inv.AppendJSON(nil)) {
			t.Fatalf("%v: %s", err, inv.AppendJSON(nil))
		}
	})
}
