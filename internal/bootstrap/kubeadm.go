package bootstrap

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type document = map[string]any

func isKubeadmConfig(path string) bool {
	return path == "/run/kubeadm/kubeadm.yaml" || path == "/run/kubeadm/kubeadm-join-config.yaml" || path == ignitionKubeadmConfig
}

var ignoredPreflightChecks = []any{
	// These are of the host, which a container can neither change nor fully see.
	"SystemVerification", "Swap", "FileContent--proc-sys-net-bridge-bridge-nf-call-iptables",
	// A node image has containerd's pause image and may lack kubeadm's, which nothing uses and, offline, nothing can pull.
	"ImagePull",
}

// forcedKubeletFlags override the user's, as they do under CAPD.
func forcedKubeletFlags(instance Instance) map[string]string {
	flags := map[string]string{
		// The disk and swap that a kubelet sees are the host's, and not its to manage.
		"image-gc-high-threshold": "100",
		"eviction-hard":           "nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%",
		"fail-swap-on":            "false",
		// The node image's entrypoint prepares these cgroups.
		"cgroup-root":     "/kubelet",
		"runtime-cgroups": "/system.slice/containerd.service",
	}
	if instance.atLeast(1, 35) {
		flags["fail-cgroupv1"] = "false"
	}
	return flags
}

// UpgradeArguments returns what "kubeadm upgrade node" needs to keep a node as it was bootstrapped,
// and the kubelet flags that its new version needs. patches is the user's directory, if any.
func UpgradeArguments(version, patches string) (patchesToUse string, kubeletFlags []string) {
	flags := forcedKubeletFlags(Instance{KubernetesVersion: version})
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		kubeletFlags = append(kubeletFlags, "--"+name+"="+flags[name])
	}
	return cmp.Or(patches, patchDirectory), kubeletFlags
}

// adaptKubeadmConfig makes a kubeadm configuration work in a container. It edits plain maps,
// so that every kubeadm API version, and every field unknown to us, passes through.
func (p *Program) adaptKubeadmConfig(content []byte, instance Instance) ([]byte, error) {
	documents, err := decodeDocuments[document](content)
	if err != nil {
		return nil, fmt.Errorf("it is not a valid kubeadm configuration: %w", err)
	}
	byKind := map[string]document{}
	for _, doc := range documents {
		byKind[fmt.Sprint(doc["kind"])] = doc
	}

	for _, kind := range []string{"InitConfiguration", "JoinConfiguration"} {
		if doc := byKind[kind]; doc != nil {
			p.adaptNodeRegistration(doc, instance)
			p.adaptAPIEndpoint(doc, instance)
			p.hastenControlPlane(doc, byKind["ClusterConfiguration"], instance)
			p.prepareJoin(doc, instance)
		}
	}
	if byKind["InitConfiguration"] != nil {
		proxy := byKind["KubeProxyConfiguration"]
		if proxy == nil {
			proxy = document{"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
			documents = append(documents, proxy)
		}
		// Zero stops kube-proxy from setting nf_conntrack_max, which a container may not do.
		section(proxy, "conntrack")["maxPerCore"] = 0
	}

	var adapted bytes.Buffer
	encoder := yaml.NewEncoder(&adapted)
	// The bootstrap provider's own layout, which users' sed commands expect.
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	for _, doc := range documents {
		if err := encoder.Encode(doc); err != nil {
			return nil, err
		}
	}
	return adapted.Bytes(), nil
}

func (p *Program) adaptNodeRegistration(config document, instance Instance) {
	registration := section(config, "nodeRegistration")
	if registration["criSocket"] == nil {
		registration["criSocket"] = "unix:///var/run/containerd/containerd.sock"
	}

	ignored, _ := registration["ignorePreflightErrors"].([]any)
	// kubeadm refuses "all" beside any other name.
	if !slices.ContainsFunc(ignored, func(check any) bool { return strings.EqualFold(fmt.Sprint(check), "all") }) {
		registration["ignorePreflightErrors"] = append(ignored, ignoredPreflightChecks...)
	}

	flags := forcedKubeletFlags(instance)
	if len(instance.NodeAddresses) > 0 && !strings.Contains(fmt.Sprint(registration["kubeletExtraArgs"]), "node-ip") {
		flags["node-ip"] = strings.Join(instance.NodeAddresses, ",")
	}
	// Before v1beta4, extra arguments are a map rather than a list.
	if api := config["apiVersion"]; api == "kubeadm.k8s.io/v1beta2" || api == "kubeadm.k8s.io/v1beta3" {
		arguments := section(registration, "kubeletExtraArgs")
		p.adoptProviderID(arguments["provider-id"])
		flags["provider-id"] = p.ProviderID
		for name, value := range flags {
			arguments[name] = value
		}
		return
	}

	given, _ := registration["kubeletExtraArgs"].([]any)
	var arguments []any
	for _, entry := range given {
		argument, _ := entry.(document)
		if name := fmt.Sprint(argument["name"]); name == "provider-id" {
			p.adoptProviderID(argument["value"])
		} else if flags[name] == "" {
			arguments = append(arguments, entry)
		}
	}
	flags["provider-id"] = p.ProviderID
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		arguments = append(arguments, document{"name": name, "value": flags[name]})
	}
	registration["kubeletExtraArgs"] = arguments
}

func (p *Program) adoptProviderID(value any) {
	if id, _ := value.(string); id != "" {
		p.ProviderID = id
	}
}

// section returns the map under key, and makes it if need be.
func section(parent document, key string) document {
	child, ok := parent[key].(document)
	if !ok {
		child = document{}
		parent[key] = child
	}
	return child
}

// lookup returns the value at the end of a path of keys, or nil.
func lookup(value any, keys ...string) any {
	for _, key := range keys {
		parent, _ := value.(document)
		value = parent[key]
	}
	return value
}
