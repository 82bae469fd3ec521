//go:build e2e

package upstream

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	"sigs.k8s.io/cluster-api/test/e2e"
)

// Within one container Ginkgo keeps the order, so the longest specs start first and the processes end together.
var _ = Describe("Cluster API's spec", func() {
	ctx := context.Background()

	// These take turns, since two cores cannot carry several such clusters.
	Context("with three control-plane nodes", Ordered, ContinueOnFailure, func() {
		Describe("KCPRemediation", func() {
			BeforeEach(shareNetworkWithTestbed)
			e2e.KCPRemediationSpec(ctx, with(e2e.KCPRemediationSpecInput{}))
		})

		Describe("NodeDrainTimeout", func() {
			e2e.NodeDrainTimeoutSpec(ctx, with(e2e.NodeDrainTimeoutSpecInput{Flavor: new("node-drain")}))
		})

		Describe("ClusterInPlaceUpdate", func() {
			e2e.ClusterInPlaceUpdateSpec(ctx, with(e2e.ClusterInPlaceUpdateSpecInput{Flavor: new("in-place")}))
		})
	})

	Describe("ClusterClassRollout", func() {
		e2e.ClusterClassRolloutSpec(ctx, with(e2e.ClusterClassRolloutSpecInput{
			Flavor:                         "development-taints",
			FilterMetadataBeforeValidation: withoutOurAnnotations,
		}))
	})

	Describe("KCPInfraAdoption", func() {
		e2e.KCPInfraAdoptionSpec(ctx, with(e2e.KCPInfraAdoptionSpecInput{
			Flavor:            new("infra-adoption"),
			BeforeForceDelete: keepClusterID,
		}))
	})

	Describe("ClusterUpgradeConformance", func() {
		e2e.ClusterUpgradeConformanceSpec(ctx, with(e2e.ClusterUpgradeConformanceSpecInput{
			Flavor:               new("development"),
			WorkerMachineCount:   new(int64(1)),
			SkipConformanceTests: true,
		}))
	})

	Describe("KCPAndMachineDeploymentRollout", func() {
		e2e.KCPAndMachineDeploymentRolloutSpec(ctx, with(e2e.KCPAndMachineDeploymentRolloutSpecInput{Flavor: "taints"}))
	})

	Describe("ClusterClassChanges", func() {
		e2e.ClusterClassChangesSpec(ctx, with(e2e.ClusterClassChangesSpecInput{
			Flavor: "development",
			// This replaces no control-plane machine, which ClusterClassRollout does. The other two replace the workers.
			ModifyControlPlaneFields:                                   map[string]any{"spec.remediation.maxRetry": int64(3)},
			ModifyMachineDeploymentBootstrapConfigTemplateFields:       map[string]any{"spec.template.spec.verbosity": int64(2)},
			ModifyMachineDeploymentInfrastructureMachineTemplateFields: map[string]any{"spec.template.spec.bootstrapTimeout": "6m0s"},
		}))
	})

	Describe("MachinePool", func() {
		e2e.MachinePoolSpec(ctx, with(e2e.MachinePoolInput{}))
	})

	Describe("MachineDeploymentScale", func() {
		e2e.MachineDeploymentScaleSpec(ctx, with(e2e.MachineDeploymentScaleSpecInput{}))
	})

	Describe("MachineDeploymentRemediation", func() {
		e2e.MachineDeploymentRemediationSpec(ctx, with(e2e.MachineDeploymentRemediationSpecInput{}))
	})

	Describe("ClusterDeletion", func() {
		e2e.ClusterDeletionSpec(ctx, with(e2e.ClusterDeletionSpecInput{
			Flavor: new("development"),
			ClusterDeletionPhases: []e2e.ClusterDeletionPhase{
				deletionPhase("Machine", "MachineSet", "MachineDeployment"),
				deletionPhase("Machine", "KubeadmControlPlane"),
				deletionPhase("DockerCluster"),
			},
		}))
	})

	Describe("QuickStart", func() {
		Context("with the default template", func() {
			e2e.QuickStartSpec(ctx, with(e2e.QuickStartSpecInput{}))
		})
		Context("with the development flavor", func() {
			e2e.QuickStartSpec(ctx, with(e2e.QuickStartSpecInput{Flavor: new("development")}))
		})
	})

	Describe("KCPAdoption", func() {
		e2e.KCPAdoptionSpec(ctx, with(e2e.KCPAdoptionSpecInput{}))
	})
})
