// Package e2e tests the built finishline binary with the vendors' own SDKs, a
// real Valkey, and the examples in the docs. Providers are scripted, on loopback.
//
// It is a module of its own, so that the proxy does not depend on the SDKs:
//
//	cd e2e && npm ci && go test -count=1 ./...
//
// -count=1 matters: the test cache does not notice a change to the proxy.
//
// The tests need node, curl and valkey-server on PATH, and a Python with the
// openai package: $PYTHON, or else python3. A missing tool fails its tests.
// FINISHLINE_BINARY names a binary to test in place of a fresh build.
package e2e
