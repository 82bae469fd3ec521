---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta2
  name: dockerclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: DockerCluster
    listKind: DockerClusterList
    plural: dockerclusters
    singular: dockercluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: DockerCluster is a cluster's place on a Docker network and its
          haproxy load balancer.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the desired state.
            properties:
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is where clients reach the API server. It cannot be
                  changed once the load balancer has started.
                properties:
                  host:
                    description: |-
                      host defaults to the load balancer's address. Set it only if something
                      else, such as a DNS name or a virtual IP, leads to the control plane.
                    maxLength: 512
                    type: string
                  port:
                    description: |-
                      port is the port that the load balancer listens on. It defaults to the
                      Cluster's spec.clusterNetwork.apiServerPort, or to 6443.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              engines:
                description: |-
                  engines put failure domains' new machines on other Docker engines. They
                  need network.name to be an attachable overlay network that all can join.
                items:
                  description: DomainEngine puts a failure domain's machines on another
                    Docker engine.
                  properties:
                    failureDomain:
                      description: failureDomain is its name.
                      maxLength: 256
                      minLength: 1
                      type: string
                    host:
                      description: host is tcp://HOST:PORT for TLS, or ssh://USER@HOST[:PORT][/SOCKET].
                      maxLength: 1024
                      type: string
                    secret:
                      description: |-
                        secret names a Secret in this namespace. For TLS it has the keys ca.pem,
                        cert.pem and key.pem, and for SSH, ssh-privatekey and known_hosts.
                      maxLength: 253
                      type: string
                  required:
                  - failureDomain
                  - host
                  - secret
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - failureDomain
                x-kubernetes-list-type: map
              failureDomains:
                additionalProperties:
                  description: FailureDomain is a name that Cluster API spreads machines
                    over.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes are free-form notes on the domain.
                      type: object
                    controlPlane:
                      description: controlPlane says whether control-plane machines
                        may be placed here.
                      type: boolean
                  type: object
                description: failureDomains are names that Cluster API spreads machines
                  over.
                maxProperties: 100
                type: object
              loadBalancer:
                description: |-
                  loadBalancer configures the haproxy container in front of the control
                  plane.
                properties:
                  additionalPorts:
                    description: |-
                      additionalPorts are TCP ports that the load balancer passes on to the same
                      port of the control-plane nodes, such as 9345 for RKE2.
                    items:
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  customHAProxyConfigTemplateRef:
                    description: |-
                      customHAProxyConfigTemplateRef names a ConfigMap in this namespace whose
                      key "value" is a Go template for haproxy.cfg. It is given
                      FrontendControlPlanePort, BackendControlPlanePort, AdditionalPorts, IPv6,
                      BackendServers (name to Address and Weight) and the function JoinHostPort.
                    properties:
                      name:
                        default: ""
                        description: |-
                          Name of the referent.
                          This field is effectively required, but due to backwards compatibility is
                          allowed to be empty. Instances of this type with an empty value here are
                          almost certainly wrong.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  hostPort:
                    description: |-
                      hostPort is the port on the host's 127.0.0.1 that leads to the API server.
                      A free one is chosen by default. It cannot be changed once the load
                      balancer has started.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  imageRepository:
                    description: |-
                      imageRepository is where the image named "haproxy" is, such as
                      "mirror.example/library". With neither this nor imageTag, a pinned
                      official image is used. With only imageTag, it defaults to "kindest".
                    type: string
                  imageTag:
                    description: |-
                      imageTag is the haproxy image's tag. With only imageRepository, it
                      defaults to "v20230606-42a2262b", the tag of kindest/haproxy.
                    type: string
                type: object
              network:
                description: network says how nodes and pods are connected.
                properties:
                  name:
                    description: |-
                      name is the Docker network that the containers join, on pinned addresses.
                      It defaults to the management cluster's network or, if Docker cannot pin
                      addresses there, to "capdock", which is made and removed as needed, as is
                      "capdock-ipv6" for a Cluster with an IPv6 range. It cannot be changed once
                      the load balancer has started.
                    maxLength: 255
                    type: string
                  pods:
                    description: |-
                      pods is BuiltIn for a routed pod network that needs no CNI to be
                      installed, or None, the default, to install your own. BuiltIn needs the
                      Cluster's spec.clusterNetwork.pods. It cannot be changed.
                    enum:
                    - BuiltIn
                    - None
                    type: string
                type: object
              outages:
                description: outages take failure domains out until their entries
                  are removed.
                items:
                  description: Outage takes one failure domain out, as a cloud's zone
                    can go out.
                  properties:
                    failureDomain:
                      description: failureDomain is its name.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: |-
                        type is Down to cut its nodes' power, or Isolated to leave them running
                        and able to reach only each other.
                      enum:
                      - Down
                      - Isolated
                      type: string
                  required:
                  - failureDomain
                  - type
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - failureDomain
                x-kubernetes-list-type: map
              publishedPorts:
                description: |-
                  publishedPorts lead from the host's 127.0.0.1 to a port of any node that
                  answers there, such as a NodePort. They outlast the machines.
                items:
                  description: PublishedPort is a TCP port of the host that leads
                    to the nodes.
                  properties:
                    hostPort:
                      description: hostPort is on the host's 127.0.0.1.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    nodePort:
                      description: nodePort is a Service's node port, or a pod's host
                        port.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                  required:
                  - hostPort
                  - nodePort
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - hostPort
                x-kubernetes-list-type: map
              registries:
                description: registries says how nodes pull images.
                nullable: true
                properties:
                  caSecret:
                    description: |-
                      caSecret names a Secret in this namespace with more certificate
                      authorities for containerd to trust, in PEM under the key "ca.crt".
                    maxLength: 253
                    type: string
                  credentialsSecret:
                    description: |-
                      credentialsSecret names a Secret in this namespace with logins under the
                      key ".dockerconfigjson", as "kubectl create secret docker-registry" makes.
                    maxLength: 253
                    type: string
                  local:
                    description: local runs a registry for this cluster.
                    nullable: true
                    properties:
                      hostPort:
                        description: hostPort is its port on the host's 127.0.0.1.
                          Without one, it does not run.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      image:
                        description: |-
                          image defaults to a pinned official one. Another must also listen on port
                          5000 and keep its data in /var/lib/registry.
                        type: string
                    type: object
                  mirrors:
                    description: mirrors are tried, in order, before the registry
                      itself.
                    items:
                      description: Mirror says where else a registry's images are.
                      properties:
                        endpoints:
                          description: |-
                            endpoints are URLs such as https://mirror.example. A path that starts with
                            /v2 is used in place of the usual one.
                          items:
                            maxLength: 2048
                            type: string
                          maxItems: 10
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        registry:
                          description: |-
                            registry is its name as images have it, such as docker.io or
                            registry.example:5000, or "_default" for every registry with no entry.
                          maxLength: 255
                          type: string
                      required:
                      - endpoints
                      - registry
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-map-keys:
                    - registry
                    x-kubernetes-list-type: map
                  proxySecret:
                    description: |-
                      proxySecret names a Secret in this namespace with the keys HTTP_PROXY,
                      HTTPS_PROXY and perhaps NO_PROXY. The cluster's own addresses bypass it.
                    maxLength: 253
                    type: string
                type: object
              serviceLoadBalancers:
                description: |-
                  serviceLoadBalancers gives each Service of type LoadBalancer a haproxy
                  container, with an address and ports on the host's 127.0.0.1.
                type: boolean
              untaintControlPlane:
                description: |-
                  untaintControlPlane removes kubeadm's NoSchedule taint from control plane
                  Nodes, so that a cluster with no workers can run pods. Turning it off
                  affects only Nodes that join later.
                type: boolean
            type: object
          status:
            description: status is the observed state.
            properties:
              conditions:
                description: conditions say what is happening.
                items:
                  description: |-
                    Condition defines an observation of a Cluster API resource operational state.

                    Deprecated: This type is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed. If that is not known, then using the time when
                        the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This field may be empty.
                      maxLength: 10240
                      minLength: 1
                      type: string
                    reason:
                      description: |-
                        reason is the reason for the condition's last transition in CamelCase.
                        The specific API may choose whether or not this field is considered a guaranteed API.
                        This field may be empty.
                      maxLength: 256
                      minLength: 1
                      type: string
                    severity:
                      description: |-
                        severity provides an explicit classification of Reason code, so the users or machines can immediately
                        understand the current situation and act accordingly.
                        The Severity field MUST be set only when Status=False.
                      maxLength: 32
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: |-
                        type of condition in CamelCase or in foo.example.com/CamelCase.
                        Many .condition.type values are consistent across resources like Available, but because arbitrary conditions
                        can be useful (see .node.status.conditions), the ability to deconflict is important.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - lastTransitionTime
                  - status
                  - type
                  type: object
                type: array
              failureDomains:
                additionalProperties:
                  description: FailureDomain is a name that Cluster API spreads machines
                    over.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes are free-form notes on the domain.
                      type: object
                    controlPlane:
                      description: controlPlane says whether control-plane machines
                        may be placed here.
                      type: boolean
                  type: object
                description: failureDomains repeats spec.failureDomains for Cluster
                  API to read.
                type: object
              ready:
                description: ready becomes true when provisioning finishes, and stays
                  true.
                type: boolean
              v1beta2:
                description: v1beta2 holds the status in the newer form.
                properties:
                  conditions:
                    description: conditions say what is happening.
                    items:
                      description: Condition contains details for one aspect of the
                        current state of this API Resource.
                      properties:
                        lastTransitionTime:
                          description: |-
                            lastTransitionTime is the last time the condition transitioned from one status to another.
                            This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                          format: date-time
                          type: string
                        message:
                          description: |-
                            message is a human readable message indicating details about the transition.
                            This may be an empty string.
                          maxLength: 32768
                          type: string
                        observedGeneration:
                          description: |-
                            observedGeneration represents the .metadata.generation that the condition was set based upon.
                            For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                            with respect to the current state of the instance.
                          format: int64
                          minimum: 0
                          type: integer
                        reason:
                          description: |-
                            reason contains a programmatic identifier indicating the reason for the condition's last transition.
                            Producers of specific condition types may define expected values and meanings for this field,
                            and whether the values are considered a guaranteed API.
                            The value should be a CamelCase string.
                            This field may not be empty.
                          maxLength: 1024
                          minLength: 1
                          pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                          type: string
                        status:
                          description: status of the condition, one of True, False,
                            Unknown.
                          enum:
                          - "True"
                          - "False"
                          - Unknown
                          type: string
                        type:
                          description: type of condition in CamelCase or in foo.example.com/CamelCase.
                          maxLength: 316
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          type: string
                      required:
                      - lastTransitionTime
                      - message
                      - reason
                      - status
                      - type
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - type
                    x-kubernetes-list-type: map
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .spec.loadBalancer.hostPort
      name: Host Port
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: DockerCluster is a cluster's place on a Docker network and its
          haproxy load balancer.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the desired state.
            properties:
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is where clients reach the API server. It cannot be
                  changed once the load balancer has started.
                properties:
                  host:
                    description: |-
                      host defaults to the load balancer's address. Set it only if something
                      else, such as a DNS name or a virtual IP, leads to the control plane.
                    maxLength: 512
                    type: string
                  port:
                    description: |-
                      port is the port that the load balancer listens on. It defaults to the
                      Cluster's spec.clusterNetwork.apiServerPort, or to 6443.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              engines:
                description: |-
                  engines put failure domains' new machines on other Docker engines. They
                  need network.name to be an attachable overlay network that all can join.
                items:
                  description: DomainEngine puts a failure domain's machines on another
                    Docker engine.
                  properties:
                    failureDomain:
                      description: failureDomain is its name.
                      maxLength: 256
                      minLength: 1
                      type: string
                    host:
                      description: host is tcp://HOST:PORT for TLS, or ssh://USER@HOST[:PORT][/SOCKET].
                      maxLength: 1024
                      type: string
                    secret:
                      description: |-
                        secret names a Secret in this namespace. For TLS it has the keys ca.pem,
                        cert.pem and key.pem, and for SSH, ssh-privatekey and known_hosts.
                      maxLength: 253
                      type: string
                  required:
                  - failureDomain
                  - host
                  - secret
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - failureDomain
                x-kubernetes-list-type: map
              failureDomains:
                description: |-
                  failureDomains are names that Cluster API spreads machines over. Each
                  container and Node is labelled with its domain.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              loadBalancer:
                description: |-
                  loadBalancer configures the haproxy container in front of the control
                  plane.
                properties:
                  additionalPorts:
                    description: |-
                      additionalPorts are TCP ports that the load balancer passes on to the same
                      port of the control-plane nodes, such as 9345 for RKE2.
                    items:
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  customHAProxyConfigTemplateRef:
                    description: |-
                      customHAProxyConfigTemplateRef names a ConfigMap in this namespace whose
                      key "value" is a Go template for haproxy.cfg. It is given
                      FrontendControlPlanePort, BackendControlPlanePort, AdditionalPorts, IPv6,
                      BackendServers (name to Address and Weight) and the function JoinHostPort.
                    properties:
                      name:
                        default: ""
                        description: |-
                          Name of the referent.
                          This field is effectively required, but due to backwards compatibility is
                          allowed to be empty. Instances of this type with an empty value here are
                          almost certainly wrong.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  hostPort:
                    description: |-
                      hostPort is the port on the host's 127.0.0.1 that leads to the API server.
                      A free one is chosen by default. It cannot be changed once the load
                      balancer has started.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  imageRepository:
                    description: |-
                      imageRepository is where the image named "haproxy" is, such as
                      "mirror.example/library". With neither this nor imageTag, a pinned
                      official image is used. With only imageTag, it defaults to "kindest".
                    type: string
                  imageTag:
                    description: |-
                      imageTag is the haproxy image's tag. With only imageRepository, it
                      defaults to "v20230606-42a2262b", the tag of kindest/haproxy.
                    type: string
                type: object
              network:
                description: network says how nodes and pods are connected.
                properties:
                  name:
                    description: |-
                      name is the Docker network that the containers join, on pinned addresses.
                      It defaults to the management cluster's network or, if Docker cannot pin
                      addresses there, to "capdock", which is made and removed as needed, as is
                      "capdock-ipv6" for a Cluster with an IPv6 range. It cannot be changed once
                      the load balancer has started.
                    maxLength: 255
                    type: string
                  pods:
                    description: |-
                      pods is BuiltIn for a routed pod network that needs no CNI to be
                      installed, or None, the default, to install your own. BuiltIn needs the
                      Cluster's spec.clusterNetwork.pods. It cannot be changed.
                    enum:
                    - BuiltIn
                    - None
                    type: string
                type: object
              outages:
                description: outages take failure domains out until their entries
                  are removed.
                items:
                  description: Outage takes one failure domain out, as a cloud's zone
                    can go out.
                  properties:
                    failureDomain:
                      description: failureDomain is its name.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: |-
                        type is Down to cut its nodes' power, or Isolated to leave them running
                        and able to reach only each other.
                      enum:
                      - Down
                      - Isolated
                      type: string
                  required:
                  - failureDomain
                  - type
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - failureDomain
                x-kubernetes-list-type: map
              publishedPorts:
                description: |-
                  publishedPorts lead from the host's 127.0.0.1 to a port of any node that
                  answers there, such as a NodePort. They outlast the machines.
                items:
                  description: PublishedPort is a TCP port of the host that leads
                    to the nodes.
                  properties:
                    hostPort:
                      description: hostPort is on the host's 127.0.0.1.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    nodePort:
                      description: nodePort is a Service's node port, or a pod's host
                        port.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                  required:
                  - hostPort
                  - nodePort
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - hostPort
                x-kubernetes-list-type: map
              registries:
                description: registries says how nodes pull images.
                nullable: true
                properties:
                  caSecret:
                    description: |-
                      caSecret names a Secret in this namespace with more certificate
                      authorities for containerd to trust, in PEM under the key "ca.crt".
                    maxLength: 253
                    type: string
                  credentialsSecret:
                    description: |-
                      credentialsSecret names a Secret in this namespace with logins under the
                      key ".dockerconfigjson", as "kubectl create secret docker-registry" makes.
                    maxLength: 253
                    type: string
                  local:
                    description: local runs a registry for this cluster.
                    nullable: true
                    properties:
                      hostPort:
                        description: hostPort is its port on the host's 127.0.0.1.
                          Without one, it does not run.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      image:
                        description: |-
                          image defaults to a pinned official one. Another must also listen on port
                          5000 and keep its data in /var/lib/registry.
                        type: string
                    type: object
                  mirrors:
                    description: mirrors are tried, in order, before the registry
                      itself.
                    items:
                      description: Mirror says where else a registry's images are.
                      properties:
                        endpoints:
                          description: |-
                            endpoints are URLs such as https://mirror.example. A path that starts with
                            /v2 is used in place of the usual one.
                          items:
                            maxLength: 2048
                            type: string
                          maxItems: 10
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        registry:
                          description: |-
                            registry is its name as images have it, such as docker.io or
                            registry.example:5000, or "_default" for every registry with no entry.
                          maxLength: 255
                          type: string
                      required:
                      - endpoints
                      - registry
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-map-keys:
                    - registry
                    x-kubernetes-list-type: map
                  proxySecret:
                    description: |-
                      proxySecret names a Secret in this namespace with the keys HTTP_PROXY,
                      HTTPS_PROXY and perhaps NO_PROXY. The cluster's own addresses bypass it.
                    maxLength: 253
                    type: string
                type: object
              serviceLoadBalancers:
                description: |-
                  serviceLoadBalancers gives each Service of type LoadBalancer a haproxy
                  container, with an address and ports on the host's 127.0.0.1.
                type: boolean
              untaintControlPlane:
                description: |-
                  untaintControlPlane removes kubeadm's NoSchedule taint from control plane
                  Nodes, so that a cluster with no workers can run pods. Turning it off
                  affects only Nodes that join later.
                type: boolean
            type: object
          status:
            description: status is the observed state.
            properties:
              conditions:
                description: |-
                  conditions say what is happening. Ready repeats the first thing that is
                  missing or wrong.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deprecated:
                description: deprecated holds what only v1beta1 clients read.
                properties:
                  v1beta1:
                    description: v1beta1 holds what only v1beta1 clients read.
                    properties:
                      conditions:
                        description: conditions repeats status.conditions in the old
                          form.
                        items:
                          description: |-
                            Condition defines an observation of a Cluster API resource operational state.

                            Deprecated: This type is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                          properties:
                            lastTransitionTime:
                              description: |-
                                lastTransitionTime is the last time the condition transitioned from one status to another.
                                This should be when the underlying condition changed. If that is not known, then using the time when
                                the API field changed is acceptable.
                              format: date-time
                              type: string
                            message:
                              description: |-
                                message is a human readable message indicating details about the transition.
                                This field may be empty.
                              maxLength: 10240
                              minLength: 1
                              type: string
                            reason:
                              description: |-
                                reason is the reason for the condition's last transition in CamelCase.
                                The specific API may choose whether or not this field is considered a guaranteed API.
                                This field may be empty.
                              maxLength: 256
                              minLength: 1
                              type: string
                            severity:
                              description: |-
                                severity provides an explicit classification of Reason code, so the users or machines can immediately
                                understand the current situation and act accordingly.
                                The Severity field MUST be set only when Status=False.
                              maxLength: 32
                              type: string
                            status:
                              description: status of the condition, one of True, False,
                                Unknown.
                              type: string
                            type:
                              description: |-
                                type of condition in CamelCase or in foo.example.com/CamelCase.
                                Many .condition.type values are consistent across resources like Available, but because arbitrary conditions
                                can be useful (see .node.status.conditions), the ability to deconflict is important.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - lastTransitionTime
                          - status
                          - type
                          type: object
                        type: array
                    type: object
                type: object
              failureDomains:
                description: failureDomains repeats spec.failureDomains for Cluster
                  API to read.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API that provisioning has
                  finished.
                properties:
                  provisioned:
                    description: |-
                      provisioned becomes true when provisioning finishes, and stays true. For
                      present health, see Ready.
                    type: boolean
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
