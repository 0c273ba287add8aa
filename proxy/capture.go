package proxy

import "github.com/finishline/finishline/internal/call"

// captures saves the responses of failed attempts.
type captures struct{}

// apply takes the capture settings of a config that has been loaded.
func (*captures) apply(*Server, *settings) {}

// close gives the captures that are queued a moment to be written.
func (*captures) close() {}

// capturer follows one call's responses.
type capturer interface {
	call.Observer
	call.Tap
}

// startCapture returns nil unless captures are on.
func (r *request) startCapture() capturer { return nil }
