package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Example returns a Cluster with one machine of each of a class's kinds. A variable that it must have comes from its example.
func Example(class *clusterv1.ClusterClass, version string) (*clusterv1.Cluster, error) {
	one := func() *int32 { return new(int32(1)) }
	cluster := &clusterv1.Cluster{
		APIVersion: clusterv1.GroupVersion.String(), Kind: clusterKind.Kind,
		Namespace: class.Namespace, Name: "example",
	}
	cluster.Spec.ClusterNetwork = ExampleNetwork
	if allowed := class.Spec.KubernetesVersions; len(allowed) > 0 && !slices.Contains(allowed, version) {
		version = allowed[len(allowed)-1]
	}
	topology := &cluster.Spec.Topology
	topology.ClassRef.Name, topology.Version, topology.ControlPlane.Replicas = class.Name, version, one()
	for i, workers := range class.Spec.Workers.MachineDeployments {
		topology.Workers.MachineDeployments = append(topology.Workers.MachineDeployments, clusterv1.MachineDeploymentTopology{Class: workers.Class, Name: fmt.Sprint("md-", i), Replicas: one()})
	}
	for i, workers := range class.Spec.Workers.MachinePools {
		topology.Workers.MachinePools = append(topology.Workers.MachinePools, clusterv1.MachinePoolTopology{Class: workers.Class, Name: fmt.Sprint("mp-", i), Replicas: one()})
	}
	var missing []string
	for _, variable := range class.Spec.Variables {
		switch schema := variable.Schema.OpenAPIV3Schema; {
		case !ptr.Deref(variable.Required, false) || schema.Default != nil:
		case schema.Example != nil || len(schema.Enum) > 0:
			topology.Variables = append(topology.Variables, clusterv1.ClusterVariable{Name: variable.Name, Value: *cmp.Or(schema.Example, first(schema.Enum))})
		default:
			missing = append(missing, variable.Name)
		}
	}
	if len(missing) > 0 {
		return cluster, fmt.Errorf("these variables have no default or example: %s", strings.Join(missing, ", "))
	}
	return cluster, nil
}

// ExampleNetwork is that of a Cluster that is made up.
var ExampleNetwork = clusterv1.ClusterNetwork{
	Pods: clusterv1.NetworkRanges{CIDRBlocks: []string{"10.244.0.0/16"}}, Services: clusterv1.NetworkRanges{CIDRBlocks: []string{"10.96.0.0/16"}}, ServiceDomain: "cluster.local",
}

func first[T any](list []T) *T {
	if len(list) == 0 {
		return nil
	}
	return &list[0]
}

// tryExamples runs the patches for each kind of worker that a class has, whether or not a given Cluster uses it.
func (p *planner) tryExamples(ctx context.Context, before map[ref]*rendering, refused map[ref]field.ErrorList) (examples []Cluster, findings []Finding) {
	users := map[client.ObjectKey]*clusterv1.Cluster{}
	for _, object := range p.all(clusterKind) {
		cluster := typed[clusterv1.Cluster](object)
		users[cluster.GetClassKey()] = cmp.Or(users[cluster.GetClassKey()], cluster)
	}
	for _, object := range p.all(classKind) {
		name := refOf(object)
		class := p.classes[name]
		if !p.touches(class) || hasRefusedPart(class, refused) {
			continue
		}
		example, err := Example(class, p.Version)
		user := users[name.ObjectKey]
		if user != nil {
			example.Spec.Topology.Variables, example.Spec.Topology.Version = user.Spec.Topology.Variables, user.Spec.Topology.Version
		} else if err != nil {
			findings = append(findings, p.finding(Unchecked, name, "spec.variables", "no patch was run, since no Cluster is given and "+err.Error(), "Give a Cluster, or give each an example."))
			continue
		}
		// With no real Cluster to compare, this one shows what the change does to any.
		old := before[name]
		if user != nil {
			old = nil
		}
		rendered, problems := p.render(ctx, example, old, true)
		for _, problem := range problems {
			if problem.Object == clusterKind.Kind+" "+example.Name {
				problem = p.finding(problem.Severity, name, "spec", "a Cluster with its defaults is refused: "+problem.Field+": "+problem.Message, problem.Fix)
			} else if user != nil {
				// A kind of worker that nobody has yet may be meant to come with variables of its own.
				problem.Severity = Warning
			}
			if user == nil || problem.Severity == Warning {
				findings = append(findings, problem)
			}
		}
		if user == nil {
			result := p.compare(ctx, example, old, rendered)
			result.Example = true
			examples = append(examples, result)
		}
	}
	return examples, findings
}
