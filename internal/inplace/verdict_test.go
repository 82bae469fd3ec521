package inplace

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

func running() Machine {
	m := Machine{Version: "v1.33.4", Kubeadm: &bootstrapv1.KubeadmConfigSpec{
		PreKubeadmCommands: []string{"sh /opt/setup.sh", "kubectl apply -f /addons/ || true"},
		Files:              []bootstrapv1.File{{Path: "/etc/motd", Content: "old"}, {Path: "/opt/setup.sh", Content: "true"}, {Path: "/etc/hosts", Append: new(true)}},
	}}
	m.Docker.PreLoadImages = []string{"app"}
	m.Kubeadm.JoinConfiguration.Patches.Directory = "/etc/patches"
	m.Kubeadm.ClusterConfiguration.CertificatesDir = "/pki"
	return m
}

func TestObstacles(t *testing.T) {
	upgrade := func(version string) func(*Machine) {
		return func(m *Machine) { m.Version, m.Docker.VersionUpgrade = version, infrav1.UpgradeInPlace }
	}
	addFile := func(file bootstrapv1.File) func(*Machine) {
		return func(m *Machine) { m.Kubeadm.Files = append(m.Kubeadm.Files, file) }
	}
	for _, test := range []struct {
		reason string
		edit   func(*Machine)
		want   []string
	}{
		{"limits are live", func(m *Machine) { m.Docker.Resources.Memory = new(resource.MustParse("2Gi")) }, nil},
		{"an image can be added", func(m *Machine) { m.Docker.PreLoadImages = []string{"db", "app"} }, nil},
		{"an image cannot be taken away", func(m *Machine) { m.Docker.PreLoadImages = []string{"db"} }, []string{"preLoadImages"}},
		{"mounts are made with the container", func(m *Machine) { m.Docker.ExtraMounts = []infrav1.Mount{{}} }, []string{"extraMounts"}},
		{"another image of one version is another machine", func(m *Machine) { upgrade(m.Version)(m); m.Docker.CustomImage = "mine" }, []string{"customImage"}},

		{"an upgrade replaces unless asked not to", func(m *Machine) { m.Version = "v1.34.3" }, []string{"version"}},
		{"an upgrade in place may name its image", func(m *Machine) { upgrade("v1.34.3")(m); m.Docker.CustomImage = "mine" }, nil},
		{"kubeadm skips no minor version", upgrade("v1.35.0"), []string{"version"}},
		{"kubeadm does not downgrade", upgrade("v1.33.1"), []string{"version"}},
		{"only kubeadm's nodes are upgraded", func(m *Machine) { upgrade("v1.34.3")(m); m.Kubeadm = nil }, []string{"version", "the bootstrap config"}},

		{"a file can be changed", func(m *Machine) { m.Kubeadm.Files[0].Content = "new" }, nil},
		{"a file can be added", addFile(bootstrapv1.File{Path: "/etc/new"}), nil},
		{"a file can be removed", func(m *Machine) { m.Kubeadm.Files = m.Kubeadm.Files[1:] }, nil},
		{"a script has been run already", func(m *Machine) { m.Kubeadm.Files[1].Content = "false" }, []string{"file /opt/setup.sh"}},
		{"kubeadm has read its patches already", addFile(bootstrapv1.File{Path: "/etc/patches/etcd.json"}), []string{"file /etc/patches/etcd.json"}},
		{"what was appended cannot be taken back", func(m *Machine) { m.Kubeadm.Files = m.Kubeadm.Files[:2] }, []string{"file /etc/hosts"}},
		{"keys are the bootstrap provider's", addFile(bootstrapv1.File{Path: "etc/kubernetes/pki/ca.key"}), []string{"file /etc/kubernetes/pki/ca.key"}},
		{"wherever it keeps them", addFile(bootstrapv1.File{Path: "/pki/etcd/ca.key"}), []string{"file /pki/etcd/ca.key"}},
		{"a command has read this folder", addFile(bootstrapv1.File{Path: "/addons/a.yaml"}), []string{"file /addons/a.yaml"}},
		{"the kubelet has read its flags", addFile(bootstrapv1.File{Path: "/etc/default/kubelet"}), []string{"file /etc/default/kubelet"}},
		{"only the bootstrap provider renders templates", addFile(bootstrapv1.File{Path: "/t", ContentFormat: "Template"}), []string{"file /t"}},
		{"commands run once", func(m *Machine) { m.Kubeadm.PostKubeadmCommands = []string{"true"} }, []string{"the bootstrap config"}},
	} {
		desired := running()
		test.edit(&desired)
		NewWithT(t).Expect(Obstacles(running(), desired)).To(Equal(test.want), test.reason)
	}
}

func TestAnUpgradeNeedsAnotherImage(t *testing.T) {
	current, desired := running(), running()
	current.Docker.CustomImage, desired.Docker.CustomImage = "mine", "mine"
	desired.Version, desired.Docker.VersionUpgrade = "v1.34.3", infrav1.UpgradeInPlace
	NewWithT(t).Expect(Obstacles(current, desired)).To(ConsistOf("version"))
}

func TestDigestFollowsOnlyWhatAnUpdateChanges(t *testing.T) {
	g, m := NewWithT(t), running()
	m.Docker.ProviderID, m.Kubeadm.JoinConfiguration.Discovery.BootstrapToken.Token = "docker:////a", "token"
	g.Expect(m.Digest()).To(Equal(running().Digest()))
	m.Kubeadm.Files[0].Content = "new"
	g.Expect(m.Digest()).NotTo(Equal(running().Digest()))
}
