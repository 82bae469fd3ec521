---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta2
  name: dockerclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: DockerClusterTemplate
    listKind: DockerClusterTemplateList
    plural: dockerclustertemplates
    singular: dockerclustertemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: DockerClusterTemplate is what a ClusterClass makes DockerClusters
          from.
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
              template:
                description: template is what each DockerCluster is made from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each DockerCluster.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: |-
                      spec is each DockerCluster's spec. It cannot be changed: make a new
                      template instead.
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
                          description: DomainEngine puts a failure domain's machines
                            on another Docker engine.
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
                          description: FailureDomain is a name that Cluster API spreads
                            machines over.
                          properties:
                            attributes:
                              additionalProperties:
                                type: string
                              description: attributes are free-form notes on the domain.
                              type: object
                            controlPlane:
                              description: controlPlane says whether control-plane
                                machines may be placed here.
                              type: boolean
                          type: object
                        description: failureDomains are names that Cluster API spreads
                          machines over.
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
                        description: outages take failure domains out until their
                          entries are removed.
                        items:
                          description: Outage takes one failure domain out, as a cloud's
                            zone can go out.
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
                          description: PublishedPort is a TCP port of the host that
                            leads to the nodes.
                          properties:
                            hostPort:
                              description: hostPort is on the host's 127.0.0.1.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            nodePort:
                              description: nodePort is a Service's node port, or a
                                pod's host port.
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
                              description: Mirror says where else a registry's images
                                are.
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
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: false
  - name: v1beta2
    schema:
      openAPIV3Schema:
        description: DockerClusterTemplate is what a ClusterClass makes DockerClusters
          from.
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
              template:
                description: template is what each DockerCluster is made from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each DockerCluster.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: |-
                      spec is each DockerCluster's spec. It cannot be changed: make a new
                      template instead.
                    nullable: true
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
                          description: DomainEngine puts a failure domain's machines
                            on another Docker engine.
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
                              description: attributes is a free form map of attributes
                                an infrastructure provider might use or require.
                              type: object
                            controlPlane:
                              description: controlPlane determines if this failure
                                domain is suitable for use by control plane machines.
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
                        description: outages take failure domains out until their
                          entries are removed.
                        items:
                          description: Outage takes one failure domain out, as a cloud's
                            zone can go out.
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
                          description: PublishedPort is a TCP port of the host that
                            leads to the nodes.
                          properties:
                            hostPort:
                              description: hostPort is on the host's 127.0.0.1.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            nodePort:
                              description: nodePort is a Service's node port, or a
                                pod's host port.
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
                              description: Mirror says where else a registry's images
                                are.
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
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
