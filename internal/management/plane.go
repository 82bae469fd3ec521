// Package management runs the embedded management plane: etcd, kube-apiserver, a garbage collector
// and one manager, as plain containers. All its state, keys included, is in one Docker volume.
package management

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
)

const (
	// partLabel names the part that a container is.
	partLabel = "capdock.io/plane"
	// revisionLabel tells whether a container is the one that this build would make.
	revisionLabel = "capdock.io/revision"
	versionLabel  = "capdock.io/version"

	startTimeout = 2 * time.Minute
)

// ReadyLine is what the manager prints once its API and webhooks are served.
const ReadyLine = "capdock: the management plane is ready"

// Selector matches the plane's containers and its volume.
var Selector = container.Labels{partLabel: ""}

// ManagerSelector matches the container that runs the controllers.
var ManagerSelector = container.Labels{partLabel: managerName}

// Plane is the one embedded plane of an engine.
type Plane struct {
	Engine container.Engine
	// EngineAddress is the engine's DOCKER_HOST.
	EngineAddress string
	// Version is this build's.
	Version string
	// Report, if set, is told what each part is doing.
	Report func(part, state string)
}

// Kubeconfig returns an administrator's kubeconfig for a plane that exists.
func (p *Plane) Kubeconfig(ctx context.Context) (*clientcmdapi.Config, error) {
	parts, err := p.existing(ctx)
	if err != nil {
		return nil, err
	}
	etcd, found := parts[etcdName]
	if !found {
		return nil, ErrAbsent
	}
	secrets, err := p.readSecrets(ctx, etcd.ID)
	if err != nil {
		return nil, err
	}
	if secrets == nil {
		return nil, ErrAbsent
	}
	return secrets.adminKubeconfig(), nil
}

// Start makes, starts or upgrades whatever part needs it, and returns once the plane serves.
// It can be interrupted and run again.
func (p *Plane) Start(ctx context.Context) (*clientcmdapi.Config, error) {
	return p.start(ctx, true)
}

// StartAPI starts only etcd and the API server.
func (p *Plane) StartAPI(ctx context.Context) (*clientcmdapi.Config, error) {
	return p.start(ctx, false)
}

func (p *Plane) start(ctx context.Context, withControllers bool) (*clientcmdapi.Config, error) {
	parts, err := p.existing(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		if err := p.refuseDowngrade(part.Labels[versionLabel]); err != nil {
			return nil, err
		}
	}
	own, err := (&network.Allocator{Engine: p.Engine}).EnsureOwn(ctx)
	if err != nil {
		return nil, err
	}
	existing := surroundings{parts: parts, network: own.ID}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	// The keys are in etcd's volume, so its container comes first.
	etcd, err := p.create(ctx, etcdPart(), existing)
	if err != nil {
		return nil, err
	}
	if ours, err := p.Exists(ctx); err != nil {
		return nil, err
	} else if !ours {
		taken := fmt.Errorf("a volume named %s exists and is not the plane's; copy its data elsewhere, and remove it", volumeName)
		return nil, cmp.Or(p.Engine.Remove(ctx, etcd.ID), taken)
	}
	secrets, err := p.ensureSecrets(ctx, etcd.ID)
	if err != nil {
		return nil, err
	}
	existing.authority = string(secrets["ca.crt"])
	kubeconfig := secrets.adminKubeconfig()

	server, err := p.create(ctx, apiServerPart(secrets), existing)
	if err != nil {
		return nil, err
	}
	// A container's name resolves only while it runs, so these two start in order.
	for _, c := range []container.Container{etcd, server} {
		if err := p.run(ctx, c); errors.Is(err, container.ErrPortTaken) {
			return nil, fmt.Errorf(`the plane's port %d of 127.0.0.1 is in use; end what holds it, which "sudo lsof -i :%[1]d" shows`, secrets.port())
		} else if err != nil {
			return nil, err
		}
	}

	// The manager waits for the API server itself, and installs its API while that finishes starting.
	group, ctx := errgroup.WithContext(ctx)
	var managerIsReady atomic.Bool
	group.Go(func() error { return awaitAPIServer(ctx, kubeconfig, &managerIsReady) })
	if withControllers {
		group.Go(func() error {
			err := p.startControllers(ctx, secrets, existing)
			managerIsReady.Store(err == nil)
			return err
		})
	}
	return kubeconfig, group.Wait()
}

func (p *Plane) startControllers(ctx context.Context, secrets secrets, existing surroundings) error {
	part, err := p.selectManagerPart(ctx, secrets, existing)
	if err != nil {
		return err
	}
	manager, err := p.create(ctx, part, existing)
	if err != nil {
		return err
	}
	collector, err := p.create(ctx, collectorPart(secrets), existing)
	if err != nil {
		return err
	}
	if err := p.startManager(ctx, manager); err != nil {
		return err
	}
	// Last, since it looks for new kinds only twice a minute.
	return p.run(ctx, collector)
}

// An older etcd or older CRDs could damage what a newer release has stored.
func (p *Plane) refuseDowngrade(running string) error {
	theirs, theirErr := version.ParseSemantic(running)
	ours, ourErr := version.ParseSemantic(p.Version)
	if theirErr == nil && ourErr == nil && ours.LessThan(theirs) {
		return fmt.Errorf("the management plane is from capdock %s, and this is %s; use the newer one", running, p.Version)
	}
	return nil
}

// refusalTimeout is how long the API server's host port may refuse connections although the manager uses that server.
const refusalTimeout = 10 * time.Second

func awaitAPIServer(ctx context.Context, kubeconfig *clientcmdapi.Config, managerIsReady *atomic.Bool) error {
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	config.QPS, config.Timeout = -1, 2*time.Second
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	var last error
	refusedSince := time.Now()
	err = wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		last = client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		if !managerIsReady.Load() || !errors.Is(last, syscall.ECONNREFUSED) {
			refusedSince = time.Now()
		}
		return last == nil || time.Since(refusedSince) > refusalTimeout, nil
	})
	if errors.Is(last, syscall.ECONNREFUSED) && managerIsReady.Load() {
		return fmt.Errorf(`the management cluster runs, but this process cannot reach its port at %s. If it is in a container, `+
			`which has its own loopback, run it on the engine's host or start the container with "--network host"`, config.Host)
	}
	if err != nil {
		return fmt.Errorf(`the API server is not ready; see "docker logs %s" and "docker logs %s": %w`, apiServerName, etcdName, errors.Join(last, err))
	}
	return nil
}

func (p *Plane) startManager(ctx context.Context, manager container.Container) error {
	if manager.State == container.Running {
		// Old output may have been rotated away, so the line is left as a file too.
		if files, err := p.Engine.ReadFiles(ctx, manager.ID, ReadyDirectory); err != nil || len(files) > 0 {
			return err
		}
	}
	if err := p.run(ctx, manager); err != nil {
		return err
	}
	console, err := p.Engine.Console(ctx, manager.ID, container.SinceLastStart)
	if err != nil {
		return err
	}
	defer console.Close()
	if err := container.AwaitLine(console, regexp.MustCompile(ReadyLine)); err != nil {
		return fmt.Errorf("the manager did not start: %w", err)
	}
	return nil
}

// StopControllers removes the manager, so that nothing more is made in Docker.
func (p *Plane) StopControllers(ctx context.Context) error {
	existing, err := p.existing(ctx)
	if manager, found := existing[managerName]; found {
		return p.Engine.Remove(ctx, manager.ID)
	}
	return err
}

// Remove removes the plane with its state, and our network if nothing else is on it.
func (p *Plane) Remove(ctx context.Context) error {
	if err := container.RemoveAll(ctx, p.Engine, Selector); err != nil {
		return err
	}
	return (&network.Allocator{Engine: p.Engine}).Release(ctx)
}

func (p *Plane) report(part, state string) {
	if p.Report != nil {
		p.Report(part, state)
	}
}
