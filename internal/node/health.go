package node

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"
)

//go:embed health.sh
var healthScript string

// Health is the result of CheckHealth. Its times are by the node's clock.
type Health struct {
	BootTime, CurrentTime time.Time
	// FailedAddress is the first address that did not respond, or "".
	FailedAddress string
}

// CheckHealth connects from the node to port 443 of serviceAddress, and looks up dnsName at each of dnsServers.
func (n Node) CheckHealth(ctx context.Context, serviceAddress, dnsName string, dnsServers []string) (Health, error) {
	output, err := n.Exec(ctx, append([]string{"bash", "-c", healthScript, "bash", serviceAddress, dnsName}, dnsServers...)...)
	if err != nil {
		return Health{}, err
	}
	times, failedAddress, _ := strings.Cut(strings.TrimSpace(output), "\n")
	var bootTime, currentTime int64
	if _, err := fmt.Sscan(times, &bootTime, &currentTime); err != nil {
		return Health{}, fmt.Errorf("parsing the health check's output %q: %w", output, err)
	}
	return Health{BootTime: time.Unix(bootTime, 0), CurrentTime: time.Unix(currentTime, 0), FailedAddress: failedAddress}, nil
}
