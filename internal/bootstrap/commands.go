package bootstrap

import (
	"fmt"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"
)

// command is an entry of bootcmd or runcmd, as shell text.
type command string

// UnmarshalYAML accepts both of cloud-init's forms: shell text, or a list of arguments.
func (c *command) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return node.Decode((*string)(c))
	}
	var arguments []string
	err := node.Decode(&arguments)
	*c = command(shellWords(arguments...))
	return err
}

var kubeadmCommand = regexp.MustCompile(`^kubeadm (init|join)\b`)

// Bounds the cost of parsing an unclosed construct again with each entry that follows it.
const maxJoinedEntries = 200

// addCommands makes a step of each entry. cloud-init joins entries into one script, so a
// construct such as "if" may span several; those become one step.
func (p *Program) addCommands(module string, commands []command, everyBoot bool) {
	for first := 0; first < len(commands); {
		text, next := string(commands[first])+"\n", first+1
		for ; next < min(len(commands), first+maxJoinedEntries) && incomplete(text); next++ {
			text += string(commands[next]) + "\n"
		}
		name := fmt.Sprintf("%s[%d]", module, first)
		// A command's text may hold secrets, so only this much of it goes into the name.
		if known := kubeadmCommand.FindString(text); known != "" {
			name += " (" + known + ")"
		}
		p.Steps = append(p.Steps, Step{Name: name, Command: text, EveryBoot: everyBoot})
		first = next
	}
}

func incomplete(script string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return syntax.IsIncomplete(err)
}

// shellWords quotes each word so that a POSIX shell takes it as text.
func shellWords(words ...string) string {
	return shellescape.QuoteCommand(words)
}

// strictScript runs lines until one fails.
func strictScript(lines ...string) string {
	return "set -e\n" + strings.Join(lines, "\n") + "\n"
}
