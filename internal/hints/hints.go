// Package hints formats the commands that messages recommend, so that each can be pasted as it is.
package hints

import (
	"fmt"
	"strings"
)

// Cluster identifies the cluster that a hint is about.
type Cluster struct {
	Namespace, Name string
	// UseKubectl is set for a management cluster that may be used without the capdock command.
	UseKubectl bool
}

// FormatCommand returns a quoted capdock command for the cluster, such as "capdock start dev -n default".
func (c Cluster) FormatCommand(subcommand string, arguments ...string) string {
	words := append(append([]string{"capdock", subcommand, c.Name}, arguments...), "-n", c.Namespace)
	return `"` + strings.Join(words, " ") + `"`
}

// GetReplaceHint returns a sentence on how to replace a machine.
func (c Cluster) GetReplaceHint(machine string) string {
	command := c.FormatCommand("node replace", machine)
	if c.UseKubectl {
		command = fmt.Sprintf(`"kubectl delete machine %s -n %s"`, machine, c.Namespace)
	}
	return fmt.Sprintf("To replace the machine, apply a corrected manifest or run %s.", command)
}

// GetRecreateHint returns a sentence on how to recover from the loss of etcd quorum.
func (c Cluster) GetRecreateHint() string {
	command := c.FormatCommand("down")
	if c.UseKubectl {
		command = fmt.Sprintf(`"kubectl delete cluster %s -n %s"`, c.Name, c.Namespace)
	}
	return fmt.Sprintf("No machine can be replaced without a quorum of control plane nodes. To start again, run %s, "+
		"which also deletes the persistent volumes, and create the cluster again.", command)
}
