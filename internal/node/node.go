// Package node drives one kindest/node container: boot, image loading, bootstrap and updates.
// The work is done by an agent inside, so a restart of the controller neither stops nor repeats it.
package node

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capdock/capdock/pkg/container"
)

//go:embed agent
var agent embed.FS

const (
	unitDirectory  = "/etc/systemd/system"
	agentDirectory = "/etc/capdock"
	stateDirectory = "/var/lib/capdock"
	bootTimeout    = 2 * time.Minute
)

// InotifyInstances is a value of fs.inotify.max_user_instances that leaves room for a dozen nodes.
const InotifyInstances = 512

var bootedLine = regexp.MustCompile(`capdock: booted$`)

// Node is a node's container.
type Node struct {
	Engine container.Engine
	ID     string
}

// Image returns the node image for a Kubernetes version.
func Image(kubernetesVersion string) string {
	return "kindest/node:v" + strings.ReplaceAll(strings.TrimPrefix(kubernetesVersion, "v"), "+", "_")
}

// ProviderID returns the provider id of the node with that container name.
func ProviderID(name string) string { return "docker:////" + name }

// IsOurProviderID tells an id that ProviderID gave from one that a node has chosen for itself.
func IsOurProviderID(id string) bool { return strings.HasPrefix(id, ProviderID("")) }

// Container completes a spec so that it runs a node.
func Container(spec container.Spec) container.Spec {
	spec.System, spec.VarFiller, spec.Mounts = true, agentDirectory+"/start.sh", slices.Clone(spec.Mounts)
	for i, mount := range spec.Mounts {
		// The link from one to the other is not there until /var is filled.
		if rest, found := strings.CutPrefix(mount.Target, "/var/run/"); found {
			spec.Mounts[i].Target = "/run/" + rest
		} else if strings.HasPrefix(mount.Target, "/var/") {
			// Only the engine can fill /var without writing into such a mount.
			spec.VarFiller = ""
		}
	}
	return spec
}

// Start installs the agent in a container that has never run, with any other files, and starts it.
func (n Node) Start(ctx context.Context, files ...container.File) error {
	entries, err := agent.ReadDir("agent")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := container.File{Path: path.Join(unitDirectory, entry.Name()), Mode: 0o644}
		if path.Ext(entry.Name()) == ".sh" {
			file = container.File{Path: path.Join(agentDirectory, entry.Name()), Mode: 0o755}
		}
		if file.Content, err = agent.ReadFile("agent/" + entry.Name()); err != nil {
			return err
		}
		files = append(files, file)
	}
	for _, unit := range []string{"capdock-boot.service", "capdock-monitor.service", "capdock-bootstrap.path"} {
		files = append(files, container.File{Path: path.Join(unitDirectory, "multi-user.target.wants", unit), Mode: 0o777, Link: "../" + unit})
	}
	files = append(files, getExitRecorderDropIns()...)
	if err := n.Engine.WriteFiles(ctx, n.ID, files...); err != nil {
		return fmt.Errorf("installing the agent: %w", err)
	}
	return n.Engine.Start(ctx, n.ID)
}

// AwaitBoot returns once systemd and containerd are up, and the node's Status says so.
func (n Node) AwaitBoot(ctx context.Context) error {
	if err := n.awaitSystemd(ctx); err != nil {
		return err
	}
	return n.confirm(ctx, func(s Status) bool { return s.Booted })
}

// awaitSystemd comes before every command. On cgroup v2, running one any earlier breaks the node's cgroup tree.
func (n Node) awaitSystemd(ctx context.Context) error {
	// The agent touches bootedFile at each boot. The console line alone is lost when the log is rotated.
	if booted, err := n.Engine.IsModifiedSinceStart(ctx, n.ID, path.Join(statusDirectory, bootedFile)); booted || err != nil {
		return err
	}
	if err := n.awaitAnnouncement(ctx, bootedLine, bootTimeout); err != nil {
		return fmt.Errorf("the node did not boot: %w", err)
	}
	return nil
}

// Exec runs a command in the node once it has booted, and returns its stdout.
func (n Node) Exec(ctx context.Context, command ...string) (string, error) {
	if err := n.awaitSystemd(ctx); err != nil {
		return "", err
	}
	return n.Engine.Exec(ctx, n.ID, nil, command...)
}

// pipeTask passes the stdout of a task to consume.
func pipeTask(ctx context.Context, engine container.Images, task container.Task, consume func(io.Reader) error) error {
	var producing errgroup.Group
	reader, writer := io.Pipe()
	producing.Go(func() error {
		defer func() { _ = writer.Close() }()
		task.Stdout = writer
		return engine.RunTask(ctx, task)
	})
	err := consume(reader)
	// A consumer may stop at an archive's end, before its padding.
	_, _ = io.Copy(io.Discard, reader)
	return cmp.Or(producing.Wait(), err)
}

// RunNowAndAtBoot runs a bash script, and keeps it under its name to run at each boot.
func (n Node) RunNowAndAtBoot(ctx context.Context, name, script string) error {
	if err := n.awaitSystemd(ctx); err != nil {
		return err
	}
	// The script is sent on stdin because an argument is limited to 128 KiB. The size check detects a lost connection.
	const saveAndRun = `mkdir -p "${1%/*}" && new=$(mktemp "${1%/*}/.XXXXXX") && cat >"$new" &&
[[ $(wc -c <"$new") == "$2" ]] && mv "$new" "$1" && exec bash "$1" </dev/null`
	file, size := path.Join(agentDirectory, "boot.d", name), strconv.Itoa(len(script))
	_, err := n.Engine.Exec(ctx, n.ID, strings.NewReader(script), "bash", "-c", saveAndRun, "bash", file, size)
	return err
}

func (n Node) awaitAnnouncement(ctx context.Context, line *regexp.Regexp, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	console, err := n.Engine.Console(ctx, n.ID, container.SinceLastStart)
	if err != nil {
		return err
	}
	defer console.Close()
	return container.AwaitLine(console, line)
}

// confirm checks that the agent has recorded what it has announced.
func (n Node) confirm(ctx context.Context, recorded func(Status) bool) error {
	status, err := n.Status(ctx)
	if err == nil && !recorded(status) {
		return fmt.Errorf("the node cannot write to %s; check that Docker's disk is not full", statusDirectory)
	}
	return err
}
