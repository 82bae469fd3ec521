// Package bundle writes a cluster's support bundle, with secrets removed.
package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capdock/capdock/internal/bootstrap"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/pkg/container"
)

// Bundle is a folder of files about one cluster.
type Bundle struct {
	Management *clusters.Client
	Engine     container.Engine
	Cluster    clusters.Cluster
	Directory  string

	redactor bootstrap.Program
	// knowsSecrets is false if some machine's bootstrap data could not be read.
	knowsSecrets bool
}

// nodeCommands give the files for each node. Workloads' own logs are left out.
var nodeCommands = map[string]string{
	"kubelet.log":     "journalctl --no-pager --lines 20000 --unit kubelet",
	"containerd.log":  "journalctl --no-pager --lines 20000 --unit containerd",
	"containers.txt":  "crictl ps --all; crictl images",
	"network.txt":     "ip address; ip route; cat /etc/cni/net.d/*",
	"kube-system.log": "tail --verbose --lines 5000 /var/log/pods/kube-system_*/*/*.log",
	"upgrade.log":     "cat /var/log/capdock/upgrade.log",
	"bootstrap.log":   `for step in /var/lib/capdock/steps/*; do echo "==> $(cat "$step/name")"; cat "/var/log/capdock/step-${step##*/}.log"; done`,
}

// Write collects the cluster's objects and containers, and those of the plane. What cannot be
// collected is said in its file, since a bundle matters most when things are broken.
func (b *Bundle) Write(ctx context.Context, plane []container.Container) error {
	b.learnSecrets(ctx)
	containers, unlisted := b.Management.Containers(ctx, b.Cluster, b.Engine)
	for _, part := range plane {
		containers = append(containers, clusters.Container{Container: part, Engine: b.Engine})
	}
	var group errgroup.Group
	group.SetLimit(4)
	collect := func(name string, read func() (string, error)) {
		group.Go(func() error { return b.write(name, read) })
	}

	collect("status.yaml", func() (string, error) { return marshal(b.Cluster) })
	collect("objects.yaml", func() (string, error) { return b.objects(ctx) })
	collect("events.txt", func() (string, error) { return b.events(ctx) })
	if unlisted != nil {
		collect("engines.txt", func() (string, error) { return "", unlisted })
	}
	for _, c := range containers {
		collect(c.Name+"/console.log", func() (string, error) { return console(ctx, c) })
		if !c.IsNode() {
			continue
		}
		for name, script := range nodeCommands {
			collect(c.Name+"/"+name, func() (string, error) {
				if name == "bootstrap.log" && !b.knowsSecrets {
					return "", errors.New("without the bootstrap data, its secrets cannot be removed")
				}
				// A file that is not there yet is worth its line of output, and is no failure.
				return c.Node().Exec(ctx, "sh", "-c", "exec 2>&1; "+script+"; true")
			})
		}
	}
	return errors.Join(group.Wait(), ctx.Err())
}

func (b *Bundle) learnSecrets(ctx context.Context) {
	b.knowsSecrets = true
	for _, machine := range b.Cluster.Machines {
		if machine.BootstrapSecret == "" {
			continue
		}
		var secret corev1.Secret
		var program *bootstrap.Program
		err := b.Management.Get(ctx, client.ObjectKey{Namespace: b.Cluster.Namespace, Name: machine.BootstrapSecret}, &secret)
		if err == nil {
			program, err = bootstrap.Compile(secret.Data["value"], string(secret.Data["format"]), bootstrap.Instance{Hostname: machine.Container})
		}
		if err != nil {
			b.knowsSecrets = false
			continue
		}
		b.redactor.AddSecretsOf(program)
	}
}

func (b *Bundle) write(name string, read func() (string, error)) error {
	text, err := read()
	if err != nil {
		text += fmt.Sprintf("Could not collect all of this: %v\n", err)
	}
	path := filepath.Join(b.Directory, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(b.redactor.Redact(text)), 0o600)
}

func console(ctx context.Context, c clusters.Container) (string, error) {
	console, err := c.Engine.Console(ctx, c.ID, container.SoFar)
	if err != nil {
		return "", err
	}
	defer console.Close()
	text, err := io.ReadAll(console)
	return string(text), err
}

// secretBearing fields can hold whatever a user put into a node.
var secretBearing = [][]string{
	{"metadata", "managedFields"}, {"metadata", "annotations", corev1.LastAppliedConfigAnnotation},
	{"spec", "kubeadmConfigSpec"}, {"spec", "topology", "variables"},
	{"spec", "topology", "controlPlane", "variables"}, {"spec", "topology", "workers"},
}

func (b *Bundle) objects(ctx context.Context) (string, error) {
	var documents []string
	var errs []error
	for group, kinds := range map[string][]string{
		"cluster.x-k8s.io":                {"Cluster", "MachineDeployment", "MachineSet", "MachinePool", "Machine", "MachineHealthCheck"},
		"controlplane.cluster.x-k8s.io":   {"KubeadmControlPlane"},
		"infrastructure.cluster.x-k8s.io": {"DockerCluster", "DockerMachinePool", "DockerMachine"},
	} {
		for _, kind := range kinds {
			objects, err := b.list(ctx, group+"/v1beta2", kind)
			errs = append(errs, err)
			for _, object := range objects {
				for _, field := range secretBearing {
					unstructured.RemoveNestedField(object.Object, field...)
				}
				document, err := marshal(object.Object)
				documents, errs = append(documents, document), append(errs, err)
			}
		}
	}
	slices.Sort(documents)
	return strings.Join(documents, "---\n"), errors.Join(errs...)
}

// list returns the objects that have the cluster's label or, having no cluster's, its name.
func (b *Bundle) list(ctx context.Context, apiVersion, kind string) ([]unstructured.Unstructured, error) {
	var labelled, named unstructured.UnstructuredList
	read := func(list *unstructured.UnstructuredList, selector client.ListOption) error {
		list.Object = map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}
		return b.Management.List(ctx, list, client.InNamespace(b.Cluster.Namespace), selector)
	}
	err := cmp.Or(
		read(&labelled, client.MatchingLabels{clusterv1.ClusterNameLabel: b.Cluster.Name}),
		read(&named, client.MatchingFields{"metadata.name": b.Cluster.Name}),
	)
	return append(labelled.Items, slices.DeleteFunc(named.Items, func(object unstructured.Unstructured) bool {
		return object.GetLabels()[clusterv1.ClusterNameLabel] != ""
	})...), err
}

func (b *Bundle) events(ctx context.Context) (string, error) {
	var events corev1.EventList
	err := b.Management.List(ctx, &events, client.InNamespace(b.Cluster.Namespace))
	var lines []string
	for _, event := range events.Items {
		lines = append(lines, fmt.Sprintf("%s %s %s/%s %s: %s\n", event.CreationTimestamp.UTC().Format(time.RFC3339),
			event.Type, event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, event.Message))
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), err
}

func marshal(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}
