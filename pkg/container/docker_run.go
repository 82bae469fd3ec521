package container

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/moby/moby/api/pkg/stdcopy"
	moby "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// TaskLabels are on the containers that RunTask creates.
var TaskLabels = Labels{"capdock.io/task": "read-image"}

// RunTask implements Images.
func (d *Docker) RunTask(ctx context.Context, task Task) error {
	// AutoRemove cleans up even if this process is killed. The output is too large to log.
	host := &moby.HostConfig{AutoRemove: true, NetworkMode: "none", LogConfig: moby.LogConfig{Type: "none"}}
	if len(task.Mounts) > 0 {
		// The volumes are written by nodes, which have no user remapping and no SELinux label.
		host.UsernsMode, host.SecurityOpt = "host", []string{"label=disable"}
		addMounts(host, task.Mounts)
	}
	hasStdin := task.Stdin != nil
	created, err := d.api.ContainerCreate(context.WithoutCancel(ctx), client.ContainerCreateOptions{
		Config: &moby.Config{
			Image: task.Image, Entrypoint: task.Command, Labels: TaskLabels,
			AttachStdin: hasStdin, OpenStdin: hasStdin, StdinOnce: hasStdin,
		},
		HostConfig: host,
	})
	if err != nil {
		return translate(err)
	}
	defer func() { _ = d.Remove(context.WithoutCancel(ctx), created.ID) }()

	if len(task.Files) > 0 {
		if err := d.WriteFiles(ctx, created.ID, task.Files...); err != nil {
			return err
		}
	}
	stream, err := d.api.ContainerAttach(ctx, created.ID, client.ContainerAttachOptions{Stream: true, Stdin: hasStdin, Stdout: true, Stderr: true})
	if err != nil {
		return translate(err)
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := d.api.ContainerWait(ctx, created.ID, client.ContainerWaitOptions{Condition: moby.WaitConditionRemoved})
	if err := d.Start(ctx, created.ID); err != nil {
		return err
	}

	if hasStdin {
		go copyStdin(stream.HijackedResponse, task.Stdin)
	}
	var stderr strings.Builder
	if _, err := stdcopy.StdCopy(cmp.Or(task.Stdout, io.Discard), &stderr, stream.Reader); err != nil {
		return err
	}
	select {
	case err := <-ended.Error:
		return translate(err)
	case result := <-ended.Result:
		if result.StatusCode != 0 {
			return &ExitError{Command: task.Command[0], Code: int(result.StatusCode), Output: stderr.String()}
		}
		return nil
	}
}
