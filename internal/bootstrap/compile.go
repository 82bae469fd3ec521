// Package bootstrap compiles bootstrap data into shell steps for a node to run. It does no I/O.
package bootstrap

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"
)

// Instance is the node that the data is compiled for.
type Instance struct {
	Hostname          string
	Address           netip.Addr
	ProviderID        string
	FailureDomain     string
	KubernetesVersion string
	// NodeAddresses, if any, has one for each of the cluster's IP families, the first one's first. Left to
	// themselves, the kubelet and kubeadm take the default route's, which on an overlay network no other node can reach.
	NodeAddresses []string
	// APIServerPort, if not zero, is the bind port of an API server whose configuration names none.
	APIServerPort int32
}

func (i Instance) atLeast(major, minor uint) bool {
	v, err := version.ParseGeneric(i.KubernetesVersion)
	return err == nil && v.AtLeast(version.MajorMinor(major, minor))
}

// Program is compiled bootstrap data.
type Program struct {
	Steps []Step
	// ProviderID is the instance's, unless the data gives the kubelet another.
	ProviderID string
	// Ignored names, with reasons, the parts of the data that no step carries out.
	Ignored []string

	// secrets are texts in the data that must not be repeated in a message.
	secrets []string
	// beforeJoin is a script that belongs just before "kubeadm join".
	beforeJoin string
}

// Step is a POSIX shell script. Its name holds nothing secret.
type Step struct {
	Name    string
	Command string
	Input   []byte
	// File is the path of the file that it writes or gives an owner, if it does.
	File string
	// EveryBoot steps run again whenever the node starts.
	EveryBoot bool
}

type cloudConfig struct {
	BootCommands []command            `yaml:"bootcmd"`
	Files        []file               `yaml:"write_files"`
	Mounts       [][]string           `yaml:"mounts"`
	Users        []user               `yaml:"users"`
	RunCommands  []command            `yaml:"runcmd"`
	Others       map[string]yaml.Node `yaml:",inline"`
}

// A node is privileged, so these would act on the host itself.
var hostModules = map[string]string{
	"disk_setup": "a node has no disks of its own",
	"fs_setup":   "a node has no disks of its own",
	"ntp":        "a node shares its host's clock",
}

// maxDataBytes is what a Secret can hold.
const maxDataBytes = 1 << 20

var errNothingToRun = errors.New("it has nothing to run; give it bootcmd, write_files or runcmd")

// Compile turns the value and format of a bootstrap Secret into steps.
func Compile(data []byte, format string, instance Instance) (*Program, error) {
	if len(data) > maxDataBytes {
		return nil, fmt.Errorf("it is over %d MiB; use extraMounts for large files", maxDataBytes>>20)
	}
	program := &Program{ProviderID: instance.ProviderID}
	compile := program.compileCloudConfig
	switch format {
	case "", "cloud-config":
	case "ignition":
		compile = program.compileIgnition
	default:
		return nil, fmt.Errorf("format %q is not supported; set the bootstrap config's format to cloud-config or ignition", format)
	}
	if err := compile(strings.TrimPrefix(string(data), "\ufeff"), instance); err != nil {
		// Parsers quote their input.
		return nil, errors.New(program.Redact(err.Error()))
	}
	return program, nil
}

func (p *Program) compileCloudConfig(text string, instance Instance) error {
	text, err := p.renderJinja(text, instance)
	if err != nil {
		return err
	}
	if strings.HasPrefix(text, "#!") {
		p.Steps = []Step{{Name: "script", Input: []byte(text), Command: `f=$(mktemp -p /var/tmp) && cat >"$f" && chmod 700 "$f" && "$f" && rm "$f"`}}
		return nil
	}
	documents, err := decodeDocuments[cloudConfig]([]byte(text))
	switch {
	case err != nil:
		return fmt.Errorf("it is not valid cloud-config: %w", err)
	case len(documents) == 0:
		return errNothingToRun
	case len(documents) > 1:
		return errors.New("it has more than one YAML document; merge them")
	}
	config := documents[0]

	p.addCommands("bootcmd", config.BootCommands, true)
	if err := p.addFiles(config.Files, instance); err != nil {
		return err
	}
	p.addMounts(config.Mounts)
	if err := p.addUsers(config.Users); err != nil {
		return err
	}
	p.addOwners(config.Files)
	p.addCommands("runcmd", config.RunCommands, false)
	p.hastenJoin()
	p.addKubeProxyMerge()

	for _, key := range slices.Sorted(maps.Keys(config.Others)) {
		reason, known := hostModules[key]
		if !known {
			reason = "this cloud-init module is not supported"
		}
		p.ignore(key, reason)
	}
	if len(p.Steps) == 0 {
		return errNothingToRun
	}
	return nil
}

func (p *Program) ignore(what, reason string) {
	if note := what + ": " + reason; !slices.Contains(p.Ignored, note) {
		p.Ignored = append(p.Ignored, note)
	}
}
