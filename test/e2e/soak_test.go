//go:build e2e && soak

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var (
	soakTime = flag.Duration("soak-time", 30*time.Minute, "how long the soak goes on")
	soakSeed = flag.Uint64("soak-seed", 1, "chooses what the soak does")
)

type soak struct {
	*WithT
	t          *testing.T
	user       *user
	management kubectl
	random     *rand.Rand
	// versions has each cluster that exists.
	versions map[string]string
	done     map[string]int
	// sparesManager is set once its memory is being watched, which a restart would reset.
	sparesManager bool
}

func TestSoak(t *testing.T) {
	withoutTestbed(t)
	before := everythingInDocker(t)
	u := newUser(t)
	s := &soak{
		WithT: NewWithT(t), t: t, user: u, management: u.plane(t).kubectl(),
		random: rand.New(rand.NewPCG(*soakSeed, 0)), versions: map[string]string{}, done: map[string]int{},
	}
	withPlane := everythingInDocker(t)

	// The manager is killed in the first third, warms up in the second, and must not grow in the last.
	var memory [3][]int
	var manager string
	for began := time.Now(); time.Since(began) < *soakTime; {
		third := int(3 * time.Since(began) / *soakTime)
		if s.sparesManager = third > 0; s.sparesManager && manager == "" {
			manager = managerStart(t)
		}
		s.step()
		kibibytes, err := strconv.Atoi(strings.Fields(docker(t, "top", "capdock-manager", "-o", "pid,rss"))[3])
		s.Expect(err).NotTo(HaveOccurred())
		memory[third] = append(memory[third], kibibytes>>10)
	}
	t.Logf("done: %v\nthe manager's MiB after each step, by thirds: %v", s.done, memory)
	s.Expect(managerStart(t)).To(Equal(manager), "the manager has crashed")
	s.Expect(slices.Max(memory[2])).To(BeNumerically("<=", slices.Max(memory[1])*115/100))

	for name := range s.versions {
		u.run(t, "down", name)
	}
	s.Expect(everythingInDocker(t)).To(ConsistOf(withPlane))
	s.Eventually(s.management.get("{.items[*].metadata.name}", "cluster-api,secrets,configmaps")).WithTimeout(time.Minute).Should(BeEmpty())
	s.Expect(u.run(t, "prune", "--dry-run")).To(Equal("There is nothing to remove.\n"))
	u.run(t, "down", "--all", "--yes")
	s.Expect(everythingInDocker(t)).To(ConsistOf(before))
}

func managerStart(t *testing.T) string {
	return docker(t, "inspect", "--format", "{{.State.StartedAt}}", "capdock-manager")
}

func (s *soak) pick[T any](choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *soak) step() {
	name, workers := s.pick("a", "b"), s.pick("1", "2", "3")
	action := s.pick("scale", "scale", "upgrade", "upgrade", "kill a node", "remove a worker", "stop", "delete", "delete")
	switch version, exists := s.versions[name]; {
	case !exists:
		action = "create"
	case action == "upgrade" && version == kubernetesVersion:
		action = "delete"
	}
	began := time.Now()
	defer func() { s.t.Logf("%s: %s, %.0f s", name, action, time.Since(began).Seconds()) }()
	s.done[action]++

	switch action {
	case "create":
		s.versions[name] = s.pick(olderKubernetesVersion, olderKubernetesVersion, kubernetesVersion)
		s.underFire(name, "up", name, "--kubernetes", s.versions[name], "--workers", s.pick("1", "2"))
	case "scale":
		s.underFire(name, "up", name, "--workers", workers)
		s.Expect(s.containers(name, "worker")).To(HaveLen(int(workers[0] - '0')))
	case "upgrade":
		s.versions[name] = kubernetesVersion
		s.underFire(name, "up", name, "--kubernetes", kubernetesVersion)
	case "kill a node":
		docker(s.t, "restart", "--signal", "KILL", s.pick(slices.Concat(s.containers(name, "control-plane"), s.containers(name, "worker"))...))
		s.user.run(s.t, "up", name)
	case "remove a worker":
		worker := s.pick(s.containers(name, "worker")...)
		docker(s.t, "rm", "--force", worker)
		s.management.run(s.t, "delete", "machine", worker, "--timeout", "5m")
		s.user.run(s.t, "up", name)
	case "stop":
		s.user.run(s.t, "stop", name)
		s.user.run(s.t, "start", name)
	case "delete":
		delete(s.versions, name)
		s.underFire(name, "down", name)
		s.Expect(s.containers(name, "")).To(BeEmpty())
		return
	}
	s.Expect(strings.Fields(s.user.current.value(s.t, "{.items[*].status.nodeInfo.kubeletVersion}", "nodes", "--context", "capdock-"+name))).To(HaveEach(s.versions[name]))
}

func (s *soak) containers(cluster, role string) []string {
	return slices.Sorted(slices.Values(strings.Fields(docker(s.t, "ps", "--all", "--format", "{{.Names}}",
		"--filter", "label=capdock.io/cluster="+cluster, "--filter", strings.TrimSuffix("label=io.x-k8s.kind.role="+role, "=")))))
}

// underFire runs a command while, two times in three, something is killed. A command whose plane was hit may be run once more.
func (s *soak) underFire(cluster string, args ...string) {
	victim := s.pick("", "", cluster+"-lb", "capdock-manager", "capdock-apiserver", "capdock-etcd")
	if victim == "capdock-manager" && s.sparesManager {
		victim = cluster + "-lb"
	}
	result := make(chan string, 1)
	go func() { result <- s.user.together(strings.Join(args, " ") + " --timeout 8m")[0] }()
	if delay := time.Duration(s.random.Int64N(int64(12 * time.Second))); victim != "" {
		time.Sleep(delay)
		// A load balancer may not exist yet, or any more.
		if _, err := try("", "docker", "kill", victim); err == nil {
			s.done["kill "+strings.TrimPrefix(victim, cluster+"-")]++
			s.t.Logf("killed %s after %.1f s", victim, delay.Seconds())
			s.user.run(s.t, "status")
		}
	}
	outcome := <-result
	if !strings.HasPrefix(outcome, "0 ") && strings.HasPrefix(victim, "capdock-") {
		s.done["run again"]++
		s.t.Log(outcome)
		outcome = fmt.Sprint("0 ", s.user.run(s.t, args...))
	}
	s.Expect(outcome).To(HavePrefix("0 "))
}
