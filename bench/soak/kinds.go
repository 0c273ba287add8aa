package main

import "slices"

// A kind is something that the soak makes happen, and counts.
type kind string

// What a provider or a caller does in one attempt.
const (
	sound         kind = "Sound response"
	wrongEnding   kind = "Tool call ends in stop"
	lateClose     kind = "Provider closes after the end"
	rejection     kind = "Provider answers 400"
	overload      kind = "Provider answers 429 or 503"
	dropped       kind = "Provider drops before headers"
	cut           kind = "Provider cuts at any byte"
	earlyCut      kind = "Provider cuts before text"
	lateCut       kind = "Provider cuts after text"
	silence       kind = "Provider falls silent"
	emptyTurn     kind = "Empty turn"
	leakedCall    kind = "Call leaks as text"
	unjoined      kind = "Continuation does not join"
	leaveEarly    kind = "Caller leaves before headers"
	leaveMidway   kind = "Caller leaves midway"
	leaveRacing   kind = "Caller leaves in a race"
	leaveWaiting  kind = "Caller leaves before a retry"
	interrupt     kind = "Interrupt"
	interruptRace kind = "Interrupt in a race"
	cancel        kind = "Cancel"
)

// What recovery does about it.
const (
	retried       kind = "Finished by a retry"
	retriedHeld   kind = "Finished by a retry, under hold: all"
	askedOn       kind = "Continued by ask"
	prefilled     kind = "Continued by prefill"
	fellBack      kind = "Finished by a fallback"
	lifted        kind = "Call lifted"
	notRetried    kind = "Failure that must not be retried"
	attemptsSpent kind = "Every attempt fails"
	repeatsSpent  kind = "Retry withheld, at the limit on repeats"
)

// Turns of several calls at once.
const (
	parallelTurn      kind = "Turn with all its calls open at once"
	parallelInterrupt kind = "The same, interrupted"
	parallelCancel    kind = "The same, cancelled"
	acrossReplicas    kind = "The same, on both replicas of Valkey"
	oneTooMany        kind = "One call too many gets 409"
	afterStop         kind = "Call after a stop is kept from the provider"
)

// Other traffic.
const (
	observedCall kind = "Observed call"
	heartbeat    kind = "Stream with a heartbeat"
	largeBody    kind = "Large body"
	overTheBound kind = "Large bodies together exceed the bound"
)

// Reloads.
const (
	reloaded     kind = "New config applied"
	moved        kind = "The same, with providers on another port"
	badConfig    kind = "Invalid config refused"
	needsRestart kind = "Change to the store refused"
	spansReload  kind = "Call open across a reload"
)

// Outages of the store.
const (
	shortStall      kind = "Valkey stalls for 2 s"
	restart         kind = "Valkey restarts with its data"
	longStall       kind = "Valkey stalls for longer than a lease"
	refusedInOutage kind = "Call with an id gets 503"
	servedInOutage  kind = "Call with no id goes on"
	recordedLater   kind = "Record arrives after the outage"
)

// What may happen, though no plan asks for it.
const (
	slowStore     kind = "503 or late record outside an outage"
	recordEvicted kind = "Record evicted before it was read"
)

// A group is a part of the report. Each kind of a planned group must happen in every run.
type group struct {
	name    string
	planned bool
	kinds   []kind
}

var groups = []group{
	{"Attempts", true, []kind{
		sound, wrongEnding, lateClose, rejection, overload, dropped, cut, earlyCut, lateCut, silence, emptyTurn, leakedCall, unjoined,
		leaveEarly, leaveMidway, leaveRacing, leaveWaiting, interrupt, interruptRace, cancel,
	}},
	{"Recovery", true, []kind{retried, retriedHeld, askedOn, prefilled, fellBack, lifted, notRetried, attemptsSpent, repeatsSpent}},
	{"Parallel calls", true, []kind{parallelTurn, parallelInterrupt, parallelCancel, acrossReplicas, oneTooMany, afterStop}},
	{"Other traffic", true, []kind{observedCall, heartbeat, largeBody, overTheBound}},
	{"Reloads", true, []kind{reloaded, moved, badConfig, needsRestart, spansReload}},
	{"Outages", true, []kind{shortStall, restart, longStall, refusedInOutage, servedInOutage, recordedLater}},
	{"Tolerated", false, []kind{slowStore, recordEvicted}},
}

func (k kind) is(kinds ...kind) bool { return slices.Contains(kinds, k) }

// complete reports whether the proxy gets all of such an attempt's response, with its usage.
func (k kind) complete() bool { return k.is(sound, wrongEnding, lateClose, emptyTurn, leakedCall) }

// answers reports whether such an attempt gives the caller the whole answer.
func (k kind) answers() bool { return k.complete() && k != emptyTurn }

// controlled reports whether the caller interrupts or cancels such an attempt.
func (k kind) controlled() bool { return k.is(interrupt, interruptRace, cancel) }
