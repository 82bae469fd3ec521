package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment/mdutil"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/inplace"
)

// Verdict is what happens to a group of machines.
type Verdict string

// The values of Verdict.
const (
	Unchanged Verdict = "unchanged"
	// MetadataOnly covers all that touches no machine, such as labels, timeouts and health checks.
	MetadataOnly Verdict = "metadata only"
	Scaled       Verdict = "scaled"
	Created      Verdict = "created"
	InPlace      Verdict = "updated in place"
	OnDelete     Verdict = "waiting on OnDelete"
	Unknown      Verdict = "unknown"
	Replaced     Verdict = "replaced"
	Removed      Verdict = "removed"
	Refused      Verdict = "refused"
)

// Verdicts are in order, from the mildest.
var Verdicts = []Verdict{Unchanged, MetadataOnly, Scaled, Created, InPlace, OnDelete, Unknown, Replaced, Removed, Refused}

func worse(a, b Verdict) Verdict {
	return Verdicts[max(0, slices.Index(Verdicts, a), slices.Index(Verdicts, b))]
}

// Group is what happens to a control plane, a deployment or a pool.
type Group struct {
	Kind    string  `json:"kind"`
	Name    string  `json:"name,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Machines is how many it ends with. Replaced is how many that it has now are exchanged for new ones.
	Machines int64 `json:"machines"`
	Replaced int64 `json:"replaced"`
	// AtMost is true if that depends on each machine's history.
	AtMost   bool     `json:"atMost,omitempty"`
	Strategy string   `json:"strategy,omitempty"`
	Because  []string `json:"because,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Objects are the kinds that it is made of.
	Objects []string `json:"objects,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// rollout is why a group's machines are out of date, and what Cluster API would do about it.
type rollout struct {
	// certain and possible are the changes that outdate the machines, or may.
	certain, possible []Change
	// was and is are nil unless the update could be made in place.
	was, is *inplace.Machine
	// surges is true if even an update in place begins with one new machine.
	surges, onDelete bool
	// onlyFirst is true if just a control plane's first machine is out of date.
	onlyFirst, atMost bool
	// firstDiffers is true if that machine alone cannot be updated in place.
	firstDiffers bool
	strategy     string
	notes        []string
}

func (r *rollout) because(changes []Change, paths ...string) {
	r.certain = append(r.certain, under(changes, paths...)...)
}

func under(changes []Change, paths ...string) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			return within(c.Path, path) || within(path, c.Path) || strings.HasPrefix(c.Path, path+"[")
		})
	})
}

// becauseOfTemplate allows for another provider's defaults, which may be just what was added or removed.
func (p *planner) becauseOfTemplate(r *rollout, before, after *unstructured.Unstructured) {
	for _, change := range under(diff(before, after), "spec") {
		if p.knows(after.GroupVersionKind().GroupKind()) || (change.Was != "" && change.Is != "") {
			r.certain = append(r.certain, change)
		} else {
			r.possible = append(r.possible, change)
			r.notes = append(r.notes, "a field of "+change.Kind+" was added or removed, and its provider's defaults are not known")
		}
	}
}

// becauseOfDate covers rollout.after, which asks for new machines. It may lie in the future.
func (r *rollout) becauseOfDate(before, after *group) {
	path := []string{"spec", "rollout", "after"}
	if is := text(after.object, path...); is != "" && is != text(before.object, path...) {
		r.certain, r.was = append(r.certain, Change{Kind: after.object.GetKind(), Path: strings.Join(path, ".")}), nil
		r.notes, r.atMost = append(r.notes, "machines that are older than "+is+" are replaced from that time"), len(r.certain) == 1
	}
}

func text(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func dockerMachine(template *unstructured.Unstructured, version string, kubeadm *bootstrapv1.KubeadmConfigSpec) *inplace.Machine {
	if template == nil || template.GetKind() != "DockerMachineTemplate" || kubeadm == nil {
		return nil
	}
	return &inplace.Machine{Version: version, Docker: typed[infrav1.DockerMachineTemplate](template).Spec.Template.Spec, Kubeadm: kubeadm}
}

func (p *planner) deploymentRollout(before, after *group, machines int64) (r rollout) {
	changes := diff(before.object, after.object)
	r.because(changes, "spec.template.spec.version")
	p.becauseOfTemplate(&r, before.bootstrap, after.bootstrap)
	p.becauseOfTemplate(&r, before.infrastructure, after.infrastructure)
	machine := func(g *group) *inplace.Machine {
		if g.bootstrap.GetKind() != "KubeadmConfigTemplate" {
			return nil
		}
		return dockerMachine(g.infrastructure, text(g.object, "spec", "template", "spec", "version"), &typed[bootstrapv1.KubeadmConfigTemplate](g.bootstrap).Spec.Template.Spec)
	}
	r.was, r.is = machine(before), machine(after)
	if moved := under(changes, "spec.template.spec.failureDomain"); len(moved) > 0 {
		r.certain, r.was = append(r.certain, moved...), nil
	}
	r.becauseOfDate(before, after)

	var old rollout
	old.takeStrategy(before, machines)
	r.takeStrategy(after, machines)
	switch strategy := under(changes, "spec.rollout.strategy"); {
	case old.onDelete && !r.onDelete:
		r.possible, r.was = append(r.possible, strategy...), nil
		r.notes = append(r.notes, "machines that were waiting on OnDelete are now replaced")
	case len(r.certain) > 0 && (old.onDelete != r.onDelete || old.surges != r.surges):
		r.certain, r.possible = nil, slices.Concat(r.certain, r.possible, strategy)
		r.notes = append(r.notes, "the rollout may begin under the old strategy; change the strategy first, on its own")
	}
	return r
}

func (r *rollout) takeStrategy(deployment *group, machines int64) {
	strategy := typed[clusterv1.MachineDeployment](deployment.object).Spec.Rollout.Strategy
	r.strategy, r.onDelete = string(strategy.Type), strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
	if !r.onDelete {
		surge, unavailable, _ := mdutil.ResolveFenceposts(strategy.RollingUpdate.MaxSurge, strategy.RollingUpdate.MaxUnavailable, int32(machines))
		r.strategy, r.surges = fmt.Sprintf("RollingUpdate, maxSurge %d, maxUnavailable %d", surge, unavailable), unavailable == 0
	}
}

func (p *planner) poolRollout(before, after *group) (r rollout) {
	r.because(diff(before.object, after.object), "spec.template.spec.version", "spec.failureDomains")
	p.becauseOfTemplate(&r, before.bootstrap, after.bootstrap)
	p.becauseOfTemplate(&r, before.infrastructure, after.infrastructure)
	r.atMost = len(under(r.certain, "spec.failureDomains")) == len(r.certain)
	if r.strategy = "one at a time"; after.infrastructure.GetKind() != "DockerMachinePool" {
		r = rollout{possible: append(r.certain, r.possible...), notes: []string{"what a " + after.infrastructure.GetKind() + " does with a change is up to its provider"}}
	}
	return r
}

func replicasOf(g *group, otherwise int64) int64 {
	if replicas, found, _ := unstructured.NestedInt64(g.object.Object, "spec", "replicas"); found {
		return replicas
	}
	return otherwise
}

// judge compares a group with what it was. running is how many machines it has, if its files do not say.
func (p *planner) judge(ctx context.Context, cluster *clusterv1.Cluster, before, after *group, running *int64) Group {
	subject := after
	if after.object == nil {
		subject = before
	}
	result := Group{Kind: subject.kind, Name: subject.name}
	for _, part := range subject.parts() {
		if part != nil {
			result.Objects = append(result.Objects, part.GetKind())
		}
	}
	if before.object == nil {
		result.Verdict, result.Machines = Created, replicasOf(after, 1)
		return result
	}
	had := ptr.Deref(running, replicasOf(before, 1))
	_, autoscaled := before.object.GetAnnotations()[clusterv1.AutoscalerMinSizeAnnotation]
	if autoscaled = autoscaled && running == nil; autoscaled {
		had = max(had, 1)
	}
	if after.object == nil {
		result.Verdict, result.Notes = Removed, []string{fmt.Sprintf("its %d machines are deleted", had)}
		return result
	}
	for i, part := range before.parts() {
		result.Changes = append(result.Changes, diff(part, after.parts()[i])...)
	}
	result.Verdict, result.Machines = Unchanged, had
	if len(result.Changes) == 0 {
		return result
	}
	if result.Verdict = MetadataOnly; replicasOf(after, 1) != replicasOf(before, 1) {
		result.Verdict, result.Machines = Scaled, replicasOf(after, had)
	}

	var r rollout
	switch after.kind {
	case ControlPlane:
		r = p.controlPlaneRollout(ctx, cluster, before, after)
	case Deployment:
		r = p.deploymentRollout(before, after, result.Machines)
	case Pool:
		r = p.poolRollout(before, after)
	}
	if autoscaled {
		r.notes = append(r.notes, "an autoscaler chooses its size, so there may be more machines")
	}
	if kept := min(had, result.Machines); kept > 0 && len(r.certain)+len(r.possible) > 0 {
		p.conclude(&result, r, kept)
	}
	return result
}

// conclude says what a rollout does to the machines that the group has and keeps.
func (p *planner) conclude(result *Group, r rollout, kept int64) {
	for _, change := range slices.Concat(r.certain, r.possible) {
		result.Because = append(result.Because, change.Kind+" "+change.Path)
	}
	result.Verdict, result.Replaced, result.Strategy, result.Notes = Replaced, kept, r.strategy, slices.Compact(r.notes)
	result.AtMost = r.atMost || len(r.certain) == 0
	var obstacles []string
	hooksAreAsked := r.was != nil && r.is != nil && !p.NoInPlace
	if hooksAreAsked {
		obstacles = inplace.Obstacles(*r.was, *r.is)
	}
	switch {
	case len(r.certain) == 0:
		result.Verdict = Unknown
	case r.onDelete:
		result.Verdict, result.Replaced = OnDelete, 0
	case r.onlyFirst:
		result.Replaced = 1
	case !hooksAreAsked:
	case len(obstacles) > 0:
		result.Notes = append(result.Notes, "only a new machine can change "+strings.Join(obstacles, ", "))
	case r.firstDiffers && kept > 1:
		result.Verdict, result.AtMost = InPlace, true
		result.Replaced = min(kept, map[bool]int64{false: 1, true: 2}[r.surges])
		result.Notes = append(result.Notes, "the machine that made the cluster, if it is still there, is replaced, since initConfiguration and joinConfiguration differ")
	case !r.surges && !r.firstDiffers:
		result.Verdict, result.Replaced = InPlace, 0
	default:
		if result.Replaced = 1; kept > 1 {
			result.Verdict = InPlace
		}
		result.Notes = append(result.Notes, "this can be done in place, but a strategy that lets no machine be unavailable begins with a new one")
	}
}
