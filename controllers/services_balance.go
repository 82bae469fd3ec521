package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/fields"
	"github.com/capdock/capdock/internal/network"
	"github.com/capdock/capdock/pkg/container"
	"github.com/capdock/capdock/pkg/loadbalancer"
)

// balancedCondition is on a Service, and says why it or one of its ports is not served.
const balancedCondition = "capdock.io/LoadBalancerReady"

// balancedService is a Service with its forwarder, if it has one.
type balancedService struct {
	*servicesPass
	service  *corev1.Service
	existing *container.Container
}

var serviceFamilies = map[corev1.IPFamily]family{corev1.IPv4Protocol: ipv4, corev1.IPv6Protocol: ipv6}

// isOursToServe gives way to another controller, such as MetalLB, once that has given the Service an address.
func (b *balancedService) isOursToServe() bool {
	spec := b.service.Spec
	return b.dockerCluster.Spec.ServiceLoadBalancers && spec.Type == corev1.ServiceTypeLoadBalancer && spec.LoadBalancerClass == nil &&
		!slices.ContainsFunc(b.service.Status.LoadBalancer.Ingress, func(ingress corev1.LoadBalancerIngress) bool { return !b.isOurs(ingress) })
}

func (b *balancedService) isOurs(ingress corev1.LoadBalancerIngress) bool {
	return slices.ContainsFunc(b.givenAddresses(), func(address netip.Addr) bool { return address.String() == ingress.IP })
}

// givenAddresses has IPv4 first.
func (b *balancedService) givenAddresses() (addresses []netip.Addr) {
	hasIngress := len(b.service.Status.LoadBalancer.Ingress) > 0
	// One that never started may have failed for its address.
	if b.existing != nil && (hasIngress || b.existing.State != container.Created) {
		return b.existing.Addresses()
	}
	// With no status, the annotation may have come with a manifest that was exported from another cluster.
	for text := range strings.SplitSeq(b.service.Annotations[infrav1.AddressesAnnotation], ",") {
		if address, err := netip.ParseAddr(text); err == nil && hasIngress {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (b *balancedService) serve(ctx context.Context) error {
	f, leftOut, err := b.forwarder()
	if err == nil && len(f.Ports) == 0 {
		// The address goes from the Service before it can be given to another.
		if err := b.report(ctx, nil, leftOut); err != nil {
			return err
		}
		return b.removeHelper(ctx, b.existing)
	}
	if err == nil {
		err = b.ensureForwarder(ctx, f)
	}
	if err != nil {
		return errors.Join(err, b.report(ctx, b.service.Status.LoadBalancer.Ingress, err))
	}

	before := b.service.DeepCopy()
	metav1.SetMetaDataAnnotation(&b.service.ObjectMeta, infrav1.HostPortsAnnotation, network.FormatPorts(f.spec.HostPorts))
	metav1.SetMetaDataAnnotation(&b.service.ObjectMeta, infrav1.AddressesAnnotation, network.JoinAddresses(b.givenAddresses(), ","))
	if !maps.Equal(before.Annotations, b.service.Annotations) {
		if err := b.workload.Patch(ctx, b.service, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return ignoreConflict(err)
		}
	}
	var ingress []corev1.LoadBalancerIngress
	for _, name := range b.service.Spec.IPFamilies {
		// In this mode pods go through haproxy too, and kube-proxy does not claim its address.
		ingress = append(ingress, corev1.LoadBalancerIngress{IP: serviceFamilies[name].addressOf(*b.existing).String(), IPMode: new(corev1.LoadBalancerIPModeProxy)})
	}
	return b.report(ctx, ingress, leftOut)
}

// attempt is the last one at a Service's forwarder.
type attempt struct {
	// wanted is a digest of what was asked for.
	wanted      string
	containerID string
	err         error
	ended       time.Time
}

// ensureForwarder pauses after a failure, whose container's coming and going would otherwise bring it straight back.
func (b *balancedService) ensureForwarder(ctx context.Context, f forwarder) error {
	stored, _ := b.before.Load(b.service.UID)
	last, _ := stored.(attempt)
	wanted := fields.Digest(f.Forwarding, b.service.Annotations[infrav1.HostPortsAnnotation])
	holds := last.err == nil && runsAs(b.existing, f.spec) && b.existing.ID == last.containerID
	if last.wanted != wanted || (!holds && (last.err == nil || time.Since(last.ended) > hostRetryDelay)) {
		last = attempt{wanted: wanted}
		last.containerID, last.err = b.makeForwarder(ctx, f)
		last.ended = time.Now()
	}
	b.now.Store(b.service.UID, last)
	return last.err
}

func (b *balancedService) makeForwarder(ctx context.Context, f forwarder) (id string, err error) {
	if err := b.forward(ctx, b.existing, f); err != nil {
		return "", err
	}
	if b.existing, err = findContainer(ctx, b.Engine, f.spec.Labels); b.existing == nil {
		return "", cmp.Or(err, errors.New("its haproxy container has been removed"))
	}
	return b.existing.ID, b.sign(ctx, b.Engine, b.existing.ID)
}

// forwarder also returns why any ports are left out.
func (b *balancedService) forwarder() (f forwarder, leftOut, err error) {
	service := b.service
	name := identityOf(b.dockerCluster).Distinct(fmt.Sprintf("%s-%s-%.8s", b.cluster.Name, service.Name, service.UID))
	f.spec = helperSpec(b.cluster, b.dockerCluster, forService, name, haproxyImage(b.dockerCluster), map[uint16]uint16{})
	f.spec.Labels[serviceLabel] = string(service.UID)
	if addresses := b.givenAddresses(); len(addresses) > 0 {
		f.spec.Address = addresses[0]
	}
	f.Forwarding = loadbalancer.Forwarding{
		Ports: map[uint16]uint16{}, Nodes: b.backends(), HealthPort: uint16(cmp.Or(service.Spec.HealthCheckNodePort, kubeProxyHealthPort)),
		Sticky: service.Spec.SessionAffinity == corev1.ServiceAffinityClientIP, IPv6: hasIPv6(b.cluster),
	}
	for _, source := range service.Spec.LoadBalancerSourceRanges {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(source))
		if err != nil {
			return f, nil, stalled("InvalidSourceRange", "spec.loadBalancerSourceRanges has %q, which is not a range such as 10.0.0.0/8", source)
		}
		f.Sources = append(f.Sources, prefix)
	}

	chosen, err := network.ParsePorts(service.Annotations[infrav1.HostPortsAnnotation])
	if err != nil {
		return f, nil, stalled("InvalidHostPorts", "The annotation %s %v", infrav1.HostPortsAnnotation, err)
	}
	hostPorts := map[uint16]uint16{}
	if b.existing != nil {
		maps.Copy(hostPorts, b.existing.HostPorts)
	}
	for hostPort, port := range chosen {
		hostPorts[port] = hostPort
	}
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolTCP || port.NodePort == 0 {
			leftOut = stalled("PortNotServed", "Port %d/%s is not served: haproxy passes on only TCP, and only to a node port", port.Port, port.Protocol)
			continue
		}
		number := uint16(port.Port)
		f.Ports[number], f.spec.HostPorts[number] = uint16(port.NodePort), cmp.Or(hostPorts[number], randomHostPort())
	}
	return f, leftOut, nil
}

// backends has the nodes that are excluded from load balancers, as a control plane's are, only if there are no others.
func (b *balancedService) backends() []netip.Addr {
	var included, excluded []netip.Addr
	for _, node := range b.nodes {
		group := &included
		if metav1.HasLabel(node.ObjectMeta, corev1.LabelNodeExcludeBalancers) {
			group = &excluded
		}
		for _, reported := range node.Status.Addresses {
			address, _ := netip.ParseAddr(reported.Address)
			if reported.Type == corev1.NodeInternalIP && family(address.BitLen()) == serviceFamilies[b.service.Spec.IPFamilies[0]] {
				*group = append(*group, address)
			}
		}
	}
	if len(included) == 0 {
		included = excluded
	}
	return slices.SortedFunc(slices.Values(included), netip.Addr.Compare)
}

func (b *balancedService) report(ctx context.Context, ingress []corev1.LoadBalancerIngress, problem error) error {
	condition := metav1.Condition{Type: balancedCondition, Status: metav1.ConditionTrue, Reason: "Serving"}
	if problem != nil {
		o := asObstacle(problem)
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, o.reason, truncate(o.message, 4096)
	}
	return b.patchStatus(ctx, func(status *corev1.ServiceStatus) {
		status.LoadBalancer.Ingress = ingress
		meta.SetStatusCondition(&status.Conditions, condition)
	})
}

// withdraw takes back what we have written to a Service that is no longer ours. The host ports stay, as the user may have chosen them.
func (b *balancedService) withdraw(ctx context.Context) error {
	return b.patchStatus(ctx, func(status *corev1.ServiceStatus) {
		status.LoadBalancer.Ingress = slices.DeleteFunc(status.LoadBalancer.Ingress, b.isOurs)
		meta.RemoveStatusCondition(&status.Conditions, balancedCondition)
	})
}

func (b *balancedService) patchStatus(ctx context.Context, edit func(*corev1.ServiceStatus)) error {
	edited := b.service.DeepCopy()
	if edit(&edited.Status); equality.Semantic.DeepEqual(edited.Status, b.service.Status) {
		return nil
	}
	return client.IgnoreNotFound(b.workload.Status().Patch(ctx, edited, client.MergeFromWithOptions(b.service, client.MergeFromWithOptimisticLock{})))
}
