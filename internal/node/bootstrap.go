package node

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/pkg/container"
)

var finishedLine = regexp.MustCompile(`capdock: bootstrap finished$`)

// Deliver hands the node its program, which the agent then runs at most once.
func (n Node) Deliver(ctx context.Context, program *bootstrap.Program, timeout time.Duration) error {
	var files []container.File
	add := func(name string, content []byte) {
		files = append(files, container.File{Path: stateDirectory + "/" + name, Mode: 0o600, Content: content})
	}
	for i, step := range program.Steps {
		// The padding makes the shell's order the program's.
		directory := fmt.Sprintf("steps/%06d/", i)
		add(directory+"name", []byte(step.Name))
		add(directory+"command", []byte(step.Command))
		if step.Input != nil {
			add(directory+"input", step.Input)
		}
		if step.EveryBoot {
			add(directory+"every-boot", nil)
		}
	}
	add("timeout", fmt.Append(nil, int64(math.Ceil(timeout.Seconds()))))
	files = append(files, statusFile(providerIDFile, program.ProviderID), statusFile(ignoredFile, program.Ignored...))

	// This one starts the agent, so it comes last: half an archive starts nothing.
	return n.Engine.WriteFiles(ctx, n.ID, append(files, statusFile(deliveredFile))...)
}

// AwaitBootstrap returns once the outcome, good or bad, is in the node's Status.
func (n Node) AwaitBootstrap(ctx context.Context, timeout time.Duration) error {
	// The agent enforces the timeout. This one is for a node too broken to do so.
	if err := n.awaitAnnouncement(ctx, finishedLine, timeout+time.Minute); err != nil {
		return err
	}
	return n.confirm(ctx, func(s Status) bool { return s.Succeeded || s.Failure != nil })
}
