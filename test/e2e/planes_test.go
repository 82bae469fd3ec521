//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// plane is a management cluster.
type plane struct {
	kubeconfig  string
	killManager func(*testing.T)
}

func stockPlane() plane {
	return plane{os.Getenv("KUBECONFIG"), func(t *testing.T) {
		docker(t, "exec", testbedNode, "pkill", "-KILL", "--full", "^/manager .*--management-network")
	}}
}

// useNewTestbed makes a test bed on the test's engine, and has it be the stock plane.
func useNewTestbed(t *testing.T, name string) {
	t.Helper()
	t.Setenv("TESTBED", name)
	t.Setenv("KUBECONFIG", filepath.Join(bin, name+".kubeconfig"))
	t.Cleanup(func() { script(t, "testbed.sh", "down") })
	for _, step := range []string{"create", "load", "init", "await"} {
		script(t, "testbed.sh", step)
	}
}

func embeddedPlane(t *testing.T) plane {
	t.Helper()
	return newUser(t).plane(t)
}

func (p plane) kubectl() kubectl {
	return kubectl{"--kubeconfig", p.kubeconfig, "--namespace", "default"}
}

func (u *user) plane(t *testing.T) plane {
	t.Helper()
	u.run(t, "init")
	return plane{u.save(t, "kubeconfig", "--management"), func(t *testing.T) {
		docker(t, "kill", "capdock-manager")
		u.run(t, "init")
	}}
}

func onBothPlanes(t *testing.T, test func(*testing.T, plane)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) {
		withoutTestbed(t)
		test(t, embeddedPlane(t))
	})
	t.Run("stock", func(t *testing.T) { test(t, stockPlane()) })
}
