package bootstrap

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func FuzzCompile(f *testing.F) {
	f.Add(everyModule(NewWithT(f)), false)
	f.Add("## template: jinja\n{% for i in [1, 2] %}\n#!{{ v1.local_hostname }}{% endfor %}", false)
	f.Add("write_files: [{path: /run/kubeadm/kubeadm.yaml, content: '{apiVersion: kubeadm.k8s.io/v1beta4, kind: InitConfiguration, nodeRegistration: {kubeletExtraArgs: [{name: a}]}}'}]", false)
	f.Add(`{"ignition": {"version": "2.3.0"}, "systemd": {"units": [{"name": "a.service", "enabled": true, "contents": "x"}]},
		"storage": {"files": [{"filesystem": "root", "path": "/a", "contents": {"source": "data:,b"}}], "links": [{"filesystem": "root", "path": "/b", "target": "/a"}]}}`, true)
	f.Fuzz(func(t *testing.T, data string, ignition bool) {
		program, err := Compile([]byte(data), map[bool]string{true: "ignition"}[ignition], instance)
		if err == nil && len(program.Steps) == 0 {
			t.Fatal("an empty program would count as a successful bootstrap")
		}
	})
}

func FuzzRedact(f *testing.F) {
	f.Add("before", "password: hunter22", "after")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		const token = "abcdef.0123456789abcdef"
		program := &Program{}
		program.keepSecret(secret)
		if shown := program.Redact(before + " " + token + " " + after); strings.Contains(shown, token[7:]) && !strings.Contains(before+after, token[7:]) {
			t.Fatalf("the token is in %q", shown)
		}
	})
}

func FuzzWordsStayText(f *testing.F) {
	f.Add("it's $(date) `date` \\ \"\n;*")
	f.Fuzz(func(t *testing.T, word string) {
		word = strings.ReplaceAll(word, "\x00", "")
		NewWithT(t).Expect(exec.Command("sh", "-c", shellWords("printf", "<%s>", word)).CombinedOutput()).To(BeEquivalentTo("<" + word + ">"))
	})
}
