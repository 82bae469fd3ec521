//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const private, password, proxyLogin = "private.example.com", `pass"$word-of-the-registry`, "me:$pass-of-the-proxy"

// fronts are a test's own ways in to a real local registry.
type fronts struct {
	// mirror and proxy are URLs. The proxy leads to the private registry, whatever is asked for.
	mirror, proxy string
	// authority is a file with the private registry's certificate.
	authority string
	// asked has the hosts that the proxy was asked for.
	asked sync.Map
}

func newFronts(t *testing.T, node string, registryPort int) *fronts {
	t.Helper()
	local := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", registryPort)})
	guarded := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "me" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		local.ServeHTTP(w, r)
	}))
	t.Cleanup(guarded.Close)

	f := &fronts{mirror: "http://" + serveNodes(t, node, local), authority: filepath.Join(t.TempDir(), "ca.pem")}
	f.proxy = "http://" + proxyLogin + "@" + serveNodes(t, node, f.tunnel(guarded.Listener.Addr().String()))
	NewWithT(t).Expect(os.WriteFile(f.authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: guarded.Certificate().Raw}), 0o600)).To(Succeed())
	return f
}

// serveNodes listens where only containers on the node's network, and this host, can connect.
func serveNodes(t *testing.T, node string, handler http.Handler) string {
	t.Helper()
	gateway := docker(t, "inspect", node, "--format", "{{range .NetworkSettings.Networks}}{{.Gateway}}{{end}}")
	listener, err := net.Listen("tcp", netip.AddrPortFrom(netip.MustParseAddr(gateway), 0).String())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}}
	server.Start()
	t.Cleanup(server.Close)
	return listener.Addr().String()
}

func (f *fronts) tunnel(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.asked.Store(r.Host, true)
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(proxyLogin)) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		server, err := net.Dial("tcp", to)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		defer func() { _, _ = client.Close(), server.Close() }()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}
}
