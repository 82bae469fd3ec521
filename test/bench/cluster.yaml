# CAPD's kinds and nothing of ours, so that both providers are given the same text.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [10.244.0.0/16]
    services:
      cidrBlocks: [10.96.0.0/16]
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerCluster, name: "${NAME}"}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: "${NAME}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerCluster
metadata:
  name: ${NAME}
spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata:
  name: ${NAME}
spec:
  template:
    spec:
      # By tag, since CAPD would otherwise ask for a digest that a stand-in lacks.
      customImage: ${IMAGE}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${NAME}
spec:
  replicas: ${CONTROL_PLANES}
  version: ${VERSION}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: "${NAME}"}
  kubeadmConfigSpec:
    files:
      - {path: "${CNI_PATH}", content: ${CNI}}
    # CAPD's nodes do not always start with it.
    preKubeadmCommands: [sysctl net.ipv4.ip_forward=1]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${NAME}
spec:
  template:
    spec:
      files:
        - {path: "${CNI_PATH}", content: ${CNI}}
      preKubeadmCommands: [sysctl net.ipv4.ip_forward=1]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${NAME}-md
spec:
  clusterName: ${NAME}
  replicas: ${WORKERS}
  selector: {}
  template:
    spec:
      clusterName: ${NAME}
      version: ${VERSION}
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: "${NAME}"}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: "${NAME}"}
