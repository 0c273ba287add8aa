//go:debug x509usefallbackroots=1

package proxy

import (
	"crypto/x509"
	"fmt"
	"os"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/finishline/finishline/internal/fakellm"
)

// trusted is an HTTPS provider whose certificate is this process's only root.
var trusted struct {
	*fakellm.Server
	scripts fakellm.Registry
}

// stopping counts the servers of finished tests that are still shutting down.
var stopping sync.WaitGroup

func TestMain(m *testing.M) {
	var err error
	trusted.Server, err = fakellm.StartTLS(trusted.scripts.Choose)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	x509.SetFallbackRoots(fakellm.ClientConfig(trusted.CertPEM).RootCAs)
	status := m.Run()
	stopping.Wait()
	trusted.Close()
	// fasthttp's clock never stops, and its worker reaper sleeps for 10 s at a time.
	// valkey-go sleeps for up to a second after a failed dial.
	err = goleak.Find(
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"),
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"),
		goleak.IgnoreAnyFunction("github.com/valkey-io/valkey-go.(*call).DelayDo.func1"),
	)
	if err != nil && status == 0 {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}
