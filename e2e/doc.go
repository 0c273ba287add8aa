// Package e2e tests the built finishline binary with the vendors' own SDKs, a
// real Valkey, and the examples in the docs. Providers are on loopback: scripted
// ones, and llama-server and Ollama with a tiny model that the tests write.
//
// It is a module of its own, so that the proxy does not depend on the SDKs:
//
//	cd e2e && npm ci && npm --prefix agents ci --ignore-scripts && go test -count=1 ./...
//
// -count=1 matters: the test cache does not notice a change to the proxy.
//
// The tests need node, curl, jq, pgrep, git, tar, valkey-server, valkey-cli,
// unshare, ip, bash, llama-server and ollama on PATH; the full git history; a Python with the openai
// and anthropic packages: $PYTHON, or else python3; and a Chromium: $CHROMIUM, or
// else chromium. A missing tool fails its tests.
// FINISHLINE_BINARY names a binary to test in place of a fresh build.
package e2e
