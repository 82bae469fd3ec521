//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// requester returns a function that makes one request, with no retry, on a new connection through the load balancer.
func (c *cluster) requester(t *testing.T, path string, timeout time.Duration) func() error {
	t.Helper()
	g := NewWithT(t)
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	tlsConfig, err := rest.TLSConfigFor(config)
	g.Expect(err).NotTo(HaveOccurred())
	client := http.Client{Timeout: timeout, Transport: &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true}}
	return func() error {
		response, err := client.Get(config.Host + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("status %s", response.Status)
		}
		return nil
	}
}

// expectNoDrops sends requests for as long as action runs.
func (c *cluster) expectNoDrops(t *testing.T, path string, action func()) {
	t.Helper()
	request := c.requester(t, path, 15*time.Second)
	ctx, stop := context.WithTimeout(t.Context(), 10*time.Minute)
	defer stop()
	var sent int
	var failures []error
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; sent++ {
			if err := request(); err != nil {
				failures = append(failures, err)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}()
	action()
	stop()
	<-done
	t.Logf("%d requests, %d failed", sent, len(failures))
	NewWithT(t).Expect(sent).To(BeNumerically(">", 10))
	NewWithT(t).Expect(failures).To(BeEmpty())
}
