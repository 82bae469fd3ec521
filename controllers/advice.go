package controllers

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/pkg/container"
)

// hostRetryDelay is for a fault of the host, whose fix brings no event and is waited for by a person.
const hostRetryDelay = 3 * time.Second

// asObstacle gives any error a reason, and its fix if that is known.
func asObstacle(err error) *obstacle {
	if o, ok := errors.AsType[*obstacle](err); ok {
		return o
	}
	if remote, ok := errors.AsType[*container.UnreachableError](err); ok {
		return stalled("DockerUnreachable", "The engine at %s does not answer, and its containers are left as they are until it does; check its machine and its Secret: %s",
			remote.Engine, sourcePort.ReplaceAllString(remote.Cause.Error(), "->"))
	}
	switch {
	case errors.Is(err, container.ErrNoIPv6):
		return stalled("IPv6Unavailable", "Docker cannot make an IPv6 network on its host; enable IPv6 and ip6tables NAT there, or use only IPv4 ranges: %s",
			randomName.ReplaceAllString(err.Error(), "…"))
	case errors.Is(err, container.ErrUnreachable):
		return stalled("DockerUnreachable", "Start Docker, and check that the management cluster's nodes mount its socket at /var/run/docker.sock: %v", err)
	case errors.Is(err, network.ErrFull):
		return stalled("NetworkFull", "%v", err).retry(hostRetryDelay)
	case container.MentionsFullDisk(err.Error()):
		return stalled("DiskFull", "%s The error was: %s", container.FullDiskAdvice, randomName.ReplaceAllString(err.Error(), "…")).retry(hostRetryDelay)
	}
	return stalled(infrav1.RetryingReason, "%v", err)
}

// Docker's paths, and our IPv6 subnet, differ at each attempt, and status must settle.
var randomName = regexp.MustCompile(`[0-9a-f]{9,}|fd[0-9a-f:]+/64`)

var outOfInotify = regexp.MustCompile(`(?i)inotify|too many open files`)

// hostAdvice names the limit of the host that a node's output points to, if any.
func hostAdvice(output string) string {
	switch {
	// The kernel also says that there is no space when it is out of inotify watches.
	case outOfInotify.MatchString(output):
		return fmt.Sprintf(` The host is out of inotify instances: run "sudo sysctl fs.inotify.max_user_instances=%d".`, node.InotifyInstances)
	case container.MentionsFullDisk(output):
		return " " + container.FullDiskAdvice
	}
	return ""
}

// explainPorts is for a container that could not have one of its host ports.
func explainPorts(ports []uint16, otherwise string) error {
	if len(ports) == 1 {
		return stalled("PortTaken", `Port %d of 127.0.0.1 is in use; end what holds it, which "sudo lsof -i :%[1]d" shows%s`, ports[0], otherwise).retry(hostRetryDelay)
	}
	return stalled("PortTaken", `One of the ports %v of 127.0.0.1 is in use; end what holds it, which "sudo lsof -i :PORT" shows%s`, ports, otherwise).retry(hostRetryDelay)
}

// explainPull names the fix for an image that cannot be had.
func explainPull(err error, field string) error {
	if pull, ok := errors.AsType[*container.PullError](err); ok && !container.MentionsFullDisk(err.Error()) {
		return stalled("ImageUnavailable", `Image %s is not in Docker and cannot be pulled. Get it with "docker pull" or "docker load", or name another in %s. Docker said: %s`,
			pull.Image, field, sourcePort.ReplaceAllString(pull.Cause.Error(), "->"))
	}
	return err
}

// A network error holds the local port, which would make each attempt's message differ.
var sourcePort = regexp.MustCompile(`:\d+->`)
