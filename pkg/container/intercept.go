package container

import (
	"context"
	"io"
	"time"
)

// Around decides whether, when and with which context to make a call of the named method.
type Around func(ctx context.Context, method string, call func(context.Context) error) error

// Intercept returns an engine whose every call goes through around.
func Intercept(engine Engine, around Around) Engine { return intercepted{engine, around} }

// isStream is true of the methods whose result is read, under the call's context, after they return.
func isStream(method string) bool { return method == "Console" || method == "SaveImage" }

type intercepted struct {
	next   Engine
	around Around
}

// fetch is around for a method that has a result, which a failure withholds.
func (around Around) fetch[T any](ctx context.Context, method string, call func(context.Context) (T, error)) (none T, _ error) {
	var result T
	if err := around(ctx, method, func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	}); err != nil {
		return none, err
	}
	return result, nil
}

func (e intercepted) Host(ctx context.Context) (Host, error) {
	return e.around.fetch(ctx, "Host", func(ctx context.Context) (Host, error) { return e.next.Host(ctx) })
}

func (e intercepted) Ping(ctx context.Context) error { return e.around(ctx, "Ping", e.next.Ping) }

func (e intercepted) List(ctx context.Context, selector Labels) ([]Container, error) {
	return e.around.fetch(ctx, "List", func(ctx context.Context) ([]Container, error) { return e.next.List(ctx, selector) })
}

func (e intercepted) Watch(ctx context.Context, selector Labels, changed func(Labels)) error {
	return e.around(ctx, "Watch", func(ctx context.Context) error { return e.next.Watch(ctx, selector, changed) })
}

func (e intercepted) Create(ctx context.Context, spec Spec) (string, error) {
	return e.around.fetch(ctx, "Create", func(ctx context.Context) (string, error) { return e.next.Create(ctx, spec) })
}

func (e intercepted) Start(ctx context.Context, id string) error {
	return e.around(ctx, "Start", func(ctx context.Context) error { return e.next.Start(ctx, id) })
}

func (e intercepted) Stop(ctx context.Context, id string, grace time.Duration) error {
	return e.around(ctx, "Stop", func(ctx context.Context) error { return e.next.Stop(ctx, id, grace) })
}

func (e intercepted) Signal(ctx context.Context, id, signal string) error {
	return e.around(ctx, "Signal", func(ctx context.Context) error { return e.next.Signal(ctx, id, signal) })
}

func (e intercepted) Limit(ctx context.Context, id string, limits Limits) error {
	return e.around(ctx, "Limit", func(ctx context.Context) error { return e.next.Limit(ctx, id, limits) })
}

func (e intercepted) Remove(ctx context.Context, id string) error {
	return e.around(ctx, "Remove", func(ctx context.Context) error { return e.next.Remove(ctx, id) })
}

func (e intercepted) Volumes(ctx context.Context, selector Labels) ([]Volume, error) {
	return e.around.fetch(ctx, "Volumes", func(ctx context.Context) ([]Volume, error) { return e.next.Volumes(ctx, selector) })
}

func (e intercepted) RemoveVolumes(ctx context.Context, selector Labels) error {
	return e.around(ctx, "RemoveVolumes", func(ctx context.Context) error { return e.next.RemoveVolumes(ctx, selector) })
}

func (e intercepted) Exec(ctx context.Context, id string, stdin io.Reader, command ...string) (string, error) {
	return e.around.fetch(ctx, "Exec", func(ctx context.Context) (string, error) { return e.next.Exec(ctx, id, stdin, command...) })
}

func (e intercepted) WriteFiles(ctx context.Context, id string, files ...File) error {
	return e.around(ctx, "WriteFiles", func(ctx context.Context) error { return e.next.WriteFiles(ctx, id, files...) })
}

func (e intercepted) ReadFiles(ctx context.Context, id, directory string) (map[string][]byte, error) {
	return e.around.fetch(ctx, "ReadFiles", func(ctx context.Context) (map[string][]byte, error) { return e.next.ReadFiles(ctx, id, directory) })
}

func (e intercepted) IsModifiedSinceStart(ctx context.Context, id, file string) (bool, error) {
	return e.around.fetch(ctx, "IsModifiedSinceStart", func(ctx context.Context) (bool, error) {
		return e.next.IsModifiedSinceStart(ctx, id, file)
	})
}

func (e intercepted) Console(ctx context.Context, id string, from ConsoleStart) (io.ReadCloser, error) {
	return e.around.fetch(ctx, "Console", func(ctx context.Context) (io.ReadCloser, error) { return e.next.Console(ctx, id, from) })
}

func (e intercepted) ImageID(ctx context.Context, image string) (string, error) {
	return e.around.fetch(ctx, "ImageID", func(ctx context.Context) (string, error) { return e.next.ImageID(ctx, image) })
}

func (e intercepted) PullImage(ctx context.Context, image string) error {
	return e.around(ctx, "PullImage", func(ctx context.Context) error { return e.next.PullImage(ctx, image) })
}

func (e intercepted) SaveImage(ctx context.Context, image string) (io.ReadCloser, error) {
	return e.around.fetch(ctx, "SaveImage", func(ctx context.Context) (io.ReadCloser, error) { return e.next.SaveImage(ctx, image) })
}

func (e intercepted) RunTask(ctx context.Context, task Task) error {
	return e.around(ctx, "RunTask", func(ctx context.Context) error { return e.next.RunTask(ctx, task) })
}

func (e intercepted) ImageTags(ctx context.Context, image string) ([]string, error) {
	return e.around.fetch(ctx, "ImageTags", func(ctx context.Context) ([]string, error) { return e.next.ImageTags(ctx, image) })
}

func (e intercepted) Network(ctx context.Context, name string) (Network, error) {
	return e.around.fetch(ctx, "Network", func(ctx context.Context) (Network, error) { return e.next.Network(ctx, name) })
}

func (e intercepted) CreateNetwork(ctx context.Context, network Network) error {
	return e.around(ctx, "CreateNetwork", func(ctx context.Context) error { return e.next.CreateNetwork(ctx, network) })
}

func (e intercepted) RemoveNetwork(ctx context.Context, name string) error {
	return e.around(ctx, "RemoveNetwork", func(ctx context.Context) error { return e.next.RemoveNetwork(ctx, name) })
}

func (e intercepted) Connect(ctx context.Context, id, network string) error {
	return e.around(ctx, "Connect", func(ctx context.Context) error { return e.next.Connect(ctx, id, network) })
}

func (e intercepted) Disconnect(ctx context.Context, id, network string) error {
	return e.around(ctx, "Disconnect", func(ctx context.Context) error { return e.next.Disconnect(ctx, id, network) })
}
