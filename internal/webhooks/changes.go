package webhooks

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/fields"
)

var recordAnnotations = []string{infrav1.ClusterIDAnnotation, infrav1.DockerNameAnnotation, infrav1.LoadBalancerAddressAnnotation}

// placementAnnotations are set together with the cluster id. Adding, changing or removing one later would make the
// controller look for the container on another engine.
var placementAnnotations = []string{infrav1.EngineAnnotation, infrav1.EngineSecretAnnotation}

// occasion is what decides the edits that are neither always nor never allowed.
type occasion struct{ inUse, upgrading bool }

// refuseEdits returns an error, ending in the fix, for each edit that could not take effect.
func refuseEdits(edits []fields.Edit, now occasion, fix string) (errs field.ErrorList) {
	for _, edit := range edits {
		if c := edit.Change; c == fields.Fixed || (c == fields.SetOnce && now.inUse) || (c == fields.WithUpgrade && !now.upgrading) {
			errs = append(errs, field.Forbidden(field.NewPath("spec", edit.Path), "cannot be changed; "+fix))
		}
	}
	return errs
}

func refuseRecordChanges(before, after client.Object) (errs field.ErrorList) {
	// "clusterctl move" puts this in place of all other annotations, on what it has copied and is about to delete.
	if _, moved := after.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]; moved {
		return nil
	}
	for _, key := range recordAnnotations {
		if was := before.GetAnnotations()[key]; was != "" && after.GetAnnotations()[key] != was {
			errs = append(errs, field.Forbidden(field.NewPath("metadata", "annotations").Key(key),
				"ties this object to its containers; keep it as "+was))
		}
	}
	for _, key := range placementAnnotations {
		if old := before.GetAnnotations(); old[infrav1.ClusterIDAnnotation] != "" && after.GetAnnotations()[key] != old[key] {
			errs = append(errs, field.Forbidden(field.NewPath("metadata", "annotations").Key(key),
				fmt.Sprintf("records the engine of the container and must stay %q; replace the machine to move it", old[key])))
		}
	}
	return errs
}
