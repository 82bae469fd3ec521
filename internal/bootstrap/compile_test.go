package bootstrap

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var instance = Instance{
	Hostname: "dev-0", Address: netip.MustParseAddr("192.0.2.7"), ProviderID: "docker:////dev-0", FailureDomain: "fd1", KubernetesVersion: "v1.34.3",
}

func compile(g Gomega, data string) *Program {
	program, err := Compile([]byte(data), "cloud-config", instance)
	g.Expect(err).NotTo(HaveOccurred())
	return program
}

func stepNames(program *Program) (names []string) {
	for _, step := range program.Steps {
		names = append(names, step.Name)
	}
	return names
}

func packed(content []byte) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(buffer.Bytes())
}

// everyModule comes from the kubeadm bootstrap provider's own generator.
func everyModule(g Gomega) string {
	data, err := cloudinit.NewNode(&cloudinit.NodeInput{
		JoinConfiguration:   "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration",
		BootCommands:        []string{"echo early"},
		PreKubeadmCommands:  []string{"if true; then", "echo pre", "fi"},
		PostKubeadmCommands: []string{"echo post"},
		AdditionalFiles: []bootstrapv1.File{
			{Path: "/etc/packed", Encoding: bootstrapv1.GzipBase64, Content: packed([]byte("unpacked")), Owner: "ada", Permissions: "0600", Append: new(true)},
			{Path: "/etc/name", Content: "{{ ds.meta_data.local_hostname }}"},
		},
		Users: []bootstrapv1.User{{
			Name: "ada", Gecos: "Ada", Groups: "ops, adm", HomeDir: "/srv/ada", Inactive: new(true), Shell: "/bin/sh", Passwd: "$6$hashed",
			PrimaryGroup: "staff", LockPassword: new(false), Sudo: "ALL=(ALL) NOPASSWD:ALL", SSHAuthorizedKeys: []string{"ssh-ed25519 AAAA"},
		}},
		NTP:    &bootstrapv1.NTP{Enabled: new(true), Servers: []string{"time.example.com"}},
		Mounts: []bootstrapv1.MountPoints{{"tmpfs", "/scratch", "tmpfs", "size=1m", "0", "2"}, {"/dev/sdb1", "/data"}},
		DiskSetup: &bootstrapv1.DiskSetup{
			Partitions:  []bootstrapv1.Partition{{Device: "/dev/sdb", Layout: new(true), TableType: "gpt"}},
			Filesystems: []bootstrapv1.Filesystem{{Device: "/dev/sdb1", Filesystem: "ext4", Label: "data", ExtraOpts: []string{"-E"}}},
		},
	})
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

// S9 and S10
func TestEveryModuleRunsInOrderOrIsNamed(t *testing.T) {
	g := NewWithT(t)
	program := compile(g, everyModule(g))
	g.Expect(stepNames(program)).To(Equal([]string{
		"bootcmd[0]",
		"write_files /etc/packed", "write_files /etc/name", "write_files /run/kubeadm/kubeadm-join-config.yaml", "write_files /run/cluster-api/placeholder",
		"mounts[0] /scratch", "users ada", "write_files owner of /etc/packed",
		"runcmd[0]", "runcmd[3] (kubeadm join)", "runcmd[4]",
	}))
	g.Expect(program.Steps[1].Input).To(BeEquivalentTo("unpacked"))
	g.Expect(program.Steps[2].Input).To(BeEquivalentTo("dev-0\n"))
	g.Expect(program.Steps[6].Command).To(And(ContainSubstring("--password '$6$hashed' --gid staff --groups ops,adm"), Not(ContainSubstring("--lock"))))
	g.Expect(program.Ignored).To(HaveExactElements(HavePrefix("mounts[1] /data:"), HavePrefix("disk_setup:"), HavePrefix("fs_setup:"), HavePrefix("ntp:")))
	g.Expect(program.Steps).NotTo(ContainElement(HaveField("Command", ContainSubstring("/dev/sdb"))))
}

func TestDataAsPeopleSaveItGivesTheSameProgram(t *testing.T) {
	g := NewWithT(t)
	clean := everyModule(g)
	header, body, _ := strings.Cut(clean, "#cloud-config\n")
	for name, variant := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\ufeff" + clean,
		"blank first":     "\n" + clean,
		"empty documents": header + "---\n# nothing\n---\n" + body + "---\n",
	} {
		g.Expect(compile(g, variant)).To(Equal(compile(g, clean)), name)
	}
}

func TestPathsAndContentsStayText(t *testing.T) {
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		path := filepath.Join(directory, "f"+rapid.StringMatching("[ -.:-?\\[-`{-~é\n]{0,20}").Draw(t, "name"))
		content := rapid.SliceOf(rapid.Byte()).Draw(t, "content")
		data, _ := json.Marshal(map[string]any{"write_files": []any{
			map[string]any{"path": path, "content": packed(content), "encoding": "gzip+base64"},
			map[string]any{"path": path, "content": "$(more)", "append": true, "permissions": "0640"},
		}})
		for _, step := range compile(g, string(data)).Steps {
			shell := exec.Command("sh", "-c", step.Command)
			shell.Stdin = bytes.NewReader(step.Input)
			g.Expect(shell.CombinedOutput()).To(BeEmpty())
		}
		g.Expect(os.ReadFile(path)).To(Equal(append(content, "$(more)"...)))
		g.Expect(os.Stat(path)).To(HaveField("Mode()", os.FileMode(0o640)))
	})
}

func TestBadDataNamesTheCause(t *testing.T) {
	g := NewWithT(t)
	half := packed(make([]byte, maxFileBytes/2+1))
	for data, want := range map[string]string{
		"runcmd: [":                                  "not valid cloud-config",
		"users: hunter2":                             "cannot unmarshal !!str into",
		"ntp: {}":                                    "nothing to run",
		"runcmd: [a]\n---\nruncmd: [b]":              "more than one YAML document",
		"write_files: [{content: x}]":                `write_files\[0\].*needs a path`,
		"users: [{shell: sh}]":                       `users\[0\] needs a name`,
		"write_files: [{path: /a, permissions: rw}]": `\(/a\).*such as 0644`,
		"write_files: [{path: /a, encoding: zip}]":   "use base64, gzip or gzip[+]base64",
		"write_files: [{path: /a, encoding: base64, content: '!'}]":                          "not valid base64",
		"write_files: [{path: /run/kubeadm/kubeadm.yaml, content: '- a'}]":                   "not a valid kubeadm configuration",
		fmt.Sprintf("write_files: [&f {path: /a, encoding: gz+b64, content: %s}, *f]", half): `write_files\[1\].*more than 64 MiB`,
	} {
		g.Expect(Compile([]byte(data), "", instance)).Error().To(MatchError(MatchRegexp(want)))
	}
	g.Expect(Compile(make([]byte, maxDataBytes+1), "", instance)).Error().To(MatchError(ContainSubstring("over 1 MiB")))
	g.Expect(Compile([]byte("{}"), "butane", instance)).Error().To(MatchError(ContainSubstring("format to cloud-config")))
}

func TestDamagedDataGivesAProgramOrAnError(t *testing.T) {
	clean := everyModule(NewWithT(t))
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(clean)).Draw(t, "at")
		damage := rapid.SampledFrom([]string{"{{", "}}", "{% if ", "{% raw %}", "\n", "- ", ": ", "\x00", "'", "*a", "[", "\t"}).Draw(t, "damage")
		program, err := Compile([]byte(clean[:at]+damage+clean[at:]), "", instance)
		if err == nil && len(program.Steps) == 0 {
			t.Fatal("an empty program would count as a successful bootstrap")
		}
		if err != nil && strings.Contains(err.Error(), "hashed") {
			t.Fatalf("the error quotes a password: %v", err)
		}
	})
}
