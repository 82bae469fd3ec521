package plan

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
)

// generate runs Cluster API's topology code to where it would settle. before, if given, is where it starts.
func (p *planner) generate(ctx context.Context, cluster *clusterv1.Cluster, class *clusterv1.ClusterClass, before *scope.ClusterState) (*scope.ClusterState, error) {
	var errs []error
	template := func(reference clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
		if !reference.IsDefined() {
			return nil
		}
		found, err := p.convert(ctx, p.find(templateRef(class, reference)).DeepCopy(), schema.FromAPIVersionAndKind(reference.APIVersion, "").Version)
		if errs = append(errs, err); err == nil {
			found.SetAPIVersion(reference.APIVersion)
		}
		return found
	}
	// The extension's steps would lead to the same end.
	class = class.DeepCopy()
	class.Spec.Upgrade = clusterv1.ClusterClassUpgrade{}

	s, spec := scope.New(cluster), class.Spec
	s.Blueprint = &scope.ClusterBlueprint{
		Topology: cluster.Spec.Topology, ClusterClass: class, InfrastructureClusterTemplate: template(spec.Infrastructure.TemplateRef),
		ControlPlane: &scope.ControlPlaneBlueprint{
			Template: template(spec.ControlPlane.TemplateRef), InfrastructureMachineTemplate: template(spec.ControlPlane.MachineInfrastructure.TemplateRef),
			HealthCheck: spec.ControlPlane.HealthCheck,
		},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{}, MachinePools: map[string]*scope.MachinePoolBlueprint{},
	}
	for _, w := range spec.Workers.MachineDeployments {
		s.Blueprint.MachineDeployments[w.Class] = &scope.MachineDeploymentBlueprint{
			Metadata: w.Metadata, HealthCheck: w.HealthCheck, BootstrapTemplate: template(w.Bootstrap.TemplateRef), InfrastructureMachineTemplate: template(w.Infrastructure.TemplateRef),
		}
	}
	for _, w := range spec.Workers.MachinePools {
		s.Blueprint.MachinePools[w.Class] = &scope.MachinePoolBlueprint{
			Metadata: w.Metadata, BootstrapTemplate: template(w.Bootstrap.TemplateRef), InfrastructureMachinePoolTemplate: template(w.Infrastructure.TemplateRef),
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	s.Current.ControlPlane = &scope.ControlPlaneState{}
	if before != nil {
		controlPlane, err := p.convert(ctx, before.ControlPlane.Object.DeepCopy(), s.Blueprint.ControlPlane.Template.GroupVersionKind().Version)
		if err != nil {
			return nil, err
		}
		s.Current.InfrastructureCluster = before.InfrastructureCluster
		s.Current.ControlPlane = &scope.ControlPlaneState{Object: runningAt(controlPlane, cluster.Spec.Topology.Version), InfrastructureMachineTemplate: before.ControlPlane.InfrastructureMachineTemplate}
		s.Current.MachineDeployments, s.Current.MachinePools = upgradedWorkers(cluster.Spec.Topology, before)
	}
	return p.generator.Generate(ctx, s)
}

func runningAt(controlPlane *unstructured.Unstructured, version string) *unstructured.Unstructured {
	_ = unstructured.SetNestedField(controlPlane.Object, version, "spec", "version")
	_ = unstructured.SetNestedField(controlPlane.Object, version, "status", "version")
	return controlPlane
}

// upgradedWorkers skips the turns that workers take in an upgrade, but for those that the Cluster holds back.
func upgradedWorkers(topology clusterv1.Topology, before *scope.ClusterState) (scope.MachineDeploymentsStateMap, scope.MachinePoolsStateMap) {
	deployments, pools := scope.MachineDeploymentsStateMap{}, scope.MachinePoolsStateMap{}
	isHeld := holds()
	for _, w := range topology.Workers.MachineDeployments {
		if held, old := isHeld(w.Metadata), before.MachineDeployments[w.Name]; old != nil {
			if deployments[w.Name] = new(*old); !held {
				deployments[w.Name].Object = old.Object.DeepCopy()
				deployments[w.Name].Object.Spec.Template.Spec.Version = topology.Version
			}
		}
	}
	isHeld = holds()
	for _, w := range topology.Workers.MachinePools {
		if held, old := isHeld(w.Metadata), before.MachinePools[w.Name]; old != nil {
			if pools[w.Name] = new(*old); !held {
				pools[w.Name].Object = old.Object.DeepCopy()
				pools[w.Name].Object.Spec.Template.Spec.Version = topology.Version
			}
		}
	}
	return deployments, pools
}

// holds returns a test for each of a list of workers in turn, since a hold is on all that follow too.
func holds() func(clusterv1.ObjectMeta) bool {
	holding := false
	return func(metadata clusterv1.ObjectMeta) bool {
		_, holds := metadata.Annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation]
		_, deferred := metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]
		holding = holding || holds
		return holding || deferred
	}
}
