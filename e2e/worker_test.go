package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"
)

// opener readies a client for the length of a test.
type opener func(*testing.T) asker

func inGo(ask asker) opener { return func(*testing.T) asker { return ask } }

func inNode(module, function string) opener {
	return func(t *testing.T) asker { return startWorker(t, "node", "clients/worker.js", module, function) }
}

func inPython(function string) opener {
	return func(t *testing.T) asker { return startWorker(t, python(), "clients/worker.py", function) }
}

// report is a line from a worker: a piece of text, or else the result.
type report struct {
	Piece  string
	Answer *answer
	Error  *apiError // with no status unless it is an HTTP error
}

// startWorker runs an SDK in another language. The worker says that it is
// ready, and then reads one question a line and writes reports.
func startWorker(t *testing.T, name string, args ...string) asker {
	t.Helper()
	cmd := command(t.Context(), name, args...)
	questions, err := cmd.StdinPipe()
	must(t, err)
	output, input, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = output.Close() })
	cmd.Stdout = input
	worker := start(t, cmd)
	must(t, input.Close())
	reports := json.NewDecoder(output)
	if err := reports.Decode(new(report)); err != nil {
		t.Fatalf("%s did not start; are its packages installed? %v", name, err)
	}
	return func(ctx context.Context, q question, a *answer) error {
		defer context.AfterFunc(ctx, worker.kill)()
		if err := json.NewEncoder(questions).Encode(q); err != nil {
			return fmt.Errorf("write to the worker: %w", err)
		}
		return readReports(reports, q, a)
	}
}

func readReports(reports *json.Decoder, q question, a *answer) error {
	var r report
	for r.Answer == nil {
		r = report{}
		if err := reports.Decode(&r); err != nil {
			return fmt.Errorf("read from the worker: %w", err)
		}
		q.addText(a, r.Piece)
	}
	*a = *r.Answer
	switch {
	case r.Error == nil:
		return nil
	case r.Error.Status == 0:
		return errors.New(r.Error.Message)
	default:
		return r.Error
	}
}
