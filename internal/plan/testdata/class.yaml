apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: shop
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerClusterTemplate, name: shop}
  controlPlane:
    metadata:
      labels: {tier: control}
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: shop}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerMachineTemplate, name: shop-control}
  workers:
    machineDeployments:
      - class: web
        deletion: {nodeDrainTimeoutSeconds: 1}
        healthCheck:
          checks:
            unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: shop-web}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerMachineTemplate, name: shop-web}
    machinePools:
      - class: batch
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: shop-batch}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerMachinePoolTemplate, name: shop-batch}
  variables:
    - name: memory
      required: true
      schema:
        openAPIV3Schema: {type: string, default: 2Gi, pattern: '^\d+Gi$'}
    - name: motd
      required: true
      schema:
        openAPIV3Schema:
          type: object
          default: {}
          properties:
            enabled: {type: boolean, default: true}
            text: {type: string, default: Welcome}
  patches:
    - name: memory
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachineTemplate
            matchResources:
              machineDeploymentClass: {names: [web]}
          jsonPatches:
            - op: add
              path: /spec/template/spec/resources/memory
              valueFrom: {variable: memory}
    - name: motd
      enabledIf: "{{ .motd.enabled }}"
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files
              valueFrom:
                template: "[{path: /srv/motd, content: '{{ .motd.text }} to {{ .builtin.cluster.name }}'}]"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerClusterTemplate
metadata:
  name: shop
spec:
  template:
    spec:
      network: {pods: BuiltIn}
      failureDomains: [{name: east, controlPlane: true}, {name: west, controlPlane: true}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: shop
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          apiServer:
            certSANs: [localhost]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata:
  name: shop-control
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata:
  name: shop-web
spec:
  template:
    spec:
      resources: {cpu: 2}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: shop-web
spec:
  template:
    spec:
      files: [{path: /srv/colour, content: red}]
      preKubeadmCommands: [echo web]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachinePoolTemplate
metadata:
  name: shop-batch
spec:
  template:
    spec:
      template: {resources: {cpu: 1500m}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: shop-batch
spec:
  template:
    spec:
      preKubeadmCommands: [echo batch]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  clusterNetwork:
    pods: {cidrBlocks: [10.244.0.0/16]}
  topology:
    classRef: {name: shop}
    version: v1.33.4
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
        - class: web
          name: front
          replicas: 2
          rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}}
      machinePools: [{class: batch, name: jobs, replicas: 1}]
    variables:
      - {name: motd, value: {text: Hello}}
