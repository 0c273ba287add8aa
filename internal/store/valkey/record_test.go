package valkey

import (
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

var waiting = normalize.Outcome{Status: normalize.Waiting}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Earlier releases write this form, so the file must never change.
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
		OutputNeeded: 15,
		Tally: turn.Tally{
			Usage:      usage.Tokens{Input: 7, CachedInput: 8, CacheWrite: 9, Output: 10, Reasoning: 11, Estimated: true},
			ModelCalls: 12, Cost: 13, Priced: true,
		},
		Times: turn.Times{Created: 1767323045000000001, Ended: 1767323045000000002, PausedAt: 1767323045000000003, PausedFor: 14},
		Calls: turn.Calls{InFlight: []turn.CallID{math.MaxUint64}, Current: math.MaxUint64, Unsettled: []turn.CallID{16}},
		History: turn.History{Latest: 2, Dropped: 17, Messages: []turn.Message{
			{Provider: "groq", Model: "m", Reason: normalize.Parse("tool_calls"), Native: "eos", Repairs: 63},
			{Reason: normalize.Classed(normalize.Other, "STOP")},
			{},
		}},
	}
	want.Outcome.Error.Message = "the response stopped before its end"
	for _, field := range reflect.VisibleFields(reflect.TypeOf(*want)) {
		if reflect.ValueOf(*want).FieldByIndex(field.Index).IsZero() && field.Name != "Spent" { // that one came with version 2
			t.Errorf("%s is not in the record", field.Name)
		}
	}
	if got, err := decodeRecord("t", recordV1); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
	wantJSON(t, encodeRecord(want), strings.NewReplacer(`"version": 1`, `"version": 2`,
		`"open": true`, `"in_flight": [18446744073709551615]`, `[16, 18446744073709551615]`, `[16]`).Replace(recordV1))
}

// It sets the fields that version 2 adds, and must never change either.
//
//go:embed testdata/record-v2.json
var recordV2 string

func TestRecordVersion2(t *testing.T) {
	want := &turn.Invocation{
		ID: "t", Outcome: normalize.Outcome{Status: normalize.Running}, Seal: turn.SealedByLimit, Spent: normalize.MaxIterations,
		Limits: turn.Limits{MaxIterations: 2, MaxParallel: 4}, Times: turn.Times{Created: 1767323045000000001},
		Calls: turn.Calls{InFlight: []turn.CallID{3, math.MaxUint64}, Unsettled: []turn.CallID{16}, Current: 5},
	}
	if got, err := decodeRecord("t", recordV2); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
	wantJSON(t, encodeRecord(want), recordV2)
}

// wantJSON compares two documents, whatever the order of their keys.
func wantJSON(t *testing.T, got, want string) {
	t.Helper()
	var values [2]any
	for i, text := range []string{got, want} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&values[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(values[0], values[1]) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARecordKeepsIDsAndAttempts(t *testing.T) {
	const data = `{"version":2,"status":"waiting","created":1,"messages":[{"class":"length","window":true,"request_id":"q","response_id":"r",` +
		`"attempts":[{"provider":"p","model":"m","error":"e","detail":"d","request_id":"a","action":"retry"}]}]}`
	want := []turn.Message{{
		Reason: normalize.Parse("length"), Window: true, RequestID: "q", ResponseID: "r",
		Attempts: []turn.Attempt{{Provider: "p", Model: "m", Error: "e", Detail: "d", RequestID: "a", Action: turn.ActionRetry}},
	}}
	inv, err := decodeRecord("t", data)
	if err != nil || !reflect.DeepEqual(inv.Messages, want) {
		t.Fatalf("read %+v, %v", inv, err)
	}
	wantJSON(t, encodeRecord(inv), data)
}

// A replica that does not know not_recovered skips it, so the key needs no new version.
func TestWhyACallWasLostNeedsNoNewVersion(t *testing.T) {
	for key, want := range map[string]string{"": "", `,"not_recovered":"committed"`: "committed"} {
		data := `{"version":2,"status":"failed","created":1,"messages":[{"class":"none"` + key + `}]}`
		inv, err := decodeRecord("t", data)
		equal(t, "error", err, nil)
		equal(t, "cause", inv.Messages[0].NotRecovered, want)
		wantJSON(t, encodeRecord(inv), data)
	}
	_, err := decodeRecord("t", `{"version":2,"status":"failed","messages":[{"class":"none","of_a_later_release":"x"}]}`)
	equal(t, "error for an unknown key", err, nil)
}

// runningV1 is a turn in its second call.
const runningV1 = `{"version":1,"status":"running","limits":{"max_iterations":2},"usage":{"input":12,"output":3},"model_calls":1,` +
	`"created":1767323045000000001,"open":true,"current":7,"unsettled":[7],"messages":[{"provider":"p","model":"m","class":"tool_calls","native":"tool_calls"}]}`

func TestARunningTurnOfVersion1GoesOn(t *testing.T) {
	inv, err := decodeRecord("t", runningV1)
	equal(t, "error", err, nil)
	next := turn.Request{Call: 9, Limits: turn.Limits{MaxParallel: 4}, Now: time.Now()}
	equal(t, "a call beside it", inv.Begin(&next).Verdict, turn.Busy)
	equal(t, "its end", inv.Settle(7, &turn.Result{Outcome: waiting, Answered: true}, time.Now()), waiting)
	equal(t, "a call after it", inv.Begin(&next).Verdict, turn.EndLength)
	equal(t, "the version", encodeRecord(inv)[:12], `{"version":2`)
}

func TestARecordThatCannotBeTrustedIsRefused(t *testing.T) {
	for data, cause := range map[string]string{
		`{"version":3,"status":{"new":"shape"}}`:           "format version 3",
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
	f.Add(recordV2)
	f.Fuzz(func(t *testing.T, data string) {
		inv, err := decodeRecord("t", data)
		if err != nil {
			return
		}
		inv.Settle(16, &turn.Result{Outcome: waiting, Messages: make([]turn.Message, 1)}, time.Now())
		if _, err := decodeRecord("t", encodeRecord(inv)); err != nil || !json.Valid(inv.AppendJSON(nil)) {
			t.Fatalf("%v: %s", err, inv.AppendJSON(nil))
		}
	})
}
