// Package doctor checks that a host can run clusters, and says how to fix what it finds.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/capdock/capdock/internal/management"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// Level is how a check came out.
type Level string

// The values of Level.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Result is one check's finding.
type Result struct {
	Check   string
	Level   Level
	Finding string
	Fix     string
}

// Doctor checks one engine and the machine that it is on.
type Doctor struct {
	Engine container.Engine
	// Address is the engine's DOCKER_HOST.
	Address string
	// Proc is this machine's /proc.
	Proc fs.FS
	// FreeBytes returns the space left on the filesystem of a path.
	FreeBytes func(path string) (uint64, error)
}

// Quick runs the checks that take no time. If the engine does not answer, that is the only result.
func (d Doctor) Quick(ctx context.Context) []Result {
	host, err := d.Engine.Host(ctx)
	switch {
	case err != nil:
		return []Result{{"engine", Failure, err.Error(), "Start Docker, or point DOCKER_HOST or your Docker context at an engine that you may use."}}
	case host.OS != "linux":
		return []Result{{"engine", Failure, host.Product + " runs " + host.OS + " containers", "Switch it to Linux containers."}}
	}
	return []Result{d.engine(host), cgroups(host), d.inotify(host), memory(host), d.disk(host)}
}

func (d Doctor) engine(host container.Host) Result {
	finding := fmt.Sprintf("%s, %s, %d CPUs", host.Product, host.Architecture, host.CPUs)
	switch {
	case !strings.HasPrefix(d.Address, "unix://"):
		return Result{"engine", Failure, finding + ", at " + d.Address, "Use an engine's local socket: clusters are published only on the engine's loopback."}
	case host.CPUs < 2:
		return Result{"engine", Failure, finding, "kubeadm needs 2 CPUs; give the engine more."}
	case !strings.HasPrefix(host.Product, "Docker"):
		return Result{"engine", Warning, finding, "Only Docker has been tested."}
	}
	return Result{"engine", OK, finding, ""}
}

func cgroups(host container.Host) Result {
	switch {
	case host.Rootless && !host.CgroupV2:
		return Result{"cgroups", Failure, "a rootless engine on cgroup v1", "Boot the host with systemd.unified_cgroup_hierarchy=1."}
	case host.Rootless && !host.CanLimit:
		return Result{"cgroups", Failure, "the cpu, memory and pids controllers are not all delegated to your user",
			`Put "Delegate=yes" under [Service] in /etc/systemd/system/user@.service.d/delegate.conf, then log in again.`}
	case !host.CanLimit:
		return Result{"cgroups", Failure, "the cpu, memory and pids controllers are not all enabled", "Boot the host with cgroup_enable=memory."}
	case !host.CgroupV2:
		return Result{"cgroups", OK, "v1, which Kubernetes has deprecated", ""}
	}
	return Result{"cgroups", OK, "v2", ""}
}

func (d Doctor) inotify(host container.Host) Result {
	if !management.SharesKernel(host) {
		return Result{"inotify", OK, "not checked: the limits are those of the engine's VM", ""}
	}
	var findings, fixes []string
	for _, limit := range []struct {
		name string
		want int
	}{{"max_user_instances", node.InotifyInstances}, {"max_user_watches", 65536}} {
		content, err := fs.ReadFile(d.Proc, "sys/fs/inotify/"+limit.name)
		if err != nil {
			return Result{"inotify", Warning, "not checked: " + err.Error(), ""}
		}
		value, _ := strconv.Atoi(strings.TrimSpace(string(content)))
		findings = append(findings, fmt.Sprint(limit.name, " is ", value))
		if value < limit.want {
			fixes = append(fixes, fmt.Sprintf("fs.inotify.%s=%d", limit.name, limit.want))
		}
	}
	if len(fixes) > 0 {
		return Result{"inotify", Warning, strings.Join(findings, ", "), fmt.Sprintf(`More than a few nodes will not boot. Run "sudo sysctl %s".`, strings.Join(fixes, " "))}
	}
	return Result{"inotify", OK, strings.Join(findings, ", "), ""}
}

func memory(host container.Host) Result {
	return amount("memory", uint64(host.MemoryBytes), "in all", 1800<<20, 3800<<20, "Give the engine at least 4 GiB.")
}

func (d Doctor) disk(host container.Host) Result {
	free, err := d.FreeBytes(host.DataDirectory)
	if err != nil || !management.SharesKernel(host) {
		return Result{"disk", OK, "not checked: " + host.DataDirectory + " cannot be seen from here", ""}
	}
	return amount("disk", free, "free in "+host.DataDirectory, 2<<30, 10<<30, `Each node takes about 1 GiB. Free some space; "docker system df" shows what uses it.`)
}

func amount(check string, bytes uint64, what string, least, comfortable uint64, fix string) Result {
	result := Result{check, OK, fmt.Sprintf("%.1f GiB %s", float64(bytes)/(1<<30), what), ""}
	if bytes < comfortable {
		result.Level, result.Fix = Warning, fix
	}
	if bytes < least {
		result.Level = Failure
	}
	return result
}

// Images checks which of the images the engine has.
func (d Doctor) Images(ctx context.Context, images []string) Result {
	var missing []string
	for _, image := range images {
		if _, err := d.Engine.ImageID(ctx, image); errors.Is(err, container.ErrNotFound) {
			missing = append(missing, image)
		} else if err != nil {
			return Result{"images", Failure, err.Error(), "Check the engine."}
		}
	}
	if len(missing) > 0 {
		return Result{"images", Warning, "missing " + strings.Join(missing, ", "), `"capdock up" pulls them. To work offline, get them with "docker pull" or "docker load" first.`}
	}
	return Result{"images", OK, fmt.Sprintf("all %d are here", len(images)), ""}
}

// FreeBytes returns the space left on the filesystem of a path.
func FreeBytes(path string) (uint64, error) {
	var stats unix.Statfs_t
	err := unix.Statfs(path, &stats)
	return stats.Bavail * uint64(stats.Bsize), err
}
