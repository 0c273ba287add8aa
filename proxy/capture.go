package proxy

import "github.com/finishline/finishline/internal/capture"

func (s *settings) captureDir() capture.Directory {
	return capture.Directory{Path: s.Capture.Dir, MaxFiles: s.Capture.MaxFiles}
}

// startCapture returns nil unless captures are on.
func (r *request) startCapture() *capture.Recorder {
	if r.settings.Capture.Dir == "" {
		return nil
	}
	return r.server.captures.Record(r.settings.captureDir(), r)
}

// Secrets implements [capture.Keys]. It gives the keys of every provider, since any may be a fallback.
func (r *request) Secrets() []string {
	all := r.callersSecrets(isPrivate)
	for _, p := range r.settings.providers {
		all.add(p.Key, 1)
		all.addQuery(p.BaseURL.RawQuery, isPrivate)
	}
	return all
}
