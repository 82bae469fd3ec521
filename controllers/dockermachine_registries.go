package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/registries"
)

func (m *machinePass) ensureRegistries(ctx context.Context) error {
	if m.status.IsBootstrapping() {
		return nil
	}
	settings, err := m.registrySettings(ctx)
	if err != nil || m.status.HasRegistries(settings) {
		return err
	}
	n, before := m.node(), m.status
	return m.jobs.run(m.dockerMachine, "registries", waiting("ConfiguringRegistries", "Applying the DockerCluster's spec.registries"), func(ctx context.Context) error {
		return n.ConfigureRegistries(ctx, before, settings)
	})
}

// readsSecrets is true if the machine depends on some that are not watched.
func (m *machinePass) readsSecrets() bool {
	if m.dockerCluster == nil {
		return false
	}
	spec := m.dockerCluster.Spec.Registries
	return spec.CredentialsSecret+spec.CASecret+spec.ProxySecret != ""
}

func (m *machinePass) registrySettings(ctx context.Context) (registries.Settings, error) {
	spec, settings := m.dockerCluster.Spec.Registries, registries.Settings{Mirrors: map[string][]string{}}
	for _, mirror := range spec.Mirrors {
		settings.Mirrors[mirror.Registry] = mirror.Endpoints
	}
	if port := spec.Local.HostPort; port != 0 {
		for _, host := range []string{"localhost", "127.0.0.1"} {
			settings.Mirrors[fmt.Sprint(host, ":", port)] = []string{fmt.Sprint("http://", m.registryName(), ":", registryPort)}
		}
	}

	for _, source := range []struct {
		secret, keys string
		read         func(data map[string][]byte) (err error)
	}{
		{spec.CredentialsSecret, corev1.DockerConfigJsonKey, func(data map[string][]byte) (err error) {
			settings.Logins, err = registries.ParseLogins(data[corev1.DockerConfigJsonKey])
			return err
		}},
		{spec.CASecret, corev1.ServiceAccountRootCAKey, func(data map[string][]byte) (err error) {
			settings.Authorities, err = registries.ParseAuthorities(data[corev1.ServiceAccountRootCAKey])
			return err
		}},
		{spec.ProxySecret, "HTTP_PROXY or HTTPS_PROXY", func(data map[string][]byte) (err error) {
			settings.Proxy, err = registries.ParseProxy(func(name string) string { return string(data[name]) })
			if err == nil && settings.Proxy.IsZero() {
				err = errors.New("is missing")
			}
			return err
		}},
	} {
		secret, err := optional[corev1.Secret](ctx, m.apiReader, m.dockerCluster.Namespace, source.secret)
		switch {
		case err != nil:
			return settings, err
		case source.secret == "":
		case secret == nil:
			return settings, stalled("RegistrySecretMissing", "Create Secret %s, with the key %s", source.secret, source.keys).retry(secretRetryDelay)
		default:
			if err := source.read(secret.Data); err != nil {
				return settings, stalled("RegistrySecretInvalid", "In Secret %s, the key %s: %v", source.secret, source.keys, err).retry(secretRetryDelay)
			}
		}
	}
	if settings.Proxy.IsZero() {
		return settings, nil
	}
	own, err := m.ownDestinations(ctx)
	settings.Proxy.Bypass = append(settings.Proxy.Bypass, own...)
	return settings, err
}

func (m *machinePass) registryName() string {
	return registryName(identityOf(m.dockerCluster), m.cluster.Name)
}

// ownDestinations are those in and around the cluster, which a proxy could not reach.
func (m *machinePass) ownDestinations(ctx context.Context) ([]string, error) {
	dockerNetwork, err := m.engine.Network(ctx, m.container.Network)
	own := slices.Concat(rangesOf(m.cluster), []string{
		"localhost", "127.0.0.1", "::1", ".svc", "." + cmp.Or(m.cluster.Spec.ClusterNetwork.ServiceDomain, "cluster.local"),
		dockerNetwork.Subnet.String(), m.dockerCluster.Spec.ControlPlaneEndpoint.Host, m.registryName(),
	})
	if len(m.cluster.Spec.ClusterNetwork.Services.CIDRBlocks) == 0 {
		own = append(own, network.DefaultServiceCIDR.String())
	}
	if dockerNetwork.Subnet6.IsValid() {
		own = append(own, dockerNetwork.Subnet6.String())
	}
	return own, err
}
