package node

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/capdock/capdock/pkg/container"
)

//go:embed reserve.sh
var reserveScript string

// HasLimits reports whether the node has been given exactly these limits. Zero is no limit.
func (s Status) HasLimits(limits container.Limits) bool { return s.limits == limits }

// unknownLimits are those of a node whose last change was cut short.
var unknownLimits = container.Limits{MilliCPUs: -1, MemoryBytes: -1}

func parseLimits(record []byte) (limits container.Limits) {
	if _, err := fmt.Sscan(string(record), &limits.MilliCPUs, &limits.MemoryBytes); err != nil && len(record) > 0 {
		return unknownLimits
	}
	return limits
}

// On cgroup v2, a limit below what cannot be reclaimed kills processes. cgroup v1 refuses it by itself.
const checkMemory = `used=$(sed -n 's/^anon //p' /sys/fs/cgroup/memory.stat 2>/dev/null)
[ "${used:-0}" -lt "$0" ] || { echo "it uses $((used / 1048576)) MiB" && exit 1; }`

// Limit has the engine enforce the limits, and the kubelet allocate no more. Pods keep running.
func (n Node) Limit(ctx context.Context, before Status, limits container.Limits) error {
	host, err := n.Engine.Host(ctx)
	if err != nil {
		return err
	}
	enforced := host.Allows(limits)
	// Docker would not start it again on fewer CPUs, so the host's number is set only to lift a limit.
	if limits.MilliCPUs == 0 && before.limits.MilliCPUs == 0 {
		enforced.MilliCPUs = 0
	}
	if host.CgroupV2 {
		if _, err := n.Exec(ctx, "sh", "-c", checkMemory, fmt.Sprint(enforced.MemoryBytes)); err != nil {
			return err
		}
	}
	// Were this cut short and the spec changed back, the old record would be taken for true.
	if err := n.Engine.WriteFiles(ctx, n.ID, statusFile(limitsFile, "changing")); err != nil {
		return err
	}
	if err := n.Engine.Limit(ctx, n.ID, enforced); err != nil {
		return err
	}
	if _, err := n.Exec(ctx, "bash", "-c", reserveScript, "bash", fmt.Sprint(limits.MilliCPUs), fmt.Sprint(limits.MemoryBytes)); err != nil {
		return err
	}
	return n.Engine.WriteFiles(ctx, n.ID, statusFile(limitsFile, fmt.Sprint(limits.MilliCPUs, limits.MemoryBytes)))
}
