package node

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/capdock/capdock/pkg/container"
)

// Crash describes the kubelet, containerd or a control plane component that keeps failing.
type Crash struct {
	Component string
	// Output is the component's own error. It may hold secrets.
	Output string
}

func parseCrash(record []byte) *Crash {
	component, output, _ := strings.Cut(string(record), "\n")
	if component == "" {
		return nil
	}
	return &Crash{Component: component, Output: output}
}

// GetCrashingComponent returns the name of the component that keeps failing, or "".
func (s Status) GetCrashingComponent() string {
	if s.Crash == nil {
		return ""
	}
	return s.Crash.Component
}

// getExitRecorderDropIns returns the systemd drop-ins that tell agent/monitor.sh about each exit of a unit.
func getExitRecorderDropIns() []container.File {
	var files []container.File
	for _, unit := range []string{"containerd", "kubelet"} {
		files = append(files, container.File{
			Path: path.Join(unitDirectory, unit+".service.d", "90-capdock-monitor.conf"), Mode: 0o644,
			Content: []byte("[Service]\nExecStopPost=-" + agentDirectory + "/monitor.sh record-exit " + unit + "\n"),
		})
	}
	return files
}

var crashChangedLine = regexp.MustCompile(`capdock: crash status changed$`)

// WaitForCrashChange returns once Status.Crash differs from that in previous. It fails if the container stops.
func (n Node) WaitForCrashChange(ctx context.Context, previous Status) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	console, err := n.Engine.Console(ctx, n.ID, container.FromNow)
	if err != nil {
		return err
	}
	defer console.Close()
	// The change may have been announced before the console was opened.
	current, err := n.Status(ctx)
	if err != nil || current.GetCrashingComponent() != previous.GetCrashingComponent() {
		return err
	}
	return container.AwaitLine(console, crashChangedLine)
}
