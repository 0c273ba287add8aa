//go:build deploy

package deploy

import (
	"os"
	"strings"
	"testing"
)

type compose struct {
	Services map[string]struct {
		Command, Volumes, Ports []string
	}
}

func readCompose(t *testing.T) compose {
	t.Helper()
	return decode[compose](t, read(t, "compose.yaml"))
}

func TestCompose(t *testing.T) {
	services := readCompose(t).Services
	for _, name := range []string{"finishline", "prometheus", "grafana"} {
		if len(services[name].Ports) == 0 {
			t.Errorf("%s publishes no port", name)
		}
		for _, port := range services[name].Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s beyond loopback", name, port)
			}
		}
		for _, volume := range services[name].Volumes {
			source, _, _ := strings.Cut(volume, ":")
			if _, err := os.Stat(source); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
