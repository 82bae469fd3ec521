package controllers_test

import (
	"archive/tar"
	"strings"

	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

const (
	statusDirectory = "/var/lib/capdock/status/"
	haproxyConfig   = "/usr/local/etc/haproxy/haproxy.cfg"

	// Files in which the simulated software notes what it has done.
	runningConfig  = "/simulated/running-config"
	configHistory  = "/simulated/config-history"
	importedImages = "/simulated/imported"
	scriptsRun     = "/simulated/scripts"
	bootScript     = "/simulated/boot-script"
	commandHistory = "/simulated/command-history"
	inputsGiven    = "/simulated/inputs"

	// Bootstrap data whose first command is holdBootstrap runs until a test ends it.
	holdBootstrap = "hold"
	brokenImage   = "kindest/node:broken"
	hangingImage  = "kindest/node:hanging"
)

// software plays haproxy and the node's agent. The e2e tests run the real ones.
func software(c *fake.Container, event fake.Event) error {
	if c.State != container.Running {
		return nil
	}
	if !c.Spec.System {
		return haproxy(c, event)
	}
	switch _, delivered := c.Files[statusDirectory+"delivered"]; {
	case event.Method == "Start" && c.Spec.Image == brokenImage:
		c.Console, c.State = "Failed to create control group inotify object\n", container.Exited
	case c.Spec.Image == hangingImage:
	case event.Method == "Start":
		c.Files[statusDirectory+"booted"] = append(c.Files[statusDirectory+"booted"], '.')
		c.Console += "capdock: booted\n"
	case event.Method == "Exec" && event.Command[0] == "ctr":
		if image, err := tar.NewReader(strings.NewReader(event.Stdin)).Next(); err == nil {
			c.Files[importedImages] = append(c.Files[importedImages], image.Name+"\n"...)
		}
	case event.Method == "Exec" && strings.Contains(strings.Join(event.Command, " "), "/boot.d/"):
		c.Files[bootScript] = []byte(event.Stdin)
	case event.Method == "Exec" && event.Stdin != "":
		c.Files[inputsGiven] = append(c.Files[inputsGiven], event.Command[len(event.Command)-1]+" < "+event.Stdin+"\n"...)
	case event.Method == "Exec":
		c.Files[commandHistory] = append(c.Files[commandHistory], strings.Join(event.Command, " ")+"\n"...)
		c.Files[scriptsRun] = []byte(event.Command[len(event.Command)-1])
	case delivered && !strings.HasPrefix(string(c.Files["/var/lib/capdock/steps/000000/command"]), holdBootstrap):
		endBootstrap("succeeded\n")(c)
	}
	return nil
}

func endBootstrap(outcome string) func(*fake.Container) {
	return func(c *fake.Container) {
		c.Files[statusDirectory+"outcome"] = []byte(outcome)
		c.Console += "capdock: bootstrap finished\n"
	}
}

func haproxy(c *fake.Container, event fake.Event) error {
	switch event.Method {
	case "Start", "Signal":
		c.Files[runningConfig] = c.Files[haproxyConfig]
		c.Files[configHistory] = append(c.Files[configHistory], c.Files[haproxyConfig]...)
		c.Console += "[NOTICE]   (1) : Loading success.\n"
	case "Exec":
		if strings.Contains(string(c.Files[event.Command[len(event.Command)-1]]), "nonsense") {
			return &container.ExitError{Command: "haproxy", Code: 1, Output: "[ALERT]    (17) : unknown keyword 'nonsense'\n"}
		}
	}
	return nil
}
