package inplace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
)

// Hooks answers Cluster API. Its callers are not authenticated, so it changes nothing.
type Hooks struct{ Client client.Reader }

// objects is one side of a request: a machine's objects, or their templates.
type objects struct {
	version                   string
	infrastructure, bootstrap runtime.RawExtension
}

// specOf reads an object of that kind, or its template, and returns nil for any other.
func specOf[Spec any](object runtime.RawExtension, apiVersion, kind string) (*Spec, error) {
	var head metav1.TypeMeta
	if object.Raw == nil {
		return nil, nil
	}
	if err := json.Unmarshal(object.Raw, &head); err != nil || head.APIVersion != apiVersion {
		return nil, err
	}
	type holder struct{ Spec Spec }
	var plain holder
	var template struct{ Spec struct{ Template holder } }
	switch head.Kind {
	case kind:
		return &plain.Spec, json.Unmarshal(object.Raw, &plain)
	case kind + "Template":
		return &template.Spec.Template.Spec, json.Unmarshal(object.Raw, &template)
	}
	return nil, nil
}

// machine returns nil for another provider's.
func (o objects) machine() (*Machine, error) {
	docker, err := specOf[infrav1.DockerMachineSpec](o.infrastructure, infrav1.GroupVersion.String(), "DockerMachine")
	if docker == nil || err != nil {
		return nil, err
	}
	kubeadm, err := specOf[bootstrapv1.KubeadmConfigSpec](o.bootstrap, bootstrapv1.GroupVersion.String(), "KubeadmConfig")
	return &Machine{Version: o.version, Docker: *docker, Kubeadm: kubeadm}, err
}

// accept returns the patches that tell Cluster API what we can do: all that we have judged, or nothing.
// Cluster API itself declines for whatever they leave different, such as a failure domain.
func accept(ctx context.Context, current, desired objects, response *hooksv1.CommonResponse) (infrastructure, bootstrap hooksv1.Patch, accepted bool) {
	was, wasErr := current.machine()
	is, isErr := desired.machine()
	err := errors.Join(wasErr, isErr)
	defer func() { conclude(response, err) }()
	if err != nil || was == nil || is == nil {
		return infrastructure, bootstrap, false
	}
	if obstacles := Obstacles(*was, *is); len(obstacles) > 0 {
		response.Message = "Only a new machine can change " + strings.Join(obstacles, ", ")
		ctrl.LoggerFrom(ctx).Info(response.Message)
		return infrastructure, bootstrap, false
	}
	infrastructure, err = mergePatch(current.infrastructure, desired.infrastructure)
	if err == nil && was.Kubeadm != nil && is.Kubeadm != nil {
		bootstrap, err = mergePatch(current.bootstrap, desired.bootstrap)
	}
	return infrastructure, bootstrap, err == nil
}

func mergePatch(from, to runtime.RawExtension) (hooksv1.Patch, error) {
	patch, err := jsonpatch.CreateMergePatch(from.Raw, to.Raw)
	return hooksv1.Patch{PatchType: hooksv1.JSONMergePatchType, Patch: patch}, err
}

func versionPatch(format, version string) hooksv1.Patch {
	return hooksv1.Patch{PatchType: hooksv1.JSONMergePatchType, Patch: fmt.Appendf(nil, format, asJSON(version))}
}

func conclude(response *hooksv1.CommonResponse, err error) {
	response.Status = hooksv1.ResponseStatusSuccess
	if err != nil {
		response.Status, response.Message = hooksv1.ResponseStatusFailure, err.Error()
	}
}

// CanUpdateMachine is asked for each machine of a control plane.
func (*Hooks) CanUpdateMachine(ctx context.Context, request *hooksv1.CanUpdateMachineRequest, response *hooksv1.CanUpdateMachineResponse) {
	side := func(o hooksv1.CanUpdateMachineRequestObjects) objects {
		return objects{o.Machine.Spec.Version, o.InfrastructureMachine, o.BootstrapConfig}
	}
	desired := side(request.Desired)
	if infrastructure, bootstrap, accepted := accept(ctx, side(request.Current), desired, &response.CommonResponse); accepted {
		response.InfrastructureMachinePatch, response.BootstrapConfigPatch = infrastructure, bootstrap
		response.MachinePatch = versionPatch(`{"spec":{"version":%s}}`, desired.version)
	}
}

// CanUpdateMachineSet is asked for each old MachineSet of a MachineDeployment.
func (*Hooks) CanUpdateMachineSet(ctx context.Context, request *hooksv1.CanUpdateMachineSetRequest, response *hooksv1.CanUpdateMachineSetResponse) {
	side := func(o hooksv1.CanUpdateMachineSetRequestObjects) objects {
		return objects{o.MachineSet.Spec.Template.Spec.Version, o.InfrastructureMachineTemplate, o.BootstrapConfigTemplate}
	}
	desired := side(request.Desired)
	if infrastructure, bootstrap, accepted := accept(ctx, side(request.Current), desired, &response.CommonResponse); accepted {
		response.InfrastructureMachineTemplatePatch, response.BootstrapConfigTemplatePatch = infrastructure, bootstrap
		response.MachineSetPatch = versionPatch(`{"spec":{"template":{"spec":{"version":%s}}}}`, desired.version)
	}
}

// patience covers most updates, which then need no second call. Cluster API allows a hook 10 s.
const patience = 3 * time.Second

// UpdateMachine reports how far the DockerMachine's reconciler is with an update.
func (h *Hooks) UpdateMachine(ctx context.Context, request *hooksv1.UpdateMachineRequest, response *hooksv1.UpdateMachineResponse) {
	machine := request.Desired.Machine
	desired, err := objects{machine.Spec.Version, request.Desired.InfrastructureMachine, request.Desired.BootstrapConfig}.machine()
	if desired == nil || err != nil {
		conclude(&response.CommonResponse, errors.Join(errors.New("the request holds no DockerMachine"), err))
		return
	}
	dockerMachine, digest := &infrav1.DockerMachine{}, desired.Digest()
	err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		// Not with the poll's deadline, which would turn a read that it cuts short into a failure.
		err := h.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}, dockerMachine)
		return dockerMachine.Status.CompletedUpdate == digest, err
	})
	if wait.Interrupted(err) {
		err, response.RetryAfterSeconds, response.Message = nil, 1, conditions.GetMessage(dockerMachine, clusterv1.ReadyCondition)
		if infrav1.HasFault(dockerMachine) {
			err = errors.New(response.Message)
		}
	}
	conclude(&response.CommonResponse, err)
}
