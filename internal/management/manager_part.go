package management

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capdock/capdock/pkg/container"
)

const (
	defaultSocket = "/var/run/docker.sock"
	// CheckFlag makes ManagerCommand exit once it has reached the engine.
	CheckFlag = "check"
)

// selectManagerPart returns the manager to run. One that would replace an existing manager is first tried in a
// temporary container, so that a working manager is never replaced by one that cannot run or reach the engine.
func (p *Plane) selectManagerPart(ctx context.Context, s secrets, existing surroundings) (part, error) {
	host, err := p.Engine.Host(ctx)
	if err != nil {
		return part{}, err
	}
	program, err := linuxProgram(host.Architecture)
	if err != nil {
		return part{}, err
	}
	old, exists := existing.parts[managerName]
	sockets := []string{defaultSocket}
	if SharesKernel(host) {
		sockets = []string{strings.TrimPrefix(p.EngineAddress, "unix://")}
		// A command that runs in a container may see the socket at another path than the engine's host does.
		if oldSocket := old.Mounts[defaultSocket]; oldSocket != "" && !isSameFile(oldSocket, sockets[0]) {
			sockets = slices.Insert(sockets, 0, oldSocket)
		} else if oldSocket != "" {
			sockets[0] = oldSocket
		}
	}
	first := newManagerPart(program, sockets[0], s)
	if !exists || (len(sockets) == 1 && old.Labels[revisionLabel] == getRevision(first, existing)) {
		return first, nil
	}
	files, err := program.read()
	if err != nil {
		return part{}, err
	}
	var errs []error
	for _, socket := range sockets {
		candidate := newManagerPart(program, socket, s)
		err := p.Engine.RunTask(ctx, container.Task{
			Image: candidate.spec.Image, Command: append(slices.Clone(candidate.spec.Command), "--"+CheckFlag),
			Mounts: candidate.spec.Mounts, Files: files,
		})
		if err == nil {
			return candidate, nil
		}
		errs = append(errs, fmt.Errorf("with socket %s: %w", socket, err))
	}
	return part{}, fmt.Errorf("%s is left as it is, because its replacement does not work: %w", managerName, errors.Join(errs...))
}

func isSameFile(a, b string) bool {
	first, firstErr := filepath.EvalSymlinks(a)
	second, secondErr := filepath.EvalSymlinks(b)
	return a == b || (firstErr == nil && secondErr == nil && first == second)
}

// newManagerPart runs this program, so that no image of ours has to exist. Any image would do as its root.
func newManagerPart(program *program, socket string, s secrets) part {
	return part{
		build: program.buildID,
		spec: container.Spec{
			Name: managerName, Image: controllerManagerImage, Command: append(slices.Clone(program.command), ManagerCommand),
			// A cgo build must not need the C library's name service. The heap is small, so collecting it is mostly waste.
			Env:    []string{"GODEBUG=netdns=go", "GOGC=300"},
			Mounts: []container.Mount{{Source: socket, Target: defaultSocket}},
		},
		files: func() ([]container.File, error) {
			files, err := s.internalKubeconfig()
			if err != nil {
				return nil, err
			}
			files = append(files, secretFile(KeyDirectory+"/tls.crt", s["webhook.crt"]), secretFile(KeyDirectory+"/tls.key", s["webhook.key"]))
			programFiles, err := program.read()
			return append(files, programFiles...), err
		},
	}
}
