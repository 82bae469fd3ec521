package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/fields"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

// dockerName is Docker's rule for the names of networks and volumes.
var dockerName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`)

const defaultPort = 6443

type clusterDefaulter struct{}

func (clusterDefaulter) Default(ctx context.Context, cluster *infrav1.DockerCluster) error {
	if request, err := admission.RequestFromContext(ctx); err == nil && request.OldObject.Raw != nil {
		var before infrav1.DockerCluster
		if err := json.Unmarshal(request.OldObject.Raw, &before); err != nil {
			return err
		}
		keepRecorded(&before, cluster)
	}
	// Without a host, the port's default depends on the Cluster, and the controller sets both.
	if endpoint := &cluster.Spec.ControlPlaneEndpoint; endpoint.Host != "" {
		endpoint.Port = cmp.Or(endpoint.Port, defaultPort)
	}
	cluster.Spec.Network.Pods = cmp.Or(cluster.Spec.Network.Pods, infrav1.PodNetworkNone)
	sortFailureDomains(&cluster.Spec)
	return nil
}

// keepRecorded lets the original manifest be applied again, or replace the object, without
// losing what the controller has filled in since.
func keepRecorded(before, after *infrav1.DockerCluster) {
	was, is := before.Spec, &after.Spec
	if before.IsPlaced() {
		is.ControlPlaneEndpoint.Host = cmp.Or(is.ControlPlaneEndpoint.Host, was.ControlPlaneEndpoint.Host)
		is.ControlPlaneEndpoint.Port = cmp.Or(is.ControlPlaneEndpoint.Port, was.ControlPlaneEndpoint.Port)
		is.LoadBalancer.HostPort = cmp.Or(is.LoadBalancer.HostPort, was.LoadBalancer.HostPort)
		is.Network.Name = cmp.Or(is.Network.Name, was.Network.Name)
	}
	for _, key := range recordAnnotations {
		if value := before.Annotations[key]; value != "" && after.Annotations[key] == "" {
			metav1.SetMetaDataAnnotation(&after.ObjectMeta, key, value)
		}
	}
}

type clusterTemplateDefaulter struct{}

func (clusterTemplateDefaulter) Default(_ context.Context, template *infrav1.DockerClusterTemplate) error {
	sortFailureDomains(&template.Spec.Template.Spec)
	return nil
}

// sortFailureDomains gives the list the one order that survives v1beta1, where it is a map.
func sortFailureDomains(spec *infrav1.DockerClusterSpec) {
	slices.SortFunc(spec.FailureDomains, func(a, b clusterv1.FailureDomain) int { return cmp.Compare(a.Name, b.Name) })
}

func validateCluster(cluster *infrav1.DockerCluster) field.ErrorList {
	return append(validateClusterSpec(cluster.Spec, field.NewPath("spec")), validateDomainNames(cluster.Spec, field.NewPath("spec"))...)
}

func validateClusterChange(_ context.Context, before, after *infrav1.DockerCluster) field.ErrorList {
	return append(refuseRecordChanges(before, after),
		refuseEdits(fields.Cluster.Edits(&before.Spec, &after.Spec), occasion{inUse: before.IsPlaced()}, "make a new cluster instead")...)
}

func validateClusterTemplate(template *infrav1.DockerClusterTemplate) field.ErrorList {
	return append(template.Spec.Template.ObjectMeta.Validate(templatePath.Child("metadata")),
		validateClusterSpec(template.Spec.Template.Spec, templatePath.Child("spec"))...)
}

func validateClusterTemplateChange(ctx context.Context, before, after *infrav1.DockerClusterTemplate) field.ErrorList {
	return refuseTemplateChange(ctx, after, before.Spec.Template.Spec, after.Spec.Template.Spec)
}

func validateClusterSpec(spec infrav1.DockerClusterSpec, path *field.Path) field.ErrorList {
	errs := validateImage(loadbalancer.Image(spec.LoadBalancer.ImageRepository, spec.LoadBalancer.ImageTag),
		path.Child("loadBalancer"), "imageRepository and imageTag must make an image name of the form REPOSITORY/haproxy:TAG")

	if host := spec.ControlPlaneEndpoint.Host; host != "" {
		if _, err := netip.ParseAddr(host); err != nil && len(validation.IsDNS1123Subdomain(strings.ToLower(host))) > 0 {
			errs = append(errs, field.Invalid(path.Child("controlPlaneEndpoint", "host"), host,
				"must be an IP address or a DNS name, with no scheme or port; leave it out to use the load balancer's address"))
		}
	}
	if ref := spec.LoadBalancer.CustomHAProxyConfigTemplateRef; ref != nil && len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		errs = append(errs, field.Invalid(path.Child("loadBalancer", "customHAProxyConfigTemplateRef", "name"), ref.Name,
			"must be the name of a ConfigMap in this namespace"))
	}
	if port := cmp.Or(spec.ControlPlaneEndpoint.Port, defaultPort); slices.Contains(spec.LoadBalancer.AdditionalPorts, port) {
		errs = append(errs, field.Invalid(path.Child("loadBalancer", "additionalPorts"), port, "is the API server's port already; remove it"))
	}
	if name := spec.Network.Name; name != "" && (!dockerName.MatchString(name) || slices.Contains([]string{"bridge", "host", "none"}, name)) {
		errs = append(errs, field.Invalid(path.Child("network", "name"), name,
			`must be a network made with "docker network create"; leave it out to have one chosen`))
	}
	return slices.Concat(errs, validateHostPorts(spec, path), validateRegistries(spec.Registries, path.Child("registries")), validateEngines(spec.Engines, path.Child("engines")))
}
