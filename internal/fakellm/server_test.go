package fakellm_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

type starter func(func(*fakellm.Request) fakellm.Script) (*fakellm.Server, error)

func serve(t *testing.T, start starter, choose func(*fakellm.Request) fakellm.Script) *fakellm.Server {
	t.Helper()
	server, err := start(choose)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func post(t *testing.T, server *fakellm.Server, script string) (*http.Response, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/a%2Fb?q=1", strings.NewReader("question"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set(fakellm.ScriptHeader, script)
	return (&http.Transport{TLSClientConfig: fakellm.ClientConfig(server.CertPEM)}).RoundTrip(request)
}

func TestEnds(t *testing.T) {
	for scheme, start := range map[string]starter{"http": fakellm.Start, "https": fakellm.StartTLS} {
		for name, c := range map[string]struct {
			end   fakellm.End
			sized bool
			want  func(error) bool
		}{
			"clean":     {fakellm.Clean, false, func(err error) bool { return err == nil }},
			"sized":     {fakellm.Clean, true, func(err error) bool { return err == nil }},
			"fin":       {fakellm.FIN, false, func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }},
			"sized fin": {fakellm.FIN, true, func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }},
			"reset":     {fakellm.Reset, false, func(err error) bool { return errors.As(err, new(*net.OpError)) }},
		} {
			t.Run(scheme+"/"+name, func(t *testing.T) {
				gate := make(chan struct{})
				script := fakellm.Script{Parts: [][]byte{[]byte("ab"), []byte("c")}, End: c.end, Sized: c.sized, Gates: map[int]<-chan struct{}{2: gate}}
				response, err := post(t, serve(t, start, fakellm.Always(script)), "")
				if err != nil {
					t.Fatal(err)
				}
				defer func() { _ = response.Body.Close() }()
				body := make([]byte, 3)
				if _, err := io.ReadFull(response.Body, body); err != nil || string(body) != "abc" {
					t.Fatalf("read %q, %v", body, err)
				}
				close(gate)
				if _, err := io.ReadAll(response.Body); !c.want(err) {
					t.Errorf("the body ended with %v", err)
				}
			})
		}
	}
}

func TestDropSendsNoHeaders(t *testing.T) {
	response, err := post(t, serve(t, fakellm.Start, fakellm.Always(fakellm.Script{End: fakellm.Drop})), "")
	if err == nil {
		_ = response.Body.Close()
		t.Fatalf("got status %d", response.StatusCode)
	}
}

func TestRecordsRequestAndHangUp(t *testing.T) {
	server := serve(t, fakellm.Start, fakellm.Always(fakellm.Script{End: fakellm.Hang}))
	response, err := post(t, server, "")
	if err != nil {
		t.Fatal(err)
	}
	seen, err := server.Await(t.Context(), 0)
	if err != nil || seen.URI != "/a%2Fb?q=1" || string(seen.Body) != "question" {
		t.Fatalf("saw %+v, %v", seen, err)
	}
	select {
	case <-seen.HungUp():
		t.Fatal("hung up while the caller was connected")
	default:
	}
	_ = response.Body.Close()
	<-seen.HungUp()
}

func TestRegistryPlaysScriptsInOrder(t *testing.T) {
	var registry fakellm.Registry
	name := registry.Add(fakellm.Script{Status: 429}, fakellm.Script{})
	server := serve(t, fakellm.Start, registry.Choose)
	for _, step := range []struct {
		script string
		status int
	}{{name, 429}, {name, 200}, {name, 200}, {"missing", 404}} {
		response, err := post(t, server, step.script)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != step.status {
			t.Errorf("%s: status %d, want %d", step.script, response.StatusCode, step.status)
		}
	}
}
