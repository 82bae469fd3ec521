package bootstrap

import (
	_ "embed"
	"regexp"
	"slices"
)

//go:embed merge-kube-proxy.sh
var mergeKubeProxyScript string

// ignitionKubeadmScript runs preKubeadmCommands and kubeadm in the Ignition format.
const ignitionKubeadmScript = "/etc/kubeadm.sh"

var kubeadmInitCommand = regexp.MustCompile(`(?m)^kubeadm init --config[ =](/[\w./-]+)`)

// addKubeProxyMerge runs merge-kube-proxy.sh just before "kubeadm init". adaptKubeadmConfig has added a
// KubeProxyConfiguration, and a file or a command of the user's may since have appended another.
func (p *Program) addKubeProxyMerge() {
	for index, step := range p.Steps {
		if match := kubeadmInitCommand.FindStringSubmatchIndex(step.Command); match != nil && match[0] == 0 {
			command := mergeKubeProxyScript + "merge_kube_proxy " + step.Command[match[2]:match[3]] + "\n"
			p.Steps = slices.Insert(p.Steps, index, Step{Name: "merge of KubeProxyConfiguration", Command: command})
			return
		}
		if match := kubeadmInitCommand.FindSubmatchIndex(step.Input); match != nil && step.File == ignitionKubeadmScript {
			command := mergeKubeProxyScript + "merge_kube_proxy " + string(step.Input[match[2]:match[3]]) + "\n"
			p.Steps[index].Input = slices.Concat(step.Input[:match[0]], []byte(command), step.Input[match[0]:])
			return
		}
	}
}
