package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"text/template"
)

//go:embed nginx.conf
var nginxConfig string

// nginxArgs writes a configuration into a new directory under dir and returns
// the arguments that run nginx with it.
func nginxArgs(dir, addr string, upstream *url.URL, certFile string) ([]string, error) {
	dir, err := os.MkdirTemp(dir, "nginx")
	if err != nil {
		return nil, fmt.Errorf("configuring nginx: %w", err)
	}
	var config bytes.Buffer
	values := map[string]any{"Dir": dir, "Addr": addr, "Upstream": upstream, "CertFile": certFile}
	if err := template.Must(template.New("").Parse(nginxConfig)).Execute(&config, values); err != nil {
		return nil, fmt.Errorf("configuring nginx: %w", err)
	}
	path := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(path, config.Bytes(), 0o600); err != nil {
		return nil, fmt.Errorf("configuring nginx: %w", err)
	}
	return []string{"-p", dir, "-c", path}, nil
}
