package container

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
)

// Exec implements Containers.
func (d *Docker) Exec(ctx context.Context, id string, stdin io.Reader, command ...string) (string, error) {
	exec, err := d.api.ExecCreate(ctx, id, client.ExecCreateOptions{
		Cmd: command, AttachStdin: stdin != nil, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return "", translate(err)
	}
	stream, err := d.api.ExecAttach(ctx, exec.ID, client.ExecAttachOptions{})
	if err != nil {
		return "", translate(err)
	}
	defer stream.Close()
	// A hijacked connection no longer heeds its context.
	defer context.AfterFunc(ctx, stream.Close)()

	if stdin != nil {
		go copyStdin(stream.HijackedResponse, stdin)
	}
	var stdout, output strings.Builder
	_, copyErr := stdcopy.StdCopy(io.MultiWriter(&stdout, &output), &output, stream.Reader)
	result, err := d.api.ExecInspect(ctx, exec.ID, client.ExecInspectOptions{})
	switch {
	case err != nil:
		return "", translate(err)
	case result.ExitCode != 0:
		return "", &ExitError{Command: command[0], Code: result.ExitCode, Output: output.String()}
	case result.Running:
		return "", errors.Join(fmt.Errorf("lost the connection to %s before it finished", command[0]), copyErr)
	}
	return stdout.String(), nil
}

// copyStdin ignores errors: a command that receives incomplete input reports that in its exit status.
func copyStdin(stream client.HijackedResponse, stdin io.Reader) {
	_, _ = io.Copy(stream.Conn, stdin)
	_ = stream.CloseWrite()
}

// WriteFiles implements Containers.
func (d *Docker) WriteFiles(ctx context.Context, id string, files ...File) error {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range files {
		header := &tar.Header{
			Name: strings.TrimPrefix(file.Path, "/"), Mode: int64(file.Mode), Size: int64(len(file.Content)), ModTime: time.Now(),
		}
		if file.Link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, file.Link
		}
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		if _, err := writer.Write(file.Content); err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	_, err := d.api.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: "/", Content: &archive})
	return translate(err)
}

// ReadFiles implements Containers.
func (d *Docker) ReadFiles(ctx context.Context, id, directory string) (map[string][]byte, error) {
	result, err := d.api.CopyFromContainer(ctx, id, client.CopyFromContainerOptions{SourcePath: directory})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	defer result.Content.Close()

	files := map[string][]byte{}
	archive := tar.NewReader(result.Content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			files[path.Base(header.Name)], err = io.ReadAll(archive)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", directory, err)
		}
	}
}

// IsModifiedSinceStart implements Containers.
func (d *Docker) IsModifiedSinceStart(ctx context.Context, id, file string) (bool, error) {
	inspected, err := d.api.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
	if err != nil {
		return false, translate(err)
	}
	result, err := d.api.ContainerStatPath(ctx, id, client.ContainerStatPathOptions{Path: file})
	if err != nil {
		return false, ignoreNotFound(err)
	}
	// FinishedAt is the end of the previous run. Docker may set StartedAt after the process has begun to write.
	previousEnd, _ := time.Parse(time.RFC3339Nano, inspected.Container.State.FinishedAt)
	return inspected.Container.State.Running && result.Stat.Mtime.After(previousEnd), nil
}

// Console implements Containers.
func (d *Docker) Console(ctx context.Context, id string, from ConsoleStart) (io.ReadCloser, error) {
	options := client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Follow: true, Tail: "0"}
	switch from {
	case SoFar:
		options.Tail, options.Follow = "all", false
	case SinceLastStart:
		inspected, err := d.api.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
		if err != nil {
			return nil, translate(err)
		}
		options.Tail = "all"
		// Not StartedAt, which Docker may stamp after the first lines were written.
		state := inspected.Container.State
		if ended, _ := time.Parse(time.RFC3339Nano, state.FinishedAt); state.Running && !state.Restarting && !ended.IsZero() {
			options.Since = state.FinishedAt
		}
	}
	console, err := d.api.ContainerLogs(ctx, id, options)
	return console, translate(err)
}
