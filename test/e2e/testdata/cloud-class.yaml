# A class as a team on AWS would have it: an external cloud provider, nodes named by instance data, and no CNI.
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata:
  name: cloud
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: cloud}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: cloud}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: cloud}
  workers:
    machineDeployments:
      - class: general
        failureDomain: eu-west-1a
        template:
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: cloud}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: cloud}
  variables:
    - name: region
      required: true
      schema:
        openAPIV3Schema: {type: string, example: eu-west-1}
    - name: audit
      required: true
      schema:
        openAPIV3Schema: {type: boolean, default: false}
  patches:
    - name: region
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/region, valueFrom: {variable: region}}
    - name: audit
      enabledIf: "{{ .audit }}"
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta1
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/apiServer, value: {extraArgs: {audit-log-path: "-"}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata:
  name: cloud
spec:
  template:
    spec: {sshKeyName: operators}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: cloud
spec:
  template:
    spec: {instanceType: t3.large, iamInstanceProfile: nodes}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata:
  name: cloud
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs: {cloud-provider: external}
        initConfiguration: &node
          nodeRegistration:
            name: "{{ ds.meta_data.local_hostname }}"
            kubeletExtraArgs: {cloud-provider: external}
        joinConfiguration: *node
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: cloud
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs: {cloud-provider: external}
