package management

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/container/fake"
)

func TestOlderReleaseLeavesThePlaneAlone(t *testing.T) {
	g, engine := NewWithT(t), fake.New("image")
	g.Expect(engine.Create(t.Context(), container.Spec{Name: managerName, Image: "image", Labels: container.Labels{partLabel: managerName, versionLabel: "v0.10.0"}})).Error().To(Succeed())
	g.Expect((&Plane{Engine: engine, Version: "v0.9.0"}).Start(t.Context())).Error().To(MatchError(ContainSubstring("use the newer one")))
	g.Expect(engine.Calls()).To(And(Not(HaveKey("Remove")), HaveKeyWithValue("Create", 1)))
}

func TestNamesakeOfAPartIsNotTouched(t *testing.T) {
	g, engine := NewWithT(t), fake.New(Images...)
	g.Expect(engine.Create(t.Context(), container.Spec{Name: etcdName, Image: etcdImage})).Error().To(Succeed())
	plane := &Plane{Engine: engine}
	g.Expect(plane.Start(t.Context())).Error().To(MatchError(ContainSubstring("is not the plane's")))
	g.Expect(plane.Remove(t.Context())).To(Succeed())
	g.Expect(engine.List(t.Context(), nil)).To(HaveLen(1))
}
