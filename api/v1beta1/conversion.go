package v1beta1

import (
	"context"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capdock/capdock/api/v1beta2"
)

// ClusterToHub converts a DockerCluster to the stored version.
func ClusterToHub(_ context.Context, in *DockerCluster, out *v1beta2.DockerCluster) error {
	out.ObjectMeta = in.ObjectMeta
	out.Spec = clusterSpecToHub(in.Spec)
	out.Status = v1beta2.DockerClusterStatus{
		ProvisioningStatus: statusToHub(in.Status.ProvisioningStatus),
		FailureDomains:     domainsToHub(in.Status.FailureDomains),
	}
	return nil
}

// ClusterFromHub converts a DockerCluster from the stored version.
func ClusterFromHub(_ context.Context, in *v1beta2.DockerCluster, out *DockerCluster) error {
	out.ObjectMeta = in.ObjectMeta
	out.Spec = clusterSpecFromHub(in.Spec)
	out.Status = DockerClusterStatus{
		ProvisioningStatus: statusFromHub(in.Status.ProvisioningStatus),
		FailureDomains:     domainsFromHub(in.Status.FailureDomains),
	}
	return nil
}

// ClusterTemplateToHub converts a DockerClusterTemplate to the stored version.
func ClusterTemplateToHub(_ context.Context, in *DockerClusterTemplate, out *v1beta2.DockerClusterTemplate) error {
	out.ObjectMeta = in.ObjectMeta
	out.Spec.Template.ObjectMeta = in.Spec.Template.ObjectMeta
	out.Spec.Template.Spec = clusterSpecToHub(in.Spec.Template.Spec)
	return nil
}

// ClusterTemplateFromHub converts a DockerClusterTemplate from the stored version.
func ClusterTemplateFromHub(_ context.Context, in *v1beta2.DockerClusterTemplate, out *DockerClusterTemplate) error {
	out.ObjectMeta = in.ObjectMeta
	out.Spec.Template.ObjectMeta = in.Spec.Template.ObjectMeta
	out.Spec.Template.Spec = clusterSpecFromHub(in.Spec.Template.Spec)
	return nil
}

// MachineToHub converts a DockerMachine to the stored version.
func MachineToHub(_ context.Context, in *DockerMachine, out *v1beta2.DockerMachine) error {
	out.ObjectMeta, out.Spec = in.ObjectMeta, in.Spec
	out.Status = v1beta2.DockerMachineStatus{
		ProvisioningStatus: statusToHub(in.Status.ProvisioningStatus),
		NodeStatus:         in.Status.NodeStatus,
	}
	return nil
}

// MachineFromHub converts a DockerMachine from the stored version.
func MachineFromHub(_ context.Context, in *v1beta2.DockerMachine, out *DockerMachine) error {
	out.ObjectMeta, out.Spec = in.ObjectMeta, in.Spec
	out.Status = DockerMachineStatus{
		ProvisioningStatus: statusFromHub(in.Status.ProvisioningStatus),
		NodeStatus:         in.Status.NodeStatus,
	}
	return nil
}

// MachineTemplateToHub converts a DockerMachineTemplate to the stored version.
func MachineTemplateToHub(_ context.Context, in *DockerMachineTemplate, out *v1beta2.DockerMachineTemplate) error {
	out.ObjectMeta, out.Spec, out.Status = in.ObjectMeta, in.Spec, in.Status
	return nil
}

// MachineTemplateFromHub converts a DockerMachineTemplate from the stored version.
func MachineTemplateFromHub(_ context.Context, in *v1beta2.DockerMachineTemplate, out *DockerMachineTemplate) error {
	out.ObjectMeta, out.Spec, out.Status = in.ObjectMeta, in.Spec, in.Status
	return nil
}

// PoolToHub converts a DockerMachinePool to the stored version.
func PoolToHub(_ context.Context, in *DockerMachinePool, out *v1beta2.DockerMachinePool) error {
	out.ObjectMeta, out.Spec = in.ObjectMeta, in.Spec
	out.Status = v1beta2.DockerMachinePoolStatus{
		ProvisioningStatus: statusToHub(in.Status.ProvisioningStatus), PoolStatus: in.Status.PoolStatus, Ready: in.Status.Ready,
	}
	return nil
}

// PoolFromHub converts a DockerMachinePool from the stored version.
func PoolFromHub(_ context.Context, in *v1beta2.DockerMachinePool, out *DockerMachinePool) error {
	out.ObjectMeta, out.Spec = in.ObjectMeta, in.Spec
	out.Status = DockerMachinePoolStatus{ProvisioningStatus: statusFromHub(in.Status.ProvisioningStatus), PoolStatus: in.Status.PoolStatus}
	return nil
}

// PoolTemplateToHub converts a DockerMachinePoolTemplate to the stored version.
func PoolTemplateToHub(_ context.Context, in *DockerMachinePoolTemplate, out *v1beta2.DockerMachinePoolTemplate) error {
	out.ObjectMeta, out.Spec = in.ObjectMeta, in.Spec
	return nil
}

// PoolTemplateFromHub converts a DockerMachinePoolTemplate from the stored version.
func PoolTemplateFromHub(_ context.Context, in *v1beta2.DockerMachinePoolTemplate, out *DockerMachinePoolTemplate) error {
	out.ObjectMeta, out.Spec = in.ObjectMeta, in.Spec
	return nil
}

func clusterSpecToHub(in DockerClusterSpec) v1beta2.DockerClusterSpec {
	return v1beta2.DockerClusterSpec{ClusterSettings: in.ClusterSettings, FailureDomains: domainsToHub(in.FailureDomains)}
}

func clusterSpecFromHub(in v1beta2.DockerClusterSpec) DockerClusterSpec {
	return DockerClusterSpec{ClusterSettings: in.ClusterSettings, FailureDomains: domainsFromHub(in.FailureDomains)}
}

// domainsToHub sorts by name, which is the order that admission gives the stored list.
func domainsToHub(in map[string]FailureDomain) []clusterv1.FailureDomain {
	var out []clusterv1.FailureDomain
	for _, name := range slices.Sorted(maps.Keys(in)) {
		out = append(out, clusterv1.FailureDomain{Name: name, ControlPlane: in[name].ControlPlane, Attributes: in[name].Attributes})
	}
	return out
}

func domainsFromHub(in []clusterv1.FailureDomain) map[string]FailureDomain {
	out := make(map[string]FailureDomain, len(in))
	for _, domain := range in {
		out[domain.Name] = FailureDomain{ControlPlane: domain.ControlPlane, Attributes: domain.Attributes}
	}
	return out
}

func statusToHub(in ProvisioningStatus) v1beta2.ProvisioningStatus {
	out := v1beta2.ProvisioningStatus{Conditions: in.V1Beta2.Conditions, Initialization: v1beta2.Initialization{Provisioned: in.Ready}}
	out.SetV1Beta1Conditions(in.Conditions)
	return out
}

func statusFromHub(in v1beta2.ProvisioningStatus) ProvisioningStatus {
	return ProvisioningStatus{
		Ready:      in.Initialization.Provisioned,
		Conditions: in.V1Beta1Conditions(),
		V1Beta2:    V1Beta2Status{Conditions: in.Conditions},
	}
}
