package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/clusters"
	"github.com/capdock/capdock/internal/fields"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/registries"
	"github.com/capdock/capdock/pkg/container"
)

// settingFlags are those of "up" that set the built-in class's variables. An empty value takes a setting away.
type settingFlags struct {
	*pflag.FlagSet

	podNetwork, storage, serviceLoadBalancers, proxy bool
	network, authorities                             string
	registry                                         uint16
	publish, mirrors, logins, engines                []string
}

func newSettingFlags() *settingFlags {
	f := &settingFlags{FlagSet: pflag.NewFlagSet("settings", pflag.ContinueOnError)}
	f.BoolVar(&f.podNetwork, "pod-network", true, "use the built-in pod network; with =false, install a CNI yourself")
	f.BoolVar(&f.storage, "storage", true, "install a default StorageClass; =false leaves it out")
	f.BoolVar(&f.serviceLoadBalancers, "service-load-balancers", true, "give Services of type LoadBalancer an address; =false leaves that to you")
	f.StringSliceVar(&f.publish, "publish", nil, "lead a port of 127.0.0.1 to a node port, as `HOST:NODE`; may be repeated")
	f.StringVar(&f.network, "network", "", "join this Docker `NETWORK`, which needs a --subnet")
	f.Uint16Var(&f.registry, "registry", 0, "run a registry that the host and the nodes know as localhost:`PORT`")
	f.Lookup("registry").NoOptDefVal = "5001"
	f.StringArrayVar(&f.mirrors, "registry-mirror", nil, "have nodes try a mirror first, as `REGISTRY=URL`; may be repeated")
	f.StringSliceVar(&f.logins, "registry-login", nil, "give nodes your Docker login for this `REGISTRY`; may be repeated")
	f.StringVar(&f.authorities, "registry-ca", "", "have nodes trust the certificate authorities in this PEM `FILE`")
	f.BoolVar(&f.proxy, "proxy", true, "have nodes pull through your HTTP_PROXY and HTTPS_PROXY; =false leaves them out")
	f.StringArrayVar(&f.engines, "engine", nil, "put a zone on another engine, as `ZONE=ADDRESS,FOLDER` with its credentials in the folder; may be repeated")
	return f
}

// draft is one cluster's settings while the flags are read into them.
type draft struct {
	*settingFlags
	cluster  string
	settings clusters.Settings
}

// read returns what the flags that were given ask for.
func (f *settingFlags) read(cluster string) (clusters.Settings, error) {
	d := &draft{settingFlags: f, cluster: cluster}
	plain := func(value any) func() (any, error) { return func() (any, error) { return value, nil } }
	for _, setting := range []struct {
		flag, variable string
		value          func() (any, error)
	}{
		{"pod-network", "podNetwork", plain(map[bool]infrav1.PodNetwork{true: infrav1.PodNetworkBuiltIn, false: infrav1.PodNetworkNone}[f.podNetwork])},
		{"storage", "defaultStorageClass", plain(f.storage)},
		{"service-load-balancers", "serviceLoadBalancers", plain(f.serviceLoadBalancers)},
		{"publish", "publishedPorts", f.publishedPorts},
		{"network", "dockerNetwork", plain(f.network)},
		{"registry", "registries.local", plain(infrav1.LocalRegistry{HostPort: int32(f.registry)})},
		{"registry-mirror", "registries.mirrors", f.registryMirrors},
		{"registry-login", "registries.credentialsSecret", d.credentialsSecret},
		{"registry-ca", "registries.caSecret", d.caSecret},
		{"proxy", "registries.proxySecret", d.proxySecret},
		{"engine", "engines", d.domainEngines},
	} {
		flag := f.Lookup(setting.flag)
		if !flag.Changed {
			continue
		}
		var value any
		if text := flag.Value.String(); !slices.Contains([]string{"", "[]", "0"}, text) {
			var err error
			if value, err = setting.value(); err != nil {
				return d.settings, badInputf("--%s: %w", setting.flag, err)
			}
		}
		d.settings.Set(setting.variable, value)
	}
	return d.settings, nil
}

// defaults returns what a new cluster gets unasked, and why it will not have the host's proxy, if so.
func (f *settingFlags) defaults(cluster string) (_ clusters.Settings, leftOut error) {
	d := &draft{settingFlags: f, cluster: cluster}
	if f.Changed("proxy") {
		return d.settings, nil
	}
	name, err := d.proxySecret()
	if err == nil {
		d.settings.Set("registries.proxySecret", name)
	} else if errors.Is(err, errNoProxy) {
		err = nil
	}
	return d.settings, err
}

func (f *settingFlags) publishedPorts() (any, error) {
	ports, err := network.ParsePorts(strings.Join(f.publish, ","))
	var published []infrav1.PublishedPort
	for _, hostPort := range slices.Sorted(maps.Keys(ports)) {
		published = append(published, infrav1.PublishedPort{HostPort: int32(hostPort), NodePort: int32(ports[hostPort])})
	}
	return published, err
}

func (f *settingFlags) registryMirrors() (any, error) {
	var mirrors []infrav1.Mirror
	for _, given := range f.mirrors {
		registry, endpoint, _ := strings.Cut(given, "=")
		if _, err := registries.ParseEndpoint(endpoint); err != nil || !registries.IsName(registry) {
			return nil, errors.New("must be a registry's name and a URL with no login, such as docker.io=https://mirror.example")
		}
		if i := slices.IndexFunc(mirrors, func(m infrav1.Mirror) bool { return m.Registry == registry }); i < 0 {
			mirrors = append(mirrors, infrav1.Mirror{Registry: registry, Endpoints: []string{endpoint}})
		} else if !slices.Contains(mirrors[i].Endpoints, endpoint) {
			mirrors[i].Endpoints = append(mirrors[i].Endpoints, endpoint)
		}
	}
	return mirrors, nil
}

func (d *draft) credentialsSecret() (any, error) {
	logins := map[string]container.Login{}
	for _, registry := range d.logins {
		login, err := container.UserLogin(registry)
		if err != nil {
			return nil, err
		}
		if login.Password+login.IdentityToken == "" {
			return nil, fmt.Errorf(`Docker has no login for %s; run "docker login %[1]s" first`, registry) //nolint:staticcheck // It is a name.
		}
		logins[registry] = login
	}
	config, err := json.Marshal(map[string]any{"auths": logins})
	return d.settings.AddSecret(d.cluster, "logins", map[string][]byte{corev1.DockerConfigJsonKey: config}), err
}

func (d *draft) caSecret() (any, error) {
	content, err := readForSecret(d.authorities)
	if err != nil {
		return nil, err
	}
	if content, err = registries.ParseAuthorities(content); err != nil {
		return nil, fmt.Errorf("%s %w", d.authorities, err)
	}
	return d.settings.AddSecret(d.cluster, "ca", map[string][]byte{corev1.ServiceAccountRootCAKey: content}), nil
}

var errNoProxy = errors.New("neither HTTP_PROXY nor HTTPS_PROXY is set")

func (d *draft) proxySecret() (any, error) {
	if !d.proxy {
		return nil, nil
	}
	proxy, err := registries.ParseProxy(os.Getenv)
	if err != nil {
		return nil, err
	}
	if proxy.IsZero() {
		return nil, errNoProxy
	}
	for name, proxyURL := range proxy.URLs {
		if address, _ := netip.ParseAddr(proxyURL.Hostname()); address.IsLoopback() || proxyURL.Hostname() == "localhost" {
			return nil, fmt.Errorf("%s is on this host's loopback, which nodes cannot reach; give it an address that they can", name)
		}
	}
	data := map[string][]byte{}
	for name, value := range proxy.Variables() {
		data[name] = []byte(value)
	}
	return d.settings.AddSecret(d.cluster, "proxy", data), nil
}

func (d *draft) domainEngines() (any, error) {
	var engines []infrav1.DomainEngine
	for _, given := range d.engines {
		zone, rest, _ := strings.Cut(given, "=")
		address, folder, _ := strings.Cut(rest, ",")
		if zone == "" || folder == "" {
			return nil, errors.New("must be ZONE=ADDRESS,FOLDER, such as fd2=tcp://build.example:2376,certs")
		}
		remote, err := container.ParseRemote(address)
		if err != nil {
			return nil, fmt.Errorf("the address %w", err)
		}
		credentials := container.Credentials{}
		for _, name := range remote.Files() {
			if credentials[name], err = readForSecret(filepath.Join(folder, name)); err != nil {
				return nil, fmt.Errorf("%s needs the files %s: %w", address, strings.Join(remote.Files(), ", "), err)
			}
		}
		if _, err := container.NewRemoteDocker(address, credentials); err != nil {
			return nil, fmt.Errorf("in %s: %w", folder, err)
		}
		// Named by its address, since a zone's old machines still need the old engine's.
		secret := d.settings.AddSecret(d.cluster, "engine-"+fields.Digest(address)[:8], credentials)
		engines = append(engines, infrav1.DomainEngine{FailureDomain: zone, Host: address, Secret: secret})
	}
	return engines, nil
}

func readForSecret(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, corev1.MaxSecretSize+1))
	if len(content) > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%s is over 1 MiB, which is all that a Secret holds", name)
	}
	return content, err
}
