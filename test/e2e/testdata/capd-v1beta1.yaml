# A cluster as people write it for CAPD: v1beta1 throughout, and no pod network.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: legacy
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: controlplane}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerCluster, name: legacy}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerCluster
metadata:
  name: legacy
spec:
  controlPlaneEndpoint: {host: "", port: 7443}
  loadBalancer:
    imageRepository: kindest
  failureDomains:
    east: {controlPlane: true}
    west: {controlPlane: false}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: controlplane
spec:
  replicas: 1
  version: VERSION
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerMachineTemplate, name: controlplane}
  kubeadmConfigSpec:
    preKubeadmCommands:
      # A real node image has containerd's pause image, which is not always the one that kubeadm asks for.
      - pause=$(kubeadm config images list --kubernetes-version VERSION | grep pause)
      - ctr -n k8s.io images tag "$(grep -o 'registry.k8s.io/pause[^"]*' /etc/containerd/config.toml)" localhost/pause:other
      - sed -i 's|registry.k8s.io/pause[^"]*|localhost/pause:other|' /etc/containerd/config.toml
      - ctr -n k8s.io images remove "$pause" && systemctl restart containerd
    postKubeadmCommands:
      # Under CAPD, commands on a control-plane node have KUBECONFIG.
      - kubectl get nodes
    clusterConfiguration:
      apiServer:
        certSANs: [localhost, 127.0.0.1]
    initConfiguration:
      nodeRegistration:
        criSocket: unix:///var/run/containerd/containerd.sock
        kubeletExtraArgs:
          eviction-hard: nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerMachineTemplate
metadata:
  name: controlplane
spec:
  template:
    spec: {}
