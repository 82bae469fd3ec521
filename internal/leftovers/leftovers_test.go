package leftovers

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

// S6
func TestOnlyWhatIsProvablyOwnerlessIsFound(t *testing.T) {
	g, ctx, engine := NewWithT(t), t.Context(), fake.New("node")
	plane, oldPlane, stock := identity.Management("1", true), identity.Management("0", true), identity.Management("2", false)
	cluster := identity.Cluster{ID: "id", Namespace: "default", DockerCluster: "dev"}
	for name, signature := range map[string]string{"in-use": plane, "forgotten": plane, "of-old-plane": oldPlane, "of-stock": stock, "moving": "", "emptied": plane, "from-afar": oldPlane} {
		labels := cluster.Labels(identity.Worker, "dev", "dev")
		labels[identity.MachineLabel] = name
		if name == "from-afar" {
			labels[identity.EngineLabel] = "tcp://here.example:2376"
		}
		id, err := engine.Create(ctx, container.Spec{Name: name, Image: "node", Labels: labels, Volumes: map[string]string{"/var": "data-" + name}})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(engine.WriteFiles(ctx, id, identity.Signature(signature))).To(Succeed())
	}
	g.Expect(engine.Remove(ctx, "emptied")).To(Succeed())
	g.Expect(engine.Create(ctx, container.Spec{Name: "kind", Image: "node", Labels: container.Labels{identity.KindClusterLabel: "dev"}})).NotTo(BeEmpty())
	inUse := []container.Labels{cluster.MachineSelector("in-use")}

	for reason, test := range map[string]struct {
		asked    Management
		hasPlane bool
		gone     []string
		want     []string
	}{
		"the plane speaks for itself and its predecessors": {Management{plane, inUse}, true, nil, []string{"forgotten", "of-old-plane"}},
		"a plane that does not answer may own anything":    {Management{}, true, nil, nil},
		"with no plane, none of its own has an owner":      {Management{}, false, nil, []string{"forgotten", "in-use", "of-old-plane"}},
		"another management cluster speaks for itself":     {Management{Name: stock}, true, nil, []string{"of-stock"}},
		"the user may name one that is gone":               {Management{plane, inUse}, true, []string{stock}, []string{"forgotten", "of-old-plane", "of-stock"}},
		"a cluster's id names what nobody has signed":      {Management{plane, inUse}, true, []string{"id"}, []string{"data-emptied", "forgotten", "moving", "of-old-plane"}},
		"no name reaches what has an object":               {Management{plane, inUse}, true, []string{plane}, []string{"forgotten", "of-old-plane"}},
	} {
		ownerless, foreign, err := Search{
			Engine: engine, Gone: test.gone,
			Ask:      func(context.Context) (Management, error) { return test.asked, nil },
			HasPlane: func(context.Context) (bool, error) { return test.hasPlane, nil },
		}.Find(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		var names []string
		for _, item := range ownerless {
			names = append(names, item.Name)
		}
		g.Expect(names).To(Equal(test.want), reason)
		g.Expect(foreign).To(HaveLen(7-len(test.want)-len(test.asked.Selectors)), reason)
	}

	_, _, err := Search{
		Engine: engine, Gone: []string{plane},
		Ask:      func(context.Context) (Management, error) { return Management{Name: stock}, nil },
		HasPlane: func(context.Context) (bool, error) { return true, nil },
	}.Find(ctx)
	g.Expect(err).To(MatchError(ContainSubstring("without --management-kubeconfig")), "a plane that exists is not gone")
}

func TestSharedVolumeFollowsItsContainers(t *testing.T) {
	g, ctx, engine := NewWithT(t), t.Context(), fake.New("node")
	cluster, plane := identity.Cluster{ID: "id", Namespace: "default", DockerCluster: "dev"}, identity.Management("1", true)
	mount := cluster.GetVolumeMount("dev", "volumes", "/data")
	id, err := engine.Create(ctx, container.Spec{
		Name: "node", Image: "node", Labels: cluster.Labels(identity.Worker, "dev", "dev"), Mounts: []container.Mount{mount},
	})
	g.Expect(err).NotTo(HaveOccurred())
	findOwnerless := func(gone ...string) ([]Item, error) {
		ownerless, _, err := Search{
			Engine: engine, Gone: gone,
			Ask:      func(context.Context) (Management, error) { return Management{Name: plane}, nil },
			HasPlane: func(context.Context) (bool, error) { return true, nil },
		}.Find(ctx)
		return ownerless, err
	}
	g.Expect(engine.WriteFiles(ctx, id, identity.Signature("another"))).To(Succeed())
	g.Expect(findOwnerless()).To(BeEmpty())
	g.Expect(engine.WriteFiles(ctx, id, identity.Signature(plane))).To(Succeed())
	g.Expect(findOwnerless()).To(ConsistOf(HaveField("Name", "node"), HaveField("Name", mount.Source)))
	g.Expect(engine.Remove(ctx, id)).To(Succeed())
	g.Expect(findOwnerless()).To(BeEmpty())
	g.Expect(findOwnerless("id")).To(ConsistOf(HaveField("Name", mount.Source)))
}
