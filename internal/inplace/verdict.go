// Package inplace decides which changes to a machine need no new container, and answers Cluster API's
// in-place update hooks. The DockerMachine's reconciler does the work.
package inplace

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/fields"
)

// Machine is what an update can change.
type Machine struct {
	Version string
	Docker  infrav1.DockerMachineSpec
	// Kubeadm is nil for a machine that is bootstrapped in another way.
	Kubeadm *bootstrapv1.KubeadmConfigSpec
}

// Digest names the update that leads to this machine.
func (m Machine) Digest() string {
	m.Docker.ProviderID = ""
	if m.Kubeadm != nil {
		// The bootstrap provider writes to other parts of the config.
		m.Kubeadm = &bootstrapv1.KubeadmConfigSpec{Files: m.Kubeadm.Files}
	}
	return fields.Digest(m)
}

func asJSON(apiType any) string {
	encoded, _ := json.Marshal(apiType)
	return string(encoded)
}

// Obstacles names the differences that only a new machine can make. With none, the update is made in place.
func Obstacles(current, desired Machine) (obstacles []string) {
	upgrading := current.Version != desired.Version
	if upgrading && !canUpgrade(current, desired) {
		obstacles = append(obstacles, "version")
	}
	for _, edit := range fields.Machine.Edits(&current.Docker, &desired.Docker) {
		if c := edit.Change; c != fields.Live && (c != fields.Additive || !edit.OnlyAdds()) && (c != fields.WithUpgrade || !upgrading) {
			obstacles = append(obstacles, edit.Path)
		}
	}

	was, is := ptr.Deref(current.Kubeadm, bootstrapv1.KubeadmConfigSpec{}), ptr.Deref(desired.Kubeadm, bootstrapv1.KubeadmConfigSpec{})
	if !equality.Semantic.DeepEqual(withoutFiles(was), withoutFiles(is)) {
		return append(obstacles, "the bootstrap config")
	}
	before, after := byPath(was.Files), byPath(is.Files)
	either, wasRewritable, isRewritable := byPath(slices.Concat(was.Files, is.Files)), Rewritable(was), Rewritable(is)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if !equality.Semantic.DeepEqual(before[name], after[name]) && (!wasRewritable(name) || !isRewritable(name)) {
			obstacles = append(obstacles, "file "+name)
		}
	}
	return obstacles
}

// canUpgrade keeps to what kubeadm supports: upwards, by one minor version at most.
func canUpgrade(current, desired Machine) bool {
	from, fromErr := version.ParseSemantic(current.Version)
	to, toErr := version.ParseSemantic(desired.Version)
	// The new version must come from a new image.
	sameImage := desired.Docker.CustomImage != "" && desired.Docker.CustomImage == current.Docker.CustomImage
	return !sameImage && desired.Docker.VersionUpgrade == infrav1.UpgradeInPlace && desired.Kubeadm != nil &&
		fromErr == nil && toErr == nil && from.LessThan(to) && to.Minor() <= from.Minor()+1
}

func withoutFiles(config bootstrapv1.KubeadmConfigSpec) bootstrapv1.KubeadmConfigSpec {
	config.Files = nil
	if config.Format == bootstrapv1.CloudConfig {
		config.Format = ""
	}
	return config
}

func byPath(files []bootstrapv1.File) map[string][]bootstrapv1.File {
	index := map[string][]bootstrapv1.File{}
	for _, file := range files {
		name := path.Join("/", file.Path)
		index[name] = append(index[name], file)
	}
	return index
}

// beyondReach are the paths of the bootstrap provider's own files, and of those that are read only when a service starts.
var beyondReach = []string{
	"/run/kubeadm/", "/run/cluster-api/", "/etc/kubernetes/pki/",
	"/etc/systemd/", "/etc/default/", "/etc/sysctl.d/", "/etc/containerd/config.toml",
}

// Rewritable returns a test of whether writing or removing a file, by its clean path, is all that a change to it takes.
// It is not if the config names the file or its folder, as a command or a flag that has read it long ago would.
func Rewritable(config bootstrapv1.KubeadmConfigSpec) func(name string) bool {
	rest, files, prefixes := asJSON(withoutFiles(config)), byPath(config.Files), beyondReach
	if certificates := config.ClusterConfiguration.CertificatesDir; certificates != "" {
		prefixes = append(slices.Clone(prefixes), path.Clean(certificates)+"/")
	}
	return func(name string) bool {
		folder := regexp.MustCompile(`[^\w/.-]` + regexp.QuoteMeta(path.Dir(name)) + `/?[^\w/.-]`)
		return config.Format != bootstrapv1.Ignition && !strings.Contains(rest, name) && !folder.MatchString(rest) &&
			!slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) &&
			!slices.ContainsFunc(files[name], func(file bootstrapv1.File) bool {
				return ptr.Deref(file.Append, false) || file.ContentFormat == bootstrapv1.FileContentFormatTemplate
			})
	}
}
