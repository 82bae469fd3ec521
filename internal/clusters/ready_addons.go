package clusters

import (
	"context"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
)

var (
	cniPath          = regexp.MustCompile(`/cni(/|$)`)
	serviceProxyName = regexp.MustCompile(`proxy|cilium|kube-router|antrea|ovn`)
)

func isCNI(daemonSet appsv1.DaemonSet) bool {
	return slices.ContainsFunc(daemonSet.Spec.Template.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && cniPath.MatchString(volume.HostPath.Path)
	})
}

// isServiceProxy goes by name, because a CNI that replaces kube-proxy has the same mounts as one that needs it.
func isServiceProxy(daemonSet appsv1.DaemonSet) bool {
	return serviceProxyName.MatchString(daemonSet.Name)
}

// waitIfInstalling returns missing, a state that asks the user to install an add-on, unless one is being installed.
func (w *workloadCheck) waitIfInstalling(ctx context.Context, missing State, isProvider func(appsv1.DaemonSet) bool) (State, error) {
	if name := w.cluster.pendingAddon; name != "" {
		return waiting(missing.Reason, "Waiting for ClusterResourceSet %s to be applied", name), nil
	}
	// What provides pod or Service networking cannot depend on it, so it uses the host's network.
	daemonSets, err := w.client.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	for _, daemonSet := range daemonSets.Items {
		if daemonSet.Spec.Template.Spec.HostNetwork && isProvider(daemonSet) {
			note := ""
			if w.cluster.usesKubeadm && !slices.ContainsFunc(daemonSets.Items, isServiceProxy) {
				note = "; the cluster has no kube-proxy, which it may need"
			}
			return waiting(missing.Reason, "Waiting for DaemonSet %s/%s to set up networking%s", daemonSet.Namespace, daemonSet.Name, note), nil
		}
	}
	// An operator or an installer creates the DaemonSet later.
	deployments, err := w.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	for _, deployment := range deployments.Items {
		if deployment.Spec.Template.Spec.HostNetwork && strings.Contains(deployment.Name, "operator") {
			return waiting(missing.Reason, "Waiting for Deployment %s/%s to set up networking", deployment.Namespace, deployment.Name), nil
		}
	}
	jobs, err := w.client.BatchV1().Jobs("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	for _, job := range jobs.Items {
		if job.Spec.Template.Spec.HostNetwork && !slices.ContainsFunc(job.Status.Conditions, isJobFinished) {
			return waiting(missing.Reason, "Waiting for Job %s/%s to set up networking", job.Namespace, job.Name), nil
		}
	}
	return missing, nil
}

func isJobFinished(condition batchv1.JobCondition) bool {
	return condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed)
}

// getPendingAddon returns the name of a ClusterResourceSet that has a resource left to apply, or "".
func getPendingAddon(binding *addonsv1.ClusterResourceSetBinding) string {
	if binding == nil {
		return ""
	}
	for _, set := range binding.Spec.Bindings {
		// Cluster API saves the binding with no resources before it has tried any.
		if len(set.Resources) == 0 || slices.ContainsFunc(set.Resources, func(resource addonsv1.ResourceBinding) bool { return !ptr.Deref(resource.Applied, false) }) {
			return set.ClusterResourceSetName
		}
	}
	return ""
}
