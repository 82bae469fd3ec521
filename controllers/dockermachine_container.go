package controllers

import (
	"cmp"
	"context"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capdock/capdock/api/v1beta2"
	"github.com/capdock/capdock/internal/identity"
	"github.com/capdock/capdock/internal/node"
	"github.com/capdock/capdock/internal/storage"
	"github.com/capdock/capdock/pkg/container"
)

func (m *machinePass) observeContainer(ctx context.Context) (err error) {
	if err := m.connect(ctx); err != nil {
		return err
	}
	m.container, err = findContainer(ctx, m.engine, m.selector())
	return err
}

func (m *machinePass) ensureContainer(ctx context.Context) (err error) {
	if err := m.checkRelatives(); err != nil {
		return err
	}
	m.dockerMachine.Status.ClusterGeneration = m.dockerCluster.Generation
	if err := m.observeContainer(ctx); err != nil {
		return err
	}
	if providerID := m.dockerMachine.Spec.ProviderID; providerID != "" {
		// After "clusterctl move", status is gone and the spec is what remembers.
		m.dockerMachine.Status.Initialization.Provisioned = true
		if m.container == nil {
			return stalled("ContainerMissing", "The container of node %s was removed and will not be created again. %s",
				path.Base(providerID), m.getRecoveryHint(ctx))
		}
	}
	if m.container == nil {
		if err := m.checkNewMachine(ctx); err != nil {
			return err
		}
	}
	if m.container == nil || m.container.State == container.Created {
		if m.outage() != "" {
			return m.explainOutage()
		}
		return m.boot("CreatingContainer", "Creating the container")
	}

	m.reportAddresses()
	if m.status, err = m.node().Status(ctx); err == nil && m.status.SignedBy != m.management {
		err = m.sign(ctx, m.engine, m.container.ID)
	}
	if err == nil {
		err = m.ensurePower()
	}
	if err != nil || m.container.State == container.Running {
		return err
	}
	if !m.status.Booted {
		// Booting fails at once, with the node's own output.
		return m.ensureBooted(ctx)
	}
	// Stopping a node is how people test remediation, so it is not started again.
	command := "start"
	if m.container.State == container.Paused {
		command = "unpause"
	}
	return stalled("ContainerNotRunning", `Container %s is %s; bring it back with "docker %s %[1]s". %[4]s`,
		m.container.Name, m.container.State, command, m.getRecoveryHint(ctx))
}

func (m *machinePass) reportAddresses() {
	status := &m.dockerMachine.Status
	status.FailureDomain = m.container.Labels[identity.FailureDomainLabel]
	if m.container.Address().IsValid() {
		status.Addresses = []clusterv1.MachineAddress{{Type: clusterv1.MachineHostName, Address: m.container.Name}}
		for _, address := range m.container.Addresses() {
			status.Addresses = append(status.Addresses,
				clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: address.String()},
				clusterv1.MachineAddress{Type: clusterv1.MachineExternalIP, Address: address.String()})
		}
	}
}

func (m *machinePass) ensureBooted(context.Context) error {
	if m.status.Booted {
		return nil
	}
	return m.boot("Booting", "Waiting for systemd and containerd")
}

// ensureStoredImages gives a new node the images of "capdock load". That command updates existing nodes itself.
func (m *machinePass) ensureStoredImages(ctx context.Context) error {
	if m.status.Delivered || m.status.HasStoredImages || !m.hasOurLoadBalancer() {
		return nil
	}
	store, n := node.NewImageStore(m.Engine, identityOf(m.dockerCluster), m.cluster.Name, m.image()), m.node()
	if isEmpty, err := store.IsEmpty(ctx); isEmpty || err != nil {
		return err
	}
	progress := waiting("LoadingImages", `Loading the images of "capdock load"`)
	return m.jobs.run(m.dockerMachine, "stored-images", progress, func(ctx context.Context) error { return store.LoadInto(ctx, n) })
}

func (m *machinePass) ensureImages(ctx context.Context) error {
	images, n, field := slices.Clone(m.dockerMachine.Spec.PreLoadImages), m.node(), m.toEdit("spec.preLoadImages")
	if !slices.ContainsFunc(images, func(image string) bool { return !slices.Contains(m.status.Images, image) }) {
		return m.ensureStoredImages(ctx)
	}
	return m.jobs.run(m.dockerMachine, "preload", waiting("LoadingImages", "Loading spec.preLoadImages"), func(ctx context.Context) error {
		return explainPull(m.images.Load(ctx, n, images), field)
	})
}

// boot starts as soon as the DockerMachine exists, without waiting for bootstrap data.
func (m *machinePass) boot(reason, message string) error {
	if m.dockerMachine.Spec.CustomImage == "" && m.machine.Spec.Version == "" {
		return stalled("ImageUnknown", "Set the Machine's spec.version or the DockerMachine's spec.customImage")
	}
	id := identityOf(m.dockerCluster)
	id.ID = clusterID(m.dockerMachine)
	launch := &nodeLaunch{
		machineReconciler: m.machineReconciler,
		engine:            m.engine,
		id:                id,
		selector:          m.selector(),
		spec:              m.containerSpec(id),
		machine:           client.ObjectKeyFromObject(m.machine),
		mustPin:           m.hasOurLoadBalancer(),
		withIPv6:          hasIPv6(m.cluster),
	}
	for _, mapping := range m.dockerMachine.Spec.PortMappings {
		if mapping.HostPort != 0 {
			launch.chosenPorts = append(launch.chosenPorts, uint16(mapping.HostPort))
		}
	}
	return m.jobs.run(m.dockerMachine, "boot", waiting(reason, "%s", message), launch.run)
}

func (m *machinePass) image() string {
	return cmp.Or(m.dockerMachine.Spec.CustomImage, node.Image(m.machine.Spec.Version))
}

func (m *machinePass) containerSpec(id identity.Cluster) container.Spec {
	spec := container.Spec{
		Name:      identity.NodeName(m.cluster.Name, m.machine.Name),
		Image:     m.image(),
		Network:   cmp.Or(m.dockerCluster.Spec.Network.Name, m.ManagementNetwork),
		HostPorts: map[uint16]uint16{}, UDPHostPorts: map[uint16]uint16{},
	}
	role := identity.Worker
	if util.IsControlPlaneMachine(m.machine) {
		// Beside a management cluster that is a single container, a larger share would starve it.
		role, spec.Urgent = identity.ControlPlane, m.Self != nil
		spec.HostPorts[apiServerPort] = randomHostPort()
		spec.Env = []string{"KUBECONFIG=/etc/kubernetes/admin.conf"}
	}
	spec.Labels = id.Labels(role, m.cluster.Name, cmp.Or(m.dockerCluster.Annotations[infrav1.DockerNameAnnotation], m.cluster.Name))
	spec.Labels[identity.MachineLabel] = m.dockerMachine.Name
	for label, value := range map[string]string{
		identity.FailureDomainLabel: m.failureDomain(),
		identity.PoolLabel:          m.dockerMachine.Labels[identity.PoolLabel],
		identity.EngineLabel:        infrav1.RecordedEngine(m.dockerMachine).Host,
	} {
		if value != "" {
			spec.Labels[label] = value
		}
	}
	for _, mapping := range m.dockerMachine.Spec.PortMappings {
		ports := spec.HostPorts
		if mapping.Protocol == corev1.ProtocolUDP {
			ports = spec.UDPHostPorts
		}
		ports[uint16(mapping.ContainerPort)] = cmp.Or(uint16(mapping.HostPort), randomHostPort())
	}
	spec.Mounts = getExtraMounts(m.dockerMachine)
	spec = node.Container(spec)
	// An externally managed cluster has no id that its machines share, and no reconciler that would remove the volume.
	if m.hasOurLoadBalancer() {
		storage.Attach(&spec, storage.GetMount(id, m.cluster.Name))
	}
	return spec
}

func getExtraMounts(dockerMachine *infrav1.DockerMachine) (mounts []container.Mount) {
	for _, mount := range dockerMachine.Spec.ExtraMounts {
		mounts = append(mounts, container.Mount{Source: mount.HostPath, Target: path.Clean(mount.ContainerPath), ReadOnly: mount.ReadOnly})
	}
	return mounts
}
