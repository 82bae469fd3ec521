apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: quick-start
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: DockerClusterTemplate
      name: quick-start
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: quick-start
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: DockerMachineTemplate
        name: quick-start-control-plane
  workers:
    machineDeployments:
      - class: default-worker
        deletion:
          order: Newest
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: quick-start-worker
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachineTemplate
            name: quick-start-worker
    machinePools:
      - class: default-worker
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: quick-start-pool
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachinePoolTemplate
            name: quick-start-pool
  variables:
    - name: podNetwork
      required: true
      schema:
        openAPIV3Schema:
          description: BuiltIn for routed pod networking, or None to install a CNI yourself. It cannot be changed.
          type: string
          enum: [BuiltIn, None]
          default: BuiltIn
          x-kubernetes-validations:
            - rule: self == oldSelf
              message: cannot be changed; make a new cluster instead
    - name: defaultStorageClass
      required: true
      schema:
        openAPIV3Schema:
          description: Installs a default StorageClass whose volumes outlive any node. It cannot be changed.
          type: boolean
          default: true
          x-kubernetes-validations:
            - rule: self == oldSelf
              message: cannot be changed; make a new cluster instead
    - name: workloadsOnControlPlane
      required: false
      schema:
        openAPIV3Schema:
          description: Has kubeadm register control plane nodes with no taint. Changing it replaces them; untaintControlPlane does not.
          type: boolean
    - name: untaintControlPlane
      required: false
      schema:
        openAPIV3Schema:
          description: Removes the taint from running control plane nodes, for a cluster with no workers.
          type: boolean
    - name: imageRepository
      required: false
      schema:
        openAPIV3Schema:
          description: Registry for the control plane's images. By default, those in the node image are used.
          type: string
    - name: nodeImageRepository
      required: false
      schema:
        openAPIV3Schema:
          description: Where the node image is, such as mirror.example/kindest/node. Its tag is the Kubernetes version.
          type: string
    - name: preLoadImages
      required: false
      schema:
        openAPIV3Schema:
          description: Images to copy from Docker into each node.
          type: array
          items: {type: string}
    - name: resources
      required: false
      schema:
        openAPIV3Schema:
          description: Limits on each node. Override it for the control plane, a deployment or a pool to size them apart.
          type: object
          properties:
            cpu:
              description: CPUs, such as 2 or 500m.
              x-kubernetes-int-or-string: true
            memory:
              description: Memory, such as 2Gi.
              type: string
    - name: extraMounts
      required: false
      schema:
        openAPIV3Schema:
          description: Host paths that each node can see.
          type: array
          items:
            type: object
            required: [hostPath, containerPath]
            properties:
              hostPath: {type: string, description: "An absolute path on the engine's host, or a volume's name."}
              containerPath: {type: string, description: An absolute path in the node.}
              readOnly: {type: boolean, description: Stops the node from writing there.}
    - name: files
      required: false
      schema:
        openAPIV3Schema:
          description: Files to write on each node.
          type: array
          minItems: 1
          items:
            type: object
            required: [path, content]
            properties:
              path: {type: string, description: An absolute path in the node.}
              content: {type: string, description: The text of the file.}
              permissions: {type: string, description: 'An octal mode, such as "0600".'}
    - name: versionUpgrade
      required: false
      schema:
        openAPIV3Schema:
          description: InPlace to install a new Kubernetes version in the running containers. By default they are replaced.
          type: string
          enum: [Replace, InPlace]
    - name: controlPlaneMaxSurge
      required: false
      schema:
        openAPIV3Schema:
          description: 0 lets a control plane of three or more be updated wholly in place. With 1, the default, a rollout starts with a new member.
          type: integer
          enum: [0, 1]
    - name: failureDomains
      required: false
      schema:
        openAPIV3Schema:
          description: Names to spread machines over. By default, fd1, fd2 and fd3.
          type: array
          minItems: 1
          items: {type: string}
    - name: dockerNetwork
      required: false
      schema:
        openAPIV3Schema:
          description: The Docker network to join, which needs a --subnet. Only for a new cluster.
          type: string
    - name: loadBalancerPorts
      required: false
      schema:
        openAPIV3Schema:
          description: TCP ports that the load balancer passes on to the control-plane nodes, besides the API server's.
          type: array
          items: &port {type: integer, minimum: 1, maximum: 65535}
    - name: publishedPorts
      required: false
      schema:
        openAPIV3Schema:
          description: TCP ports of the host's 127.0.0.1 that lead to a port of any node, such as a NodePort.
          type: array
          items:
            type: object
            required: [hostPort, nodePort]
            properties: {hostPort: *port, nodePort: *port}
    - name: portMappings
      required: false
      schema:
        openAPIV3Schema:
          description: Each node's own ports to publish on 127.0.0.1. A hostPort can be only one machine's at a time.
          type: array
          items:
            type: object
            required: [containerPort]
            properties:
              containerPort: *port
              hostPort: *port
              protocol: {type: string, enum: [TCP, UDP]}
    # Its default is in its patch. Cluster API would write a schema's into existing Clusters, over any edit being made to them.
    - name: serviceLoadBalancers
      required: false
      schema:
        openAPIV3Schema:
          description: Gives Services of type LoadBalancer an address, unless it is false. Turn it off to run MetalLB or the like.
          type: boolean
    - name: registries
      required: false
      schema:
        openAPIV3Schema:
          description: How nodes pull images, as in a DockerCluster's spec.registries.
          type: object
          properties:
            mirrors:
              type: array
              items:
                type: object
                required: [registry, endpoints]
                properties:
                  registry: {type: string}
                  endpoints: {type: array, items: {type: string}}
            credentialsSecret: {type: string}
            caSecret: {type: string}
            proxySecret: {type: string}
            local:
              type: object
              properties:
                hostPort: *port
                image: {type: string}
    - name: outages
      required: false
      schema:
        openAPIV3Schema:
          description: Failure domains that are out.
          type: array
          items:
            type: object
            required: [failureDomain, type]
            properties:
              failureDomain: {type: string}
              type: {type: string, enum: [Down, Isolated]}
    - name: engines
      required: false
      schema:
        openAPIV3Schema:
          description: Other Docker engines for failure domains. They need dockerNetwork to be an attachable overlay network.
          type: array
          items:
            type: object
            required: [failureDomain, host, secret]
            properties:
              failureDomain: {type: string}
              host: {type: string}
              secret: {type: string}
  patches:
    - name: podNetwork
      definitions:
        - selector: &dockerCluster
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: replace
              path: /spec/template/spec/network/pods
              valueFrom:
                variable: podNetwork
    - name: defaultStorageClass
      enabledIf: "{{ .defaultStorageClass }}"
      definitions:
        - selector: &controlPlane
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/postKubeadmCommands
              value:
                # Only on the first node, so that a later one undoes nothing that you have changed.
                # The provider puts its own StorageClass in this file.
                - test ! -e /run/kubeadm/kubeadm.yaml || kubectl apply -f /kind/manifests/default-storage.yaml
    - name: workloadsOnControlPlane
      enabledIf: "{{ if .workloadsOnControlPlane }}true{{ end }}"
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/initConfiguration
              value: {nodeRegistration: {taints: []}}
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/joinConfiguration
              value: {nodeRegistration: {taints: []}}
    - name: untaintControlPlane
      enabledIf: "{{ if .untaintControlPlane }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/untaintControlPlane
              value: true
    - name: imageRepository
      enabledIf: "{{ if .imageRepository }}true{{ end }}"
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/imageRepository
              valueFrom:
                variable: imageRepository
    - name: preLoadImages
      enabledIf: "{{ if .preLoadImages }}true{{ end }}"
      definitions:
        - selector: &machines
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass: {names: [default-worker]}
          jsonPatches:
            - op: add
              path: /spec/template/spec/preLoadImages
              valueFrom: {variable: preLoadImages}
        - selector: &pools
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachinePoolTemplate
            matchResources:
              machinePoolClass: {names: [default-worker]}
          jsonPatches:
            - op: add
              path: /spec/template/spec/template/preLoadImages
              valueFrom: {variable: preLoadImages}
    - name: nodeImageRepository
      enabledIf: "{{ if .nodeImageRepository }}true{{ end }}"
      definitions:
        - selector: *machines
          jsonPatches:
            - op: add
              path: /spec/template/spec/customImage
              valueFrom:
                template: '{{ .nodeImageRepository }}:{{ (.builtin.machineDeployment | default .builtin.controlPlane).version | replace "+" "_" }}'
        - selector: *pools
          jsonPatches:
            - op: add
              path: /spec/template/spec/template/customImage
              valueFrom:
                template: '{{ .nodeImageRepository }}:{{ .builtin.machinePool.version | replace "+" "_" }}'
    - name: resources
      enabledIf: "{{ if .resources }}true{{ end }}"
      definitions:
        - selector: *machines
          jsonPatches:
            - op: add
              path: /spec/template/spec/resources
              valueFrom: {variable: resources}
        - selector: *pools
          jsonPatches:
            - op: add
              path: /spec/template/spec/template/resources
              valueFrom: {variable: resources}
    - name: extraMounts
      enabledIf: "{{ if .extraMounts }}true{{ end }}"
      definitions:
        - selector: *machines
          jsonPatches:
            - op: add
              path: /spec/template/spec/extraMounts
              valueFrom: {variable: extraMounts}
        - selector: *pools
          jsonPatches:
            - op: add
              path: /spec/template/spec/template/extraMounts
              valueFrom: {variable: extraMounts}
    - name: files
      enabledIf: "{{ if .files }}true{{ end }}"
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files
              valueFrom: {variable: files}
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machineDeploymentClass: {names: [default-worker]}
              machinePoolClass: {names: [default-worker]}
          jsonPatches:
            - op: add
              path: /spec/template/spec/files
              valueFrom: {variable: files}
    - name: versionUpgrade
      enabledIf: "{{ if .versionUpgrade }}true{{ end }}"
      definitions:
        - selector: *machines
          jsonPatches:
            - op: add
              path: /spec/template/spec/versionUpgrade
              valueFrom: {variable: versionUpgrade}
    - name: controlPlaneMaxSurge
      enabledIf: '{{ hasKey . "controlPlaneMaxSurge" }}'
      definitions:
        - selector: *controlPlane
          jsonPatches:
            - op: add
              path: /spec/template/spec/rollout
              valueFrom:
                template: '{strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: {{ .controlPlaneMaxSurge }} }}}'
    - name: failureDomains
      enabledIf: "{{ if .failureDomains }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/failureDomains
              valueFrom:
                template: '[{{ range .failureDomains }}{name: {{ toJson . }}, controlPlane: true}, {{ end }}]'
    - name: dockerNetwork
      enabledIf: "{{ if .dockerNetwork }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/network/name
              valueFrom: {variable: dockerNetwork}
    - name: loadBalancerPorts
      enabledIf: "{{ if .loadBalancerPorts }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/loadBalancer
              valueFrom:
                template: '{additionalPorts: {{ toJson .loadBalancerPorts }}}'
    - name: publishedPorts
      enabledIf: "{{ if .publishedPorts }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/publishedPorts
              valueFrom: {variable: publishedPorts}
    - name: serviceLoadBalancers
      enabledIf: '{{ or .serviceLoadBalancers (not (hasKey . "serviceLoadBalancers")) }}'
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/serviceLoadBalancers
              value: true
    - name: registries
      enabledIf: "{{ if .registries }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/registries
              valueFrom: {variable: registries}
    - name: outages
      enabledIf: "{{ if .outages }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/outages
              valueFrom: {variable: outages}
    - name: engines
      enabledIf: "{{ if .engines }}true{{ end }}"
      definitions:
        - selector: *dockerCluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/engines
              valueFrom: {variable: engines}
    - name: portMappings
      enabledIf: "{{ if .portMappings }}true{{ end }}"
      definitions:
        - selector: *machines
          jsonPatches:
            - op: add
              path: /spec/template/spec/portMappings
              valueFrom: {variable: portMappings}
        - selector: *pools
          jsonPatches:
            - op: add
              path: /spec/template/spec/template/portMappings
              valueFrom: {variable: portMappings}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerClusterTemplate
metadata:
  name: quick-start
spec:
  template:
    spec:
      network:
        pods: BuiltIn
      failureDomains:
        - {name: fd1, controlPlane: true}
        - {name: fd2, controlPlane: true}
        - {name: fd3, controlPlane: true}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: quick-start
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          apiServer:
            # For clients that come through the load balancer's host port.
            certSANs: [localhost, 127.0.0.1, host.docker.internal]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata:
  name: quick-start-control-plane
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata:
  name: quick-start-worker
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachinePoolTemplate
metadata:
  name: quick-start-pool
spec:
  template:
    spec:
      template: {}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: quick-start-worker
spec:
  template:
    spec:
      format: cloud-config
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: quick-start-pool
spec:
  template:
    spec:
      format: cloud-config
