// Package deploy holds no code. Its tests check the dashboard, the alerts, the
// manifests and the release against the real tools, which must be on PATH:
//
//	go test -tags deploy ./deploy/...
package deploy
