package clusters

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/internal/manifest"
)

func TestTooManyNodesAreRefused(t *testing.T) {
	const cluster = "{apiVersion: a/v1, kind: Cluster, metadata: {name: dev}, spec: {topology: {controlPlane: {replicas: 3}, workers: {machinePools: [{replicas: 200}]}}}}\n---\n"
	check := func(owner, replicas string) error {
		objects, err := manifest.Read(strings.NewReader(cluster+"{apiVersion: a/v1, kind: MachineDeployment, metadata: {name: more}, spec: {clusterName: "+owner+", replicas: "+replicas+"}}"), noVariables)
		return errors.Join(err, CheckSize(manifest.Objects(objects)))
	}
	g := NewWithT(t)
	g.Expect([]error{check("dev", "47"), check("other", "250")}).To(HaveEach(Succeed()))
	g.Expect(check("dev", "48")).To(MatchError(ContainSubstring("MachineDeployment more brings its cluster to 251 nodes")))
}
