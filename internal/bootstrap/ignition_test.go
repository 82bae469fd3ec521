package bootstrap

import (
	"testing"

	. "github.com/onsi/gomega"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/ignition"
)

func TestIgnitionFromTheBootstrapProvider(t *testing.T) {
	g := NewWithT(t)
	data, _, err := ignition.NewNode(&ignition.NodeInput{NodeInput: &cloudinit.NodeInput{
		JoinConfiguration: "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration",
		AdditionalFiles:   []bootstrapv1.File{{Path: "/etc/note", Content: "a+b 100% secret", Owner: "ada", Permissions: "0600"}},
		Users:             []bootstrapv1.User{{Name: "ada"}},
		NTP:               &bootstrapv1.NTP{Enabled: new(true)},
	}})
	g.Expect(err).NotTo(HaveOccurred())
	program, err := Compile(data, "ignition", instance)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(stepNames(program)).To(Equal([]string{
		"users ada", "write_files /etc/note", "write_files /etc/kubeadm.sh", "write_files /etc/kubeadm.yml",
		"write_files /etc/systemd/system/kubeadm.service", "write_files owner of /etc/note", "systemd units kubeadm.service",
	}))
	files := program.Files()
	g.Expect(files["/etc/note"][0]).To(And(HaveField("Input", BeEquivalentTo("a+b 100% secret\n")), HaveField("Command", ContainSubstring("chmod 600"))))
	g.Expect(string(files["/etc/kubeadm.yml"][0].Input)).To(ContainSubstring(instance.ProviderID))
	g.Expect(program.Ignored).To(ConsistOf(HavePrefix("ntpd.service")))
	g.Expect(program.Redact("read a+b 100% secret")).To(Equal("read [redacted]"))
}

func TestIgnitionThatCannotBeCarriedOut(t *testing.T) {
	for data, want := range map[string]string{
		`#cloud-config`:                      "not a valid Ignition config",
		`{"ignition": {"version": "3.4.0"}}`: "version 2.0 to 2.3",
		`{"ignition": {"version": "2.3.0"}}`: "nothing to run",
		`{"ignition": {"version": "2.3.0", "config": {"replace": {"source": "https://example.com/a"}}}}`:                                                    "merge them",
		`{"ignition": {"version": "2.3.0"}, "storage": {"files": [{"filesystem": "root", "path": "/a", "contents": {"source": "https://example.com/a"}}]}}`: "/a .* inline",
	} {
		NewWithT(t).Expect(Compile([]byte(data), "ignition", instance)).Error().To(MatchError(MatchRegexp(want)))
	}
}
