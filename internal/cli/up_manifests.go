package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/manifest"
	"github.com/capdock/capdock/internal/preflight"
)

// upInput is what "up" applies and waits for. Without -f, it has only one key.
type upInput struct {
	objects  []*unstructured.Unstructured
	clusters []preflight.Cluster
	keys     []client.ObjectKey
}

func (s *session) readInput(ctx context.Context, stdin io.Reader, o upOptions) (input upInput, err error) {
	if len(o.files) == 0 {
		return upInput{keys: []client.ObjectKey{s.key(cmp.Or(o.name, clusters.DefaultName))}}, nil
	}
	documents, err := manifest.ReadAll(o.files, stdin, o.shape.Variables(s.key(o.name), os.LookupEnv))
	if err != nil {
		return input, err
	}
	input.objects = manifest.Objects(documents)
	if err := clusters.CheckSize(input.objects); err != nil {
		return input, err
	}
	if input.clusters, err = preflight.FindClusters(ctx, documents, s.namespace); err != nil {
		return input, err
	}
	for _, cluster := range input.clusters {
		if err := cluster.Validate(); err != nil {
			return input, err
		}
		if o.name == "" || o.name == cluster.GetName() {
			input.keys = append(input.keys, client.ObjectKeyFromObject(cluster))
		}
	}
	if len(input.keys) == 0 {
		return input, fmt.Errorf("there is no %s in %s", strings.TrimSpace("Cluster "+o.name), strings.Join(o.files, ", "))
	}
	return input, nil
}

func (s *session) checkNetworks(ctx context.Context, input upInput) error {
	for _, cluster := range input.clusters {
		network, err := cluster.GetNetwork(ctx, s.engine, s.external == nil)
		if err != nil {
			return err
		}
		if err := cluster.CheckOverlap(network); err != nil {
			return badInput{err}
		}
	}
	return nil
}

// checkManifests does the checks that need the engine but no management cluster.
func (s *session) checkManifests(ctx context.Context, input upInput) error {
	if err := s.checkNetworks(ctx, input); err != nil {
		return err
	}
	warnings, err := preflight.GetMountWarnings(ctx, s.engine, input.objects)
	if s.external == nil {
		warnings = append(warnings, preflight.GetWorkloadWarnings(input.objects)...)
	}
	s.display.Warn(warnings...)
	return err
}

func (s *session) applyManifests(ctx context.Context, c *clusters.Client, input upInput) error {
	// The default network may have been created with the management cluster.
	if err := s.checkNetworks(ctx, input); err != nil {
		return err
	}
	if err := c.ApplyAll(ctx, s.namespace, input.objects); err != nil {
		return err
	}
	for _, cluster := range input.clusters {
		warnings, err := cluster.GetOmissionWarnings(ctx, c)
		if err != nil {
			return err
		}
		s.display.Warn(warnings...)
	}
	return nil
}
